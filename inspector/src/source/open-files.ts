import { useRef, useState } from "preact/hooks";
import { type Data, NOTHING, ask, isEmpty } from "../core.ts";
import type { ReadProblems } from "../shapes.ts";
import { type WasmCore, startCore } from "./wasm-core.ts";

/** How many sets of files can be had back. Each takes the memory of its files. */
const MAX_EARLIER = 3;

export interface Opened extends Data {
  core: WasmCore;
  /** Copies, which can be read again whatever becomes of the originals. */
  files: File[];
  /** What was open before, the latest first. */
  earlier: File[][];
}

export interface Progress {
  bytes: number;
  total: number;
}

export interface Trouble {
  problems: ReadProblems;
  /** The files held some telemetry, which is now on the page. */
  isOpen: boolean;
}

/** A browser refuses to read a file that has grown or moved since it was chosen. */
async function copyOf(file: File): Promise<File | string> {
  try {
    return new File([await new Response(file.stream()).blob()], file.name);
  } catch {
    return `${file.name}: the browser cannot read it. It is a folder, is too large, or has just changed`;
  }
}

const withProblems = ({ first, count, notes }: ReadProblems, more: string[]): ReadProblems => ({
  first: [...more, ...first],
  count: count + more.length,
  notes,
});

/** What is on the page stays there unless the new files hold some telemetry, and can then be had back. */
export function useOpenFiles() {
  const [opened, setOpened] = useState<Opened>(() => ({
    id: 0,
    core: startCore(),
    contents: NOTHING,
    files: [],
    earlier: [],
  }));
  const [progress, setProgress] = useState<Progress | null>(null);
  const [trouble, setTrouble] = useState<Trouble | null>(null);
  const loading = useRef<WasmCore | null>(null);

  function cancel() {
    loading.current?.stop();
    loading.current = null;
    setProgress(null);
  }

  async function load(copied: File[], chosen: File[], earlier: File[][]) {
    cancel();
    const core = (loading.current = startCore());
    const total = [...copied, ...chosen].reduce((sum, file) => sum + file.size, 0);
    const show = (bytes: number) => loading.current === core && setProgress({ bytes, total });
    show(0);
    setTrouble(null);
    const copies = await Promise.all(chosen.map(copyOf));
    const files = [...copied, ...copies.filter((copy) => typeof copy !== "string")];
    const unreadable = copies.filter((copy) => typeof copy === "string");
    try {
      const problems = withProblems(await core.read(files, show), unreadable);
      const contents = await ask(core, { ask: "contents" });
      if (loading.current !== core) return;
      const isOpen = !isEmpty(contents) || (chosen.length === 0 && files.length === 0);
      if (problems.count > 0 || problems.notes.length > 0 || !isOpen) setTrouble({ problems, isOpen });
      if (isOpen) {
        loading.current = null;
        setOpened((last) => {
          last.core.stop();
          return { id: last.id + 1, core, contents, files, earlier };
        });
      }
    } catch (error) {
      const problem = `The core stopped (${String(error)}). A tab holds about 2 GB; spansieve inspect has no limit.`;
      setTrouble({ problems: { first: [problem], count: 1, notes: [] }, isOpen: false });
    }
    cancel();
  }

  const { files, earlier } = opened;
  const history = files.length > 0 ? [files, ...earlier].slice(0, MAX_EARLIER) : earlier;
  const without = (file: File) => files.filter((other) => other !== file);
  return {
    opened,
    progress,
    trouble,
    cancel,
    dismiss: () => setTrouble(null),
    replace: (chosen: File[]) => void load([], chosen, history),
    add: (chosen: File[]) => void load(files, chosen, earlier),
    remove: (file: File) => void load(without(file), [], history),
    goBack: () => void load(earlier[0] ?? [], [], earlier.slice(1)),
  };
}

export type OpenFiles = ReturnType<typeof useOpenFiles>;
