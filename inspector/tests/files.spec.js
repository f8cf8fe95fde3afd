import { readFileSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { cells, choose, drop, file, fileBar, go, open, rows, test } from "./inspector.js";
import { inProject, recording } from "./paths.js";

const traces = readFileSync(recording("vllm/traces.jsonl"), "utf8");
const facts = JSON.parse(readFileSync(recording("vllm/facts.json")));

test("the page is one file under 8 MB", () => {
  expect(statSync(inProject("dist/inspector.html")).size).toBeLessThan(8e6);
});

for (const [format, buffer] of Object.entries({
  "length-prefixed protobuf": readFileSync(recording("vllm/traces.binpb")),
  gzip: gzipSync(traces),
  "UTF-16 with CRLF": Buffer.from(`\ufeff${traces.replaceAll("\n", "\r\n")}`, "utf16le"),
  "an array": `[${traces.trim().replaceAll("\n", ",")}]`,
})) {
  test(`it reads ${format}`, async ({ page }) => {
    await open(page, file("telemetry", buffer));
    await expect(fileBar(page)).toContainText("799 spans · 404 traces");
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
}

const scrapes = (numbers) =>
  Object.fromEntries(
    numbers.map((number) => [
      `${number}.prom`,
      readFileSync(recording(`vllm/scrapes/${number}.prom`), "utf8"),
    ]),
  );

test("dropped scrapes give a window and the right totals, in either order", async ({ page }) => {
  const { count } = facts.metrics.last_scrape.histograms["vllm:time_to_first_token_seconds"];
  for (const numbers of [
    ["10", "11"],
    ["11", "10", "09", "08"],
  ]) {
    await drop(page, scrapes(numbers));
    await expect(fileBar(page)).toContainText(`${numbers.at(-1)}.prom`);
    const histogram = cells(page, "Histograms", "time_to_first_token");
    await expect(histogram).toContainText([`${count}`, "17.16 s", "2.92 s"]);
    await expect(histogram.first()).not.toContainText("restart");
  }
});

test("a corrupt file is named, and costs nothing else", async ({ page }) => {
  const noise = file(
    "noise.bin",
    Array.from({ length: 5000 }, (_, index) => (index * 7919) % 251),
  );
  await choose(page, noise);
  await expect(page.getByRole("alert")).toContainText(/Nothing could be read.*noise\.bin/);

  const lines = traces.split("\n");
  lines.splice(40, 0, lines[40].slice(0, 300));
  await open(page, file("cut.jsonl", lines.join("\n")));
  await expect(page.getByRole("alert")).toContainText(/The rest is shown.*cut\.jsonl:41/);
  await expect(fileBar(page)).toContainText("799 spans");

  await choose(page, file("empty.json", ""));
  await expect(page.getByRole("alert")).toContainText("empty.json");
  await go(page, "Traces");
  await expect(page.getByRole("heading", { name: "404 traces" })).toBeVisible();
});

test("markup in a span is shown as text", async ({ page }) => {
  const markup = '<img src="x" onerror="alert(1)">';
  const text = (key) => ({ key, value: { stringValue: markup } });
  const span = {
    traceId: "ab".repeat(16),
    spanId: "cd".repeat(8),
    name: markup,
    startTimeUnixNano: "1798200000000000000",
    endTimeUnixNano: "1798200003000000000",
    attributes: [
      text(markup),
      text("gen_ai.request.model"),
      { key: "gen_ai.latency.time_to_first_token", value: { doubleValue: 2 } },
      { key: "gen_ai.usage.input_tokens", value: { intValue: 5 } },
    ],
  };
  const resource = { attributes: [text("service.name")] };
  await open(
    page,
    file(markup, JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans: [span] }] }] })),
  );
  await expect(rows(page, "Most expensive traces")).toContainText(markup);
  await expect(rows(page, "Usage")).toContainText(markup);
  await expect(page.locator("img")).toHaveCount(0);

  await go(page, "Sampling lab");
  const plot = page.getByRole("img", { name: "Latency of kept and lost traces" });
  await plot.locator("circle").first().hover({ force: true });
  await expect(plot).toContainText("onerror");
  await expect(page.locator("img")).toHaveCount(0);

  await go(page, "Traces");
  await expect(rows(page, "Waterfall")).toContainText(markup);
  await expect(cells(page, "Attributes", markup)).toHaveText([markup, `"${markup}"`, `"${markup}"`]);
  await expect(page.locator("img")).toHaveCount(0);
});
