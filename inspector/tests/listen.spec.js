// The page as `spansieve listen --ui` serves it, on telemetry that is sent to the command.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";
import {
  test as base,
  cells,
  download,
  drop,
  editor,
  go,
  listed,
  processedButton,
  request,
  span,
  stat,
  type,
} from "./inspector.js";
import { inProject, recording } from "./paths.js";

const CONFIG = inProject("examples/configs/vllm.yaml");
const TRACES = recording("vllm/traces.jsonl");
const PORTS = ["--ui", "--http", "--grpc"].flatMap((flag) => [flag, "127.0.0.1:0"]);

const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  listener: async ({}, run) => {
    const child = spawn(inProject("dist/spansieve"), ["listen", ...PORTS, "-c", CONFIG], {
      stdio: ["ignore", "ignore", "pipe"],
    });
    const exited = once(child, "exit");
    let greeting = "";
    for await (const line of createInterface(child.stderr)) {
      greeting += `${line}\n`;
      if (line.includes("Ctrl-C")) break;
    }
    child.stderr.resume();
    const [ui, http] = ["Inspector", "OTLP/HTTP"].map(
      (name) => greeting.match(`${name}: +(http://[\\d.:]+)`)[1],
    );
    async function send(body) {
      const headers = { "Content-Type": "application/json" };
      expect((await fetch(`${http}/v1/traces`, { method: "POST", headers, body })).status).toBe(200);
    }
    await run({ ui, send });
    child.kill();
    await exited;
  },
  address: ({ listener }, run) => run(listener.ui),
});

const arrived = (page) => page.getByRole("region", { name: "What has arrived" });

test("the page waits, follows what arrives, and gives the cause and the command's own bytes", async ({
  page,
  listener,
}) => {
  await expect(page.getByRole("heading", { name: "Waiting for telemetry" })).toBeVisible();
  await expect(page.getByText("--otlp-traces-endpoint")).toBeVisible();
  for (const line of readFileSync(TRACES, "utf8").trim().split("\n")) await listener.send(line);
  await expect(page.getByRole("list", { name: "Headlines" })).toContainText(
    "119 of 391 requests waited over 1 s",
  );
  await expect(page.getByRole("list", { name: "Causes" })).toContainText("Add replicas");

  await go(page, "Sampling lab");
  expect(await download(page, page.getByRole("button", { name: "Config", exact: true }))).toEqual(
    readFileSync(CONFIG),
  );
  const expected = execFileSync(inProject("dist/spansieve"), ["process", TRACES, "-c", CONFIG], {
    stdio: "pipe",
    maxBuffer: 1e8,
  });
  expect((await download(page, processedButton(page))).equals(expected)).toBe(true);
  await type(
    page,
    "processors: {tail_sampling: {decision_wait: 5m, policies: [{name: long, type: latency, latency: {threshold_ms: 10000}}]}}",
  );
  await expect(stat(page, "Traces")).toContainText("82 of 404 kept");
});

test("Traces holds still until asked, and names from a sender stay text", async ({ page, listener }) => {
  const markup = '<img src="x" onerror="alert(1)">';
  await listener.send(request([span({ name: markup, with: { [markup]: 1 } })], markup));
  await go(page, "Traces");
  await expect(listed(page)).toContainText([markup]);
  await expect(cells(page, "Attributes", markup).first()).toHaveText(markup);
  await expect(page.locator("main img:not(.cm-widgetBuffer)")).toHaveCount(0);

  await listener.send(request([span({ trace: 2 })]));
  const more = arrived(page).getByRole("button", { name: "Show 1 new request" });
  await expect(more).toBeVisible();
  await expect(listed(page)).toHaveCount(1);
  await more.click();
  await expect(listed(page)).toHaveCount(2);
});

test("a dropped config opens, and dropped telemetry is refused in sight", async ({ page }) => {
  await expect(arrived(page)).toContainText("listening");
  await drop(page, { "mine.yaml": "# mine\nprocessors: {genai: }" });
  await expect(editor(page)).toContainText("# mine");
  await drop(page, { "spans.json": request([span({})]) });
  await expect(page.getByRole("alert")).toContainText("spans.json was not opened");
});

test("a second tab does not break the first", async ({ context, listener }) => {
  await listener.send(request([span({})]));
  const [first, second] = [await context.newPage(), await context.newPage()];
  for (const tab of [first, second]) {
    await tab.goto(listener.ui);
    await expect(tab.getByRole("list", { name: "Headlines" })).toBeVisible();
  }
  await go(first, "Traces");
  await expect(listed(first)).toHaveCount(1);
});
