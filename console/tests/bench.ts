// Measures how quickly a session of 1,000 sub-agents and a diff of 10,000 lines open, and how evenly they scroll.
import type { Page } from "playwright-core";
import { launch, openPage, signIn } from "./browser.ts";
import { assign, type Call, steps, write } from "./model.ts";
import { Site } from "./site.ts";

const OPENINGS = 7;
const FRAMES = 240;
const PIXELS_A_FRAME = 120;

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
const quantile = (values: number[], share: number): string =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]?.toFixed(1) ?? "";
const source = (word: string) =>
  times(500, (line) => `  const value${line} = ${word}(input[${line}], options);\n`).join("");

/** From the start of a fresh page load to the frame that shows `row`. */
async function open(page: Page, row: string): Promise<number> {
  await page.reload({ waitUntil: "commit" });
  const shown = await page.waitForFunction((row) => document.querySelector(row) && performance.now(), row);
  return Number(await shown.jsonValue());
}

function scroll(page: Page): Promise<number[]> {
  return page.locator(".windowed").evaluate(
    async (list, { frames, pixels }) => {
      const gaps: number[] = [];
      for (let last = await new Promise<number>(requestAnimationFrame); gaps.length < frames;) {
        list.scrollTop += pixels;
        const now = await new Promise<number>(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
      }
      return gaps;
    },
    { frames: FRAMES, pixels: PIXELS_A_FRAME },
  );
}

const explorers = (batch: number) =>
  times(100, (index): Call => ["subagent", { role: "explorer", task: `Look at part ${batch * 100 + index}` }]);
const site = await Site.start({
  "Fan out": steps(...times(10, (batch) => ({ calls: explorers(batch) }))),
  "Look at": steps({ calls: [["read", { path: "note.txt" }]] }, { text: "It is fine." }),
  "Rename it": steps({ calls: assign("rename", "Rewrite the files", "All are rewritten") }),
  "Rewrite the": steps(...times(10, (file) => write(`file${file}.js`, source("after")))),
});
const browser = await launch();
try {
  site.put("note.txt", "A line to read.\n");
  times(10, (file) => site.put(`file${file}.js`, source("before")));
  await site.ask("wide", "Fan out");
  await site.ask("long", "Rename it");
  const { page } = await openPage(browser, site);
  for (const [place, row, size] of [
    ["session=wide&tab=timeline", "a.lane", ".stats > :nth-child(2)"],
    ["session=long&tab=review", ".line.removed", ".toolbar .tally"],
  ] as const) {
    await signIn(page, site, place);
    const openings: number[] = [];
    while (openings.length < OPENINGS) openings.push(await open(page, row));
    const gaps = await scroll(page);
    console.log((await page.locator(size).innerText()).replace("\n", " "));
    console.log(`  opens in ms: median ${quantile(openings, 0.5)}, worst ${quantile(openings, 1)}`);
    console.log(`  ms a frame: median ${quantile(gaps, 0.5)}, p95 ${quantile(gaps, 0.95)}, worst ${quantile(gaps, 1)}`);
  }
} finally {
  await Promise.all([browser.close(), site.stop()]);
}
