import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { cells, file, go, listed, open, request, rows, span, test } from "./inspector.js";
import { inProject, recording } from "./paths.js";

const truth = JSON.parse(readFileSync(recording("sdks/truth.json")));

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
  await rows(page, "Waterfall").getByRole("button", { name: "llm_request" }).click();
  await expect(cells(page, "Attributes", "prompt_tokens")).toHaveText([/prompt_tokens/, "109", "removed"]);
  await expect(cells(page, "Attributes", "input_tokens")).toHaveText([/input_tokens/, "absent", "109"]);
});

test("a prompt is there before, and gone after", async ({ page }) => {
  await open(page, recording("sdks/otel-genai/traces.jsonl"));
  await go(page, "Traces");
  const [call] = truth.dialects["otel-genai"].calls;
  await page.getByLabel("Search traces").fill(call.span_id);
  await expect(page.getByText(call.trace_id).first()).toBeVisible();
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

test("a vLLM request shows its queue, prefill and decode times", async ({ page }) => {
  const times = {
    "gen_ai.latency.time_in_queue": 2.350399995521002e-5,
    "gen_ai.latency.time_in_model_prefill": 0.5,
    "gen_ai.latency.time_to_first_token": 0.6,
    "gen_ai.latency.time_in_model_decode": 3.25,
  };
  await open(page, file("vllm.json", request([span({ name: "llm_request", seconds: 4, with: times })])));
  await go(page, "Traces");
  await expect(rows(page, "Waterfall")).toContainText(
    "queue 0.024 ms · prefill 0.50 s · first token 0.60 s · decode 3.25 s",
  );
  await expect(cells(page, "Attributes", "time_in_queue").last()).toHaveText("0.00002350399995521002");
});

test("what the config has changed can be found, and its span is marked", async ({ page }) => {
  await open(page, [recording("vllm/traces.jsonl"), inProject("examples/configs/gateway.yaml")]);
  await go(page, "Traces");
  const field = page.getByLabel("Search traces");
  await field.fill("7d2421ee1bb4 service.name=vllm gen_ai.usage.input_tokens=109 max_tokens=1");
  await expect(listed(page)).toHaveCount(1);
  await expect(rows(page, "Waterfall").filter({ has: page.locator("mark") })).toContainText(["llm_request"]);
  await field.fill("error");
  await expect(listed(page)).toHaveCount(11);
  await field.fill("traceparent: 00-7d2421ee1bb4afbe65dbe2b7d493e4d3-c27bbf21d6eb2eea-03");
  await expect(listed(page)).toHaveCount(1);
});

test("a trace that is kept in part marks its dropped spans", async ({ page }) => {
  await open(page, [
    file("spans.json", request([span({ id: 1 }), span({ id: 2, parent: 1 })])),
    file("config.yaml", `processors: {filter/noise: {traces: {span: ['name == "span 2"']}}}`),
  ]);
  await go(page, "Traces");
  await expect(listed(page)).toContainText("partly kept");
  await expect(rows(page, "Waterfall").filter({ hasText: "dropped" })).toContainText(["span 2"]);
  await page.getByRole("button", { name: "span 2" }).click();
  await expect(page.getByText("This span does not get past filter/noise")).toBeVisible();
});

test("a header is taken with its name, and its child can be copied", async ({ page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await go(page, "traceparent");
  await page
    .getByRole("textbox", { name: "traceparent header" })
    .fill(`traceparent: 00-${"ab".repeat(16)}-${"cd".repeat(8)}-01`);
  await page.getByRole("button", { name: "Copy" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
    /^00-(ab){16}-(?!cdcd)\w{16}-01$/,
  );
});
