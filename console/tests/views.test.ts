import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, button, DESKTOP, PHONE, sees, signIn } from "./browser.ts";
import { REQUEST, showcase, VIEWS } from "./showcase.ts";
import { visit } from "./stage.ts";

test("a finished session", async (t) => {
  const site = await showcase(20);
  const page = await visit(t, site);
  await site.ask("retries", REQUEST);

  await t.test("has a lane for each agent, which the keyboard opens and closes", async () => {
    await signIn(page, site, VIEWS.timeline[0]);
    const lane = (title: string) => page.locator("a.lane", { hasText: title });
    assert.match((await lane("Read the incident").getAttribute("title")) ?? "", /In the model.*In backoff/);
    assert.match((await lane("Run the test").getAttribute("title")) ?? "", /In tools/);
    assert.match((await lane("Audit").getAttribute("title")) ?? "", /Waiting for sub-agents/);
    const titles = await page.locator("a.lane .clipped").allTextContents();
    assert.deepEqual(titles.slice(2, 5), ["Audit the callers", "Check the billing service", "Check the sync worker"]);
    assert.equal(titles.length, 9);

    await lane("Check the billing").press("Enter");
    const panel = page.getByRole("region", { name: "Transcript" });
    await sees(panel, "It is safe.");
    await sees(panel, "Model calls2Tokens in2,400Tokens out300Cost$0.0117");
    await panel.locator("summary").press("Enter");
    await sees(panel, "gave up");
    await page.keyboard.press("Escape");
    await panel.waitFor({ state: "detached" });
    assert.match(await page.locator(":focus").innerText(), /Check the billing/);
  });

  await t.test("is reached through the menu on a phone", async () => {
    await page.setViewportSize(PHONE);
    await button(page, "Menu").click();
    await page.getByRole("link", { name: "Usage" }).click();
    await page.getByRole("navigation", { name: "Menu" }).waitFor({ state: "hidden" });
    await page.getByRole("heading", { name: "Usage" }).waitFor();
  });

  for (const [language, colorScheme, viewport] of [
    ["en", "light", DESKTOP],
    ["zh", "dark", PHONE],
  ] as const) {
    await t.test(`is accessible in every view: ${language}, ${colorScheme}, ${viewport.width} wide`, async () => {
      await site.call("PATCH /v1/settings", { language });
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      await page.reload();
      for (const [place, sign] of Object.values(VIEWS)) {
        await page.goto(`${site.url}/#${place}`);
        await page.locator(sign).first().waitFor();
        await assertAccessible(page);
      }
    });
  }
});
