import type { JSX } from "preact";
import { duration } from "../format";
import { useSession } from "../session/live";
import type { Call } from "../session/types";
import { tabLink } from "../state/route";
import { Facts, Fold, type Tone, Verbatim } from "../ui/parts";
import { t, translated } from "../words";

/** A reply's tool calls, folded. */
export function Calls({ calls }: { calls: Call[] }): JSX.Element {
  useSession();
  const list = () => calls.map((call, index) => <OneCall key={index} call={call} />);
  if (calls.length === 1) return <div class="calls">{list()}</div>;
  const summary = (
    <>
      <Outcome calls={calls} />
      <b>{t("tool-calls", { count: calls.length })}</b>
      <span class="clipped grow">{[...new Set(calls.map(({ name }) => name))].join(", ")}</span>
    </>
  );
  return (
    <div class="calls">
      <Fold summary={summary} content={list} />
    </div>
  );
}

function Outcome({ calls }: { calls: Call[] }): JSX.Element {
  useSession();
  const [tone, state]: [Tone, "working" | "failed" | "completed"] = !calls.every(hasEnded)
    ? ["busy", "working"]
    : calls.some(({ progress }) => progress.status === "failed")
      ? ["bad", "failed"]
      : ["good", "completed"];
  return <i class={`dot ${tone}`} role="img" aria-label={t(`state-${state}`)} />;
}

function OneCall({ call }: { call: Call }): JSX.Element {
  useSession();
  const { name, subject, diff, progress } = call;
  const summary = (
    <>
      <Outcome calls={[call]} />
      <b class="clipped">{name}</b>
      <span class="clipped grow">{subject}</span>
      {progress.ms > 0 && <small>{duration(progress.ms)}</small>}
    </>
  );
  const result = progress.error ? translated(progress.error) : progress.output;
  const content = () => (
    <>
      <Facts look="facts" of={call.arguments.map(({ name, value }) => [name, <Verbatim key={name} text={value} />])} />
      {diff && <Verbatim text={diff} />}
      {hasEnded(call) && <Facts look="facts" of={[[t("result"), <Verbatim key="result" text={result} />]]} />}
      {progress.sub_agent && <a href={tabLink("timeline", progress.sub_agent)}>{t("open-transcript")}</a>}
    </>
  );
  return <Fold summary={summary} content={content} />;
}

function hasEnded({ progress: { status } }: Call): boolean {
  return status === "completed" || status === "failed";
}
