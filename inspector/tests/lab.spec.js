import { readFileSync, statSync } from "node:fs";
import { expect } from "@playwright/test";
import {
  cells,
  choose,
  download,
  fileBar,
  go,
  open,
  file,
  processedButton,
  request,
  rows,
  span,
  stat,
  test,
  type,
} from "./inspector.js";
import { inProject, recording } from "./paths.js";

const facts = JSON.parse(readFileSync(recording("vllm/facts.json")));

const sampler = (policy) =>
  `processors:\n  tail_sampling:\n    decision_wait: 5m\n    policies:\n      - ${policy}\n`;
const firstTokenOver = (bound) =>
  sampler(
    `{name: slow-start, type: numeric_attribute, numeric_attribute: {key: gen_ai.latency.time_to_first_token, min_value: ${bound}}}`,
  );
const longerThan = (ms) => sampler(`{name: long, type: latency, latency: {threshold_ms: ${ms}}}`);

test.beforeEach(async ({ page }) => {
  await open(page, recording("vllm/traces.jsonl"));
  await go(page, "Sampling lab");
});

test("a policy that keeps nothing raises a banner, and the fix clears it", async ({ page }) => {
  await type(page, firstTokenOver(1000));
  const banner = page.getByRole("alert").filter({ hasText: "slow-start" }).first();
  await expect(banner).toContainText(/kept 0 of 404 traces.*min_value is 1000.*Fix:.*seconds/);
  await expect(banner).toBeInViewport();

  await type(page, firstTokenOver(1));
  await expect(stat(page, "Slow first token")).toContainText("100%");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("the plot and the table show what a latency policy keeps", async ({ page }) => {
  await type(page, longerThan(10_000));
  const { traces, spans } = facts.traces.duration_over["10"];
  await expect(stat(page, "Traces")).toContainText(`${traces} of 404 kept`);
  await expect(stat(page, "Spans")).toContainText(`${spans} of 799 kept`);
  await expect(cells(page, "Policies", "long").nth(1)).toHaveText(`${traces} of 404`);
  await expect(page.locator("g.kept circle")).toHaveCount(traces);
  await expect(page.locator("g.lost circle")).toHaveCount(404 - traces);
});

test("a mistake in the config is pointed at, and the last result stays", async ({ page }) => {
  await type(page, longerThan(10_000));
  await expect(stat(page, "Traces")).toContainText("82 of 404");
  await type(page, longerThan(10_000).replace("type: latency", "type: latancy"));
  await expect(page.getByRole("status")).toContainText(/Line 5.*latancy/);
  await expect(stat(page, "Traces")).toContainText("82 of 404");
  await expect(page.getByRole("button", { name: "Processed file" })).toBeDisabled();
});

test("every preset loads, and only the mistaken one raises the banner", async ({ page }) => {
  for (const [label, policy, isMistaken] of [
    ["A budget, shared fairly", "budget", false],
    ["A 10% coin toss", "coin-toss", false],
    ["A mistake: the wrong unit", "slow-first-token", true],
    ["The slowest, and errors", "slowest", false],
    ["Slow first tokens", "slow-first-token", false],
  ]) {
    await page.getByLabel("Start from").selectOption({ label });
    await expect(page.getByRole("button", { name: policy, exact: true })).toBeVisible();
    await expect(page.getByRole("alert").first()).toBeVisible({ visible: isMistaken });
  }
});

test("a config file opens in the editor, and downloads as it was", async ({ page }) => {
  const path = inProject("examples/configs/gateway.yaml");
  await choose(page, path);
  await expect(page.getByRole("button", { name: "long-prompts" })).toBeVisible();
  expect(await download(page, page.getByRole("button", { name: "Config" }))).toEqual(readFileSync(path));
});

test("the preset for slow first tokens keeps an agent's too", async ({ page }) => {
  await choose(page, recording("sdks/pydantic-ai/traces.jsonl"));
  await expect(fileBar(page)).not.toContainText("799 spans");
  await page.getByLabel("Start from").selectOption({ label: "Slow first tokens" });
  await expect(cells(page, "Policies", "slow-first-token").nth(1)).toHaveText(/^[1-9]/);
  await expect(stat(page, "Slow first token")).toContainText("100%");
});

test("several pipelines give a choice, and what check finds is listed with its line", async ({ page }) => {
  await type(
    page,
    `${longerThan(10_000)}  probabilistic_sampler: {sampling_percentage: 10}
  genai:
service:
  pipelines:
    traces/all: {processors: [genai]}
    traces/long: {processors: [tail_sampling]}
`,
  );
  await expect(stat(page, "Traces")).toContainText("404 of 404 kept");
  await page.getByLabel("Pipeline for traces").selectOption("traces/long");
  await expect(stat(page, "Traces")).toContainText("82 of 404 kept");
  await expect(page.locator(".notice", { hasText: "unused_processor" })).toContainText(
    /Line 6:.*probabilistic_sampler/,
  );
});

test("bytes in and out are those of the recording, and of what is sampled out", async ({ page }) => {
  await type(page, "processors: {probabilistic_sampler: {sampling_percentage: 0}}");
  await expect(stat(page, "Traces")).toContainText("0 of 404");
  const [, received, emitted, , , saved] = await cells(page, "Bytes", "Traces").allTextContents();
  const kilobytes = statSync(recording("vllm/traces.binpb")).size / 1000;
  expect(parseInt(received) / kilobytes).toBeCloseTo(1, 1);
  expect(parseInt(saved) / kilobytes).toBeGreaterThan(0.8);
  expect(emitted).toBe("0 kB");
});

test("a config inside a manifest runs, and one with work that the page skips gives no file", async ({
  page,
}) => {
  await choose(page, inProject("tests/cases/configs/operator.yaml"));
  await expect(stat(page, "Traces")).toContainText(`${facts.traces.duration_over["2"].traces} of 404 kept`);
  await expect(processedButton(page)).toBeEnabled();

  await type(page, longerThan(10_000).replace("processors:", "processors:\n  k8sattributes:"));
  await expect(stat(page, "Traces")).toContainText("82 of 404 kept");
  await expect(page.getByText("No processed file")).toContainText("k8sattributes");
  await expect(processedButton(page)).toBeDisabled();
});

test("a budget shows each group's rate", async ({ page }) => {
  await page.getByLabel("Start from").selectOption({ label: "A budget, shared fairly" });
  await expect(rows(page, "Rate of each group").first()).toContainText(/budget.*%/);
});

test("a preset keeps a run of ten minutes whole, and a short wait is said to cut it", async ({ page }) => {
  const steps = Array.from({ length: 10 }, (_, minute) =>
    span({ id: minute + 2, parent: 1, start: minute * 60 }),
  );
  const root = span({ seconds: 600, status: { code: 2 } });
  await choose(page, file("run.jsonl", [...steps, root].map((each) => request([each])).join("\n")));
  await expect(stat(page, "Spans")).toContainText("11 of 11 kept");

  await type(page, longerThan(300_000).replace("5m", "10s"));
  await expect(page.getByText("The sampler discarded 1 trace before")).toContainText("decision_wait:");
});
