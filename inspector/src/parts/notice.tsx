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

/** A warning of the core: what happened, the evidence, and the fix. A banner interrupts. */
export function Notice({ warning, isBanner }: { warning: Warning; isBanner?: boolean }) {
  const [title, ...lines] = warning.message.split("\n");
  return (
    <div class={`notice ${isBanner ? "banner" : warning.severity}`} role={isBanner ? "alert" : undefined}>
      <Icon name={warning.severity === "note" ? "info" : "alert"} />
      <div>
        <strong>{title}</strong>
        {lines.map((line, index) =>
          line.startsWith(HELP) ? (
            <p key={index}>
              <b>Fix:</b> <Prose text={line.slice(HELP.length)} />
            </p>
          ) : (
            <p key={index}>
              {isBanner && index === 0 && <b>Cause:</b>} {line}
            </p>
          ),
        )}
      </div>
      <code>{warning.cause || warning.code}</code>
    </div>
  );
}

export function Notices({ warnings }: { warnings: Warning[] }) {
  return warnings.map((warning, index) => <Notice key={index} warning={warning} />);
}
