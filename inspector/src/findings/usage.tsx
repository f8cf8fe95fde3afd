import { useState } from "preact/hooks";
import * as format from "../format.ts";
import { Choice } from "../parts/choice.tsx";
import { Empty, Section, Stat } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import { traceLink } from "../route.ts";
import type { Grouping, Spending, ToolLoop, Usage } from "../shapes.ts";

const TITLE = "What does it cost?";
const GROUPINGS: Record<Grouping, string> = { by_model: "Model", by_service: "Service", by_agent: "Agent" };

const reasons = (row: Spending) =>
  row.finish_reasons.map(({ name, count }) => `${name} ${format.count(count)}`).join(", ") || "–";

export function UsageSection({ usage, loops }: { usage: Usage; loops: ToolLoop[] }) {
  const [grouping, setGrouping] = useState<Grouping>("by_model");
  if (usage.calls === 0 && loops.length === 0) {
    return (
      <Section id="usage" title={TITLE}>
        <Empty>No model calls. Add traces from an engine or an instrumented SDK.</Empty>
      </Section>
    );
  }
  return (
    <Section
      id="usage"
      title={TITLE}
      note="Each call is counted once, however many spans repeat its tokens."
      controls={<Choice label="Group by" options={GROUPINGS} value={grouping} onChange={setGrouping} />}
    >
      <div class="stats">
        <Stat label="Cost" value={format.dollars(usage.cost_usd || null)}>
          {usage.unpriced_calls > 0 && `${format.counted(usage.unpriced_calls, "call")} without a price`}
        </Stat>
        <Stat label="Calls" value={format.count(usage.calls)}>
          {format.count(usage.errors)} failed
        </Stat>
        <Stat label="Input tokens" value={format.count(usage.input_tokens)}>
          {usage.cache_share !== null && `${format.percent(usage.cache_share)} read from cache`}
        </Stat>
        <Stat label="Output tokens" value={format.count(usage.output_tokens)} />
      </div>
      {usage[grouping].length === 0 ? (
        <Empty>No call was made under a named agent.</Empty>
      ) : (
        <Table<Usage[Grouping][number]>
          label="Usage"
          rows={usage[grouping]}
          columns={[
            { title: GROUPINGS[grouping], kind: "text", cell: (row) => row.name },
            { title: "Finish reasons", kind: "text", cell: reasons },
            { title: "Calls", cell: (row) => format.count(row.calls) },
            { title: "Errors", cell: (row) => format.count(row.errors) },
            { title: "Input", cell: (row) => format.count(row.input_tokens) },
            { title: "Cached", cell: (row) => format.percent(row.cache_share) },
            { title: "Output", cell: (row) => format.count(row.output_tokens) },
            { title: "Cost", cell: (row) => <b>{format.dollars(row.cost_usd)}</b> },
          ]}
        />
      )}
      <div class="columns even">
        <div>
          <h3>Dearest traces</h3>
          <Table
            label="Dearest traces"
            rows={usage.dearest_traces}
            first={5}
            columns={[
              {
                title: "Trace",
                kind: "text",
                cell: (row) => (
                  <a href={traceLink(row.trace_id)}>
                    <code>{row.trace_id.slice(0, 8)}</code> {row.name}
                  </a>
                ),
              },
              { title: "Calls", cell: (row) => format.count(row.calls) },
              { title: "Tokens", cell: (row) => format.count(row.tokens) },
              { title: "Cost", cell: (row) => format.dollars(row.cost_usd) },
            ]}
          />
        </div>
        <div>
          <h3>Tool loops</h3>
          <Loops loops={loops} />
        </div>
      </div>
    </Section>
  );
}

function Loops({ loops }: { loops: ToolLoop[] }) {
  if (loops.length === 0) return <Empty>No trace keeps calling one tool with the same arguments.</Empty>;
  return (
    <Table
      label="Tool loops"
      rows={loops}
      first={5}
      columns={[
        { title: "Tool", kind: "text", cell: (loop) => <a href={traceLink(loop.trace_id)}>{loop.tool}</a> },
        { title: "Calls with the same arguments", cell: (loop) => format.count(loop.repeats) },
      ]}
    />
  );
}
