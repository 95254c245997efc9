// Saves every view, in both languages and at both widths, into the folder that is named.
import { DESKTOP, launch, openPage, PHONE, signIn } from "./browser.ts";
import { REQUEST, showcase, VIEWS } from "./showcase.ts";

const folder = process.argv[2] ?? "../target/screenshots";
const [browser, site] = await Promise.all([launch(), showcase(300)]);
try {
  const { page, errors } = await openPage(browser, site);
  await signIn(page, site);
  await site.ask("retries", REQUEST);
  for (const [language, colorScheme] of [
    ["en", "light"],
    ["zh", "dark"],
  ] as const) {
    await site.call("PATCH /v1/settings", { language });
    await page.emulateMedia({ colorScheme });
    if (language !== "en") await page.reload();
    const save = async (view: string) => {
      for (const viewport of [PHONE, DESKTOP]) {
        await page.setViewportSize(viewport);
        await page.screenshot({ path: `${folder}/${language}-${viewport.width}-${view}.png` });
      }
    };
    for (const [view, [place, sign]] of Object.entries(VIEWS)) {
      await page.goto(`${site.url}/#${place}`);
      await page.locator(sign).first().waitFor();
      await save(view);
      if (view !== "timeline" || language !== "en") continue;
      await page.setViewportSize({ ...DESKTOP, height: 620 });
      await page.screenshot({ path: `${folder}/timeline.png` });
    }
    await page.locator(".who button").click();
    await save("sign-in");
    await signIn(page, site);
  }
  console.log(`Saved in ${folder}.`, ...errors);
} finally {
  await Promise.all([browser.close(), site.stop()]);
}
