import { useState } from "preact/hooks";
import * as format from "../format.ts";
import { Meter } from "../parts/bar.tsx";
import { Empty, Section, Stat } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import type { Policy, Share, Trial } from "../shapes.ts";
import { LatencyPlot } from "./latency-plot.tsx";

export function Kept({ trial }: { trial: Trial }) {
  const { shares, points, report } = trial;
  const { slowest = 0, slowest_kept = 0, decided_bytes = 0 } = report.traces;
  const [chosen, choose] = useState<string | null>(null);
  const policy = report.policies.find(({ name }) => name === chosen)?.name;
  if (shares.traces.all === 0) {
    return (
      <Section title="What would this config keep?">
        <Empty>These files hold no traces to sample. The processed file has their metrics and logs.</Empty>
      </Section>
    );
  }
  const name = (row: Policy) => (
    <>
      <button
        class="link"
        aria-pressed={row.name === policy}
        onClick={() => choose(row.name === policy ? null : row.name)}
      >
        {row.name}
      </button>
      {Boolean(row.shadow) && <span class="tag">shadow</span>}
    </>
  );
  const matched = (row: Policy) => (
    <>
      <b class={row.matched === 0 ? "zero" : undefined}>{format.count(row.matched)}</b> of{" "}
      {format.count(row.evaluated)}
      <Meter part={row.matched} whole={row.evaluated} />
    </>
  );
  return (
    <Section title="What would this config keep?">
      <div class="stats">
        <KeptShare label="Traces" share={shares.traces} />
        <KeptShare label="Slowest 5%" share={{ all: slowest, kept: slowest_kept }} />
        <KeptShare label="Slow first token" share={shares.slow_first_token} />
        <KeptShare label="With errors" share={shares.errors} />
        <KeptShare label="Spans" share={{ all: report.spans.received, kept: report.spans.emitted }} />
      </div>
      <LatencyPlot points={points} traces={shares.traces.all} policy={policy} />
      {report.policies.length > 0 && (
        <Table
          label="Policies"
          rows={report.policies}
          first={30}
          isCurrent={(row) => row.name === policy}
          columns={[
            { title: "Policy (choose one to see its traces)", kind: "text", cell: name },
            { title: "Matched", cell: matched },
            { title: "Kept by it alone", cell: (row) => format.count(row.kept_alone) },
            {
              title: "Share of bytes",
              cell: (row) => format.percent(row.kept_bytes && row.kept_bytes / decided_bytes),
            },
          ]}
        />
      )}
    </Section>
  );
}

function KeptShare({ label, share: { all, kept } }: { label: string; share: Share }) {
  if (all === 0) return null;
  return (
    <Stat label={label} value={format.percent(kept / all)}>
      <Meter part={kept} whole={all} />
      {format.count(kept)} of {format.count(all)} kept
    </Stat>
  );
}
