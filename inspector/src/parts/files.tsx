import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

export type OnFiles = (files: File[]) => void;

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
