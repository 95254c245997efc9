import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../format";
import { useSession } from "../session/live";
import { type Agent, type Item, LEAD } from "../session/types";
import { Icon } from "../ui/Icon";
import { Markdown } from "../ui/Markdown";
import { Badge, Fold, Verbatim } from "../ui/parts";
import { t, translated } from "../words";
import { Calls } from "./Calls";
import { Answer, LeftOut } from "./ChangeParts";
import { Downloads, MergedFiles } from "./Downloads";
import { Brief, Check } from "./GoalParts";

const PAGE = 100;

export function Transcript({ agent }: { agent: Agent }): JSX.Element {
  const items = useSession().view.transcript(agent.id).filter(isShown);
  const [start, setStart] = useState(Math.max(0, items.length - PAGE));
  return (
    <div class="stack transcript" role="log">
      {start > 0 && (
        <button type="button" class="quiet" onClick={() => setStart(Math.max(0, start - PAGE))}>
          {t("show-earlier")}
        </button>
      )}
      {items.slice(start).map((item) => (
        <Said key={`${item.seq}/${item.kind}`} item={item} />
      ))}
    </div>
  );
}

/** The others are shown where the session or a goal stands now, or have no place in this console. */
function isShown(item: Item): boolean {
  switch (item.kind) {
    case "ended":
      return item.status !== "completed";
    case "notice":
      return item.notice.kind !== "failed";
    case "answer":
      return item.reversed;
    default:
      return !["lead_chosen", "rechecking", "cancelled", "rested"].includes(item.kind);
  }
}

function Said({ item }: { item: Item }): JSX.Element | undefined {
  switch (item.kind) {
    case "message":
      return (
        <div class="bubble">
          <p>{item.text}</p>
          <Downloads paths={item.attachments} />
        </div>
      );
    case "task":
      return <div class="task">{item.brief ? <Brief brief={item.brief} /> : <p>{item.text}</p>}</div>;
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
      return <Downloads paths={[item.download]} />;
    case "retry":
      return (
        <Fold
          summary={t("retrying", { delay: duration(item.delay_ms) })}
          content={() => <Verbatim text={translated(item.error)} />}
        />
      );
    case "notice":
      return (
        <p class="muted small">
          {translated(item.notice.error)}{" "}
          {item.notice.kind === "outage" ? t("outage", { minutes: item.notice.minutes }) : t("withdrawn")}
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
    case "goal_closed":
      return <GoalClosed id={item.goal_id} accepted={item.accepted} />;
    case "left_out":
      return <LeftOut heading={item.by === LEAD ? t("lead-left-out") : t("merged-without")} paths={item.paths} />;
    case "answer":
      return (
        <div class="muted small">
          <Answer text={item.text} />
        </div>
      );
    case "compacted":
      return <p class="muted small">{t("compacted")}</p>;
  }
}

function GoalClosed({ id, accepted }: { id: string; accepted: boolean }): JSX.Element | undefined {
  const goal = useSession().view.goals.get(id);
  return (
    goal && (
      <div class="row wrap muted small">
        <Icon name={accepted ? "check" : "close"} />
        {accepted ? t("goal-accepted", { name: goal.fields.name }) : t("goal-dropped", { name: goal.fields.name })}
        <MergedFiles goal={goal} />
      </div>
    )
  );
}
