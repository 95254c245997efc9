import type { JSX } from "preact";
import type { Api } from "../api/client";
import { Facts, Fold, Verbatim } from "../ui/parts";
import { t } from "../words";

export function bullets(lines: string[] = []): JSX.Element | undefined {
  if (lines.length === 0) return undefined;
  return (
    <ul>
      {lines.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}

export function Brief({ brief }: { brief: Api["Brief"] }): JSX.Element {
  return (
    <Facts
      look="facts"
      of={[
        [t("task"), brief.task],
        [t("constraints"), bullets(brief.constraints)],
        [t("criteria"), bullets(brief.acceptance_criteria)],
      ]}
    />
  );
}

export function Check({ outcome: { passed, output } }: { outcome: Api["CheckOutcome"] }): JSX.Element {
  const summary = (
    <span class={`badge ${passed ? "good" : "bad"}`}>{passed ? t("check-passed") : t("check-failed")}</span>
  );
  return <Fold summary={summary} content={() => <Verbatim text={output} />} />;
}
