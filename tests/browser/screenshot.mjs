// Takes the README's picture again, from the report that `make demo` writes.
import { pathToFileURL } from "node:url";
import { launchBrowser, ROOT } from "./browser.mjs";

const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1240, height: 1400 } });
await page.goto(pathToFileURL(`${ROOT}build/report.html`).href);
await page.waitForTimeout(200);
const { y, height } = await page.locator(".card:has(.overview)").boundingBox();
await page.setViewportSize({ width: 1240, height: Math.ceil(y + height + 10) });
await page.screenshot({ path: `${ROOT}docs/report.png` });
await browser.close();
