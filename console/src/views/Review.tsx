import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type Api, api, body } from "../api/client";
import { isOpen, isReviewable } from "../session/goals";
import { useSession } from "../session/live";
import type { Goal } from "../session/types";
import { route, tabLink } from "../state/route";
import { useLoaded } from "../ui/hooks";
import { Markdown } from "../ui/Markdown";
import { Badge, Empty, Facts, Notice, Pending, TONES } from "../ui/parts";
import { t, translated } from "../words";
import { BesidePatch, conflictLine } from "./ChangeParts";
import { Diff } from "./Diff";
import { MergedFiles } from "./Downloads";
import { GoalActions } from "./GoalActions";
import { bullets, Check } from "./GoalParts";

export function Review(): JSX.Element {
  const { goals } = useSession().view;
  const open = [...goals.values()].filter(isOpen);
  const goal = goals.get(route.value.item ?? "") ?? open.find(isReviewable) ?? open[0];
  // Once a goal is on show it stays, so that a click meant for one cannot land on the next.
  useLayoutEffect(() => {
    if (goal && goal.id !== route.value.item) location.replace(tabLink("review", goal.id));
  });
  if (!goal) return <Empty title={t("nothing-to-review")}>{t("nothing-to-review-help")}</Empty>;
  const offered = [...goals.values()].filter((other) => isOpen(other) || other === goal);
  return (
    <>
      {offered.length > 1 && (
        <nav class="picker" aria-label={t("tab-goals")}>
          {offered.map(({ id, state, fields }) => (
            <a key={id} class="chip button" href={tabLink("review", id)} aria-current={id === goal.id && "page"}>
              <i class={`dot ${TONES[state]}`} />
              {fields.name}
            </a>
          ))}
        </nav>
      )}
      <GoalReview key={goal.id} goal={goal} />
    </>
  );
}

function GoalReview({ goal }: { goal: Goal }): JSX.Element {
  const { name, view } = useSession();
  // The answer to a send-back can come before its event.
  const [sentBack, setSentBack] = useState<string>();
  const latest = isReviewable(goal) && goal.run_id !== sentBack ? (goal.run_id ?? undefined) : undefined;
  // A diff is never swapped under its reader: newer work is offered, not shown.
  const [pinned, setPinned] = useState(latest);
  useLayoutEffect(() => setPinned(pinned ?? latest), [pinned, latest]);
  const params = { path: { name, goal: goal.id } };
  const diff = useLoaded(
    async () => (pinned ? body(api.GET("/v1/sessions/{name}/goals/{goal}/diff", { params })) : undefined),
    pinned,
  );
  const isStale = diff.value && diff.value.run_id !== latest;
  const unpin = () => setPinned(undefined);
  const onSentBack = (run?: string) => {
    setSentBack(run);
    unpin();
  };
  return (
    <div class="review">
      <div class="row wrap verdict">
        <h2>{goal.fields.name}</h2>
        <Badge state={goal.state} />
        <small class="grow">{t("revision", { revision: goal.revision })}</small>
        <div class="row wrap end">
          <GoalActions goal={goal} shown={isStale ? undefined : diff.value?.run_id} onSentBack={onSentBack} />
        </div>
        {isOpen(goal) && isStale && (
          <Notice tone="warn">
            <p>{goal.run_id ? t("stale-run") : t("stale-revision", { revision: goal.revision })}</p>
            <button type="button" onClick={unpin}>
              {t("show-latest")}
            </button>
          </Notice>
        )}
        {view.isRechecking(goal) && <Notice tone="busy">{t("rechecking-help")}</Notice>}
        {goal.state === "conflict" && (
          <Notice tone="bad">
            {t("conflict-help")}
            {bullets(goal.conflicts.map(conflictLine))}
          </Notice>
        )}
      </div>
      <Yardstick goal={goal} shown={isOpen(goal) ? diff.value : undefined} reload={diff.retry} />
      {!isOpen(goal) || !pinned ? (
        <NoDiff goal={goal} />
      ) : diff.value ? (
        <Diff changes={diff.value} />
      ) : (
        <Pending {...diff} />
      )}
    </div>
  );
}

function NoDiff({ goal }: { goal: Goal }): JSX.Element {
  const { view } = useSession();
  const { state } = goal;
  const hasHelp = state === "unowned" || state === "working" || state === "accepted" || state === "dropped";
  const isReopened = view.goalSteps.get(goal.id)?.at(-1)?.kind === "reopened";
  const isRevised = goal.state === "unowned" && goal.revision > 1;
  return (
    <Empty title={t(`state-${goal.state}`)}>
      <p>
        {isReopened
          ? t("reopened-help")
          : isRevised
            ? t("stale-revision", { revision: goal.revision })
            : hasHelp && t(`no-diff-${state}`)}
      </p>
      <MergedFiles goal={goal} />
      {goal.state === "accepted" && goal.merged && (
        <div class="outcome">
          <BesidePatch changes={goal.merged} />
        </div>
      )}
    </Empty>
  );
}

interface Judged {
  goal: Goal;
  /** The diff on show. */
  shown?: Api["Diff"];
  reload: () => void;
}

/** A check's outcome is shown only beside the files that it ran on. */
function CheckState({ goal, shown, reload }: Judged): JSX.Element {
  const { view } = useSession();
  const run = view.runOf(goal);
  if (view.isRechecking(goal)) return <span class="badge busy">{t("rechecking")}</span>;
  if (!run?.check || (shown && shown.run_id !== run.id)) return <>{t("check-not-run")}</>;
  // Work that touched no file has no fingerprint.
  if (!shown || !run.fingerprint || shown.fingerprint === run.fingerprint) return <Check outcome={run.check} />;
  return (
    <>
      <p>{t("check-not-run")}</p>
      <button type="button" onClick={reload}>
        {t("show-latest")}
      </button>
    </>
  );
}

/** What the work is judged by. */
function Yardstick(judged: Judged): JSX.Element {
  const { goal } = judged;
  const run = useSession().view.runOf(goal);
  const { agent_id, brief, fields } = goal;
  const command = run?.check_command;
  const check = command ? (
    <>
      <pre>{command}</pre>
      <CheckState {...judged} />
    </>
  ) : (
    <span class="muted">{t("no-check")}</span>
  );
  const ended = run && isReviewable(goal) && run.status !== "completed" && (
    <>
      <Badge state={run.status} /> {t("unfinished")} {translated(run.error)}
    </>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class="yardstick" tabIndex={0} aria-label={t("criteria")}>
      <Facts
        look="facts"
        of={[
          [t("result"), ended],
          [t("criteria"), bullets(brief?.acceptance_criteria ?? [fields.done])],
          [t("constraints"), bullets(brief?.constraints)],
          [t("check"), run && check],
          [t("report"), run?.answer && <Markdown text={run.answer} />],
        ]}
      />
      {agent_id && <a href={tabLink("timeline", agent_id)}>{t("open-transcript")}</a>}
    </section>
  );
}
