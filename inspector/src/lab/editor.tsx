import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { tags } from "@lezer/highlight";
import { EditorView, basicSetup } from "codemirror";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ConfigError } from "../shapes.ts";

const colors = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
]);

interface Props {
  text: string;
  error: ConfigError | undefined;
  onChange(text: string): void;
}

export function Editor({ text, error, onChange }: Props) {
  const place = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);

  useLayoutEffect(() => {
    if (!place.current) return;
    const editor = new EditorView({
      parent: place.current,
      extensions: [
        basicSetup,
        yaml(),
        syntaxHighlighting(colors),
        EditorView.contentAttributes.of({ "aria-label": "Config" }),
        EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
        // A file that is dropped here is opened, not pasted into the middle of the text.
        EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [onChange]);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (doc && doc.toString() !== text)
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [text]);

  useLayoutEffect(() => {
    const editor = view.current;
    editor?.dispatch(setDiagnostics(editor.state, error ? [underline(editor, error)] : []));
  }, [error]);

  return <div ref={place} class="editor" />;
}

function underline({ state: { doc } }: EditorView, error: ConfigError): Diagnostic {
  const line = doc.line(Math.min(Math.max(error.line, 1), doc.lines));
  const from = Math.min(line.from + Math.max(error.column - 1, 0), line.to);
  return { from, to: line.to, severity: "error", message: error.message };
}
