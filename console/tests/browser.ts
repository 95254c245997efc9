import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { AxeBuilder } from "@axe-core/playwright";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import type { Site } from "./site.ts";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 375, height: 740 };

export function launch(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A page that notes its errors, and any request to another server. */
export async function openPage(browser: Browser, site: Site, options?: BrowserContextOptions) {
  const context = await browser.newContext({ viewport: DESKTOP, locale: "en", reducedMotion: "reduce", ...options });
  const page = await context.newPage();
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(String(error)));
  page.on("request", (request) => request.url().startsWith(`${site.url}/`) || errors.push(request.url()));
  return { page, errors };
}

export async function signIn(page: Page, site: Site, place = ""): Promise<void> {
  await page.goto(`${site.url}/#token=${site.token}`);
  await page.locator(".shell").waitFor();
  await page.goto(`${site.url}/#${place}`);
}

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const sees = (within: Page | Locator, text: string | RegExp) => within.getByText(text).first().waitFor();
export const openTab = (page: Page, name: string) => page.locator(".tabs").getByRole("link", { name }).click();

export async function say(page: Page, text: string): Promise<void> {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await button(page, "Send").click();
}

export async function assertAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
    [],
  );
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page fits its width");
}
