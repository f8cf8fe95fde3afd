import * as Plot from "@observablehq/plot";
import { useMemo, useState } from "preact/hooks";
import * as format from "../format.ts";
import { Chart, Legend, timeAxis } from "../parts/chart.tsx";
import { Empty, Section } from "../parts/section.tsx";
import { type Column, Table } from "../parts/table.tsx";
import type { Histogram, Statistics, Window } from "../shapes.ts";

const TITLE = "What is happening now?";
const FIGURES = ["mean", "p50", "p90", "p99"] as const;
const LINES = [
  { label: "p50", color: "var(--prefill)" },
  { label: "p90", color: "var(--queue)" },
] as const;

const writer = (histogram: Histogram) => (histogram.in_seconds ? format.seconds : format.amount);

/** A quantile in the open last bucket is known only to be over that bucket's lower bound. */
function written(histogram: Histogram, values: Statistics | null, figure: (typeof FIGURES)[number]) {
  const text = writer(histogram)(values?.[figure]);
  return values?.past_last_bucket.includes(figure) ? `over ${text.replace(".00", "")}` : text;
}

function labels({ service, instance, attributes }: Histogram) {
  const pairs = Object.entries(attributes).map(([key, value]) => `${key}=${value}`);
  return [service, instance, ...pairs].filter(Boolean).join(" · ");
}

export function HistogramsSection({ histograms }: { histograms: Histogram[] }) {
  const [chosen, choose] = useState(0);
  const [filter, setFilter] = useState("");
  const current = histograms[chosen] ?? histograms[0];
  if (!current) {
    return (
      <Section id="histograms" title={TITLE}>
        <Empty>No histograms. Add a file of metrics, or two scrapes of the engine's /metrics.</Empty>
      </Section>
    );
  }
  const wanted = filter.toLowerCase();
  const rows = histograms.filter((row) => `${row.name} ${labels(row)}`.toLowerCase().includes(wanted));
  const name = (row: Histogram) => (
    <>
      <button class="link" onClick={() => choose(histograms.indexOf(row))}>
        {row.name}
      </button>
      {row.restarts > 0 && <span class="tag">{format.counted(row.restarts, "restart")}</span>}
      <small title={labels(row)}>{labels(row)}</small>
    </>
  );
  return (
    <Section
      id="histograms"
      title={TITLE}
      note="Figures since start hide recent change. Quantiles are interpolated within buckets, as in Prometheus."
      controls={
        <input
          type="search"
          aria-label="Filter histograms"
          placeholder="Filter histograms"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      }
    >
      {current.windows.length > 1 && <Windows histogram={current} />}
      <Table
        label="Histograms"
        rows={rows}
        first={6}
        isCurrent={(row) => row === current}
        above={
          <tr>
            <td aria-hidden="true" />
            {["Since start", "Latest window"].map((title) => (
              <th key={title} scope="colgroup" colspan={5} class="group divided">
                {title}
              </th>
            ))}
          </tr>
        }
        columns={[
          { title: "Histogram", kind: "text", cell: name },
          ...columns("Total", (row) => row.total),
          ...columns("Latest", (row) => row.last_window),
        ]}
      />
    </Section>
  );
}

function columns(group: string, part: (row: Histogram) => Statistics | null): Column<Histogram>[] {
  return [
    { title: "count", group, kind: "figure divided", cell: (row) => format.count(part(row)?.count) },
    ...FIGURES.map((title) => ({ title, group, cell: (row: Histogram) => written(row, part(row), title) })),
  ];
}

function Windows({ histogram }: { histogram: Histogram }) {
  const options = useMemo((): Plot.PlotOptions => {
    const { windows, total } = histogram;
    const x = (window: Window) => format.date(window.end);
    const title = (window: Window) =>
      `count ${window.count}\np50 ${written(histogram, window, "p50")}\np90 ${written(histogram, window, "p90")}`;
    const overall = total.p90 === null ? [] : [total.p90];
    return {
      height: 200,
      marginLeft: 48,
      x: timeAxis(
        "End of window",
        windows.map(({ end }) => end),
      ),
      y: { label: histogram.in_seconds ? "Seconds" : "Value", grid: true, zero: true, ticks: 4 },
      marks: [
        Plot.ruleY(overall, { stroke: "var(--muted)", strokeDasharray: "4 4" }),
        Plot.text(overall, {
          y: Plot.identity,
          text: () => `p90 since start: ${written(histogram, total, "p90")}`,
          frameAnchor: "right",
          dy: -9,
        }),
        LINES.map(({ label, color }) =>
          Plot.lineY(windows, { x, y: label, stroke: color, marker: "circle" }),
        ),
        Plot.tip(windows, Plot.pointerX({ x, y: "p90", title })),
      ],
    };
  }, [histogram]);
  return (
    <div>
      <div class="spread">
        <h3>{histogram.name}, window by window</h3>
        <Legend entries={[...LINES]} />
      </div>
      <Chart label="Quantiles of each window" options={options} />
    </div>
  );
}
