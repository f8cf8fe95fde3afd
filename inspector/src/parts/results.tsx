import type { ComponentChildren } from "preact";
import type { Answer } from "../answer.ts";
import type { ShownError } from "../shapes.ts";
import { Icon } from "./icon.tsx";

interface Props {
  of: Answer<unknown>;
  /** The config has an error, so there is nothing to show. */
  isBlocked?: boolean;
  children: ComponentChildren;
}

/** Hides what another config or other telemetry gave. It stays mounted, and so keeps the user's place. */
export function Results({ of: { isCurrent, isOutdated }, isBlocked, children }: Props) {
  return (
    <>
      {isOutdated && <p class="empty running">Running the config…</p>}
      <div class={`stack ${isOutdated || isBlocked ? "outdated" : ""}`} aria-busy={!isCurrent}>
        {children}
      </div>
    </>
  );
}

export function ConfigErrorNotice({ error, children }: { error: ShownError; children: ComponentChildren }) {
  return (
    <p class="notice warning">
      <Icon name="alert" />
      <span>
        <a href="#lab">The config</a> has an error on line {error.line}. {children}
      </span>
    </p>
  );
}
