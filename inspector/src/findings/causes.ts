import type { Cause } from "../shapes.ts";

export const CAUSES: Record<Cause, { label: string; color: string }> = {
  queue: { label: "Queue", color: "var(--queue)" },
  prefill: { label: "Prefill", color: "var(--prefill)" },
  other: { label: "The rest", color: "var(--other)" },
  unknown: { label: "Not split", color: "var(--unknown)" },
};

/** Where prefill is not reported, what is left of a wait could be anything. */
export const colorOfRest = (prefill: number | null) => CAUSES[prefill === null ? "unknown" : "other"].color;
