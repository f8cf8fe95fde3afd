import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { EditorView, basicSetup } from "codemirror";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Position {
  line: number;
  column: number;
}

export interface Mark extends Position {
  severity: Diagnostic["severity"];
  message: string;
}

const colors = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
]);

/** CodeMirror, with an undo history for each config that it has shown. */
export class ConfigEditor {
  readonly view = new EditorView();
  onChange = (_text: string) => {};
  /** As it was given or typed. CodeMirror's own copy has other line ends. */
  #text: string | undefined;
  #others = new Map<string, EditorState>();
  /** The text came whole, so the user is not yet at work on any line of it. */
  #isUnread = false;

  show(text: string) {
    if (text === this.#text) return;
    if (this.#text !== undefined) this.#others.set(this.#text, this.view.state);
    this.view.setState(this.#others.get(text) ?? this.#newState(text));
    this.#text = text;
    this.#isUnread = true;
  }

  mark(marks: Mark[]) {
    const { state } = this.view;
    const diagnostics = marks.map((mark) => ({ ...mark, ...restOfLine(state.doc, mark) }));
    this.view.dispatch(setDiagnostics(state, diagnostics));
    const error = diagnostics.find(({ severity }) => severity === "error");
    if (error && this.#isUnread) {
      this.view.dispatch({ effects: EditorView.scrollIntoView(error.from, { y: "center" }) });
      this.#isUnread = false;
    }
  }

  goTo(position: Position) {
    const anchor = restOfLine(this.view.state.doc, position).from;
    this.view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
    this.view.focus();
  }

  #newState(doc: string) {
    const extensions = [
      basicSetup,
      yaml(),
      syntaxHighlighting(colors),
      lintGutter(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Config" }),
      EditorView.updateListener.of(({ docChanged, changes, state }) => {
        if (!docChanged) return;
        this.#isUnread = false;
        changes.iterChanges((_a, _b, _c, _d, inserted) => (this.#isUnread ||= inserted.lines > 2));
        this.onChange((this.#text = state.doc.toString()));
      }),
      // A file that is dropped here is opened, not pasted into the middle of the text.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
    ];
    return EditorState.create({ doc, extensions });
  }
}

function restOfLine(doc: Text, { line, column }: Position) {
  const { from, to } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return { from: Math.min(from + Math.max(column - 1, 0), to), to };
}

export const useConfigEditor = () => useState(() => new ConfigEditor())[0];

interface Props {
  editor: ConfigEditor;
  text: string;
  /** Must be memoized. */
  marks: Mark[];
  onChange(text: string): void;
}

export function Editor({ editor, text, marks, onChange }: Props) {
  const place = useRef<HTMLDivElement>(null);
  editor.onChange = onChange;
  useLayoutEffect(() => place.current?.replaceChildren(editor.view.dom), [editor]);
  useLayoutEffect(() => editor.show(text), [editor, text]);
  useLayoutEffect(() => editor.mark(marks), [editor, marks]);
  return <div ref={place} class="editor" />;
}
