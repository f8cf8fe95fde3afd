import * as Plot from "@observablehq/plot";
import { useMemo, useState } from "preact/hooks";
import * as format from "../format.ts";
import { Chart, Legend, timeAxis } from "../parts/chart.tsx";
import { Choice } from "../parts/choice.tsx";
import { traceLink } from "../state/route.ts";
import type { SampledTrace } from "../shapes.ts";

const MEASURES = { seconds: "Duration", first_token: "First token" };

/** A log scale has no 0, so shorter traces are drawn at this height. */
const FLOOR_SECONDS = 1e-4;
const TICKS = [-4, -3, -2, -1, 0, 1, 2, 3, 4].flatMap((power) => [10 ** power, 3 * 10 ** power]);

const openTrace = (trace: SampledTrace) => (location.hash = traceLink(trace.trace_id));

function describe(trace: SampledTrace) {
  const wait = trace.first_token === null ? "" : `, first token ${format.seconds(trace.first_token)}`;
  const matched = trace.matched.length > 0 ? `; matched ${trace.matched.join(", ")}` : "";
  return `${trace.name}\n${format.seconds(trace.seconds)}${wait}\n${trace.kept_spans > 0 ? "Kept" : "Lost"}${matched}`;
}

interface Props {
  points: SampledTrace[];
  traces: number;
  /** The policy whose matches are ringed. */
  policy: string | undefined;
}

export function LatencyPlot({ points, traces, policy }: Props) {
  const [measure, setMeasure] = useState<keyof typeof MEASURES>("seconds");
  const options = useMemo((): Plot.PlotOptions => {
    const shown = points.filter((trace) => trace[measure] !== null && trace.start > 0);
    const place = {
      x: (trace: SampledTrace) => format.date(trace.start),
      y: (trace: SampledTrace) => Math.max(trace[measure] ?? 0, FLOOR_SECONDS),
    };
    const heights = shown.length > 0 ? shown.map(place.y) : [1];
    const [low, high] = [Math.min(...heights) / 1.5, Math.max(...heights) * 1.5];
    const dots = (which: (trace: SampledTrace) => boolean, style: Plot.DotOptions) =>
      Plot.dot(shown.filter(which), { ...place, ...style });
    return {
      height: 320,
      marginLeft: 48,
      insetLeft: 10,
      insetRight: 10,
      x: timeAxis(
        "Start",
        shown.map(({ start }) => start),
      ),
      y: {
        type: "log",
        label: `${MEASURES[measure]} (s, log scale)`,
        grid: true,
        ticks: TICKS.filter((tick) => tick >= low && tick <= high),
        domain: [low, high],
        tickFormat: (tick) => Number(tick.toPrecision(1)).toString(),
      },
      marks: [
        dots((trace) => trace.kept_spans === 0, {
          r: 2.5,
          stroke: "var(--lost)",
          strokeWidth: 1,
          className: "lost",
        }),
        dots((trace) => trace.kept_spans > 0, { r: 3.5, fill: "var(--kept)", className: "kept" }),
        dots((trace) => trace.matched.some((name) => name === policy), { r: 6, stroke: "var(--queue)" }),
        Plot.tip(shown, Plot.pointer({ ...place, title: describe, maxRadius: 16 })),
      ],
    };
  }, [points, measure, policy]);
  return (
    <div>
      <div class="spread">
        {points.some((trace) => trace.first_token !== null) && (
          <Choice label="Plot" options={MEASURES} value={measure} onChange={setMeasure} />
        )}
        <Legend
          entries={[
            { label: "Kept", color: "var(--kept)" },
            { label: "Lost", color: "var(--lost)", hollow: true },
            ...(policy ? [{ label: `Matched ${policy}`, color: "var(--queue)", hollow: true }] : []),
          ]}
        />
      </div>
      <Chart label="Latency of kept and lost traces" options={options} onPick={openTrace} />
      {points.length < traces && (
        <small>
          {format.count(points.length)} of {format.count(traces)} traces are drawn, chosen evenly by duration.
          The figures count them all.
        </small>
      )}
    </div>
  );
}
