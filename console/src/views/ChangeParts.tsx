import type { JSX } from "preact";
import type { Api } from "../api/client";
import { revealed, size } from "../format";
import { Notice } from "../ui/parts";
import { t, textOf, translated } from "../words";
import { bullets } from "./GoalParts";

/** What a patch does not show: the ignored files that land, and what does not land. */
export function BesidePatch({ changes: { ignored = [], left_out } }: { changes: Api["Changes"] }): JSX.Element {
  return (
    <>
      <LeftOut heading={t("left-out")} paths={left_out} />
      {ignored.length > 0 && (
        <Notice tone="plain">
          <Paths heading={t("ignored-files")} lines={ignored.flatMap(ignoredLines)} />
        </Notice>
      )}
    </>
  );
}

export function LeftOut({ heading, paths }: { heading: string; paths?: Api["Conflict"][] }): JSX.Element | null {
  if (!paths?.length) return null;
  return (
    <Notice tone="warn">
      <Paths heading={heading} lines={paths.map(conflictLine)} />
    </Notice>
  );
}

/** Every path of a change, without the patches. */
export function FileList({ changes }: { changes: Api["Changes"] }): JSX.Element {
  const lines = changes.files.map(({ path, change }) => `${revealed(path)} (${fileChange(change)})`);
  return (
    <>
      {lines.length > 0 && <Paths heading={t("files", { count: lines.length })} lines={lines} />}
      <BesidePatch changes={changes} />
    </>
  );
}

/** What the runtime answered to a command, which may name files. */
export function Answer({ text }: { text: Api["Text"] }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <p class="paths lines" tabIndex={0}>
      {translated(text).split("\n").map(revealed).join("\n")}
    </p>
  );
}

export function fileChange(change: string): string {
  return change === "added" || change === "modified" || change === "deleted" ? t(`file-${change}`) : change;
}

export function conflictLine(conflict: Api["Conflict"]): string {
  return t("path-and-reason", { path: revealed(conflict.path), reason: translated(textOf(conflict, "reason")) });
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
    (file) => `${revealed(file.path)} (${file.change === "deleted" ? t("file-deleted") : t("overwritten")})`,
  );
  if (!path.endsWith("/")) return named.length > 0 ? named : [`${path} (${t("file-added")}, ${size(bytes)})`];
  const more = modified + deleted - replaced.length;
  const total = `${path} (${t("ignored-sum", { added, overwritten: modified, deleted, size: size(bytes) })})`;
  return [total, ...named, ...(more > 0 ? [`${path} … ${t("more", { count: more })}`] : [])];
}
