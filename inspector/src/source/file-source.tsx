import { useState } from "preact/hooks";
import * as format from "../format.ts";
import { FilePicker, type OnFiles } from "../parts/files.tsx";
import { Icon } from "../parts/icon.tsx";
import { InTray, Message } from "../parts/messages.tsx";
import { type OpenFiles, type Progress, type Trouble, useOpenFiles } from "./open-files.ts";
import type { Source } from "./source.ts";
import { Welcome } from "./welcome.tsx";

const FIRST_NAMES = 4;

export function useFileSource(): Source {
  const files = useOpenFiles();
  const { opened, progress, trouble } = files;
  return {
    data: opened,
    openTelemetry: files.replace,
    openLabel: "Open files",
    bar: (onFiles) => (
      <>
        <FileBar files={files} onMore={(chosen) => onFiles(chosen, files.add)} />
        {progress && <Loading progress={progress} onCancel={files.cancel} />}
        {trouble && <Problems trouble={trouble} onDismiss={files.dismiss} />}
      </>
    ),
    welcome: (onFiles) => <Welcome onFiles={onFiles} />,
  };
}

function FileBar({ files: { opened, remove, goBack }, onMore }: { files: OpenFiles; onMore: OnFiles }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? opened.files : opened.files.slice(0, FIRST_NAMES);
  const [before] = opened.earlier;
  if (shown.length === 0 && !before) return null;
  return (
    <section class="file-bar" aria-label="Open files">
      {shown.map((file, index) => (
        <span class="file" key={index}>
          <Icon name="file" /> {file.name}{" "}
          <button class="link" aria-label={`Remove ${file.name}`} onClick={() => remove(file)}>
            <Icon name="close" />
          </button>
        </span>
      ))}
      {opened.files.length > shown.length && (
        <button class="link" onClick={() => setShowsAll(true)}>
          and {opened.files.length - shown.length} more
        </button>
      )}
      <FilePicker label="Add files" kind="link" onFiles={onMore} />
      {before && (
        <button class="link file" onClick={goBack}>
          Back to {before[0]?.name} {before.length > 1 && `and ${before.length - 1} more`}
        </button>
      )}
      <span class="contents">{format.contents(opened.contents)}</span>
    </section>
  );
}

function Loading({ progress: { bytes, total }, onCancel }: { progress: Progress; onCancel(): void }) {
  return (
    <InTray>
      <div class="card loading">
        <label for="progress">
          Reading {format.bytes(bytes)} of {format.bytes(total)}…
        </label>
        <progress id="progress" max={total} value={bytes} />
        <button onClick={onCancel}>Cancel</button>
      </div>
    </InTray>
  );
}

function Problems({ trouble: { problems, isOpen }, onDismiss }: { trouble: Trouble; onDismiss(): void }) {
  const { first, count, notes } = problems;
  const title = isOpen
    ? count > 0
      ? "Some input could not be read. The rest is shown."
      : "About these files"
    : "Nothing could be read.";
  return (
    <Message tone={isOpen ? "warning" : "danger"} title={title} onDismiss={onDismiss}>
      <ul>
        {count === 0 && !isOpen && <li>These files hold no spans, metrics or logs.</li>}
        {first.map((problem, index) => (
          <li key={index}>{problem}</li>
        ))}
        {count > first.length && <li>and {format.count(count - first.length)} more</li>}
        {notes.map(({ message }) => (
          <li key={message}>{message}</li>
        ))}
      </ul>
    </Message>
  );
}
