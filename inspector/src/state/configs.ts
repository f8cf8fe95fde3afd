import type { PageConfig } from "../shapes.ts";
import { useStored } from "./stored.ts";

export interface NamedConfig {
  label: string;
  text: string;
}

export interface Configs {
  current: PageConfig;
  /** The user's own configs, the newest first, and then the presets. */
  all: NamedConfig[];
  chosen: number;
  choose(index: number): void;
  /** Editing a preset makes a new config, so neither the preset nor the user's other configs are lost. */
  edit(text: string): void;
  add(text: string): void;
  setPipelines(pipelines: string[]): void;
}

interface Stored {
  own: string[];
  chosen: number;
  pipelines: string[];
}

const MAX_OWN = 10;

const ownLabel = (index: number) => (index === 0 ? "Your config" : `Your earlier config ${index}`);

function added(stored: Stored, text: string): Stored {
  const others = stored.own.filter((other) => other !== text);
  return { ...stored, own: [text, ...others].slice(0, MAX_OWN), chosen: 0 };
}

function edited(stored: Stored, text: string): Stored {
  const { own, chosen } = stored;
  return chosen < own.length ? { ...stored, own: own.with(chosen, text) } : added(stored, text);
}

/** A Collector's config may hold keys, so it is stored for this tab alone. */
export function useConfigs(presets: NamedConfig[]): Configs {
  const [{ own, chosen, pipelines }, update] = useStored<Stored>("sessionStorage", "configs", {
    own: [],
    chosen: 0,
    pipelines: [],
  });
  const all = [...own.map((text, index) => ({ label: ownLabel(index), text })), ...presets];
  return {
    current: { text: all[chosen]?.text ?? "", pipelines },
    all,
    chosen,
    choose: (index) => update((stored) => ({ ...stored, chosen: index })),
    edit: (text) => update((stored) => edited(stored, text)),
    add: (text) => update((stored) => added(stored, text)),
    setPipelines: (names) => update((stored) => ({ ...stored, pipelines: names })),
  };
}
