// Opens the page from file://, and fails any test in which it makes a request or reports an error.

import { readFile } from "node:fs/promises";
import { test as base, expect } from "@playwright/test";
import { pageUrl } from "./paths.js";

export const test = base.extend({
  page: async ({ page, context }, run) => {
    const troubles = [];
    context.on("request", (request) => {
      if (!/^(file|blob|data):/.test(request.url())) troubles.push(`request to ${request.url()}`);
    });
    // A request that the page's policy blocks shows here.
    page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("dialog", (dialog) => troubles.push(`dialog ${dialog.message()}`) && dialog.dismiss());
    await page.goto(pageUrl("inspector.html"));
    await run(page);
    expect(troubles).toEqual([]);
  },
});

export const file = (name, contents) => ({ name, mimeType: "text/plain", buffer: Buffer.from(contents) });

export async function choose(page, files, button = "Open files") {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: button }).click();
  await (await chooser).setFiles(files);
}

export async function open(page, files) {
  await choose(page, files);
  await expect(page.getByRole("region", { name: "Open files" })).toBeVisible();
}

export const go = (page, view) => page.getByRole("navigation").getByRole("link", { name: view }).click();

export async function type(page, config) {
  await page.getByRole("textbox", { name: "Config" }).press("ControlOrMeta+a");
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
