import type { JSX } from "preact";
import { count } from "../format";
import type { Activity } from "../session/types";
import { BEAT_MS, HISTORY_MS } from "../state/pulse";
import { t } from "../words";

interface Props {
  title: string;
  times: number[];
  /** Stacked, the first at the bottom. */
  series: { label: string; paint: Activity; values: number[] }[];
  /** 0 is no limit. */
  limit?: number[];
}

/** One bar for each sample of the last minutes. A time without samples stays blank. */
export function Plot({ title, times, series, limit = [] }: Props): JSX.Element {
  const stacked = (layers: number, sample: number) =>
    series.slice(0, layers).reduce((sum, { values }) => sum + (values[sample] ?? 0), 0);
  const top = Math.ceil(1.15 * Math.max(1, ...limit, ...times.map((_, sample) => stacked(series.length, sample))));
  const x = (sample: number) => (times[sample] ?? 0) - (times.at(-1) ?? 0) + HISTORY_MS - BEAT_MS;
  const bars = (values: number[], layer: number) =>
    values
      .map((value, sample) => `M${x(sample)} ${top - stacked(layer, sample)}v${-value}h${0.8 * BEAT_MS}v${value}z`)
      .join("");
  const steps = limit.map((most, sample) => `${sample ? `H${x(sample)}V` : "M0 "}${most ? top - most : -top}`).join("");
  return (
    <figure class="plot">
      <figcaption>
        <ul class="legend">
          {series.map(({ label, paint }) => (
            <li key={label}>
              <i class={`swatch paint-${paint}`} />
              {label}
            </li>
          ))}
          {limit.some(Boolean) && (
            <li>
              <i class="swatch limit" />
              {t("limit")}
            </li>
          )}
        </ul>
      </figcaption>
      <div class="scale">
        <small>{count(top)}</small>
        <small>0</small>
      </div>
      <svg
        class={steps ? "tall" : ""}
        viewBox={`0 0 ${HISTORY_MS} ${top}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={title}
      >
        {series.map(({ label, paint, values }, layer) => (
          <path key={label} class={`paint-${paint}`} d={bars(values, layer)} />
        ))}
        {steps && <path class="limit" d={`${steps}H${HISTORY_MS}`} />}
      </svg>
      <div class="times">
        <small>{t("minutes-ago", { minutes: HISTORY_MS / 60_000 })}</small>
        <small>{t("now")}</small>
      </div>
    </figure>
  );
}
