// What the user has opened, typed or chosen is not lost.

import { appendFileSync, copyFileSync } from "node:fs";
import { expect } from "@playwright/test";
import {
  choose,
  drop,
  editor,
  file,
  fileBar,
  go,
  listed,
  open,
  request,
  rows,
  span,
  test,
  type,
} from "./inspector.js";
import { recording } from "./paths.js";

const OWN = "# mine\nprocessors: {genai: }";
const vllm = recording("vllm/traces.jsonl");

test("a file that has grown since it was opened stays when another is added", async ({ page }, info) => {
  const path = info.outputPath("growing.jsonl");
  copyFileSync(vllm, path);
  await open(page, path);
  await page.getByLabel("Slow is over").fill("5");
  appendFileSync(path, `${request([span({})])}\n`);
  await choose(page, recording("vllm/metrics.jsonl"), "Add files");
  await expect(fileBar(page)).toContainText(/799 spans · 404 traces · [\d,]+ data points/);
  await expect(page.getByLabel("Slow is over")).toHaveValue("5");
  await expect(page.getByRole("list", { name: "Headlines" })).toContainText("waited over 5 s");
});

test("a wrong file leaves the data, or it can be had back", async ({ page }) => {
  await open(page, vllm);
  await drop(page, { "empty.json": '{"resourceSpans": []}' });
  await expect(page.getByRole("alert")).toContainText("Nothing could be read");
  await expect(fileBar(page)).toContainText("799 spans");

  await drop(page, { "cut.jsonl": `${request([span({})])}\n{"resourceSp` });
  await expect(fileBar(page)).toContainText("1 span");
  await page.getByRole("button", { name: "Back to traces.jsonl" }).click();
  await expect(fileBar(page)).toContainText("799 spans");

  await choose(page, file("wrong.json", request([span({})])), "Add files");
  await expect(fileBar(page)).toContainText("800 spans");
  await page.getByRole("button", { name: "Remove wrong.json" }).click();
  await expect(fileBar(page)).toContainText("799 spans");
});

test("undo works after a visit to another view", async ({ page }) => {
  await open(page, vllm);
  await go(page, "Sampling lab");
  await type(page, OWN);
  await go(page, "Findings");
  await go(page, "Sampling lab");
  await editor(page).press("ControlOrMeta+z");
  await expect(editor(page)).toContainText("name: slowest");
});

test("the user's config outlasts a preset, an edit of it and a reload, and telemetry does not", async ({
  page,
}) => {
  await expect(page.getByText("Telemetry stays in this tab and is never stored")).toBeVisible();
  await open(page, vllm);
  await go(page, "Sampling lab");
  await page.getByRole("button", { name: "Switch to the dark theme" }).click();
  await type(page, OWN);
  const choice = page.getByLabel("Start from");
  await choice.selectOption({ label: "A 10% coin toss" });
  await expect(editor(page)).toContainText("coin-toss");
  await choice.selectOption({ label: "Your config" });
  await expect(editor(page)).toContainText("# mine");

  await page.reload();
  await expect(editor(page)).toContainText("# mine");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await expect(fileBar(page)).toHaveCount(0);
  const stored = await page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  expect(stored).not.toContain("llm_request");

  await choice.selectOption({ label: "A 10% coin toss" });
  await editor(page).press("#");
  await choice.selectOption({ label: "Your earlier config 1" });
  await expect(editor(page)).toContainText("# mine");
});

test("Back returns to the same search, filter, order and scroll position", async ({ page }) => {
  await open(page, vllm);
  await expect(rows(page, "Start-up steps")).toHaveCount(13);
  await page.evaluate(() => scrollTo(0, 700));
  // Playwright's own click would scroll first.
  await page.getByRole("navigation").getByRole("link", { name: "Traces" }).dispatchEvent("click");
  await page.getByLabel("Search traces").fill("llm_request");
  await page.getByRole("radio", { name: "Lost" }).check();
  await page.getByLabel("Order").selectOption("tokens");
  await expect(page.locator("[aria-busy=true]:visible")).toHaveCount(0);
  const entries = await page.evaluate(() => history.length);
  await listed(page).nth(40).focus();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowUp"]) await page.keyboard.press(key);
  await expect(listed(page).nth(41)).toHaveAttribute("aria-current", "true");
  expect(await page.evaluate(() => history.length)).toBe(entries);

  await go(page, "Sampling lab");
  await expect(editor(page)).toBeVisible();
  await page.goBack();
  await expect(page.getByLabel("Search traces")).toHaveValue("llm_request");
  await expect(page.getByRole("radio", { name: "Lost" })).toBeChecked();
  await expect(page.getByLabel("Order")).toHaveValue("tokens");
  await expect(listed(page).nth(41)).toHaveAttribute("aria-current", "true");
  await expect(listed(page).nth(41)).toBeInViewport();
  await page.goBack();
  await expect.poll(() => page.evaluate(() => scrollY)).toBe(700);
});

test("a trace's address opens that trace once its file is opened again", async ({ page }) => {
  const id = "7d2421ee1bb4afbe65dbe2b7d493e4d3";
  await page.goto(`${page.url()}#traces/${id}`);
  await page.reload();
  await open(page, vllm);
  await expect(page.getByRole("table", { name: "Span", exact: true })).toContainText(id);
});
