import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const inProject = (path) => join(import.meta.dirname, "../..", path);
export const recording = (path) => inProject(`examples/recordings/${path}`);
export const pageUrl = (path) => pathToFileURL(inProject(`dist/${path}`)).href;

/** The system's Chromium, or the browser that CHROMIUM names. Playwright downloads none. */
const executablePath =
  process.env.CHROMIUM ?? spawnSync("which", ["chromium"], { encoding: "utf8" }).stdout?.trim();
if (!executablePath)
  throw new Error("There is no `chromium` on PATH. Install it, or name a browser in CHROMIUM.");
export const launchOptions = { executablePath };
