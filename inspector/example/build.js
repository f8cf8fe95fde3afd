// Transpiles the component with jco, and bundles it with main.ts: node build.js COMPONENT FOLDER

import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { transpileBytes } from "@bytecodealliance/jco-transpile";
import { build } from "esbuild";

const [component, folder] = process.argv.slice(2);
const here = import.meta.dirname;

// The component imports nothing, so it needs no WASI shim. With its core modules inlined and no
// top-level await, the result is a classic script, which a page may load from file://.
const { files } = await transpileBytes(await readFile(component), {
  name: "spansieve",
  base64Cutoff: 1 << 30,
  tlaCompat: true,
  nodejsCompat: false,
});
for (const [name, contents] of Object.entries(files)) {
  const path = join(here, "../generated/component", name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, contents);
}

await build({ entryPoints: [join(here, "main.ts")], outdir: folder, bundle: true, format: "iife" });
await copyFile(join(here, "index.html"), join(folder, "index.html"));
