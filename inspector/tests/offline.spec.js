// Every other test fails on a request. This one shows that the page could not make one if it tried.

import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "@playwright/test";
import { pageUrl } from "./paths.js";

test("the page's policy stops a request that another local page may make", async ({ page }) => {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  for (const path of ["inspector.html", "component-example/index.html"]) {
    await page.goto(pageUrl(path));
    const url = `http://127.0.0.1:${server.address().port}/${path}`;
    await page.evaluate((target) => fetch(target, { mode: "no-cors" }).then(String, String), url);
  }
  server.close();
  expect(seen).toEqual(["/component-example/index.html"]);
});
