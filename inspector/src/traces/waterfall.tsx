import { useState } from "preact/hooks";
import { CAUSES, colorOfRest } from "../findings/causes.ts";
import * as format from "../format.ts";
import { Bar, type Stretch, endToEnd, indent } from "../parts/bar.tsx";
import { Legend } from "../parts/chart.tsx";
import { Section } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import type { JudgedTrace, Span, Trace } from "../shapes.ts";
import { BeforeAndAfter } from "./before-and-after.tsx";

export function Fate({ trace: { spans, kept_spans } }: { trace: JudgedTrace }) {
  if (kept_spans === 0) return <span class="tag">lost</span>;
  return <span class="tag good">{kept_spans < spans ? "partly kept" : "kept"}</span>;
}

function stretches({ offset, seconds, error, wait }: Span): Stretch[] {
  const whole = { from: offset, length: seconds, color: error ? "var(--danger)" : "var(--span)" };
  if (!wait) return [whole];
  const parts = endToEnd(offset, [
    [wait.queue, CAUSES.queue.color],
    [wait.prefill, CAUSES.prefill.color],
  ]);
  return [whole, { from: offset, length: wait.seconds, color: colorOfRest(wait.prefill) }, ...parts];
}

export function Waterfall({ trace }: { trace: Trace }) {
  const { waterfall } = trace;
  const [chosen, choose] = useState(
    Math.max(
      0,
      waterfall.findIndex((span) => span.wait),
    ),
  );
  const current = waterfall[chosen];
  const wait = waterfall.findLast((span) => span.wait)?.wait;
  const name = (span: Span) => (
    <div class="span-name" style={indent(span.depth)}>
      <button class="link" aria-pressed={span === current} onClick={() => choose(waterfall.indexOf(span))}>
        {span.name || "(no name)"}
      </button>
      {span.error && <span class="tag danger">error</span>}
      {span.parent_missing && <span class="tag warning">parent missing</span>}
      <small>{span.service}</small>
    </div>
  );
  const note = (
    <>
      <code>{trace.trace_id}</code> · {format.time(trace.start)} UTC
      {trace.matched.length > 0 && ` · matched ${trace.matched.join(", ")}`}
    </>
  );
  return (
    <div class="stack">
      <Section title={trace.name || "(no name)"} note={note} controls={<Fate trace={trace} />}>
        <div class="waterfall">
          <Table
            label="Waterfall"
            rows={waterfall}
            first={100}
            isCurrent={(span) => span === current}
            columns={[
              { title: "Span", kind: "text", cell: name },
              {
                title: `0 to ${format.seconds(trace.seconds)}`,
                kind: "wide",
                cell: (span) => <Bar whole={trace.seconds} stretches={stretches(span)} />,
              },
              { title: "Duration", cell: (span) => format.seconds(span.seconds) },
            ]}
          />
        </div>
        {waterfall.length < trace.spans && (
          <small>Only the first {format.count(waterfall.length)} spans show.</small>
        )}
        {wait && (
          <Legend
            entries={[
              ...(wait.queue === null ? [] : [CAUSES.queue]),
              ...(wait.prefill === null ? [] : [CAUSES.prefill]),
              { label: "Until the first token", color: colorOfRest(wait.prefill) },
            ]}
          />
        )}
      </Section>
      {current && <BeforeAndAfter span={current} />}
    </div>
  );
}
