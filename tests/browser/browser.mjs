// Makes reports with the program, and opens them in Chromium.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PROGRAM = process.env.WARPSIGHT ?? `${ROOT}build/warpsight`;

export function launchBrowser() {
  const { chromium } = createRequire(`${ROOT}web/`)("playwright-core");
  const executablePath =
    process.env.CHROMIUM ??
    execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
