import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const inProject = (path) => join(import.meta.dirname, "../..", path);
export const recording = (path) => inProject(`examples/recordings/${path}`);
export const pageUrl = (path) => pathToFileURL(inProject(`dist/${path}`)).href;

/** The system's Chromium, or the browser that CHROMIUM names. Playwright downloads none. */
export const launchOptions = {
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
};
