import type { ComponentChildren } from "preact";
import type { Warning } from "../shapes.ts";
import { Icon } from "./icon.tsx";

const HELP = "help: ";

/** Sets `keys` and --flags apart, and keeps a flag from breaking at its hyphens. */
export function Prose({ text }: { text: string }) {
  return text.split(/(`[^`]{1,40}`|--[a-z-]{1,40})/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} class="unbroken">
        {part.replaceAll("`", "")}
      </code>
    ),
  );
}

export const titleOf = (warning: Warning) => warning.message.split("\n")[0] ?? "";

/** What follows a warning's title: the evidence, and the fix. */
export function Explanation({ warning }: { warning: Warning }) {
  const [, ...lines] = warning.message.split("\n");
  return lines.map((line, index) =>
    line.startsWith(HELP) ? (
      <p key={index}>
        <b>Fix:</b> <Prose text={line.slice(HELP.length)} />
      </p>
    ) : (
      <p key={index}>{line}</p>
    ),
  );
}

/** A warning of the core. `place` leads to the part of the config that it is about. */
export function Notice({ warning, place }: { warning: Warning; place?: ComponentChildren }) {
  return (
    <div class={`notice ${warning.severity}`}>
      <Icon name={warning.severity === "note" ? "info" : "alert"} />
      <div>
        <code class="code">{warning.cause || warning.code}</code>
        {place} <strong>{titleOf(warning)}</strong>
        <Explanation warning={warning} />
      </div>
    </div>
  );
}

export function Notices({ warnings }: { warnings: Warning[] }) {
  return warnings.map((warning, index) => <Notice key={index} warning={warning} />);
}
