// How figures are written. A figure that is not known is a dash, never 0.

import type { Contents } from "./shapes.ts";

type Figure = number | null | undefined;

const LOCALE = "en-US";
const UNKNOWN = "–";

const figure = (write: (value: number) => string) => (value: Figure) =>
  value === null || value === undefined ? UNKNOWN : write(value);
const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat(LOCALE, options).format;

const twoDecimals = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const twoDigits = numbers({ maximumSignificantDigits: 2 });
const dollarsAndCents = numbers({ style: "currency", currency: "USD" });
const smallDollars = numbers({ style: "currency", currency: "USD", minimumFractionDigits: 4 });

export const count = figure(numbers({}));
export const amount = figure(numbers({ maximumFractionDigits: 2 }));
export const percent = figure(numbers({ style: "percent", maximumFractionDigits: 1 }));
export const dollars = figure((value) => {
  if (value > 0 && value < 0.00005) return "< $0.0001";
  return value < 1 ? smallDollars(value) : dollarsAndCents(value);
});
export const bytes = figure((value) =>
  value < 1e6 ? `${amount(Math.ceil(value / 1e3))} kB` : `${amount(Math.round(value / 1e5) / 10)} MB`,
);
export const seconds = figure((value) =>
  value === 0 || Math.abs(value) >= 0.1 ? `${twoDecimals(value)} s` : `${twoDigits(value * 1000)} ms`,
);

export const counted = (number: number, noun: string) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const date = (epochSeconds: number) => new Date(epochSeconds * 1000);
export const time = (epochSeconds: number) => date(epochSeconds).toISOString().slice(0, 19).replace("T", " ");

export function contents({ spans, traces, data_points, log_records }: Contents): string {
  const counts = { span: spans, trace: traces, "data point": data_points, "log record": log_records };
  const present = Object.entries(counts).filter(([, number]) => number > 0);
  return present.map(([noun, number]) => counted(number, noun)).join(" · ");
}
