import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { assertAccessible, button, openTab, say, sees, signIn } from "./browser.ts";
import { assign, type Cast, steps, write } from "./model.ts";
import { Site } from "./site.ts";
import { gate, visit } from "./stage.ts";

const delegation = {
  calls: assign("greeting", "Write hello.txt", "It greets the world", { check: "test -s hello.txt" }),
};

const cast: Cast = {
  "Please greet": ({ step, news }) => {
    if (step === 0) return delegation;
    if (news.includes("Make it French"))
      return { calls: [["goal", { name: "greeting", intent: "In French", done: "Bonjour" }]] };
    if (news.includes("+hello")) return { calls: [["review", { goal: "greeting", verdict: "accept" }]] };
    return { text: news.includes("How is it going") ? "Still at it." : "Noted." };
  },
  "Write hello.txt": steps(write("hello.txt", "hello\n"), { text: "Written." }, write("hello.txt", "hello world\n")),
};

async function awaitingReview(parts = cast): Promise<Site> {
  const site = await Site.start(parts);
  site.put("hello.txt", "old\n");
  await site.call("PATCH /v1/settings", { review: "user" });
  await site.ask("s", "Please greet");
  return site;
}

test("from sign-in through delegation, a steer, a send-back and an accept to the merged file", async (t) => {
  const [working, asked] = [gate(), gate()];
  let told = "";
  const site = await Site.start({
    ...cast,
    "Write hello.txt": async (request) => {
      told += request.news;
      asked.open();
      await working.opened;
      return cast["Write hello.txt"]?.(request) ?? {};
    },
  });
  const page = await visit(t, site);
  await page.goto(site.url);
  await assertAccessible(page);
  await page.getByLabel("Token").fill(site.token);
  await page.keyboard.press("Enter");

  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByLabel("Who accepts background work").selectOption("Only me");
  await sees(page, "Saved");
  await page.getByRole("link", { name: "New session" }).click();
  await say(page, "Please greet");
  await sees(page, "1 sub-agent at work");
  await say(page, "How is it going?");
  await sees(page, "Still at it.");

  await asked.opened;
  await openTab(page, "Goals");
  await button(page, "Steer").click();
  await page.getByLabel("What should it know?").fill("Use lower case");
  await assertAccessible(page);
  await button(page.getByRole("dialog"), "Steer").click();
  await sees(page.locator(".history"), "Use lower case");
  working.open();
  await sees(page, "Waiting for you");

  await page.getByRole("link", { name: "Review changes" }).click();
  await sees(page.locator(".line.added"), /^hello$/);
  await sees(page, "It greets the world");
  await sees(page, "Check passed");
  await button(page, "Send back").click();
  await page.getByLabel("What should change?").fill("Greet the world");
  await button(page.getByRole("dialog"), "Send back").click();
  await sees(page.locator(".line.added"), "hello world");
  assert.match(told, /Use lower case.*Greet the world/);
  assert.ok(!existsSync(`${site.folder}/hello.txt`));

  await button(page, "Accept").click();
  await sees(page, "The work is merged");
  assert.equal(site.read("hello.txt"), "hello world\n");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download hello.txt").click()]);
  assert.equal(readFileSync(await download.path(), "utf8"), "hello world\n");
  await openTab(page, "Goals");
  await page.locator(".history .sent-back").getByText("Greet the world", { exact: true }).waitFor();
  await page.locator(".history .accepted").waitFor();
});

test("a diff that has gone stale stays on show, says why, and cannot be accepted", async (t) => {
  const site = await awaitingReview();
  const page = await visit(t, site);
  await signIn(page, site, "session=s&tab=review");
  await button(page, "Accept").waitFor();

  const { run_id } = await site.call("GET /v1/sessions/s/goals/greeting/diff");
  await site.call("POST /v1/sessions/s/goals/greeting/review", { verdict: "send_back", reason: "More", run_id });
  await sees(page, "This diff is out of date");
  await sees(page, "Waiting for you");
  assert.deepEqual(await page.locator(".line.added > :last-child").allTextContents(), ["hello"]);
  assert.equal(await button(page, "Accept").count(), 0);
  await button(page, "Show the latest").click();
  await sees(page.locator(".line.added"), "hello world");

  await site.ask("s", "Make it French");
  await sees(page, "The goal is now at revision 2");
  assert.equal(await button(page, "Accept").count(), 0);
});

test("a conflict is explained, and dropping the work leaves the file alone", async (t) => {
  const site = await awaitingReview();
  const page = await visit(t, site);
  await signIn(page, site, "session=s&tab=review");
  site.put("hello.txt", "mine\n");
  await button(page, "Accept").click();
  await sees(page.getByRole("alert"), /Nothing was merged.*hello\.txt: /);
  await assertAccessible(page);
  await button(page, "Drop").click();
  await button(page.getByRole("dialog"), "Drop").click();
  await sees(page, "The work was discarded");
  assert.equal(site.read("hello.txt"), "mine\n");
});

test("a long diff draws only what is in view, and shows odd files truthfully", async (t) => {
  const long = Array.from({ length: 3000 }, (_, index) => `line ${index + 1}\n`).join("");
  const files = { "long.txt": long, "nul.bin": "\0", "z<b>.txt": "-- a\n++ b\n@@ c\nx\u202ey\r\nend" };
  const site = await awaitingReview({
    ...cast,
    "Write hello.txt": steps(write("hello.txt", "hello\n"), ...Object.entries(files).map((file) => write(...file))),
  });
  const page = await visit(t, site);
  await signIn(page, site, "session=s&tab=review");
  await page.getByLabel("Go to a file").selectOption("z<b>.txt");
  await sees(page, "No newline at end of file");
  await sees(page, "Binary or long files");
  const lines = await page.locator(".line.added").allTextContents();
  assert.ok(lines.length < 100);
  assert.deepEqual(lines.slice(-6), ["3000+line 3000", "1+-- a", "2+++ b", "3+@@ c", "4+x⟨U+202E⟩y␍", "5+end"]);
});
