// Runs the core off the page's thread. It only moves bytes.

import { expose } from "comlink";
import init, { Workbench } from "../../generated/core.js";
import type { ReadProblems } from "../shapes.ts";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

let workbench: Workbench;

const api = {
  async start(module: WebAssembly.Module) {
    await init({ module_or_path: module });
    workbench = new Workbench(crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n);
  },

  read(files: File[], onProgress: (bytes: number) => void): ReadProblems {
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
    return JSON.parse(new TextDecoder().decode(workbench.read(sources)));
  },

  answer: (question: string) => new Blob([workbench.answer(question) as Uint8Array<ArrayBuffer>]),
};

export type WorkerApi = typeof api;
expose(api);
