import { useLayoutEffect, useRef } from "preact/hooks";
import { CAUSES, colorOfRest } from "../findings/causes.ts";
import * as format from "../format.ts";
import { Bar, type Stretch, endToEnd, indent } from "../parts/bar.tsx";
import { Legend } from "../parts/chart.tsx";
import { Section } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import type { SampledTrace, SpanRow, Waterfall } from "../shapes.ts";
import { BeforeAndAfter } from "./before-and-after.tsx";

export function KeptTag({ trace: { spans, kept_spans } }: { trace: SampledTrace }) {
  if (kept_spans === 0) return <span class="tag">lost</span>;
  return <span class="tag good">{kept_spans < spans ? "partly kept" : "kept"}</span>;
}

function stretches({ offset, seconds, error, wait }: SpanRow): Stretch[] {
  const whole = { from: offset, length: seconds, color: error ? "var(--danger)" : "var(--span)" };
  if (!wait) return [whole];
  const parts = endToEnd(offset, [
    [wait.queue, CAUSES.queue.color],
    [wait.prefill, CAUSES.prefill.color],
  ]);
  return [whole, { from: offset, length: wait.seconds, color: colorOfRest(wait.prefill) }, ...parts];
}

/** Where a request's time went, as far as its span says. */
function times({ wait, decode }: SpanRow) {
  const parts = { queue: wait?.queue, prefill: wait?.prefill, "first token": wait?.seconds, decode };
  const known = Object.entries(parts).filter(([, seconds]) => typeof seconds === "number");
  return known
    .map(([name, seconds]) => `${name} ${format.seconds(seconds)}`.replaceAll(" ", "\u00a0"))
    .join(" · ");
}

/** Scrolls the waterfall, and not the page, to the chosen span. */
function useScrollToChosen(traceId: string, chosen: number) {
  const place = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [frame, row] = [place.current, place.current?.querySelector("tr.current")];
    if (!frame || !row) return;
    const [outer, inner] = [frame.getBoundingClientRect(), row.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      frame.scrollTop += inner.top - outer.top - outer.height / 2;
    }
  }, [traceId, chosen]);
  return place;
}

export function WaterfallView({
  waterfall,
  onChoose,
}: {
  waterfall: Waterfall;
  onChoose(index: number): void;
}) {
  const { trace, rows, chosen, comparison } = waterfall;
  const current = rows[chosen];
  const frame = useScrollToChosen(trace.trace_id, chosen);
  const wait = rows.findLast((span) => span.wait)?.wait;
  const name = (span: SpanRow) => (
    <div class="span-name" style={indent(span.depth)}>
      <button class="link" aria-pressed={span === current} onClick={() => onChoose(rows.indexOf(span))}>
        {span.name || "(no name)"}
      </button>
      {span.is_found && <mark class="tag">found</mark>}
      {span.error && <span class="tag danger">error</span>}
      {span.parent_missing && <span class="tag warning">parent missing</span>}
      {!span.kept && trace.kept_spans > 0 && <span class="tag warning">dropped</span>}
      <small>{span.service}</small>
    </div>
  );
  const bar = (span: SpanRow) => (
    <>
      <Bar whole={trace.seconds} stretches={stretches(span)} />
      <small>{times(span)}</small>
    </>
  );
  const note = (
    <>
      <code>{trace.trace_id}</code> · {format.time(trace.start)} UTC
      {trace.matched.length > 0 && ` · matched ${trace.matched.join(", ")}`}
    </>
  );
  return (
    <>
      <Section title={trace.name || "(no name)"} note={note} controls={<KeptTag trace={trace} />}>
        <div class="waterfall" ref={frame}>
          <Table
            key={trace.trace_id}
            label="Waterfall"
            rows={rows}
            first={100}
            isCurrent={(span) => span === current}
            columns={[
              { title: "Span", kind: "text", cell: name },
              { title: `0 to ${format.seconds(trace.seconds)}`, kind: "wide", cell: bar },
              { title: "Duration", cell: (span) => format.seconds(span.seconds) },
            ]}
          />
        </div>
        {rows.length < trace.spans && (
          <small>
            Only {format.count(rows.length)} of {format.count(trace.spans)} spans show. A search finds the
            others.
          </small>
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
      {current && <BeforeAndAfter span={current} comparison={comparison} />}
    </>
  );
}
