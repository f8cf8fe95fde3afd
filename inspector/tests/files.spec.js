import { readFileSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { cells, choose, file, go, open, rows, test } from "./inspector.js";
import { inProject, recording } from "./paths.js";

const traces = readFileSync(recording("vllm/traces.jsonl"), "utf8");
const contents = (page) => page.getByRole("region", { name: "Open files" });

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
    await expect(contents(page)).toContainText("799 spans · 404 traces");
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
}

test("two dropped scrapes give a window", async ({ page }) => {
  const scrapes = ["10.prom", "11.prom"].map((name) => [
    name,
    readFileSync(recording(`vllm/scrapes/${name}`), "utf8"),
  ]);
  const dataTransfer = await page.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    for (const [name, text] of files) transfer.items.add(new File([text], name));
    return transfer;
  }, scrapes);
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
  await expect(cells(page, "Histograms", "time_to_first_token")).toContainText(["17.16 s", "2.92 s"]);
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
  await expect(contents(page)).toContainText("799 spans");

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
  await expect(rows(page, "Dearest traces")).toContainText(markup);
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
