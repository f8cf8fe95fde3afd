import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { cells, go, open, rows, test } from "./inspector.js";
import { recording } from "./paths.js";

const truth = JSON.parse(readFileSync(recording("sdks/truth.json")));
const listed = (page) => page.getByRole("list", { name: "Traces" }).getByRole("link");

test("a search finds a trace, whose spans show before and after", async ({ page }) => {
  await open(page, recording("vllm/traces.jsonl"));
  await go(page, "Traces");
  await page.getByRole("radio", { name: "Errors" }).check();
  await expect(listed(page)).toHaveCount(11);
  await page.getByRole("radio", { name: "All", exact: true }).first().check();

  await page.getByLabel("Search traces").fill("http.response.status_code=400 POST");
  await expect(listed(page)).toHaveCount(5);
  await page.getByLabel("Search traces").fill("7D2421EE1BB4");
  await expect(listed(page)).toHaveCount(1);
  await expect(rows(page, "Waterfall")).toContainText(["POST /v1/", "llm_request"]);
  await expect(cells(page, "Attributes", "prompt_tokens")).toHaveText([/prompt_tokens/, "109", "removed"]);
  await expect(cells(page, "Attributes", "input_tokens")).toHaveText([/input_tokens/, "absent", "109"]);
});

test("a prompt is there before, and gone after", async ({ page }) => {
  await open(page, recording("sdks/otel-genai/traces.jsonl"));
  await go(page, "Traces");
  const [call] = truth.dialects["otel-genai"].calls;
  await page.getByLabel("Search traces").fill(call.span_id);
  await expect(page.getByText(call.trace_id)).toBeVisible();
  await rows(page, "Waterfall").getByRole("button", { name: "chat gpt-4o-mini" }).click();
  await expect(cells(page, "Attributes", "gen_ai.input.messages")).toContainText([
    truth.canaries.user,
    "removed",
  ]);
});

test("the keyboard alone loads the sample and walks the list", async ({ page }) => {
  await page.getByRole("button", { name: "Load a sample" }).press("Enter");
  await expect(page.getByRole("list", { name: "Headlines" })).toBeVisible();
  await page.getByRole("link", { name: "Findings" }).press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(rows(page, "Waterfall")).toHaveCount(13);
  await listed(page).first().press("ArrowDown");
  await expect(listed(page).nth(1)).toBeFocused();
  await expect(rows(page, "Waterfall").first()).toContainText("POST /v1/");
});

test("the traceparent checker needs no file", async ({ page }) => {
  await go(page, "traceparent");
  const field = page.getByRole("textbox", { name: "traceparent header" });
  await field.fill(`00-${"ab".repeat(16)}-${"cd".repeat(8)}-00`);
  await expect(page.getByRole("status")).toContainText("Valid, but not sampled");
  await field.fill(`00-${"0".repeat(32)}-${"cd".repeat(8)}-01`);
  await expect(page.getByRole("status")).toContainText(/Invalid.*zero/);
});
