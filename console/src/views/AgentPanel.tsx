import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { cost, count } from "../format";
import { timeSpent } from "../session/lanes";
import { useSession } from "../session/live";
import type { Agent } from "../session/types";
import { tabLink } from "../state/route";
import { IconButton } from "../ui/Icon";
import { Badge, Facts } from "../ui/parts";
import { t } from "../words";
import { Legend, titleOf } from "./Lane";
import { Transcript } from "./Transcript";

export function AgentPanel({ agent }: { agent: Agent }): JSX.Element {
  const { view } = useSession();
  const element = useRef<HTMLElement>(null);
  const opener = useRef(document.activeElement);
  useLayoutEffect(() => element.current?.focus(), []);
  const close = () => {
    location.hash = tabLink("timeline");
    if (opener.current instanceof HTMLElement) opener.current.focus();
  };
  return (
    <section
      class="panel stack"
      ref={element}
      tabIndex={-1}
      aria-label={t("transcript")}
      onKeyDown={({ key }) => key === "Escape" && close()}
    >
      <div class="row">
        <h2 class="grow">{titleOf(agent)}</h2>
        <IconButton icon="close" label={t("close")} onClick={close} />
      </div>
      <p class="muted small">
        {agent.run && <Badge state={agent.run.status} />}{" "}
        {[...new Set([agent.role, agent.id, agent.model])].filter(Boolean).join(" · ")}
      </p>
      <Facts
        look="stats"
        of={[
          [t("model-calls"), count(agent.steps)],
          [t("tokens-in"), count(agent.usage.input)],
          [t("tokens-out"), count(agent.usage.output)],
          [t("cost"), cost(agent.usage)],
        ]}
      />
      <div>
        <Legend spent={timeSpent(view, [agent], view.now())} />
      </div>
      <Transcript agent={agent} />
    </section>
  );
}
