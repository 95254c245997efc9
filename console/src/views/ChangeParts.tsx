import type { JSX } from "preact";
import type { Api } from "../api/client";
import { revealed, size } from "../format";
import { Notice } from "../ui/parts";
import { t } from "../words";
import { translated } from "../words/translated";
import { bullets } from "./GoalParts";

/** What a patch does not show: the ignored files that land, and what does not land. */
export function BesidePatch({ changes: { ignored = [], left_out } }: { changes: Api["Changes"] }): JSX.Element {
  return (
    <>
      <LeftOut heading={t().leftOut} paths={left_out} />
      {ignored.length > 0 && (
        <Notice tone="plain">
          <Paths heading={t().ignoredFiles} lines={ignored.flatMap(ignoredLines)} />
        </Notice>
      )}
    </>
  );
}

export function LeftOut({ heading, paths }: { heading: string; paths?: Api["Conflict"][] }): JSX.Element | null {
  if (!paths?.length) return null;
  return (
    <Notice tone="warn">
      <Paths heading={heading} lines={paths.map(({ path, reason }) => translated(`${revealed(path)}: ${reason}`))} />
    </Notice>
  );
}

/** Every path of a change, without the patches. */
export function FileList({ changes }: { changes: Api["Changes"] }): JSX.Element {
  const lines = changes.files.map(({ path, change }) => `${revealed(path)} (${fileChange(change)})`);
  return (
    <>
      {lines.length > 0 && <Paths heading={t().files(lines.length)} lines={lines} />}
      <BesidePatch changes={changes} />
    </>
  );
}

/** What the runtime answered to a command, which may name files. */
export function Answer({ text }: { text: string }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <p class="paths lines" tabIndex={0}>
      {translated(text).split("\n").map(revealed).join("\n")}
    </p>
  );
}

export function fileChange(change: string): string {
  const words: Record<string, string> = t().fileChanges;
  return words[change] ?? change;
}

function Paths({ heading, lines }: { heading: string; lines: string[] }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="paths" tabIndex={0}>
      <b>{heading}</b>
      {bullets(lines)}
    </div>
  );
}

function ignoredLines({ added, modified, deleted, bytes, replaced, ...sum }: Api["IgnoredChange"]): string[] {
  const path = revealed(sum.path);
  const named = replaced.map(
    (file) => `${revealed(file.path)} (${file.change === "deleted" ? t().fileChanges.deleted : t().overwritten})`,
  );
  if (!path.endsWith("/")) return named.length > 0 ? named : [`${path} (${t().fileChanges.added}, ${size(bytes)})`];
  const more = modified + deleted - replaced.length;
  const total = `${path} (${t().ignoredSum(added, modified, deleted, size(bytes))})`;
  return [total, ...named, ...(more > 0 ? [`${path} … ${t().more(more)}`] : [])];
}
