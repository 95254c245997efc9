import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Api, api, body } from "../api/client";
import { isOpen } from "../session/goals";
import { useSession } from "../session/live";
import type { Goal } from "../session/types";
import { Dialog } from "../ui/Dialog";
import { useAction } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Notice, Problem } from "../ui/parts";
import { t } from "../words";
import { Answer } from "./ChangeParts";

interface Props {
  goal: Goal;
  /** The run whose diff is on show. Only that can be accepted or sent back. */
  shown?: string;
  onSentBack?: (run?: string) => void;
}

export function GoalActions({ goal, shown, onSentBack }: Props): JSX.Element | null {
  const { name, view } = useSession();
  // The run is the one on show when the question was asked, whatever has finished since.
  const [asking, setAsking] = useState<{ what: "send-back" | "steer" | "drop"; run?: string }>();
  const accepting = useAction();
  // An accept can take as long as a check, so its answer is read from the view and no request waits for it.
  const [command, setCommand] = useState<string>();
  const answer = command === undefined ? undefined : view.answerTo(command);
  const isAccepting = accepting.busy || view.isRechecking(goal) || (command !== undefined && !answer);
  if (!isOpen(goal)) return null;

  const params = { path: { name, goal: goal.id } };
  const review = (judgement: Api["NewReview"]) =>
    api.POST("/v1/sessions/{name}/goals/{goal}/review", { params, body: judgement });
  const confirm = {
    "send-back": (reason: string) =>
      review({ verdict: "send_back", run_id: asking?.run, reason }).then(() => onSentBack?.(asking?.run)),
    steer: (message: string) => api.POST("/v1/sessions/{name}/goals/{goal}/steer", { params, body: { message } }),
    drop: () => review({ verdict: "drop" }),
  };
  const button = (what: keyof typeof confirm) => (
    <button type="button" class={what === "drop" ? "quiet" : ""} onClick={() => setAsking({ what, run: shown })}>
      {t(`ask-${what}-verb`)}
    </button>
  );
  const accept = () =>
    accepting.run(async () => {
      setCommand(undefined);
      const receipt = await body(review({ verdict: "accept", run_id: shown, wait: false }));
      if ("command" in receipt) setCommand(receipt.command);
    });
  return (
    <>
      {button("drop")}
      {goal.state === "working" && button("steer")}
      {shown && button("send-back")}
      {shown && (
        <button type="button" class="primary" disabled={isAccepting} onClick={accept}>
          <Icon name="check" />
          {t("accept")}
        </button>
      )}
      <Problem error={accepting.error} />
      {answer?.refused && goal.state !== "conflict" && (
        <Notice tone="bad">
          <Answer text={answer.text} />
        </Notice>
      )}
      {asking && (
        <Dialog
          title={`${t(`ask-${asking.what}-verb`)} · ${goal.fields.name}`}
          explanation={t(`ask-${asking.what}-explanation`)}
          verb={t(`ask-${asking.what}-verb`)}
          destructive={asking.what === "drop"}
          field={
            asking.what !== "drop"
              ? { label: t(`ask-${asking.what}-label`), key: `${name}/${goal.id}/${asking.what}` }
              : undefined
          }
          confirm={confirm[asking.what]}
          close={() => setAsking(undefined)}
        />
      )}
    </>
  );
}
