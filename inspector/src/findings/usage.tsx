import { useState } from "preact/hooks";
import * as format from "../format.ts";
import { Choice } from "../parts/choice.tsx";
import { Empty, Section, Stat } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import { traceLink } from "../state/route.ts";
import type { Answers, Figures, Named, ToolCallCounts, ToolLoop } from "../shapes.ts";

const TITLE = "What does it cost?";
const GROUPINGS = { by_model: "Model", by_service: "Service", by_agent: "Agent", by_attribute: "Attribute" };

const reasons = (row: Figures) =>
  row.finish_reasons.map(({ name, count }) => `${name} ${format.count(count)}`).join(", ") || "–";

interface Props {
  findings: Answers;
  /** The attribute by which to group, as `inspect --by` takes it. */
  costKey: string;
  keyRefusal: string | null | undefined;
  onCostKey(key: string): void;
}

export function UsageSection({ findings, costKey, keyRefusal, onCostKey }: Props) {
  const { usage, tool_loops: loops } = findings;
  const { estimate } = usage;
  const prices = findings.price_table ? ` List prices: ${findings.price_table}.` : "";
  const [grouping, setGrouping] = useState<keyof typeof GROUPINGS>("by_model");
  const rows = grouping === "by_attribute" ? (Object.values(usage.by_attribute)[0] ?? []) : usage[grouping];
  if (usage.calls === 0 && findings.tool_calls.calls === 0) {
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
      note={`Each call is counted once, however many spans repeat its tokens.${prices}`}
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
      {estimate && (
        <p class="notice note">
          This telemetry was sampled. By the weights of its spans, there were about{" "}
          {format.count(Math.round(estimate.calls))} calls before sampling, with{" "}
          {format.count(Math.round(estimate.input_tokens))} input and{" "}
          {format.count(Math.round(estimate.output_tokens))} output tokens
          {estimate.cost_usd > 0 && `, for ${format.dollars(estimate.cost_usd)}`}.
        </p>
      )}
      {grouping === "by_attribute" && (
        <input
          type="search"
          aria-label="Attribute to group by"
          placeholder="A key, such as user.id"
          spellcheck={false}
          value={costKey}
          onInput={(event) => onCostKey(event.currentTarget.value)}
        />
      )}
      {rows.length === 0 ? (
        <Empty>
          {grouping === "by_attribute"
            ? (keyRefusal ?? "The key may be on a call, on a span above it, or on its resource.")
            : "No call was made under a named agent."}
        </Empty>
      ) : (
        <Table<Named<Figures>>
          label="Usage"
          rows={rows}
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
          <h3>Most expensive traces</h3>
          <Table
            label="Most expensive traces"
            rows={usage.dearest_traces}
            first={5}
            columns={[
              {
                title: "Trace",
                kind: "text",
                cell: (row) => <TraceLink id={row.trace_id} name={row.name} />,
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
          <LoopCoverage counts={findings.tool_calls} hasLoops={loops.length > 0} />
        </div>
      </div>
    </Section>
  );
}

function Loops({ loops }: { loops: ToolLoop[] }) {
  if (loops.length === 0) return null;
  return (
    <Table
      label="Tool loops"
      rows={loops}
      first={5}
      columns={[
        {
          title: "Trace and tool",
          kind: "text",
          cell: (loop) => <TraceLink id={loop.trace_id} name={loop.tool} />,
        },
        { title: "Same calls", cell: (loop) => format.count(loop.repeats) },
        { title: "Cost of the trace", cell: (loop) => format.dollars(loop.cost_usd) },
      ]}
    />
  );
}

/** A call with no arguments cannot be compared, so the lack of a loop says nothing about it. */
function LoopCoverage({
  counts: { calls, without_arguments },
  hasLoops,
}: {
  counts: ToolCallCounts;
  hasLoops: boolean;
}) {
  if (calls === 0) return <Empty>There are no tool calls.</Empty>;
  const checked = calls - without_arguments;
  return (
    <Empty>
      {!hasLoops && checked > 0 && `No loop in ${format.counted(checked, "tool call")}. `}
      {without_arguments > 0 &&
        `Not checked: ${format.counted(without_arguments, "tool call")} without arguments.`}
    </Empty>
  );
}

function TraceLink({ id, name }: { id: string; name: string }) {
  return (
    <a href={traceLink(id)} title={id}>
      <code>{id.slice(0, 8)}</code> {name}
    </a>
  );
}
