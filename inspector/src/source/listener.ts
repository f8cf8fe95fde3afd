// The requests that the page makes of `spansieve listen --ui`, which serves it. It can make no others.

import { type Core, type Data, ask } from "../core.ts";

export interface Arrived {
  requests: number;
  /** The oldest requests, which no longer fit the memory that the command gives to the page. */
  left_out: number;
  /** The text of `-c`. */
  config: string | null;
  /** How to point a sender at the command. */
  hint: string;
}

/** What had arrived at one moment. Its answers hold still while more arrives. */
export interface Snapshot extends Data {
  arrived: Arrived;
  /** A question is out. A newer snapshot would discard its answer. */
  isBusy(): boolean;
}

const GONE = 410;

async function succeeded(response: Response): Promise<Response> {
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const post = (path: string, body?: string) =>
  fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });

export const whatArrived = async (): Promise<Arrived> => (await succeeded(await fetch("arrived"))).json();

let newestId = 0;

async function newSnapshot(): Promise<Arrived & { id: number }> {
  const arrived = await (await succeeded(await post("snapshots"))).json();
  newestId = arrived.id;
  return arrived;
}

export async function takeSnapshot(): Promise<Snapshot> {
  const arrived = await newSnapshot();
  let { id } = arrived;
  let questionsOut = 0;
  async function answer(question: string): Promise<Blob> {
    const response = await post(`snapshots/${id}`, question);
    if (response.status !== GONE) return (await succeeded(response)).blob();
    // The command holds one snapshot. This page has replaced it, or else another tab has.
    if (id === newestId) await newSnapshot();
    id = newestId;
    return answer(question);
  }
  const core: Core = {
    answer(question) {
      questionsOut += 1;
      return answer(question).finally(() => (questionsOut -= 1));
    },
  };
  const contents = await ask(core, { ask: "contents" });
  return { id: 0, core, contents, arrived, isBusy: () => questionsOut > 0 };
}
