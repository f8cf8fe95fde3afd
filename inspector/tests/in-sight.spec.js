// Messages and figures can be seen without a search for them, in a wide window and in a narrow one.

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { drop, editor, go, open, processedButton, rows, stat, test, type } from "./inspector.js";
import { recording } from "./paths.js";

const PADDING = "# A long config\n".repeat(150);
const never = (name) => `{name: ${name}, type: latency, latency: {threshold_ms: 99000000}}`;

for (const viewport of [
  { width: 1360, height: 900 },
  { width: 400, height: 800 },
]) {
  test.describe(`${viewport.width} px wide`, () => {
    test.use({ viewport });

    test("a file's problem shows wherever the page is scrolled to", async ({ page }) => {
      await open(page, recording("vllm/traces.jsonl"));
      await page.getByRole("heading", { name: "Is the telemetry sound?" }).scrollIntoViewIfNeeded();
      await drop(page, { "picture.png": "\x89PNG\r\n\x1a\n" });
      await expect(page.getByRole("alert")).toContainText("picture.png");
      await expect(page.getByRole("alert")).toBeInViewport({ ratio: 1 });
    });

    test("a long config's warning stands beside the download, and its typo is shown", async ({ page }) => {
      await open(page, recording("sdks/otel-genai/traces.jsonl"));
      await go(page, "Sampling lab");
      await type(page, `${PADDING}processors: {genai_redact: {mode: keep}}`);
      await expect(page.getByText("This config lets prompts")).toBeInViewport({ ratio: 1 });
      await expect(processedButton(page)).toBeInViewport({ ratio: 1 });

      await type(
        page,
        `${PADDING}processors: {genai: , genai_cost: , genai_redact: {${" ".repeat(80)}mode: kep}}\n${PADDING}`,
      );
      await expect(page.getByRole("status")).toContainText(/Line 151.*kep/);
      await expect(page.getByRole("status")).toBeInViewport();
      await expect(page.locator(".cm-lintRange-error").first()).toBeInViewport();
    });

    test("five policies that keep nothing give one small banner, which closes", async ({ page }) => {
      await open(page, recording("vllm/traces.jsonl"));
      await go(page, "Sampling lab");
      await type(page, `processors: {tail_sampling: {policies: [${["a", "b", "c", "d", "e"].map(never)}]}}`);
      const banner = page.getByRole("alert");
      await expect(banner).toContainText("5 policies keep nothing");
      await expect(banner).toBeInViewport({ ratio: 1 });
      expect((await banner.boundingBox()).height).toBeLessThan(viewport.height / 5);
      await banner.getByRole("button", { name: "Dismiss" }).click();
      await expect(banner).toHaveCount(0);
      await expect(page.getByText("kept 0 of 404 traces")).not.toHaveCount(0);
    });

    test("no tab or figure is cut off", async ({ page }) => {
      const files = ["vllm/traces.jsonl", "vllm/metrics.jsonl", "sdks/pydantic-ai/traces.jsonl"];
      await open(page, files.map(recording));
      for (const [view, table] of [
        ["Findings", "Usage"],
        ["Sampling lab", "Policies"],
        ["Traces", "Attributes"],
      ]) {
        await go(page, view);
        await expect(rows(page, table).first()).toBeVisible();
        const cutOff = await page
          .locator("html, nav, .table:visible, .stat:visible, td.figure:visible, .trace-list small:visible")
          .evaluateAll((all) =>
            all
              .filter((each) => each.scrollWidth > each.clientWidth + 1)
              .map((each) => each.textContent.slice(0, 60)),
          );
        expect(cutOff, view).toEqual([]);
      }
    });
  });
}

test("a config that comes before any telemetry, or as JSON, opens and is checked", async ({ page }) => {
  await drop(page, { "collector.json": '{"processors": {"tail_samplng": {}}}' });
  await expect(editor(page)).toContainText("tail_samplng");
  await expect(page.getByRole("status")).toContainText("tail_sampling");

  await type(page, "processors: {genai: }");
  await drop(page, { "traces.json": readFileSync(recording("vllm/traces.jsonl"), "utf8") });
  await expect(stat(page, "Traces")).toContainText("404 of 404 kept");
});
