import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { cells, choose, file, open, request, rows, span, stat, test } from "./inspector.js";
import { recording } from "./paths.js";

const facts = JSON.parse(readFileSync(recording("vllm/facts.json")));
const truth = JSON.parse(readFileSync(recording("sdks/truth.json")));

const seconds = (figure) => `${figure.toFixed(2)} s`;
const FIRST_TOKEN = "vllm:time_to_first_token_seconds";

test("the vLLM recording opens on its findings", async ({ page }) => {
  await open(page, [recording("vllm/traces.jsonl"), recording("vllm/metrics.jsonl")]);
  await expect(page.getByRole("region", { name: "Open files" })).toContainText("799 spans · 404 traces");
  await expect(page.getByRole("list", { name: "Headlines" })).toContainText(
    "119 of 391 requests waited over 1 s",
  );

  const slow = cells(page, "Mean wait for the first token", "Slow");
  await expect(slow).toHaveText(["Slow, over 1 s", "119", "12.75 s", "", "11.61 s", "0.68 s", "0.46 s"]);
  await expect(
    page.getByText("In 99 of the 119 slow requests, the queue took longer than prefill"),
  ).toBeVisible();
  await expect(page.getByRole("list", { name: "Causes" })).toContainText("Add replicas");

  await expect(rows(page, "Start-up steps")).toHaveCount(13);
  await expect(cells(page, "Start-up steps", "Executor init")).toContainText(["44.01 s", "34.56 s"]);

  const histogram = cells(page, "Histograms", FIRST_TOKEN);
  await expect(histogram.nth(4)).toHaveText("17.16 s");
  await expect(histogram.nth(9)).toHaveText("2.92 s");

  await expect(stat(page, "Input tokens")).toContainText("36,985");
  await expect(cells(page, "Unnamed services", "unknown_service:python").last()).toHaveText("404");
});

test("the sample shows the same, and follows the threshold", async ({ page }) => {
  await page.getByRole("button", { name: "Load a sample" }).click();
  await page.getByLabel("Slow is over").fill("5");
  const { count, mean_ttft, mean_queue } = facts.llm_request.ttft_over["5"];
  await expect(cells(page, "Mean wait for the first token", "Slow")).toContainText([
    "Slow, over 5 s",
    `${count}`,
    seconds(mean_ttft),
    seconds(mean_queue),
  ]);
});

test("a scrape after a restart, added later, becomes the latest window", async ({ page }) => {
  await open(page, recording("vllm/metrics.jsonl"));
  await choose(page, recording("vllm/metrics-after-restart.jsonl"), "Add files");
  const [before, after] = [facts.metrics.last_scrape, facts.metrics.after_restart].map(
    ({ histograms }) => histograms[FIRST_TOKEN],
  );
  const histogram = cells(page, "Histograms", FIRST_TOKEN);
  await expect(histogram.first()).toContainText("1 restart");
  await expect(histogram.nth(1)).toHaveText(`${before.count + after.count}`);
  await expect(histogram.nth(9)).toHaveText(seconds(after.p90));
});

test("an agent's traces show their cost, their content and their tool loop", async ({ page }) => {
  await page.getByRole("button", { name: "an agent's traces" }).click();
  const { calls, agent_loop } = truth.dialects["pydantic-ai"];
  const cost = calls.reduce((sum, call) => sum + (call.library_cost?.value ?? 0), 0);
  await expect(stat(page, "Calls")).toContainText(`${calls.length}`);
  await expect(stat(page, "Cost")).toContainText(`$${cost.toFixed(4)}`);
  await expect(rows(page, "Content found").filter({ hasText: "gen_ai.input.messages" })).toHaveCount(1);

  await page.getByRole("radio", { name: "Agent" }).check();
  await expect(rows(page, "Usage").first()).toContainText("support_agent");

  await expect(rows(page, "Tool loops")).toHaveCount(1);
  await expect(rows(page, "Tool loops")).toContainText(agent_loop.trace_id.slice(0, 8));
  await rows(page, "Tool loops").getByRole("link").click();
  await expect(page.getByText(agent_loop.trace_id).first()).toBeVisible();
});

test("a quantile past the last bucket is only said to be over it", async ({ page }) => {
  const name = "vllm:time_to_first_token_seconds";
  const lines = [`# TYPE ${name} histogram`, `${name}_bucket{le="1"} 6`, `${name}_bucket{le="+Inf"} 10`];
  await open(page, file("1.prom", [...lines, `${name}_sum 48.4`, `${name}_count 10`, ""].join("\n")));
  await expect(cells(page, "Histograms", name)).toContainText([
    "10",
    "4.84 s",
    "0.83 s",
    "over 1 s",
    "over 1 s",
  ]);
  await expect(page.getByText("Not checked: there are no spans or logs.").first()).toBeVisible();
});

test("cost is grouped by any attribute, with the prices' date and an estimate of what was sampled out", async ({
  page,
}) => {
  // gpt-4o-mini's list price is $0.15 for a million input tokens. A threshold of c keeps one trace in four.
  const call = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "gpt-4o-mini",
    "gen_ai.usage.input_tokens": 1_000_000,
  };
  const spans = ["acme", "acme", "zeta"].flatMap((tenant, index) => [
    span({ trace: index + 1, id: 1, with: { "tenant.id": tenant }, traceState: "ot=th:c" }),
    span({ trace: index + 1, id: 2, parent: 1, with: call, traceState: "ot=th:c" }),
  ]);
  await open(page, file("calls.json", request(spans)));
  await expect(page.getByText(/List prices: .* of \d{4}-\d\d-\d\d/)).toBeVisible();
  await expect(page.getByText("about 12 calls before sampling")).toContainText("$1.80");

  await page.getByRole("radio", { name: "Attribute" }).check();
  await page.getByLabel("Attribute to group by").fill("tenant.id");
  await expect(cells(page, "Usage", "acme").last()).toHaveText("$0.3000");
  await expect(cells(page, "Usage", "zeta").last()).toHaveText("$0.1500");
  await page.getByLabel("Attribute to group by").fill("gen_ai.input.messages");
  await expect(page.getByText("can hold content, which a report must not show")).toBeVisible();
});

test("what could not be checked gets no all-clear", async ({ page }) => {
  const tool = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search" };
  const status = { code: 2, message: "the tool did not like what it was given" };
  await open(page, file("tools.json", request([1, 2, 3].map((id) => span({ id, with: tool, status })))));
  await expect(page.getByText("Not checked: 3 tool calls without arguments")).toBeVisible();
  await expect(page.getByText("Not checked: 3 error messages")).toBeVisible();
});
