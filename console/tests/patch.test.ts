import assert from "node:assert/strict";
import { test } from "node:test";
import { rowsOf } from "../src/session/patch.ts";
import { assign, steps } from "./model.ts";
import { Site } from "./site.ts";

/** Lines that could be taken for a patch's own syntax. */
const LINES = [
  "a",
  "b",
  "c",
  "",
  " ",
  "-- a/x",
  "++ b/x",
  "@@ -1 +1 @@",
  "\\ No newline",
  "diff --git a b",
  "x\ry",
  "中\u2028",
];

test("every row of the server's diffs has the text and the number of its line", async (t) => {
  let seed = 1;
  const below = (limit: number) => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % limit;
  };
  const lines = (most: number) => Array.from({ length: below(most) }, () => LINES[below(LINES.length)] ?? "");
  const files = Array.from({ length: 150 }, (_, index) => {
    const before = lines(40);
    const after = before.flatMap((line) => (below(6) ? line : lines(3)));
    return { path: `${index}.txt`, before: before.join("\n"), after: [...after, ...lines(2)].join("\n") };
  });
  const site = await Site.start({
    Begin: steps({ calls: assign("edit", "Copy them", "Copied") }),
    "Copy them": steps({ calls: files.map(({ path, after }) => ["write", { path, content: after }]) }),
  });
  t.after(() => site.stop());
  for (const { path, before } of files) site.put(path, before);
  await site.ask("s", "Begin");
  const diff = await site.call("GET /v1/sessions/s/goals/edit/diff");
  assert.equal(diff.files.length, files.filter(({ before, after }) => before !== after).length);

  for (const file of diff.files) {
    const { before = "", after = "" } = files.find(({ path }) => path === file.path) ?? {};
    const rows = rowsOf(file).filter((row) => row.kind !== "file" && row.kind !== "meta");
    for (const row of rows) {
      if (row.kind !== "added") assert.equal(row.text, before.split("\n")[(row.old ?? 0) - 1], file.patch);
      if (row.kind !== "removed") assert.equal(row.text, after.split("\n")[(row.new ?? 0) - 1], file.patch);
    }
    assert.equal(rows.filter(({ kind }) => kind !== "same").length, file.added + file.removed);
  }
});
