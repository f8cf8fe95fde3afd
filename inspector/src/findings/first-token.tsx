import * as Plot from "@observablehq/plot";
import { useMemo } from "preact/hooks";
import * as format from "../format.ts";
import { Bar, endToEnd } from "../parts/bar.tsx";
import { Chart, Legend, timeAxis } from "../parts/chart.tsx";
import { Prose } from "../parts/notice.tsx";
import { Empty, Section } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import type { FirstToken, Means } from "../shapes.ts";
import { CAUSES, colorOfRest } from "./causes.ts";

const TITLE = "Why was the first token slow?";
const NOT_SLOW = { label: "Not slow", color: "var(--faint)" };

interface Props {
  waits: FirstToken;
  slow: number;
  onSlow(seconds: number): void;
}

export function FirstTokenSection({ waits, slow, onSlow }: Props) {
  if (waits.all.count === 0) {
    return (
      <Section id="first_token" title={TITLE}>
        <Empty>
          No span times its first token. vLLM does with <code>--otlp-traces-endpoint</code>, and some SDKs do
          when streaming.
        </Empty>
      </Section>
    );
  }
  const { count, queue_over_prefill, mean_queue, mean_prefill } = waits.slow;
  const note =
    mean_queue !== null &&
    mean_prefill !== null &&
    `In ${format.count(queue_over_prefill)} of the ${format.count(count)} slow requests, the queue took longer than prefill.`;
  const threshold = (
    <label class="inline-field">
      Slow is over
      <input
        type="number"
        min={0}
        step="any"
        defaultValue={slow}
        onInput={({ currentTarget: { valueAsNumber } }) => valueAsNumber >= 0 && onSlow(valueAsNumber)}
      />
      s
    </label>
  );
  return (
    <Section id="first_token" title={TITLE} note={note} controls={threshold}>
      <Split waits={waits} />
      <div class="columns">
        <div>
          <h3>Longest part of each slow wait</h3>
          <Causes waits={waits} />
        </div>
        <div>
          <OverTime waits={waits} />
        </div>
      </div>
      <Table
        label="First token by server"
        rows={waits.by_server}
        columns={[
          { title: "Server", kind: "text", cell: (row) => row.name },
          { title: "Requests", cell: (row) => format.count(row.requests) },
          { title: "Mean", cell: (row) => format.seconds(row.mean) },
          { title: "Slow", kind: "figure divided", cell: (row) => format.count(row.slow) },
          ...waits.causes.map(({ cause }) => ({
            title: CAUSES[cause].label,
            cell: (row: FirstToken["by_server"][number]) => format.count(row[cause]),
          })),
        ]}
      />
    </Section>
  );
}

function Split({ waits }: { waits: FirstToken }) {
  const rows = [
    { name: `Slow, over ${waits.slow_over} s`, ...waits.slow },
    { name: `Fast, under ${waits.fast_under} s`, ...waits.fast },
    { name: "All", ...waits.all },
  ];
  const longest = Math.max(...rows.map((row) => row.mean ?? 0));
  const parts = (row: Means) =>
    endToEnd(0, [
      [row.mean_queue, CAUSES.queue.color],
      [row.mean_prefill, CAUSES.prefill.color],
      [row.mean_other, colorOfRest(row.mean_prefill)],
    ]);
  return (
    <Table
      label="Mean wait for the first token"
      rows={rows}
      columns={[
        { title: "Requests", kind: "text", cell: (row) => <b class="unbroken">{row.name}</b> },
        { title: "Count", cell: (row) => format.count(row.count) },
        { title: "Mean wait", cell: (row) => <b>{format.seconds(row.mean)}</b> },
        {
          title: "Where it went",
          kind: "wide",
          cell: (row) => <Bar whole={longest} stretches={parts(row)} />,
        },
        { title: CAUSES.queue.label, cell: (row) => format.seconds(row.mean_queue) },
        { title: CAUSES.prefill.label, cell: (row) => format.seconds(row.mean_prefill) },
        { title: CAUSES.other.label, cell: (row) => format.seconds(row.mean_other) },
      ]}
    />
  );
}

function Causes({ waits }: { waits: FirstToken }) {
  if (waits.causes.length === 0) return <Empty>No request waited longer than {waits.slow_over} s.</Empty>;
  return (
    <ul class="causes" aria-label="Causes">
      {waits.causes.map(({ cause, count, advice }) => (
        <li key={cause} style={{ borderColor: CAUSES[cause].color }}>
          <strong>
            {CAUSES[cause].label}: {format.counted(count, "request")}
          </strong>
          <p>
            <Prose text={advice} />
          </p>
        </li>
      ))}
    </ul>
  );
}

function OverTime({ waits }: { waits: FirstToken }) {
  const options = useMemo((): Plot.PlotOptions => {
    const blocks = waits.over_time.flatMap((period) =>
      [
        ...waits.causes.map(({ cause }) => ({ ...CAUSES[cause], count: period[cause] })),
        { ...NOT_SLOW, count: period.requests - period.slow },
      ]
        .filter((block) => block.count > 0)
        .map((block) => ({ block, from: format.date(period.start), to: format.date(period.end) })),
    );
    const [period] = waits.over_time;
    return {
      height: 230,
      x: timeAxis(
        "Start",
        waits.over_time.flatMap(({ start, end }) => [start, end]),
      ),
      y: {
        label: `Requests per ${format.count(period && period.end - period.start)} s`,
        grid: true,
        ticks: 4,
        tickFormat: (count) => (Number.isInteger(count) ? format.count(count) : ""),
      },
      marks: [
        Plot.rectY(blocks, {
          x: "from",
          x1: "from",
          x2: "to",
          y: ({ block }) => block.count,
          fill: ({ block }) => block.color,
          title: ({ block }) => `${block.label}: ${block.count}`,
          insetLeft: 1,
          tip: true,
        } as Plot.RectYOptions),
        Plot.ruleY([0], { stroke: "var(--line)" }),
      ],
    };
  }, [waits]);
  return (
    <>
      <div class="spread">
        <h3>Over time</h3>
        <Legend entries={[...waits.causes.map(({ cause }) => CAUSES[cause]), NOT_SLOW]} />
      </div>
      <Chart label="Requests over time, by what made them slow" options={options} />
    </>
  );
}
