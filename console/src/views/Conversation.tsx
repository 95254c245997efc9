import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { api } from "../api/client";
import { activityOf } from "../session/lanes";
import { useSession } from "../session/live";
import { me } from "../state/account";
import { tabLink } from "../state/route";
import { useAction, useResize } from "../ui/hooks";
import { Markdown } from "../ui/Markdown";
import { Notice, Problem } from "../ui/parts";
import { t, textOf, translated } from "../words";
import { Composer } from "./Composer";
import { Transcript } from "./Transcript";

/** A reader this close to the end is following along. */
const FOLLOW_PX = 60;

export function Conversation(): JSX.Element {
  const { name, view, summary, version } = useSession();
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  const follow = () => {
    if (following.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  };
  useLayoutEffect(follow, [version.value]);
  useResize(scroller, follow);
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: HTMLElement }) => {
    following.current = scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
  };
  const elsewhere = summary?.folder !== me.value?.workspace;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section class="scroll" ref={scroller} onScroll={onScroll} tabIndex={0} aria-label={t("tab-conversation")}>
        <div class="column stack">
          <Transcript agent={view.lead} />
          {view.draft && <Markdown text={view.draft} />}
          <Standing />
        </div>
      </section>
      <div class="column dock">
        {elsewhere && <p class="muted small">{t("other-folder", { folder: summary?.folder ?? "" })}</p>}
        <Composer session={name} canAttach={!elsewhere} />
      </div>
    </>
  );
}

/** What the session is doing, and what it needs from the person. */
function Standing(): JSX.Element {
  const { name, view } = useSession();
  const { working, ending, working_sub_agents: subAgents } = view.status;
  const { doing } = view.lead;
  const resuming = useAction();
  const resume = () => resuming.run(() => api.POST("/v1/sessions/{name}/resume", { params: { path: { name } } }));
  const rechecked = [...view.goals.values()].find((goal) => view.isRechecking(goal));
  const waiting = [...view.goals.values()].filter(({ state }) => state === "awaiting_user" || state === "conflict");
  return (
    <>
      {waiting.map((goal) => (
        <Notice key={goal.id} tone="warn">
          {goal.state === "conflict"
            ? t("goal-conflicts", { name: goal.fields.name })
            : t("goal-awaits", { name: goal.fields.name })}{" "}
          <a href={tabLink("review", goal.id)}>{t("see-changes")}</a>
        </Notice>
      ))}
      {working && (
        <p class="row muted" role="status">
          <i class="dot busy" />
          {rechecked ? (
            <a href={tabLink("review", rechecked.id)}>{t("goal-rechecked", { name: rechecked.fields.name })}</a>
          ) : subAgents > 0 ? (
            <a href={tabLink("timeline")}>{t("sub-agents-working", { count: subAgents })}</a>
          ) : doing ? (
            t(`activity-${activityOf(doing.kind)}`)
          ) : (
            t("state-working")
          )}
        </p>
      )}
      {!working && ending.kind === "cancelled" && <Notice tone="plain">{t("stopped")}</Notice>}
      {!working && ending.kind === "failed" && (
        <Notice tone="bad">
          <p>{translated(textOf(ending, "error"))}</p>
          <button type="button" disabled={resuming.busy} onClick={resume}>
            {t("try-again")}
          </button>
        </Notice>
      )}
      <Problem error={resuming.error} />
    </>
  );
}
