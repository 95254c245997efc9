import type { JSX } from "preact";
import type { Api } from "../api/client";
import { moment } from "../format";
import { isOpen, isReviewable } from "../session/goals";
import { useSession } from "../session/live";
import type { Goal } from "../session/types";
import { tabLink } from "../state/route";
import { Badge, Empty, Facts, Fold } from "../ui/parts";
import { type CodesAfter, t, translated } from "../words";
import { GoalActions } from "./GoalActions";
import { Brief } from "./GoalParts";

export function Goals(): JSX.Element {
  const goals = [...useSession().view.goals.values()];
  if (goals.length === 0) return <Empty title={t("no-goals")}>{t("no-goals-help")}</Empty>;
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
  const { view } = useSession();
  const { fields, brief } = goal;
  const worker = view.agents.get(goal.agent_id ?? "");
  const agent = worker && <a href={tabLink("timeline", worker.id)}>{`${worker.role} · ${worker.id}`}</a>;
  return (
    <article class="card goal" aria-label={fields.name}>
      <div class="row wrap">
        <h2>{fields.name}</h2>
        <Badge state={goal.state} />
        {view.isRechecking(goal) && <span class="badge busy">{t("rechecking")}</span>}
        <small class="grow">{t("revision", { revision: goal.revision })}</small>
        <div class="row">
          <GoalActions goal={goal} />
          {isReviewable(goal) && (
            <a class="button primary" href={tabLink("review", goal.id)}>
              {t("see-changes")}
            </a>
          )}
        </div>
      </div>
      <div class="stack tight">
        <Facts
          look="facts"
          of={[
            [t("intent"), fields.intent],
            [t("done-when"), fields.done],
            [t("scope"), fields.scope],
            [t("context"), fields.additional_context],
            [t("sub-agent"), agent],
          ]}
        />
        {brief && <Fold summary={t("brief")} content={() => <Brief brief={brief} />} />}
      </div>
      <ol class="history" aria-label={t("history")}>
        {view.goalSteps.get(goal.id)?.map((step, index) => (
          <Step key={index} step={step} />
        ))}
      </ol>
    </article>
  );
}

function Step({ step }: { step: Api["GoalStep"] }): JSX.Element {
  const [name, text] = describe(step);
  return (
    <li class={name}>
      <div class="row">
        <b>{name === "revised" ? t("revised-to", { revision: step.revision }) : t(`step-${name}`)}</b>
        {step.kind === "finished" && step.status !== "completed" && <Badge state={step.status} />}
        <small>{moment(step.at)}</small>
      </div>
      {text && <p class="muted">{text}</p>}
    </li>
  );
}

type StepName = CodesAfter<"step-"> | "revised";

/** What a step is called, and the words that go with it. */
function describe(step: Api["GoalStep"]): [StepName, string?] {
  switch (step.kind) {
    case "set":
      return [step.revision > 1 ? "revised" : "set", `${step.intent}\n${step.done}`];
    case "delegated":
      return ["delegated", step.title];
    case "sent_back":
      return ["sent-back", step.reason];
    case "steered":
      return ["steered", step.message];
    case "finished":
      return ["finished", translated(step.error)];
    case "rechecked":
      return [step.passed ? "recheck-passed" : "recheck-failed"];
    case "conflict":
      return ["conflict", step.paths.join("\n")];
    default:
      return [step.kind];
  }
}
