import * as Plot from "@observablehq/plot";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props<Datum> {
  label: string;
  /** Must be memoized: the chart is drawn again when it changes. */
  options: Plot.PlotOptions;
  /** A click, with the datum whose tip is showing. */
  onPick?(datum: Datum): void;
}

/** A chart as wide as its place. */
export function Chart<Datum>({ label, options, onPick }: Props<Datum>) {
  const place = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) =>
      // A view that is hidden has no width. Its chart is kept as it was.
      setWidth((last) => Math.floor(entry?.contentRect.width ?? 0) || last),
    );
    if (place.current) observer.observe(place.current);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (width === 0) return;
    const plot = Plot.plot({ width, marginBottom: 40, marginTop: 32, ariaLabel: label, ...options });
    plot.setAttribute("role", "img");
    plot.addEventListener("click", () => plot.value && onPick?.(plot.value));
    place.current?.replaceChildren(plot);
  }, [width, label, options, onPick]);

  return <div ref={place} class="chart" style={{ minHeight: `${options.height}px` }} />;
}

const DAY_SECONDS = 86_400;

/** An axis for these moments, on the 24-hour clock that the rest of the page uses. */
export function timeAxis(label: string, epochSeconds: number[]): Plot.ScaleOptions {
  const range = Math.max(...epochSeconds) - Math.min(...epochSeconds);
  const tickFormat = range > DAY_SECONDS ? "%b %d %H:%M" : range > 10 ? "%H:%M:%S" : "%H:%M:%S.%L";
  return { type: "utc", label: `${label} (UTC)`, tickSpacing: 120, tickFormat };
}

export function Legend({ entries }: { entries: { label: string; color: string; hollow?: boolean }[] }) {
  return (
    <ul class="legend">
      {entries.map(({ label, color, hollow }) => (
        <li key={label}>
          <i class={hollow ? "hollow" : undefined} style={{ color }} /> {label}
        </li>
      ))}
    </ul>
  );
}
