import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../format";
import { briefIn } from "../session/goals";
import { useSession } from "../session/live";
import type { Agent, Item } from "../session/types";
import { Icon } from "../ui/Icon";
import { Markdown } from "../ui/Markdown";
import { Badge, Fold, Verbatim } from "../ui/parts";
import { t } from "../words";
import { translated } from "../words/translated";
import { Calls } from "./Calls";
import { Answer, LeftOut } from "./ChangeParts";
import { Downloads, MergedFiles } from "./Downloads";
import { Brief, Check } from "./GoalParts";

const PAGE = 100;

export function Transcript({ agent }: { agent: Agent }): JSX.Element {
  useSession();
  const [start, setStart] = useState(Math.max(0, agent.items.length - PAGE));
  return (
    <div class="stack transcript" role="log">
      {start > 0 && (
        <button type="button" class="quiet" onClick={() => setStart(Math.max(0, start - PAGE))}>
          {t().showEarlier}
        </button>
      )}
      {agent.items.slice(start).map((item) => (
        <Said key={`${item.seq}/${item.kind}`} item={item} />
      ))}
    </div>
  );
}

function Said({ item }: { item: Item }): JSX.Element {
  switch (item.kind) {
    case "user":
      return (
        <div class="bubble">
          <p>{item.text}</p>
          <Downloads paths={item.files} />
        </div>
      );
    case "task": {
      const brief = briefIn(item.text);
      return <div class="task">{brief ? <Brief brief={brief} /> : <p>{item.text}</p>}</div>;
    }
    case "note":
      return <p class="task">{item.text}</p>;
    case "reply":
      return (
        <div class="stack tight">
          {item.text && <Markdown text={item.text} />}
          {item.calls.length > 0 && <Calls calls={item.calls} />}
        </div>
      );
    case "file":
      return <Downloads paths={[item.path]} />;
    case "retry":
      return (
        <Fold summary={t().retrying(duration(item.delay))} content={() => <Verbatim text={translated(item.error)} />} />
      );
    case "outage":
    case "withdrawn":
      return (
        <p class="muted small">
          {translated(item.error)} {item.kind === "outage" ? t().outage(item.minutes) : t().withdrawn}
        </p>
      );
    case "check":
      return <Check outcome={item.outcome} />;
    case "ended":
      return (
        <p class="muted small">
          <Badge state={item.status} /> {translated(item.error)}
        </p>
      );
    case "closed":
      return (
        <div class="row wrap muted small">
          <Icon name={item.accepted ? "check" : "close"} />
          {(item.accepted ? t().goalAccepted : t().goalDropped)(item.goal.fields.name)}
          <MergedFiles goal={item.goal} />
        </div>
      );
    case "leftOut":
      return <LeftOut heading={item.merged ? t().mergedWithout : t().leadLeftOut} paths={item.paths} />;
    case "reversed":
      return (
        <div class="muted small">
          <Answer text={item.text} />
        </div>
      );
    case "compacted":
      return <p class="muted small">{t().compacted}</p>;
  }
}
