// Bundles the page into one HTML file.
//
//   node build.js files OUT     with the core and the samples; it can make no request
//   node build.js listen OUT    gzipped, for `spansieve listen --ui`, which is its core
//   node build.js check FILE    fails unless FILE is what `listen` would write

import { createHash } from "node:crypto";
import { readFile, readdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { build } from "esbuild";

const here = import.meta.dirname;
const packages = new Set();

/** Makes `import x from "./file?suffix"` give what `load` makes of the file. */
const suffix = (name, loader, load) => ({
  name,
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`\\?${name}$`) }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.slice(0, -name.length - 1)),
      namespace: name,
    }));
    bundler.onLoad({ filter: /./, namespace: name }, async ({ path }) => ({
      contents: await load(path),
      loader,
    }));
  },
});

async function bundle(entry) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: here,
    entryPoints: [entry],
    outdir: "unwritten",
    write: false,
    bundle: true,
    minify: true,
    metafile: true,
    format: "iife",
    legalComments: "none",
    loader: { ".yaml": "text", ".woff2": "dataurl" },
    plugins: [
      suffix("gzip", "binary", async (path) => gzipSync(await readFile(path), { level: 9 })),
      suffix("bundle", "text", async (path) => (await bundle(path)).script),
    ],
  });
  for (const input of Object.keys(metafile.inputs)) {
    const [folder] = input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/) ?? [];
    if (folder) packages.add(folder);
  }
  const output = (extension) => outputFiles.find(({ path }) => path.endsWith(extension))?.text;
  return { script: output(".js"), style: output(".css") };
}

/** The bundled libraries' licences ask to travel with their code. */
async function licence(folder) {
  const names = (await readdir(join(here, folder))).filter((name) => /^licen[cs]e/i.test(name));
  const texts = await Promise.all(names.map((name) => readFile(join(here, folder, name), "utf8")));
  return `${folder.replace("node_modules/", "")}\n\n${texts.join("\n")}`;
}

/** With the policy, the browser itself refuses any script but ours, and any request that `allowed` lacks. */
async function page(entry, scriptSources, allowed) {
  const { script, style } = await bundle(entry);
  const licences = await Promise.all([...packages].toSorted().map(licence));
  const hash = `'sha256-${createHash("sha256").update(script).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    ["script-src", hash, ...scriptSources].join(" "),
    allowed,
    "style-src 'unsafe-inline'",
    "font-src data:",
    "img-src data:",
    "form-action 'none'",
    "base-uri 'none'",
  ].join("; ");
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>spansieve inspector</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<body>
<noscript>The inspector needs JavaScript.</noscript>
<script>${script}</script>
<script type="text/plain" id="licences">\n${licences.join("\n\n")}</script>
</html>
`;
}

const filesPage = () => page("src/main-files.tsx", ["'wasm-unsafe-eval'"], "worker-src blob:");
const listenPage = () => page("src/main-listen.tsx", [], "connect-src 'self'");

const [command, path] = process.argv.slice(2);
if (command === "files") {
  await writeFile(path, await filesPage());
} else if (command === "listen") {
  await writeFile(path, gzipSync(await listenPage(), { level: 9 }));
} else if (gunzipSync(await readFile(path)).toString() !== (await listenPage())) {
  console.error(`${path} is out of date: run \`make inspector-generate\``);
  process.exitCode = 1;
}
