import { useState } from "preact/hooks";
import { Message } from "../parts/messages.tsx";
import { Explanation, titleOf } from "../parts/notice.tsx";
import type { Warning } from "../shapes.ts";

/** One banner, however many policies keep nothing. Once dismissed, it returns only for other policies. */
export function NothingKeptBanner({ warnings, isShown }: { warnings: Warning[]; isShown: boolean }) {
  const [dismissed, setDismissed] = useState("");
  const having = (wanted: string) => warnings.filter(({ code }) => code === wanted);
  // A policy's warning says why, which that of its sampler cannot.
  const all = having("zero_kept").length > 0 ? having("zero_kept") : having("nothing_kept");
  const subjects = all.map(({ subject }) => subject).join(", ");
  const [first] = all;
  if (!first || !isShown || dismissed === subjects) return null;
  const title = all.length === 1 ? titleOf(first) : `${all.length} policies keep nothing`;
  return (
    <Message tone="banner" title={title} onDismiss={() => setDismissed(subjects)}>
      {all.length === 1 ? (
        <Explanation warning={first} />
      ) : (
        <p>{subjects}. Each has its cause and fix below.</p>
      )}
    </Message>
  );
}
