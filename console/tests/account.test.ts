import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { get } from "node:http";
import { test } from "node:test";
import { assertAccessible, button, say, sees, signIn } from "./browser.ts";
import { type Reply, steps, write } from "./model.ts";
import { Site } from "./site.ts";
import { gate, visit } from "./stage.ts";

test("raising a limit lets waiting calls start, as the usage shows", async (t) => {
  const site = await Site.start({
    Fan: steps({ calls: [1, 2, 3].map((n) => ["subagent", { task: `Hold ${n}` }]) }),
    Hold: () => gate().opened.then(() => ({})),
  });
  const page = await visit(t, site, /400/);
  await site.call("PATCH /v1/settings", { llm_max_concurrent: 1, subagent_max_concurrent: 3 });
  await site.call("POST /v1/sessions/s/messages", { text: "Fan out" });
  await signIn(page, site, "page=usage");
  await sees(page, /In flight1 \/ 1Waiting2/);

  await page.getByRole("link", { name: "Settings" }).click();
  const limit = page.getByLabel("Shared model calls at once");
  await limit.fill("many");
  await limit.press("Enter");
  await sees(page.getByRole("alert"), "a whole number");
  await limit.fill("8");
  await limit.press("Enter");
  await sees(page, "Saved");
  assert.equal((await site.call("GET /v1/settings")).llm_max_concurrent, 8);
  await page.getByRole("link", { name: "Usage" }).click();
  await sees(page, /In flight3 \/ 8Waiting0/);
});

test("the personal model, the theme and the language can be chosen", async (t) => {
  const site = await Site.start({});
  const page = await visit(t, site);
  await signIn(page, site, "page=settings");
  await page.getByLabel("Provider and model").fill("openai/mine");
  await page.getByLabel("Base URL").fill(site.model.url);
  await page.getByLabel("API key").fill("secret");
  await button(page, "Use this model").click();
  await sees(page, "Your calls use openai/mine.");
  assert.equal(await page.getByLabel("API key").inputValue(), "");
  await button(page, "Go back to the shared model").click();
  await page.getByText("Your calls use openai/mine.").waitFor({ state: "detached" });
  assert.equal(await site.call("GET /v1/settings/personal-model"), null);

  await page.getByLabel("Theme").selectOption("Dark");
  await page.getByLabel("Language").selectOption("中文");
  await sees(page, "公共 LLM 并发");
  await page.reload();
  await sees(page, "新会话");
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).colorScheme), "dark");
});

test("errors are in Chinese around the provider's own words, and send a member to the operator", async (t) => {
  const site = await Site.start({ Refuse: steps({ status: 401, error: "No such key ($& {model})" }) });
  const page = await visit(t, site, /400/);
  await site.call("PATCH /v1/settings", { language: "zh" });
  await site.ask("s", "Refuse");
  await signIn(page, site, "session=s");
  await sees(page.getByRole("alert"), "拒绝了密钥（HTTP 401: No such key ($& {model})）。请联系管理员");
  await page.getByRole("link", { name: "设置" }).click();
  await page.getByLabel("最大上下文").fill("1");
  await page.getByLabel("最大上下文").press("Enter");
  await sees(page.getByRole("alert"), "max_context 必须是 4000 到");
});

test("a wrong or replaced token leads to the sign-in, and the draft is kept", async (t) => {
  const site = await Site.start({});
  const page = await visit(t, site, /401/);
  await page.goto(`${site.url}/#token=错误`);
  await sees(page, "does not know that token");
  await signIn(page, site);
  await page.getByRole("textbox").fill("Half a thought");
  const token = await site.depute("user", "token", "team");
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
  assert.equal(await page.getByRole("textbox", { name: "Message" }).inputValue(), "Half a thought");
});

test("`depute console` opens the current folder as the terminal's user, and for nobody else", async (t) => {
  const site = await Site.start({ Write: steps(write("here.txt", "words"), { text: "Written." }) }, "console");
  const page = await visit(t, site);
  await site.depute("run", "From the terminal");
  await page.goto(`${site.url}/#token=${site.token}`);
  await sees(page, "From the terminal");
  assert.equal(page.url(), `${site.url}/`);
  await say(page, "Write a file");
  await sees(page, "Written.");
  assert.equal(site.read("here.txt"), "words");

  const status = async (host: string, token: string) => {
    const [response] = await once(
      get(`${site.url}/v1/me`, { headers: { host, authorization: `Bearer ${token}` } }),
      "response",
    );
    return response.resume().statusCode;
  };
  assert.equal(await status("localhost:1", site.token), 200);
  assert.equal(await status("[::1]:1", site.token), 200);
  assert.equal(await status("localhost.example", site.token), 400);
  assert.equal(await status("localhost", await site.depute("user", "add", "other")), 401);
  await assert.rejects(site.depute("console", "--no-open", "--listen", "0.0.0.0:0"), /not an address on loopback/);
});

test("in `depute console` a lead can send a file, and leaves the sandbox only for the command allowed", async (t) => {
  const outside = (name: string): Reply => ({
    calls: [["shell", { command: `echo made > ../${name} # \u202e`, unsandboxed: true }]],
  });
  const lead = [write("a.txt", "words"), { calls: [["send_file", { path: "a.txt" }]] }] satisfies Reply[];
  const site = await Site.start({ Go: steps(...lead, outside("no"), outside("yes"), outside("never")) }, "console");
  const page = await visit(t, site);
  await signIn(page, site);
  await say(page, "Go");
  const request = page.locator(".approval");
  await sees(request, "echo made > ../no # ⟨U+202E⟩");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download a.txt").click()]);
  assert.equal(download.suggestedFilename(), "a.txt");
  await assertAccessible(page);
  await button(request, "Decline").click();
  await sees(request, "../yes");
  await button(request, "Allow").click();
  await sees(request, "../never");
  const [{ id }] = await site.call("GET /v1/approvals");
  await button(page, "Stop").click();
  await request.waitFor({ state: "detached" });
  await assert.rejects(site.call(`POST /v1/approvals/${id}`, { allow: true }), /no longer waits/);
  assert.deepEqual(
    ["no", "yes", "never"].filter((name) => existsSync(`${site.root}/${name}`)),
    ["yes"],
  );
});
