import { diffWordsWithSpace } from "diff";
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { Api } from "../api/client";
import { revealed } from "../format";
import { type Row, rowsOf } from "../session/patch";
import { Empty, Notice } from "../ui/parts";
import { Windowed } from "../ui/Windowed";
import { t } from "../words";
import { BesidePatch, fileChange } from "./ChangeParts";

const ROW_HEIGHT = 22;
const SIGNS = { added: "+", removed: "−", same: "" };
/** Lines that differ by more words than this are not compared word by word. */
const MAX_WORD_EDITS = 12;

export function Diff({ changes }: { changes: Api["Changes"] }): JSX.Element {
  const { files, ignored, left_out } = changes;
  if (!(files.length || ignored?.length || left_out?.length)) {
    return <Empty title={t("no-changes")}>{t("no-changes-help")}</Empty>;
  }
  return (
    <div class="outcome">
      <BesidePatch changes={changes} />
      {files.some(({ patch }) => patch == null) && <Notice tone="plain">{t("diff-gone")}</Notice>}
      {files.length > 0 && <Patches files={files} />}
    </div>
  );
}

function Patches({ files }: { files: Api["FileChange"][] }): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const rows = useMemo(() => files.flatMap(rowsOf), [files]);
  const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + file[side], 0);
  const jump = ({ currentTarget }: { currentTarget: HTMLSelectElement }) => {
    const file = files[currentTarget.selectedIndex - 1];
    scroller.current?.scrollTo(0, ROW_HEIGHT * rows.findIndex((row) => row.kind === "file" && row.file === file));
  };
  return (
    <div class="diff">
      <div class="row toolbar">
        <b>{t("files", { count: files.length })}</b>
        <Tally added={total("added")} removed={total("removed")} />
        <span class="grow" />
        {files.length > 1 && (
          <select aria-label={t("jump-to-file")} onChange={jump}>
            <option>{t("jump-to-file")}</option>
            {files.map(({ path }) => (
              <option key={path}>{revealed(path)}</option>
            ))}
          </select>
        )}
      </div>
      <Windowed
        class="patch"
        label={t("changes")}
        scroller={scroller}
        rows={rows}
        rowHeight={ROW_HEIGHT}
        draw={(row, index) => <Line key={index} row={row} />}
      />
    </div>
  );
}

function Tally({ added, removed }: { added: number; removed: number }): JSX.Element {
  return (
    <span class="tally">
      <span class="good">+{added}</span> <span class="bad">−{removed}</span>
    </span>
  );
}

function Line({ row }: { row: Row }): JSX.Element {
  const text = useMemo(() => (row.kind === "file" ? revealed(row.file.path) : marked(row)), [row]);
  if (row.kind === "meta") return <div class="line meta">{text}</div>;
  if (row.kind === "file") {
    return (
      <div class="line file">
        <b>{text}</b>
        <span class="muted">{fileChange(row.file.change)}</span>
        <Tally {...row.file} />
      </div>
    );
  }
  return (
    <div class={`line ${row.kind}`}>
      <span class="number">{row.old}</span>
      <span class="number">{row.new}</span>
      <span class="sign">{SIGNS[row.kind]}</span>
      <span>{text}</span>
    </div>
  );
}

/** A line's text, with the words marked that its counterpart lacks. */
function marked({ text, counterpart }: { text: string; counterpart?: string }): ComponentChildren {
  const parts = counterpart && diffWordsWithSpace(counterpart, text, { maxEditLength: MAX_WORD_EDITS });
  if (!parts) return revealed(text);
  return parts
    .filter((part) => !part.removed)
    .map((part, index) => (part.added ? <mark key={index}>{revealed(part.value)}</mark> : revealed(part.value)));
}
