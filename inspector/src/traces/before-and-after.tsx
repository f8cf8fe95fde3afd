import { useState } from "preact/hooks";
import { Choice } from "../parts/choice.tsx";
import { Empty, Section } from "../parts/section.tsx";
import type { Change, Span } from "../shapes.ts";

const SHOWS = { all: "All", changes: "Changes only" };

function kind({ before, after }: Change) {
  if (before === after) return "same";
  return before === null ? "added" : after === null ? "removed" : "changed";
}

export function BeforeAndAfter({ span }: { span: Span }) {
  const [show, setShow] = useState<keyof typeof SHOWS>("all");
  const sections = span.sections
    .map(({ title, rows }) => ({ title, rows: rows.filter((row) => show === "all" || kind(row) !== "same") }))
    .filter(({ rows }) => rows.length > 0);
  return (
    <Section
      title="Before and after"
      note={
        span.kept
          ? "The span as it came, and as it leaves."
          : "The config drops this span. After is how it would leave if kept."
      }
      controls={<Choice label="Attributes to show" options={SHOWS} value={show} onChange={setShow} />}
    >
      {sections.length === 0 && <Empty>The config changes nothing in this span.</Empty>}
      {sections.map(({ title, rows }, index) => (
        <table key={index} class="changes" aria-label={title}>
          <thead>
            <tr>
              <th scope="col">{title}</th>
              <th scope="col">Before</th>
              <th scope="col">After</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.key} class={kind(row)}>
                <th scope="row">{row.key}</th>
                <td>{row.before === null ? <em>absent</em> : <div>{row.before}</div>}</td>
                <td>{row.after === null ? <em>removed</em> : <div>{row.after}</div>}</td>
              </tr>
            ))}
          </tbody>
        </table>
      ))}
    </Section>
  );
}
