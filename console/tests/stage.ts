import assert from "node:assert/strict";
import { after, type TestContext } from "node:test";
import { launch, openPage } from "./browser.ts";
import type { Site } from "./site.ts";

const browser = await launch();
after(() => browser.close());

/** A page on `site`. The test fails if the page reports an error other than those `expected`. */
export async function visit(test: TestContext, site: Site, expected?: RegExp) {
  const { page, errors } = await openPage(browser, site);
  test.after(async () => {
    const unexpected = errors.filter((error) => !expected?.test(error));
    await page.context().close();
    await site.stop();
    assert.deepEqual(unexpected, []);
  });
  return page;
}

/** Holds a scripted reply back until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
