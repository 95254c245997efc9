import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { cost, count, duration, tokens } from "../format";
import { inTreeOrder, timeSpent } from "../session/lanes";
import { useSession } from "../session/live";
import { route } from "../state/route";
import { useTicking } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { Empty, Facts } from "../ui/parts";
import { Windowed } from "../ui/Windowed";
import { t } from "../words";
import { AgentPanel } from "./AgentPanel";
import { Axis, Lane, Legend } from "./Lane";

const LANE_HEIGHT = 36;
const MAX_ZOOM = 64;

export function Timeline(): JSX.Element {
  const { view } = useSession();
  const [zoom, setZoom] = useState(1);
  const scroller = useRef<HTMLElement>(null);
  const agents = inTreeOrder(view);
  useTicking(view.status.working);
  if (!view.lead.run) return <Empty title={t("no-timeline")}>{t("no-timeline-help")}</Empty>;
  const { usage } = view.status.spending;
  const now = view.now();
  const scale = { end: Math.max(now, 1), zoom, rests: view.pauses };
  const chosen = view.agents.get(route.value.item ?? "");
  return (
    <div class="split">
      <div class="timeline" style={{ "--zoom": zoom }}>
        <Facts
          look="stats"
          of={[
            [t("working-time"), duration(now)],
            [t("sub-agents"), count(agents.length - 1)],
            [t("most-at-once"), count(view.status.most_sub_agents)],
            [t("tokens"), tokens(usage)],
            [t("cost"), cost(usage)],
          ]}
        />
        <div class="row">
          <Legend spent={timeSpent(view, agents, now)} />
          <IconButton icon="minus" label={t("zoom-out")} disabled={zoom === 1} onClick={() => setZoom(zoom / 2)} />
          <IconButton icon="plus" label={t("zoom-in")} disabled={zoom === MAX_ZOOM} onClick={() => setZoom(zoom * 2)} />
        </div>
        <Windowed
          class="lanes"
          label={t("tab-timeline")}
          scroller={scroller}
          rows={agents}
          rowHeight={LANE_HEIGHT}
          head={<Axis scale={scale} />}
          draw={(agent) => <Lane key={agent.id} agent={agent} scale={scale} chosen={agent === chosen} />}
        />
      </div>
      {chosen && <AgentPanel key={chosen.id} agent={chosen} />}
    </div>
  );
}
