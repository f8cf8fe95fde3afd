// Opens the page and fails any test in which it makes a request to another address or reports an error.

import { readFile } from "node:fs/promises";
import { test as base, expect } from "@playwright/test";
import { pageUrl } from "./paths.js";

export const test = base.extend({
  address: pageUrl("inspector.html"),
  page: async ({ page, context, address }, run) => {
    const troubles = [];
    context.on("request", (sent) => {
      const isLocal = /^(file|blob|data):/.test(sent.url()) || sent.url().startsWith(address);
      if (!isLocal) troubles.push(`request to ${sent.url()}`);
    });
    // A request that the page's policy blocks shows here.
    page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("dialog", (dialog) => troubles.push(`dialog ${dialog.message()}`) && dialog.dismiss());
    await page.goto(address);
    await run(page);
    expect(troubles).toEqual([]);
  },
});

export const file = (name, contents) => ({ name, mimeType: "text/plain", buffer: Buffer.from(contents) });

const START_NANOS = 1798200000000000000n;

const anyValue = (value) =>
  typeof value === "string"
    ? { stringValue: value }
    : Number.isInteger(value)
      ? { intValue: value }
      : { doubleValue: value };

export const attributes = (values) =>
  Object.entries(values).map(([key, value]) => ({ key, value: anyValue(value) }));

/** A span in OTLP/JSON. Ids are small numbers, and times are seconds. */
export function span({ trace = 1, id = 1, parent, start = 0, seconds = 1, with: values = {}, ...rest }) {
  const hex = (number, digits) => number?.toString(16).padStart(digits, "0");
  const nanos = (time) => `${START_NANOS + BigInt(Math.round(time * 1e9))}`;
  return {
    traceId: hex(trace, 32),
    spanId: hex(id, 16),
    parentSpanId: hex(parent, 16),
    name: `span ${id}`,
    startTimeUnixNano: nanos(start),
    endTimeUnixNano: nanos(start + seconds),
    attributes: attributes(values),
    ...rest,
  };
}

export const request = (spans, service = "app") =>
  JSON.stringify({
    resourceSpans: [
      { resource: { attributes: attributes({ "service.name": service }) }, scopeSpans: [{ spans }] },
    ],
  });

export async function drop(page, files) {
  const dataTransfer = await page.evaluateHandle((named) => {
    const transfer = new DataTransfer();
    for (const [name, text] of named) transfer.items.add(new File([text], name));
    return transfer;
  }, Object.entries(files));
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
}

export async function choose(page, files, button = "Open files") {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: button }).click();
  await (await chooser).setFiles(files);
}

export async function open(page, files) {
  await choose(page, files);
  await expect(fileBar(page)).toBeVisible();
}

export const fileBar = (page) => page.getByRole("region", { name: "Open files" });
export const editor = (page) => page.getByRole("textbox", { name: "Config" });
export const listed = (page) => page.getByRole("list", { name: "Traces" }).getByRole("link");
export const processedButton = (page) => page.getByRole("button", { name: "Processed file" });
export const shown = (page, text) => page.getByText(text).filter({ visible: true });

export const go = (page, view) => page.getByRole("navigation").getByRole("link", { name: view }).click();

export async function type(page, config) {
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.insertText(config);
}

export const rows = (page, table) =>
  page.getByRole("table", { name: table, exact: true }).locator("tbody tr");
export const cells = (page, table, text) =>
  rows(page, table).filter({ hasText: text }).first().locator("th, td");
export const stat = (page, name) => page.getByRole("figure", { name, exact: true });

export async function download(page, control) {
  const [saved] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFile(await saved.path());
}
