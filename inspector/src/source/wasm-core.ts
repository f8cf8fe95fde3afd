import { proxy, wrap } from "comlink";
import packedModule from "../../generated/core_bg.wasm?gzip";
import type { Core } from "../core.ts";
import type { ReadProblems } from "../shapes.ts";
import workerScript from "./worker.ts?bundle";
import type { WorkerApi } from "./worker.ts";

/** One instance of the core. Each set of files gets its own, since Wasm memory never shrinks. */
export interface WasmCore extends Core {
  read(files: File[], onProgress: (bytes: number) => void): Promise<ReadProblems>;
  /** What it was asked is then never answered. */
  stop(): void;
}

const compiled = WebAssembly.compileStreaming(
  new Response(new Blob([packedModule]).stream().pipeThrough(new DecompressionStream("gzip")), {
    headers: { "Content-Type": "application/wasm" },
  }),
);

// Under file://, only a classic worker from a Blob may start.
const workerUrl = URL.createObjectURL(new Blob([workerScript], { type: "text/javascript" }));

export function startCore(): WasmCore {
  const worker = new Worker(workerUrl);
  const api = wrap<WorkerApi>(worker);
  const started = compiled.then((module) => api.start(module));
  return {
    answer: (question) => started.then(() => api.answer(question)),
    read: (files, onProgress) => started.then(() => api.read(files, proxy(onProgress))),
    stop: () => worker.terminate(),
  };
}
