import { proxy } from "comlink";
import { useRef, useState } from "preact/hooks";
import { type Core, startCore } from "./core.ts";
import type { Findings, Outcome, Reading } from "./shapes.ts";

export const DEFAULT_SLOW_SECONDS = 1;

/** Files that the core has read, and its first look at them. */
export interface Data {
  id: number;
  core: Core;
  files: File[];
  findings: Findings;
  /** How the config fared. With a mistake in it, the findings are those of no config. */
  outcome: Outcome<Findings>;
}

export interface Progress {
  bytes: number;
  total: number;
}

export function useLoading() {
  const [data, setData] = useState<Data | null>(null);
  const [progress, setProgress] = useState<Progress | null>(null);
  const [reading, setReading] = useState<Reading | null>(null);
  const pending = useRef<Promise<Core> | null>(null);

  function cancel() {
    void pending.current?.then((core) => core.stop());
    pending.current = null;
    setProgress(null);
  }

  /** What is on the page stays there unless the new files hold some data. */
  async function load(files: File[], config: string) {
    cancel();
    const total = files.reduce((sum, file) => sum + file.size, 0);
    setProgress({ bytes: 0, total });
    const own = (pending.current = startCore());
    const isWanted = () => pending.current === own;
    try {
      const core = await own;
      const onProgress = (bytes: number) => isWanted() && setProgress({ bytes, total });
      const read = await core.api.read(files, proxy(onProgress));
      const outcome = await core.api.inspect(config, DEFAULT_SLOW_SECONDS);
      const findings = outcome.value ?? (await core.api.inspect("", DEFAULT_SLOW_SECONDS)).value;
      if (!isWanted()) return;
      setReading(read);
      if (findings && read.requests > 0) {
        pending.current = null;
        data?.core.stop();
        setData({ id: (data?.id ?? 0) + 1, core, files, findings, outcome });
      }
    } catch (error) {
      const problem = `The core stopped (${String(error)}). A tab holds about 2 GB; spansieve inspect has no limit.`;
      setReading({ requests: 0, problems: [problem], problem_count: 1 });
    }
    cancel();
  }

  return { data, progress, reading, load, cancel, dismiss: () => setReading(null) };
}
