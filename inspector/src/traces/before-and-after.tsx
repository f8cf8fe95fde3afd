import { useState } from "preact/hooks";
import * as format from "../format.ts";
import { Choice } from "../parts/choice.tsx";
import { Empty, Section } from "../parts/section.tsx";
import type { Change, SpanComparison, SpanRow } from "../shapes.ts";

const SHOWS = { all: "All", changes: "Changes only" };

function kind({ before, after, differs }: Change) {
  if (!differs) return "same";
  return before === null ? "added" : after === null ? "removed" : "changed";
}

function noteOn({ kept, dropped_by }: SpanRow) {
  if (kept) return "The span as it came, and as it leaves.";
  if (dropped_by) return `This span does not get past ${dropped_by}. After is how it reached that processor.`;
  return "This span does not leave the pipeline. The lab's warnings say why.";
}

export function BeforeAndAfter({ span, comparison }: { span: SpanRow; comparison: SpanComparison }) {
  const [show, setShow] = useState<keyof typeof SHOWS>("all");
  const sections = comparison.sections
    .map(({ title, rows }) => ({ title, rows: rows.filter((row) => show === "all" || row.differs) }))
    .filter(({ rows }) => rows.length > 0);
  const rowsLeftOut = comparison.sections.reduce((sum, section) => sum + section.rows_left_out, 0);
  const leftOut = [
    comparison.sections_left_out > 0 && `${format.count(comparison.sections_left_out)} more events and links`,
    rowsLeftOut > 0 && format.counted(rowsLeftOut, "more attribute"),
  ].filter(Boolean);
  return (
    <Section
      title="Before and after"
      note={noteOn(span)}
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
      {leftOut.length > 0 && <Empty>Not shown: {leftOut.join(", and ")}.</Empty>}
    </Section>
  );
}
