import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { cells, choose, download, go, open, stat, test, type } from "./inspector.js";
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
  await expect(banner).toContainText(/kept 0 of 404 traces.*Cause:.*min_value is 1000.*Fix:.*seconds/);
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
