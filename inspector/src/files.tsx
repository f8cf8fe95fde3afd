import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import * as format from "./format.ts";
import type { Data, Progress } from "./loading.ts";
import { Icon } from "./parts/icon.tsx";
import type { Reading } from "./shapes.ts";

export type OnFiles = (files: File[]) => void;

const MOST_NAMES = 4;

export function FilePicker({ label, kind, onFiles }: { label: string; kind?: string; onFiles: OnFiles }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button class={kind} onClick={() => input.current?.click()}>
        {label}
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          // Otherwise choosing the same file again would do nothing.
          currentTarget.value = "";
        }}
      />
    </>
  );
}

export function DropTarget({ onFiles, children }: { onFiles: OnFiles; children: ComponentChildren }) {
  const [isOver, setOver] = useState(false);
  function hover(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setOver(true);
  }
  function drop(event: DragEvent) {
    const files = [...(event.dataTransfer?.files ?? [])];
    setOver(false);
    if (files.length === 0) return;
    event.preventDefault();
    onFiles(files);
  }
  return (
    <div class="page" onDragOver={hover} onDrop={drop}>
      {children}
      {isOver && (
        <div class="drop" onDragLeave={() => setOver(false)}>
          Drop telemetry, or a Collector config
        </div>
      )}
    </div>
  );
}

export function FileBar({ data, onMore }: { data: Data; onMore: OnFiles }) {
  const { spans, traces, data_points, log_records } = data.findings.input;
  const contents = { span: spans, trace: traces, "data point": data_points, "log record": log_records };
  const present = Object.entries(contents).filter(([, number]) => number > 0);
  return (
    <section class="file-bar" aria-label="Open files">
      {data.files.slice(0, MOST_NAMES).map((file, index) => (
        <span class="file" key={index}>
          <Icon name="file" /> {file.name}
        </span>
      ))}
      {data.files.length > MOST_NAMES && <span>and {data.files.length - MOST_NAMES} more</span>}
      <FilePicker label="Add files" kind="link" onFiles={onMore} />
      <span class="contents">
        {present.map(([noun, number]) => format.counted(number, noun)).join(" · ")}
      </span>
    </section>
  );
}

export function Loading({ progress: { bytes, total }, onCancel }: { progress: Progress; onCancel(): void }) {
  const isRead = bytes >= total;
  return (
    <div class="card loading">
      <label for="progress">
        {isRead ? "Analysing…" : `Reading ${format.bytes(bytes)} of ${format.bytes(total)}…`}
      </label>
      <progress id="progress" max={total} value={bytes} />
      <button onClick={onCancel}>Cancel</button>
    </div>
  );
}

export function Problems({ reading, onDismiss }: { reading: Reading; onDismiss(): void }) {
  const { requests, problems, problem_count } = reading;
  if (problem_count === 0) return null;
  return (
    <div class={`notice ${requests > 0 ? "warning" : "danger"}`} role="alert">
      <Icon name="alert" />
      <div>
        <strong>
          {requests > 0 ? "Some input could not be read. The rest is shown." : "Nothing could be read."}
        </strong>
        <ul>
          {problems.map((problem, index) => (
            <li key={index}>{problem}</li>
          ))}
          {problem_count > problems.length && (
            <li>and {format.count(problem_count - problems.length)} more</li>
          )}
        </ul>
      </div>
      <button onClick={onDismiss}>Dismiss</button>
    </div>
  );
}
