import { useMemo, useRef } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import { type Data, isEmpty } from "../core.ts";
import * as format from "../format.ts";
import { Icon } from "../parts/icon.tsx";
import { Notice, titleOf } from "../parts/notice.tsx";
import { Empty, Section } from "../parts/section.tsx";
import type { ConfigFinding, TraceRetention, ShownError, Warning } from "../shapes.ts";
import type { Configs } from "../state/configs.ts";
import { NothingKeptBanner } from "./banner.tsx";
import { Downloads } from "./downloads.tsx";
import { type ConfigEditor, Editor, type Mark, type Position, useConfigEditor } from "./editor.tsx";
import { Kept } from "./kept.tsx";
import { PipelineChoices } from "./pipelines.tsx";

interface Props {
  data: Data;
  configs: Configs;
  slow: number;
  isShown: boolean;
}

export function Lab({ data, configs, slow, isShown }: Props) {
  const config = configs.current;
  const editor = useConfigEditor();
  const answer = useAnswer(data, { ask: "retention", config, slow_seconds: slow }, isShown);
  const outcome = answer.isOutdated ? undefined : answer.value;
  const [retention, error] = [outcome?.value ?? undefined, outcome?.error ?? undefined];

  // It runs the config once more, so it waits until the retention is there.
  const review = useAnswer(data, { ask: "review", config }, isShown && retention !== undefined);
  const findings = review.isOutdated ? undefined : (review.value?.value ?? undefined);
  const marks = useMemo(() => marksOf(error, findings), [error, findings]);
  const last = useLastThatRan(answer.value?.value ?? undefined, answer.isOutdated, data.id);

  const notices = retention ? withoutRepeats(findings ?? [], retention.warnings) : [];
  const warnings = notices.filter(({ warning }) => warning.severity === "warning").length;
  const noticeList = useRef<HTMLDivElement>(null);

  const choice = (
    <select
      aria-label="Start from"
      value={configs.chosen}
      onChange={(event) => configs.choose(event.currentTarget.selectedIndex)}
    >
      {configs.all.map(({ label }, index) => (
        <option key={label} value={index}>
          {label}
        </option>
      ))}
    </select>
  );
  return (
    <div class="lab">
      <Section title="Config" controls={choice}>
        <Editor {...{ editor, marks }} text={config.text} onChange={configs.edit} />
        <output>{error && <ErrorNotice {...{ error, editor }} />}</output>
        <PipelineChoices {...{ data, configs, isShown }} />
        <Downloads key={data.id} {...{ data, config, retention }} />
        {warnings > 0 && (
          <button class="link" onClick={() => noticeList.current?.scrollIntoView()}>
            <Icon name="alert" /> Show {format.counted(warnings, "warning")}
          </button>
        )}
      </Section>
      <div class="stack">
        {error && last && <Empty>These figures are of the last config that ran.</Empty>}
        <div class={`stack ${error ? "stale" : ""}`} aria-busy={!answer.isCurrent}>
          {isEmpty(data.contents) ? (
            <Section title="What would this config keep?">
              <Empty>Open some telemetry to see. The config is checked without it.</Empty>
            </Section>
          ) : last ? (
            <Kept retention={last} />
          ) : (
            <Empty>{error ? "Fix the config to see what it keeps." : "Running the config…"}</Empty>
          )}
          <div class="stack" ref={noticeList}>
            {notices.map(({ warning, ...position }, index) => (
              <Notice key={index} warning={warning} place={<LineLink {...{ position, editor }} />} />
            ))}
          </div>
        </div>
      </div>
      <NothingKeptBanner warnings={retention?.warnings ?? []} isShown={isShown} />
    </div>
  );
}

/** While a config is half typed, the figures of the last one that ran on this telemetry stay, dimmed. */
function useLastThatRan(latest: TraceRetention | undefined, isOutdated: boolean, dataId: number) {
  const last = useRef<{ retention: TraceRetention; dataId: number } | null>(null);
  if (latest && !isOutdated) last.current = { retention: latest, dataId };
  return last.current?.dataId === dataId ? last.current.retention : undefined;
}

function marksOf(error: ShownError | undefined, findings: ConfigFinding[] = []): Mark[] {
  if (error) return [{ ...error, severity: "error" }];
  return findings
    .filter(({ line }) => line > 0)
    .map(({ line, column, warning }) => ({
      line,
      column,
      severity: warning.severity === "note" ? "info" : "warning",
      message: titleOf(warning),
    }));
}

/** `check` finds most of a run's warnings too, and knows their lines. Notes go last. */
function withoutRepeats(findings: ConfigFinding[], warnings: Warning[]): ConfigFinding[] {
  const isFound = ({ code, subject }: Warning) =>
    findings.some(({ warning }) => warning.code === code && warning.subject === subject);
  const others = warnings.filter((warning) => !isFound(warning));
  const rank = ({ warning }: ConfigFinding) => Number(warning.severity === "note");
  const all = [...findings, ...others.map((warning) => ({ line: 0, column: 0, warning }))];
  return all.toSorted((a, b) => rank(a) - rank(b));
}

function LineLink({ position, editor }: { position: Position; editor: ConfigEditor }) {
  if (position.line === 0) return null;
  return (
    <button class="link" onClick={() => editor.goTo(position)}>
      Line {position.line}:
    </button>
  );
}

function ErrorNotice({ error, editor }: { error: ShownError; editor: ConfigEditor }) {
  return (
    <div class="notice danger">
      <Icon name="alert" />
      <div>
        <LineLink position={error} editor={editor} /> {error.message}
      </div>
    </div>
  );
}
