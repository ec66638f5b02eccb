// Runs the program, and starts Chromium.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PROGRAM = resolve(ROOT, process.env.WARPSIGHT ?? "build/warpsight");

export function run(program, words, cwd) {
  return execFileSync(program, words, { cwd, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26 });
}

export function launchBrowser() {
  const { chromium } = createRequire(`${ROOT}web/`)("playwright-core");
  const executablePath =
    process.env.CHROMIUM ?? run("sh", ["-c", "command -v chromium || command -v chromium-browser"]).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
