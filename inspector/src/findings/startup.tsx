import * as format from "../format.ts";
import { Bar, Meter, indent } from "../parts/bar.tsx";
import { Empty, Section } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import { traceLink } from "../state/route.ts";
import type { Startup } from "../shapes.ts";

export function StartupSection({ startups }: { startups: Startup[] }) {
  const note = "Steps nest, so their durations do not add up. Self time is what no step below accounts for.";
  return (
    <Section id="startup" title="Where did start-up go?" note={startups.length > 0 && note}>
      {startups.length === 0 && (
        <Empty>No start-up spans. vLLM sends them as it starts, if tracing is on.</Empty>
      )}
      {startups.map((startup, index) => (
        <details key={index} open={index === 0}>
          <summary>
            <b>{format.seconds(startup.seconds)}</b> for {startup.service}, at {format.time(startup.start)}{" "}
            UTC
          </summary>
          <Steps startup={startup} />
          <a href={traceLink(startup.trace_id)}>Open this trace</a>
        </details>
      ))}
    </Section>
  );
}

function Steps({ startup: { steps, seconds } }: { startup: Startup }) {
  const longest = Math.max(...steps.map((step) => step.self_seconds));
  return (
    <Table
      label="Start-up steps"
      rows={steps}
      first={30}
      columns={[
        {
          title: "Step",
          kind: "text",
          cell: (step) => (
            <span class="unbroken" style={indent(step.depth)}>
              {step.name}
            </span>
          ),
        },
        {
          title: `0 to ${format.seconds(seconds)}`,
          kind: "wide",
          cell: (step) => (
            <Bar
              whole={seconds}
              stretches={[{ from: step.offset, length: step.seconds, color: "var(--span)" }]}
            />
          ),
        },
        { title: "Duration", cell: (step) => format.seconds(step.seconds) },
        {
          title: "Self time",
          cell: (step) => (
            <>
              <b>{format.seconds(step.self_seconds)}</b>
              <Meter part={step.self_seconds} whole={longest} color="var(--queue)" />
            </>
          ),
        },
      ]}
    />
  );
}
