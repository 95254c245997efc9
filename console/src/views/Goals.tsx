import type { JSX } from "preact";
import { moment } from "../format";
import { isOpen, isReviewable } from "../session/goals";
import { useSession } from "../session/live";
import type { Goal, GoalEvent } from "../session/types";
import { tabLink } from "../state/route";
import { Badge, Empty, Facts, Fold } from "../ui/parts";
import { t } from "../words";
import { GoalActions } from "./GoalActions";
import { Brief } from "./GoalParts";

export function Goals(): JSX.Element {
  const goals = [...useSession().journal.goals.values()];
  if (goals.length === 0) return <Empty title={t().noGoals}>{t().noGoalsHelp}</Empty>;
  return (
    <div class="scroll">
      <div class="column wide stack">
        {goals
          .toSorted((one, other) => Number(isOpen(other)) - Number(isOpen(one)))
          .map((goal) => (
            <GoalCard key={goal.id} goal={goal} />
          ))}
      </div>
    </div>
  );
}

function GoalCard({ goal }: { goal: Goal }): JSX.Element {
  useSession();
  const { fields, brief, run } = goal;
  const agent = run && <a href={tabLink("timeline", run.agent.id)}>{`${run.agent.role} · ${run.agent.id}`}</a>;
  return (
    <article class="card goal" aria-label={fields.name}>
      <div class="row wrap">
        <h2>{fields.name}</h2>
        <Badge state={goal.state} />
        {goal.rechecking && <span class="badge busy">{t().rechecking}</span>}
        <small class="grow">{t().revision(goal.revision)}</small>
        <div class="row">
          <GoalActions goal={goal} />
          {isReviewable(goal) && (
            <a class="button primary" href={tabLink("review", goal.id)}>
              {t().seeChanges}
            </a>
          )}
        </div>
      </div>
      <div class="stack tight">
        <Facts
          look="facts"
          of={[
            [t().intent, fields.intent],
            [t().doneWhen, fields.done],
            [t().scope, fields.scope],
            [t().context, fields.additional_context],
            [t().subAgent, agent],
          ]}
        />
        {brief && <Fold summary={t().brief} content={() => <Brief brief={brief} />} />}
      </div>
      <ol class="history" aria-label={t().history}>
        {goal.history.map((event, index) => (
          <Step key={index} event={event} />
        ))}
      </ol>
    </article>
  );
}

function Step({ event: { kind, at, revision, status, text } }: { event: GoalEvent }): JSX.Element {
  return (
    <li class={kind}>
      <div class="row">
        <b>{kind === "revised" ? t().revisedTo(revision) : t().goalEvents[kind]}</b>
        {status && status !== "completed" && <Badge state={status} />}
        <small>{moment(at)}</small>
      </div>
      {text && <p class="muted">{text}</p>}
    </li>
  );
}
