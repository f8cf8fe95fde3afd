// Runs the core off the page's thread. It only moves bytes and JSON.

import { expose, transfer } from "comlink";
import init, { Workbench, check_traceparent, config_text } from "../generated/core.js";
import type { Findings, Found, Outcome, Reading, Search, Trace, TraceParent, Trial } from "./shapes.ts";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const seed = () => crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n;

let workbench: Workbench;

const core = {
  async start(module: WebAssembly.Module) {
    await init({ module_or_path: module });
    workbench = new Workbench(seed());
  },

  read(files: File[], onProgress: (bytes: number) => void): Reading {
    const reader = new FileReaderSync();
    let done = 0;
    const sources = files.map((file) => ({
      name: file.name,
      read(offset: number, length: number) {
        const chunk = new Uint8Array(reader.readAsArrayBuffer(file.slice(offset, offset + length)));
        onProgress((done += chunk.length));
        return chunk;
      },
    }));
    return JSON.parse(workbench.read(sources));
  },

  inspect: (config: string, slow: number): Outcome<Findings> => JSON.parse(workbench.inspect(config, slow)),
  tryConfig: (config: string, slow: number): Outcome<Trial> => JSON.parse(workbench.try_config(config, slow)),
  search: (search: Search): Found => JSON.parse(workbench.search(JSON.stringify(search))),
  trace: (id: string): Trace | null => JSON.parse(workbench.trace(id)),
  configText: async (file: File) => config_text(new Uint8Array(await file.arrayBuffer())),
  traceParent: (header: string): TraceParent => JSON.parse(check_traceparent(header, seed())),

  output() {
    const lines = workbench.output() as Uint8Array<ArrayBuffer>;
    return transfer(lines, [lines.buffer]);
  },
};

export type Api = typeof core;
expose(core);
