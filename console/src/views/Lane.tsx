import type { JSX } from "preact";
import { duration } from "../format";
import { barsOf, timeSpent } from "../session/lanes";
import { useSession } from "../session/live";
import { ACTIVITIES, type Activity, type Agent } from "../session/types";
import { tabLink } from "../state/route";
import { TONES } from "../ui/parts";
import { t } from "../words";

export interface Scale {
  /** The time at the right edge. */
  end: number;
  zoom: number;
  rests: number[];
}

/** A lane's own units across. Shorter work than `LEAST` of them is drawn that wide, so that it can be seen. */
const WIDTH = 1000;
const LEAST = 2;
/** From back to front, each with its thickness in a lane that is 36 high. */
const LAYERS = Object.entries({ run: 2, children: 6, slot: 16, permit: 16, backoff: 16, tool: 16, model: 16 });
const TICK_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].map((seconds) => seconds * 1000),
);

export function titleOf(agent: Agent): string {
  return agent.parent ? agent.title : t("lead");
}

function ticks({ end, zoom }: Scale): number[] {
  const least = end / (7 * zoom);
  const step = TICK_MS.find((ms) => ms >= least) ?? Math.ceil(least / 3_600_000) * 3_600_000;
  return Array.from({ length: Math.ceil((end - least / 2) / step) }, (_, index) => index * step);
}

export function Axis({ scale }: { scale: Scale }): JSX.Element {
  return (
    <div class="lane axis">
      <span class="name">{t("agent")}</span>
      <div class="track">
        {ticks(scale).map((ms) => (
          <span key={ms} style={{ left: `${(100 * ms) / scale.end}%` }}>
            {ms ? duration(ms) : 0}
          </span>
        ))}
      </div>
    </div>
  );
}

export function Lane({ agent, scale, chosen }: { agent: Agent; scale: Scale; chosen: boolean }): JSX.Element {
  const { view } = useSession();
  const x = (ms: number) => (WIDTH * ms) / scale.end;
  const rules = (times: number[]) => times.map((ms) => `M${x(ms)} 0v36`).join("");
  const spans = barsOf(view, agent, scale.end);
  const bars = (layer: string, thickness: number) =>
    spans
      .filter(({ activity }) => activity === layer)
      .map(({ from, to }) => {
        const width = Math.max(x(to - from), layer === "model" || layer === "tool" ? LEAST / scale.zoom : 0);
        return `M${x(from)} ${18 - thickness / 2}h${width}v${thickness}h${-width}z`;
      })
      .join("");
  const spent = timeSpent(view, [agent], scale.end);
  const summary = ACTIVITIES.filter((activity) => spent[activity] >= 1)
    .map((activity) => `${t(`activity-${activity}`)} ${duration(spent[activity])}`)
    .join(" · ");
  const status = agent.run?.status ?? "queued";
  return (
    <a class="lane" href={tabLink("timeline", agent.id)} aria-current={chosen} title={`${titleOf(agent)}\n${summary}`}>
      <span class="name" style={{ "--depth": agent.depth }}>
        <i class={`dot ${TONES[status]}`} role="img" aria-label={t(`state-${status}`)} />
        <span class="clipped">{titleOf(agent)}</span>
        {agent.run?.goal_id && <small class="tag">{t("background")}</small>}
        {agent.finished_last && (
          <small class="tag warn" title={t("slowest-help")}>
            {t("slowest")}
          </small>
        )}
      </span>
      <svg class="track" viewBox={`0 0 ${WIDTH} 36`} preserveAspectRatio="none" role="img" aria-label={summary || "–"}>
        <path class="grid" d={rules(ticks(scale))} />
        <path class="grid rest" d={rules(scale.rests)} />
        {LAYERS.map(([layer, thickness]) => (
          <path key={layer} class={`paint-${layer}`} d={bars(layer, thickness)} />
        ))}
      </svg>
    </a>
  );
}

export function Legend({ spent }: { spent: Record<Activity, number> }): JSX.Element {
  const noticeable = Math.max(...Object.values(spent)) / WIDTH;
  return (
    <ul class="legend grow">
      {ACTIVITIES.filter((activity) => spent[activity] > noticeable).map((activity) => (
        <li key={activity}>
          <i class={`swatch paint-${activity}`} />
          {t(`activity-${activity}`)} <b>{duration(spent[activity])}</b>
        </li>
      ))}
    </ul>
  );
}
