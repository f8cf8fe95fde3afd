// Times dist/inspector.html in Chromium, by the page's own clock, and prints the figures as JSON.

import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { inProject, launchOptions, pageUrl, recording } from "./tests/paths.js";

const FILE_BYTES = 100e6;
const LOADS = 3;
const EDITS = 20;

/** Copies of the vLLM recording, one after another, each with ids of its own. */
function writeLargeFile(path) {
  const recorded = readFileSync(recording("vllm/traces.jsonl"), "utf8");
  for (let copy = 0; copy * recorded.length < FILE_BYTES; copy++) {
    const mark = copy.toString(16).padStart(4, "0");
    const moved = recorded
      .replaceAll(/("traceId":"|cmpl-)[0-9a-f]{4}/g, `$1${mark}`)
      .replaceAll(/(UnixNano":")(\d{10})/g, (_, key, second) => key + (Number(second) + copy * 420));
    appendFileSync(path, moved);
  }
}

/** Runs in the page: from the next `event` until `selector` is on the screen. */
function startStopwatch([event, selector]) {
  window.stopwatch = new Promise((resolve) => {
    const run = ({ timeStamp: start }) => {
      let [last, freeze] = [start, 0];
      const frame = () => {
        const now = performance.now();
        [last, freeze] = [now, Math.max(freeze, now - last)];
        const element = document.querySelector(selector);
        if (!element || element === before) return requestAnimationFrame(frame);
        // A task that is queued in a frame runs once that frame has been painted.
        return setTimeout(() => resolve({ ms: performance.now() - start, freeze }));
      };
      frame();
    };
    const before = document.querySelector(selector);
    addEventListener(event, run, { once: true, capture: true });
  });
}

async function time(page, event, selector, act) {
  await page.evaluate(startStopwatch, [event, selector]);
  await act();
  return page.evaluate(() => window.stopwatch);
}

async function newPage(browser) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  await page.goto(pageUrl("inspector.html"));
  return page;
}

async function timeLoad(browser, path) {
  const page = await newPage(browser);
  const picker = page.locator("input[type=file]").first();
  const load = await time(page, "change", ".headlines", () => picker.setInputFiles(path));
  await page.close();
  return load;
}

/** Each key press changes a percentage, and ends when the plot has been drawn again. */
async function timeEdits(browser) {
  const page = await newPage(browser);
  await page.getByRole("button", { name: "Load a sample" }).click();
  await page.getByRole("list", { name: "Headlines" }).waitFor();
  await page.getByRole("link", { name: "Sampling lab" }).click();
  await page.locator(".lab .chart svg").waitFor();
  await page.getByRole("textbox", { name: "Config" }).press("ControlOrMeta+End");
  await page.keyboard.press("ArrowLeft");
  const edits = [];
  for (let edit = 0; edit < EDITS; edit++) {
    const press = () => page.keyboard.press(edit % 2 === 0 ? "0" : "Backspace");
    edits.push((await time(page, "keydown", ".lab .chart svg", press)).ms);
  }
  return edits;
}

const median = (figures) => figures.toSorted((a, b) => a - b)[figures.length >> 1];

const folder = mkdtempSync(join(tmpdir(), "spansieve-"));
const browser = await chromium.launch(launchOptions);
try {
  const path = join(folder, "large.jsonl");
  writeLargeFile(path);
  const loads = [];
  while (loads.length < LOADS) loads.push(await timeLoad(browser, path));
  const edits = await timeEdits(browser);
  const figures = {
    browser: `Chromium ${browser.version()}`,
    page_bytes: statSync(inProject("dist/inspector.html")).size,
    file_bytes: statSync(path).size,
    load_seconds: Math.round(median(loads.map(({ ms }) => ms))) / 1000,
    longest_freeze_ms: Math.round(Math.max(...loads.map(({ freeze }) => freeze))),
    edit_ms: { median: Math.round(median(edits)), max: Math.round(Math.max(...edits)) },
  };
  console.log(JSON.stringify(figures, null, 2));
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
