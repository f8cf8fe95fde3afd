// wasm-bindgen's build, jco's and the component under wasmtime must write the same file.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { choose, download, file, open, test } from "./inspector.js";
import { inProject, pageUrl, recording } from "./paths.js";

for (const [data, config] of [
  ["vllm/traces.jsonl", "examples/configs/gateway.yaml"],
  ["vllm/metrics.jsonl", "examples/configs/gateway.yaml"],
  ["sdks/openinference/traces.jsonl", "inspector/presets/slowest-and-errors.yaml"],
]) {
  test(`${data} through ${config}`, async ({ page }) => {
    const replay = [inProject("dist/replay"), [recording(data), "-c", inProject(config)]];
    const expected = execFileSync(...replay, { stdio: "pipe", maxBuffer: 1e8 });
    expect(expected.length).toBeGreaterThan(1000);

    await open(page, recording(data));
    await choose(page, inProject(config));
    const bindgen = await download(page, page.getByRole("button", { name: "Processed file" }));
    expect(bindgen.equals(expected)).toBe(true);

    await page.goto(pageUrl("component-example/index.html"));
    await page.getByLabel("Config").fill(readFileSync(inProject(config), "utf8"));
    await page.getByLabel("OTLP/JSON lines").setInputFiles(recording(data));
    const jco = await download(page, page.getByRole("link", { name: "Download" }));
    expect(jco.equals(expected)).toBe(true);
  });
}

test("the jco example shows the core's own message for a bad config and a bad file", async ({ page }) => {
  await page.goto(pageUrl("component-example/index.html"));
  await page.getByLabel("OTLP/JSON lines").setInputFiles(file("cut.jsonl", '{"resourceSpans": ['));
  await expect(page.getByRole("status")).toContainText("line 1: not an OTLP traces request");
  await page.getByLabel("Config").fill("processors:\n  tail_samplng:");
  await expect(page.getByRole("status")).toContainText(/config line 2: .*tail_samplng/);
});
