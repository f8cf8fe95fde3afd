import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/paths.js";

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  workers: 1,
  reporter: "list",
  // Generous, since speed is for the benchmark to judge.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { launchOptions, viewport: { width: 1360, height: 900 } },
});
