import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { api } from "../api/client";
import { isOpen, isReviewable } from "../session/goals";
import { LiveSession, OpenSession, useSession } from "../session/live";
import { loadSessions } from "../state/account";
import { link, route, TABS, type Tab, tabLink } from "../state/route";
import { Dialog } from "../ui/Dialog";
import { useAction } from "../ui/hooks";
import { Icon, IconButton } from "../ui/Icon";
import { Empty, Notice, Pending, Problem } from "../ui/parts";
import { t } from "../words";
import { Changes } from "./Changes";
import { Conversation } from "./Conversation";
import { Goals } from "./Goals";
import { Page } from "./Page";
import { Review } from "./Review";
import { Timeline } from "./Timeline";

const VIEWS = { conversation: Conversation, goals: Goals, timeline: Timeline, review: Review, changes: Changes };

export function Session({ name }: { name: string }): JSX.Element {
  const session = useMemo(() => new LiveSession(name), [name]);
  useLayoutEffect(() => session.start(), [session]);
  if (session.state.value === "ready") {
    return (
      <OpenSession.Provider value={session}>
        <Ready />
      </OpenSession.Provider>
    );
  }
  return (
    <Page title={name} problem={session.problem.value}>
      {session.state.value === "loading" ? (
        <Pending />
      ) : (
        <Empty title={t("session-missing")}>
          <a href={link({})}>{t("new-session")}</a>
        </Empty>
      )}
    </Page>
  );
}

function Ready(): JSX.Element {
  const { name, view, summary, problem } = useSession();
  const [deleting, setDeleting] = useState(false);
  const stopping = useAction();
  const params = { path: { name } };
  const stop = () => stopping.run(() => api.POST("/v1/sessions/{name}/cancel", { params }));
  const remove = async () => {
    await api.DELETE("/v1/sessions/{name}", { params });
    location.hash = link({});
    await loadSessions();
  };
  const actions = (
    <>
      {view.status.working && (
        <button type="button" disabled={stopping.busy} onClick={stop}>
          <Icon name="stop" />
          {t("stop")}
        </button>
      )}
      <IconButton icon="trash" label={t("delete-session")} onClick={() => setDeleting(true)} />
    </>
  );
  const Content = VIEWS[route.value.tab];
  return (
    <Page title={summary?.title || name} actions={actions} tabs={<Tabs />} problem={problem.value}>
      <Problem error={stopping.error ?? view.status.trouble?.text} />
      {summary?.set_aside && view.position <= summary.position && <Notice tone="warn">{t("set-aside")}</Notice>}
      <Content />
      {deleting && (
        <Dialog
          title={t("delete-session")}
          explanation={t("delete-help")}
          verb={t("delete")}
          destructive
          confirm={remove}
          close={() => setDeleting(false)}
        />
      )}
    </Page>
  );
}

function Tabs(): JSX.Element {
  const goals = [...useSession().view.goals.values()];
  const counts: Partial<Record<Tab, number>> = {
    goals: goals.filter(isOpen).length,
    review: goals.filter(isReviewable).length,
  };
  return (
    <nav class="tabs" aria-label={t("views")}>
      {TABS.map((tab) => (
        <a key={tab} href={tabLink(tab)} aria-current={route.value.tab === tab && "page"}>
          {t(`tab-${tab}`)}
          {!!counts[tab] && <span class={`badge ${tab === "review" ? "warn" : "plain"}`}>{counts[tab]}</span>}
        </a>
      ))}
    </nav>
  );
}
