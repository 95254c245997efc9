import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { assertAccessible, button, openTab, sees, signIn } from "./browser.ts";
import { assign, type Cast, type Reply, steps, write } from "./model.ts";
import { Site } from "./site.ts";
import { gate, visit } from "./stage.ts";

const shell = (command: string): Reply => ({ calls: [["shell", { command }]] });

/** A session whose one goal waits for the person. */
async function awaitingReview(check: string, worker: Cast[string]): Promise<Site> {
  const delegation = { calls: assign("greeting", "Write hello.txt", "It greets", { check }) };
  const site = await Site.start({ "Please greet": steps(delegation), "Write hello.txt": worker });
  site.put(".gitignore", "dist/\n.env\n");
  site.put(".env", "mine\n");
  await site.ask("s", "Please greet");
  return site;
}

test("ignored files are shown, and a merge can be read again, undone and redone", async (t) => {
  const build = "echo hello > '<b>.txt'; echo theirs > .env; mkdir dist; echo built > dist/app.js";
  const site = await awaitingReview("true", steps(shell(build)));
  const page = await visit(t, site);
  await signIn(page, site, "session=s&tab=review");
  await sees(page, "dist/ (1 added, 0 overwritten, 0 deleted, 6 B)");
  await sees(page, ".env (overwritten)");
  await sees(page, "Check passed");
  await button(page, "Accept").click();
  await sees(page, "The work is merged");

  await openTab(page, "Changes");
  await sees(page.locator(".line.added"), "hello");
  await button(page, "Undo").click();
  const dialog = page.getByRole("dialog");
  await sees(dialog, "<b>.txt (added)");
  await sees(dialog, ".env (overwritten)");
  await assertAccessible(page);
  assert.equal(site.read(".env"), "theirs\n");
  await button(dialog, "Undo").click();
  await sees(page, "The goal greeting is open again.");
  assert.equal(site.read(".env"), "mine\n");
  assert.ok(!existsSync(`${site.folder}/<b>.txt`));

  await openTab(page, "Goals");
  await sees(page, "Not delegated");
  await sees(page, "Undone, and open again");
  await openTab(page, "Changes");
  await button(page, "Redo").click();
  await button(dialog, "Redo").click();
  await button(page.locator(".verdict"), "Undo").waitFor();
  assert.equal(site.read("<b>.txt"), "hello\n");
  await openTab(page, "Goals");
  await sees(page.locator(".goal .badge"), "Accepted");
});

test("a check that runs again is shown, can be stopped, and leaves no outcome beside other files", async (t) => {
  const check = "if test -e slow; then sleep 600; fi; test ! -e broken || test -e fixed";
  const site = await awaitingReview(
    check,
    steps(write("hello.txt", "hello\n"), { text: "Done." }, write("fixed", "!")),
  );
  const page = await visit(t, site);
  await signIn(page, site, "session=s&tab=review");
  await sees(page, "Check passed");
  site.put("slow", "");
  await button(page, "Accept").click();
  await sees(page, "Checking again");
  assert.equal(await page.getByText("Check passed").count(), 0);
  assert.ok(await button(page, "Accept").isDisabled());
  await assertAccessible(page);
  assert.equal((await site.call("GET /v1/sessions/s/goals/greeting/diff")).files[0].path, "hello.txt");
  await button(page, "Stop").click();
  await sees(page.getByRole("alert"), "Stopped before the check had ended");
  await sees(page, "It has not run on these files.");

  site.remove("slow");
  site.put("broken", "");
  await button(page, "Accept").click();
  await sees(page.getByRole("alert"), /Nothing was merged.*did NOT pass/s);
  await sees(page, "This diff is out of date");
  await sees(page.locator(".verdict .badge"), "In review");
  assert.equal(await page.locator(".yardstick").getByText("Check passed").count(), 0);
  await button(page, "Show the latest").click();
  await sees(page.locator(".line.file"), "fixed");
  await sees(page.locator(".yardstick"), "Check passed");
});

test("the person is told what the lead's merge left out", async (t) => {
  const [built, saved] = [gate(), gate()];
  const site = await Site.start({
    "Please build": steps({ calls: [["subagent", { title: "Build", task: "Make dist" }]] }),
    "Make dist": async ({ step }) => {
      if (step === 0) return shell("mkdir dist; echo theirs > dist/app.js; echo x > a.txt");
      built.open();
      await saved.opened;
      return { text: "Built." };
    },
  });
  site.put(".gitignore", "dist/\n");
  const page = await visit(t, site);
  const asked = site.ask("s", "Please build");
  await built.opened;
  site.put("dist/app.js", "mine\n");
  saved.open();
  await asked;
  await signIn(page, site, "session=s");
  await sees(page, /merged without these.*dist.*: both sides changed it/);
});
