// One browser and one folder of made-up traces for all tests. Any console message or request fails the test that caused it.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser, PROGRAM, ROOT, run } from "./browser.mjs";

export const folder = mkdtempSync(join(tmpdir(), "warpsight-"));
run("python3", ["-B", `${ROOT}tests/cli/report_traces.py`, folder]);

const browser = await launchBrowser();
export const page = await browser.newPage();
page.setDefaultTimeout(10000);
let pages = 0;
const problems = [];
page.on("console", (message) => problems.push(message.text()));
page.on("pageerror", (error) => problems.push(error.stack));
page.on("dialog", (dialog) => problems.push(dialog.message()));
page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));

afterEach(() => assert.deepEqual(problems.splice(0), []));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function warpsight(...words) {
  return run(PROGRAM, words, folder);
}

/** Charts are drawn a frame after they get their width. */
export function settle() {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export async function openReport(words, { width = 1280, colorScheme = "light", hash = "" } = {}) {
  const path = join(folder, `${pages++}.html`);
  warpsight("report", ...words, "-o", path);
  await page.setViewportSize({ width, height: 800 });
  await page.emulateMedia({ media: "screen", colorScheme });
  await page.goto(pathToFileURL(path).href + hash);
  await settle();
}

export function texts(selector) {
  return page.locator(selector).allTextContents();
}

export function table(key) {
  return page.locator(`[data-table="${key}"]`);
}

export async function column(key, title) {
  const at = (await table(key).locator("th").allTextContents()).indexOf(title);
  assert.notEqual(at, -1, title);
  return table(key)
    .locator(`td:nth-child(${at + 1})`)
    .allTextContents();
}

export async function follow(link) {
  await link.click();
  await settle();
}

/** The text of what a link has led to, which must have the focus and be in view. */
export async function arrivedAt() {
  const { text, isInView, isMarked } = await page.evaluate(() => {
    const element = document.activeElement;
    const { top, bottom } = element.getBoundingClientRect();
    return {
      text: element.textContent,
      isInView: bottom > 0 && top < innerHeight,
      isMarked: element.matches(".linked, section"),
    };
  });
  assert.ok(isInView && isMarked, text.slice(0, 200));
  return text;
}
