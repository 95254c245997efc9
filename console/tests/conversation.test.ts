import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { button, openTab, say, sees, signIn } from "./browser.ts";
import { assign, steps } from "./model.ts";
import { Site } from "./site.ts";
import { gate, visit } from "./stage.ts";

test("Enter sends, Shift+Enter does not, and Stop ends the work", async (t) => {
  const site = await Site.start({ Talk: () => gate().opened.then(() => ({})) });
  const page = await visit(t, site);
  await signIn(page, site);
  await page.getByRole("textbox").fill("Talk");
  for (const key of ["Shift+Enter", "x", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.locator(".bubble").innerText(), "Talk\nx");
  await button(page, "Stop").click();
  await sees(page, "Stopped.");
  assert.equal(await button(page, "Stop").count(), 0);
});

test("a reload and a restart of the server lose and repeat nothing", async (t) => {
  const finish = gate();
  const site = await Site.start({
    First: async ({ step, write }) => {
      if (step === 1) {
        write("So **far**");
        await finish.opened;
      }
      return { text: ` reply ${step}` };
    },
  });
  const page = await visit(t, site, /ERR_/);
  await site.ask("会话/1", "First");
  await signIn(page, site, `session=${encodeURIComponent("会话/1")}`);
  await say(page, "Second");
  await sees(page.locator(".markdown strong"), "far");
  await page.getByRole("textbox").fill("Third");

  await site.kill();
  await sees(page, "Reconnecting");
  await button(page, "Send").click();
  await sees(page.getByRole("alert"), "The server does not answer");
  finish.open();
  await site.launch();
  await sees(page, "reply 1");
  await page.getByText("Reconnecting").waitFor({ state: "detached" });
  const said = () => page.locator(".bubble, .markdown").allInnerTexts();
  assert.deepEqual(await said(), ["First", "reply 0", "Second", "So far reply 1"]);

  await page.reload();
  await button(page, "Send").click();
  await sees(page, "reply 2");
  assert.deepEqual(await said(), ["First", "reply 0", "Second", "So far reply 1", "Third", "reply 2"]);
});

test("a message whose answer was lost is not taken twice", async (t) => {
  const site = await Site.start({});
  const page = await visit(t, site, /ERR_FAILED/);
  await signIn(page, site);
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await say(page, "Once");
  await sees(page.getByRole("alert"), "The server does not answer");
  await button(page, "Send").click();
  await sees(page, "Nothing more.");
  assert.equal((await site.call("GET /v1/sessions")).sessions.length, 1);
  assert.equal(await page.locator(".bubble").count(), 1);
});

test("a file goes up as an attachment, and comes down when the lead sends it", async (t) => {
  const site = await Site.start(
    {
      Return: ({ step, news }) =>
        step ? { text: "Here." } : { calls: [["send_file", { path: news.match(/uploads\/.*?\.bin/)?.[0] }]] },
    },
    "serve",
    "[server]\nmax_file_bytes = 1048576",
  );
  const page = await visit(t, site);
  await signIn(page, site);
  const file = { name: "数据 #1%.bin", mimeType: "application/octet-stream", buffer: Buffer.from([0, 255, 10, 200]) };
  await page.locator("[type=file]").setInputFiles({ ...file, buffer: Buffer.alloc(2 ** 20 + 1) });
  await sees(page, "over the limit of 1 MiB");
  await page.locator("[type=file]").setInputFiles(file);
  await button(page, `Remove ${file.name}`).waitFor();
  await say(page, "Return it");
  await sees(page, "Here.");
  const sent = button(page, `Download ${file.name}`).nth(1);
  const [download] = await Promise.all([page.waitForEvent("download"), sent.click()]);
  assert.equal(download.suggestedFilename(), file.name);
  assert.deepEqual(readFileSync(await download.path()), file.buffer);
});

test("text from a model stays text, and makes the browser load nothing", async (t) => {
  const cast = {};
  const site = await Site.start(cast);
  const remote = site.model.url;
  const html = `<img src="${remote}/a" onerror="alert(1)">`;
  const text = `${html}\n\nsee ![chart](${remote}/b) [run](javascript:alert(1)) [here](#token=x) <code><img src=x></code> <style>*{}</style>`;
  Object.assign(cast, { Show: steps({ text, calls: [[html, { path: html }], ...assign(html, html, html)] }) });
  const page = await visit(t, site);
  await site.ask("s", `Show ${html}`);
  await signIn(page, site, "session=s");
  await sees(page.locator(".markdown"), html);
  await sees(page.locator(".markdown"), "<img src=x>");
  assert.deepEqual(await page.locator(".markdown a[href]").allTextContents(), ["chart"]);
  for (const [tab, sign] of [
    ["Conversation", ".bubble"],
    ["Goals", ".goal"],
    ["Timeline", "a.lane"],
    ["Review", ".yardstick"],
  ] as const) {
    await openTab(page, tab);
    await sees(page.locator(sign), html);
    assert.equal(await page.locator("main img, main style").count(), 0);
  }
  assert.match((await fetch(site.url)).headers.get("content-security-policy") ?? "", /^default-src 'self';/);
});

test("failed work says why and can be tried again, and a deleted session is gone", async (t) => {
  let calls = 0;
  const site = await Site.start({
    Try: () => (calls++ ? { text: "It works." } : { status: 400, error: "no such luck" }),
  });
  const page = await visit(t, site, /404/);
  await signIn(page, site);
  await say(page, "Try");
  await sees(page.getByRole("alert"), "no such luck");
  await button(page, "Try again").click();
  await sees(page, "It works.");
  await button(page, "Delete session").click();
  await button(page, "Delete").click();
  await sees(page, "None yet.");
  await page.goBack();
  await sees(page, "This session does not exist");
});
