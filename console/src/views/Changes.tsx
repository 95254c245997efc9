import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Api, api, body } from "../api/client";
import { moment } from "../format";
import { useSession } from "../session/live";
import { LEAD } from "../session/types";
import { route, tabLink } from "../state/route";
import { Dialog } from "../ui/Dialog";
import { useLoaded } from "../ui/hooks";
import { Empty, Notice, Pending, Problem } from "../ui/parts";
import { t, textOf } from "../words";
import { Answer, FileList } from "./ChangeParts";
import { Diff } from "./Diff";

type Change = Api["Change"];

export function Changes(): JSX.Element {
  const { name, view } = useSession();
  const params = { path: { name } };
  const loaded = useLoaded(
    () => body(api.GET("/v1/sessions/{name}/changes", { params })),
    view.status.workspace_changed_at,
  );
  // The last list stays while the next loads, so that an open question does too.
  const last = useRef<Change[] | undefined>(undefined);
  last.current = loaded.value?.changes ?? last.current;
  const changes = last.current;
  const change = changes?.find(({ change_id }) => change_id === route.value.item) ?? changes?.[0];
  // Once a change is on show it stays, so that a click meant for one cannot land on the next.
  useLayoutEffect(() => {
    if (change && change.change_id !== route.value.item) location.replace(tabLink("changes", change.change_id));
  });
  if (!changes) return <Pending {...loaded} />;
  if (!change) return <Empty title={t("nothing-changed")}>{t("nothing-changed-help")}</Empty>;
  return (
    <div class="review">
      <Heading key={change.change_id} change={change} problem={loaded.error} />
      <nav class="yardstick change-list" aria-label={t("all-changes")}>
        {changes.map((other, index) => (
          <a key={other.change_id} href={tabLink("changes", other.change_id)} aria-current={other === change && "page"}>
            <span class="clipped">{`${changes.length - index}. ${nameOf(other)}`}</span>
            <small>{other.undone ? `${moment(other.at)} · ${t("undone")}` : moment(other.at)}</small>
          </a>
        ))}
      </nav>
      {isUnderWay(change) ? (
        <Empty title={t("state-working")}>{t("change-under-way")}</Empty>
      ) : (
        <PastDiff key={`diff/${change.change_id}`} id={change.change_id} />
      )}
    </div>
  );
}

function Heading({ change, problem }: { change: Change; problem?: string }): JSX.Element {
  const { name } = useSession();
  // The direction is the one that was asked for, whatever someone else has done since.
  const [asking, setAsking] = useState<"undo" | "redo">();
  const [answer, setAnswer] = useState<Api["Text"]>();
  const offered = change.undone ? "redo" : "undo";
  const reverse = async (direction: "undo" | "redo") => {
    const request = { params: { path: { name } }, body: { change_id: change.change_id } };
    setAnswer(textOf(await body(api.POST(`/v1/sessions/{name}/${direction}`, request)), "message"));
  };
  return (
    <div class="row wrap verdict">
      <h2>{nameOf(change)}</h2>
      {change.undone && <span class="badge plain">{t("undone")}</span>}
      <small class="grow">{moment(change.at)}</small>
      <button type="button" disabled={isUnderWay(change)} onClick={() => setAsking(offered)}>
        {t(`reversal-${offered}-verb`)}
      </button>
      <Problem error={problem} />
      {answer && (
        <Notice tone="plain">
          <Answer text={answer} />
        </Notice>
      )}
      {asking && (
        <Dialog
          title={`${t(`reversal-${asking}-verb`)} · ${nameOf(change)}`}
          verb={t(`reversal-${asking}-verb`)}
          explanation={t(`reversal-${asking}-explanation`)}
          confirm={() => reverse(asking)}
          close={() => setAsking(undefined)}
        >
          <FileList changes={change.changes} />
        </Dialog>
      )}
    </div>
  );
}

function PastDiff({ id }: { id: string }): JSX.Element {
  const params = { path: { name: useSession().name, change_id: id } };
  const change = useLoaded(() => body(api.GET("/v1/sessions/{name}/changes/{change_id}", { params })));
  return change.value ? <Diff changes={change.value.changes} /> : <Pending {...change} />;
}

function nameOf({ goal, agent_id, title }: Change): string {
  return goal ?? (agent_id === LEAD ? t("leads-change") : title);
}

/** The files of a lead's turn are listed once it has ended. */
function isUnderWay({ changes: { files, ignored, left_out } }: Change): boolean {
  return !(files.length || ignored?.length || left_out?.length);
}
