import { useState } from "preact/hooks";
import * as format from "../format.ts";
import { Meter } from "../parts/bar.tsx";
import { Empty, Section, Stat } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import type { CutTraces, GroupRate, TraceRetention, PolicyRow, KeptCount, Volume } from "../shapes.ts";
import { LatencyPlot } from "./latency-plot.tsx";

export function Kept({ retention }: { retention: TraceRetention }) {
  const { traces, points, policies, volumes, group_rates, cut_traces, kept_together } = retention;
  const [chosen, choose] = useState<string | null>(null);
  const policy = policies.find(({ name }) => name === chosen)?.name;
  return (
    <Section title="What would this config keep?">
      {traces.all === 0 ? (
        <Empty>There are no traces to sample. The processed file has the metrics and logs.</Empty>
      ) : (
        <>
          <div class="stats">
            <KeptShare label="Traces" share={traces} />
            <KeptShare label="Slowest 5%" share={retention.slowest} />
            <KeptShare label="Slow first token" share={retention.slow_first_token} />
            <KeptShare label="With errors" share={retention.errors} />
            <KeptShare label="Spans" share={retention.spans} />
          </div>
          {cut_traces && <CutNotice cut={cut_traces} />}
          {kept_together > 0 && (
            <small>{format.counted(kept_together, "trace")} kept only with the rest of a conversation.</small>
          )}
          <LatencyPlot points={points} traces={traces.all} policy={policy} />
        </>
      )}
      {traces.all > 0 && policies.length > 0 && <Policies {...{ policies, policy }} onChoose={choose} />}
      {group_rates.length > 0 && <GroupRates rows={group_rates} />}
      <Volumes rows={volumes} />
      <small>The bytes need not add up, since processors also add attributes.</small>
    </Section>
  );
}

function KeptShare({ label, share: { all, kept, in_part } }: { label: string; share: KeptCount }) {
  if (all === 0) return null;
  return (
    <Stat label={label} value={format.percent(kept / all)}>
      <Meter part={kept} whole={all} />
      {format.count(kept)} of {format.count(all)} kept
      {in_part > 0 && <b class="zero">, {format.count(in_part)} only in part</b>}
    </Stat>
  );
}

function CutNotice({ cut: { count, waits_needed } }: { cut: CutTraces }) {
  const settings = waits_needed
    .map(([setting, seconds]) => `${setting}: ${Math.ceil(seconds)}s`)
    .join(" and ");
  return (
    <p class="notice warning">
      The sampler discarded {format.counted(count, "trace")} before the last span came.{" "}
      {settings && `With ${settings}, it would have seen each whole.`}
    </p>
  );
}

interface PoliciesProps {
  policies: PolicyRow[];
  policy: string | undefined;
  onChoose(policy: string | null): void;
}

function Policies({ policies, policy, onChoose }: PoliciesProps) {
  const name = (row: PolicyRow) => (
    <>
      <button
        class="link"
        aria-pressed={row.name === policy}
        onClick={() => onChoose(row.name === policy ? null : row.name)}
      >
        {row.name}
      </button>
      {row.is_shadow && <span class="tag">shadow</span>}
    </>
  );
  const matched = (row: PolicyRow) => (
    <>
      <b class={row.matched === 0 ? "zero" : undefined}>{format.count(row.matched)}</b> of{" "}
      {format.count(row.evaluated)}
      <Meter part={row.matched} whole={row.evaluated} />
    </>
  );
  return (
    <Table
      label="Policies"
      rows={policies}
      first={30}
      isCurrent={(row) => row.name === policy}
      columns={[
        { title: "Policy (choose one to see its traces)", kind: "text", cell: name },
        { title: "Matched", cell: matched },
        { title: "Kept by it alone", cell: (row) => format.count(row.kept_alone) },
        { title: "Share of bytes", cell: (row) => format.percent(row.share_of_bytes) },
      ]}
    />
  );
}

function GroupRates({ rows }: { rows: GroupRate[] }) {
  return (
    <Table
      label="Rate of each group"
      rows={rows}
      columns={[
        { title: "Group", kind: "text", cell: (row) => row.group || "(no value)" },
        { title: "Policy", kind: "text", cell: (row) => row.policy },
        { title: "Spans", cell: (row) => format.count(row.spans) },
        { title: "Kept", cell: (row) => format.count(row.kept_spans) },
        {
          title: "Rate",
          cell: (row) => <b>{format.percent(row.spans ? row.kept_spans / row.spans : null)}</b>,
        },
        { title: "Latest rate", cell: (row) => format.percent(row.probability) },
      ]}
    />
  );
}

function Volumes({ rows }: { rows: Volume[] }) {
  return (
    <Table
      label="Bytes"
      rows={rows}
      columns={[
        { title: "Bytes, as protobuf", kind: "text", cell: (row) => row.signal },
        { title: "In", cell: (row) => format.bytes(row.received) },
        { title: "Out", cell: (row) => <b>{format.bytes(row.emitted)}</b> },
        { title: "Share", cell: (row) => format.percent(row.emitted / row.received) },
        { title: "Saved by redaction", cell: (row) => format.bytes(row.redacted) },
        { title: "Saved by sampling", cell: (row) => format.bytes(row.sampled_out) },
      ]}
    />
  );
}
