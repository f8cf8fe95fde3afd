// Whatever the page shows or saves comes from the config on screen.

import { expect } from "@playwright/test";
import {
  cells,
  choose,
  download,
  editor,
  file,
  go,
  listed,
  open,
  processedButton,
  request,
  rows,
  shown,
  span,
  stat,
  test,
  type,
} from "./inspector.js";

const KEEP = "processors: {genai_redact: {mode: keep}}";
const CALL = {
  "gen_ai.operation.name": "chat",
  "gen_ai.request.model": "local",
  "gen_ai.usage.input_tokens": 1_000_000,
  "gen_ai.usage.output_tokens": 0,
  "gen_ai.input.messages": "my secret",
};
const oneCall = file("call.json", request([span({ with: CALL })]));
const priced = (dollars, more = "") =>
  `processors: {genai: , genai_cost: {prices: [{model: local, input: ${dollars}, output: 0}]}, ${more}}`;

/** Holds back the page's messages to its worker, as a large file would, until the result is called. */
async function stallCore(page) {
  await page.evaluate(() => {
    const { postMessage } = Worker.prototype;
    const held = [];
    Worker.prototype.postMessage = function (...message) {
      held.push(() => postMessage.apply(this, message));
    };
    window.resume = () => {
      Worker.prototype.postMessage = postMessage;
      held.forEach((send) => send());
    };
  });
  return () => page.evaluate(() => window.resume());
}

test("a download just after an undo has no prompts", async ({ page }) => {
  await open(page, oneCall);
  await go(page, "Sampling lab");
  await type(page, KEEP);
  await expect(page.getByText("This config lets prompts or other content through")).toBeVisible();
  expect(`${await download(page, processedButton(page))}`).toContain("my secret");

  const resume = await stallCore(page);
  await editor(page).press("ControlOrMeta+z");
  await expect(editor(page)).not.toContainText("mode: keep");
  await expect(processedButton(page)).toBeDisabled();
  await resume();
  const saved = `${await download(page, processedButton(page))}`;
  expect(saved).toContain("gen_ai.usage.input_tokens");
  expect(saved).not.toContain("my secret");
});

test("a download that is overtaken by an edit is not saved", async ({ page }) => {
  await open(page, [oneCall, file("keep.yaml", KEEP)]);
  await go(page, "Sampling lab");
  await expect(processedButton(page)).toBeEnabled();
  const resume = await stallCore(page);
  await processedButton(page).click();
  await type(page, priced(1));
  const firstDownload = download(page, processedButton(page));
  await resume();
  expect(`${await firstDownload}`).not.toContain("my secret");
});

test("Traces never shows an earlier config's result", async ({ page }) => {
  await open(page, oneCall);
  await go(page, "Traces");
  await expect(cells(page, "Attributes", "gen_ai.input.messages").last()).toHaveText("removed");

  await choose(page, file("broken.yaml", `${KEEP}\nnonsense: [`));
  await expect(page.getByRole("status")).toContainText("Line");
  await go(page, "Traces");
  await expect(shown(page, "has an error on line")).toHaveCount(1);
  await expect(shown(page, "removed")).toHaveCount(0);

  await go(page, "Sampling lab");
  await type(page, priced(1));
  await go(page, "Traces");
  await expect(shown(page, "removed")).not.toHaveCount(0);
  await go(page, "Sampling lab");
  const resume = await stallCore(page);
  await type(page, KEEP);
  await go(page, "Traces");
  await expect(shown(page, "Running the config…")).toHaveCount(1);
  await expect(shown(page, "removed")).toHaveCount(0);
  await resume();
  await expect(cells(page, "Attributes", "gen_ai.input.messages").last()).toHaveText('"my secret"');
});

test("a new price shows in the list of traces and in the span", async ({ page }) => {
  await open(page, oneCall);
  for (const dollars of [2, 3]) {
    await go(page, "Sampling lab");
    await type(page, priced(dollars));
    await go(page, "Traces");
    await expect(listed(page)).toContainText(`$${dollars}.00`);
    await expect(cells(page, "Attributes", "gen_ai.usage.cost").last()).toHaveText(`${dollars}.0`);
  }
});

test("a dropped span that repeats a call has no cost of its own", async ({ page }) => {
  // The two spans are in different traces, so only a run over all of the input knows that they are one call.
  const call = { ...CALL, "gen_ai.response.id": "chatcmpl-8f3a91c2d4e5" };
  const spans = [span({ trace: 1, seconds: 2, with: call }), span({ trace: 2, id: 2, with: call })];
  const dropAll = "probabilistic_sampler: {sampling_percentage: 0}";
  await open(page, [file("calls.json", request(spans)), file("config.yaml", priced(2, dropAll))]);
  await go(page, "Traces");
  await expect(cells(page, "Attributes", "gen_ai.usage.cost").last()).toHaveText("2.0");
  await listed(page).last().click();
  await expect(rows(page, "Attributes").filter({ hasText: "spansieve.repeat" }).first()).toBeVisible();
  await expect(rows(page, "Attributes").filter({ hasText: "gen_ai.usage.cost" })).toHaveCount(0);
});

test("the slowest 5% are counted in the output, whichever samplers made it", async ({ page }) => {
  // Trace N lasts N seconds, so the slowest 5% of 120 are the six from 115 on.
  const spans = Array.from({ length: 120 }, (_, index) => span({ trace: index + 1, seconds: index + 1 }));
  await open(page, file("spans.json", request(spans)));
  await go(page, "Sampling lab");
  const over = (seconds, more = "") =>
    `{${more} policies: [{name: over-${seconds}, type: latency, latency: {threshold_ms: ${seconds * 1000}}}]}`;
  for (const [processors, kept] of [
    [`tail_sampling/a: ${over(119)}, tail_sampling/b: ${over(1)}`, 1],
    [`tail_sampling: ${over(119, "dry_run: true,")}`, 6],
    ["probabilistic_sampler: {sampling_percentage: 0}", 0],
  ]) {
    await type(page, `processors: {${processors}}`);
    await expect(stat(page, "Slowest 5%")).toContainText(`${kept} of 6 kept`);
  }
});

test("a search opens the trace that it finds, in place of the one that was chosen", async ({ page }) => {
  await open(
    page,
    file("spans.json", request([span({ trace: 0xaaaa, id: 1 }), span({ trace: 0xbbbb, id: 2 })])),
  );
  await go(page, "Traces");
  await listed(page).filter({ hasText: "span 1" }).click();
  await page.getByLabel("Search traces").fill("0bbbb");
  await expect(rows(page, "Waterfall")).toContainText(["span 2"]);
});
