import { type Remote, wrap } from "comlink";
import packedModule from "../generated/core_bg.wasm?gzip";
import workerScript from "./worker.ts?bundle";
import type { Api } from "./worker.ts";

/** One instance of the core. Each set of files gets its own, since Wasm memory never shrinks. */
export interface Core {
  api: Remote<Api>;
  stop(): void;
}

const compiled = WebAssembly.compileStreaming(
  new Response(new Blob([packedModule]).stream().pipeThrough(new DecompressionStream("gzip")), {
    headers: { "Content-Type": "application/wasm" },
  }),
);

// Under file://, only a classic worker from a Blob may start.
const workerUrl = URL.createObjectURL(new Blob([workerScript], { type: "text/javascript" }));

export async function startCore(): Promise<Core> {
  const worker = new Worker(workerUrl);
  const api = wrap<Api>(worker);
  await api.start(await compiled);
  return { api, stop: () => worker.terminate() };
}

let spare: Promise<Core> | undefined;

/** For questions that are not about the open files, and so need not wait for them. */
export const spareCore = () => (spare ??= startCore());
