// The JSON that the core writes. Times are seconds, and null means "not known".

export interface Warning {
  severity: "note" | "warning";
  code: string;
  subject: string;
  cause: string;
  message: string;
}

export interface Count {
  name: string;
  count: number;
}

export type Topic = "first_token" | "startup" | "histograms" | "usage" | "soundness";

export interface Headline {
  topic: Topic;
  needs_attention: boolean;
  title: string;
  detail: string;
}

export type Cause = "queue" | "prefill" | "other" | "unknown";

export interface Means {
  count: number;
  mean: number | null;
  mean_queue: number | null;
  mean_prefill: number | null;
  mean_other: number | null;
  queue_over_prefill: number;
}

export type CauseCounts = Record<Cause | "requests" | "slow", number>;

export interface FirstToken {
  slow_over: number;
  fast_under: number;
  all: Means;
  slow: Means;
  fast: Means;
  causes: { cause: Cause; count: number; advice: string }[];
  over_time: (CauseCounts & { start: number; end: number })[];
  by_server: (CauseCounts & { name: string; mean: number | null })[];
}

export interface Step {
  name: string;
  depth: number;
  offset: number;
  seconds: number;
  self_seconds: number;
}

export interface Startup {
  trace_id: string;
  service: string;
  start: number;
  seconds: number;
  steps: Step[];
}

export type Statistics = { count: number } & Record<"sum" | "mean" | "p50" | "p90" | "p99", number | null>;
export type Window = Statistics & { start: number; end: number };

export interface Histogram {
  name: string;
  service: string;
  instance: string | null;
  attributes: Record<string, string>;
  in_seconds: boolean;
  is_first_token: boolean;
  restarts: number;
  total: Statistics;
  last_window: Window | null;
  windows: Window[];
}

export interface Spending {
  calls: number;
  errors: number;
  input_tokens: number;
  output_tokens: number;
  cache_share: number | null;
  cost_usd: number | null;
  unpriced_calls: number;
  finish_reasons: Count[];
}

export type Grouping = "by_model" | "by_service" | "by_agent";
export type Usage = Spending &
  Record<Grouping, (Spending & { name: string })[]> & { dearest_traces: TraceSummary[] };

export interface TraceSummary {
  trace_id: string;
  name: string;
  service: string;
  start: number;
  seconds: number;
  spans: number;
  error: boolean;
  first_token: number | null;
  calls: number;
  tokens: number;
  cost_usd: number | null;
}

export interface ToolLoop {
  trace_id: string;
  tool: string;
  repeats: number;
}

export interface Soundness {
  dialects: Count[];
  keys_changed: Count[];
  content: Count[];
  unnamed_services: Count[];
  missing_parents: Count[];
  duplicate_spans: number;
}

export interface Findings {
  input: { spans: number; traces: number; data_points: number; log_records: number };
  headlines: Headline[];
  first_token: FirstToken;
  startup: Startup[];
  histograms: Histogram[];
  usage: Usage;
  tool_loops: ToolLoop[];
  soundness: Soundness;
  warnings: Warning[];
}

export interface Policy {
  name: string;
  processor: string;
  evaluated: number;
  matched: number;
  /** Only tail sampling counts the rest. */
  kept_alone?: number;
  kept_bytes?: number;
  shadow?: number;
}

export interface JudgedTrace extends TraceSummary {
  kept_spans: number;
  matched: string[];
}

export interface Share {
  all: number;
  kept: number;
}

export interface Trial {
  report: {
    spans: Record<"received" | "emitted" | "sampled_out" | "filtered" | "failed", number>;
    /** Only tail sampling counts these. */
    traces: { slowest?: number; slowest_kept?: number; decided_bytes?: number };
    policies: Policy[];
    warnings: Warning[];
    notes: Warning[];
  };
  shares: Record<"traces" | "slow_first_token" | "errors", Share>;
  /** All traces, or a selection if there are too many to draw. */
  points: JudgedTrace[];
}

export interface ConfigError {
  message: string;
  line: number;
  column: number;
}

/** One or the other. */
export interface Outcome<T> {
  value?: T;
  error?: ConfigError;
}

export interface Search {
  text: string;
  only: "all" | "kept" | "lost" | "errors";
  order: "start" | "seconds" | "first_token" | "tokens" | "cost_usd";
  limit: number;
}

export interface Found {
  count: number;
  traces: JudgedTrace[];
}

export interface Change {
  key: string;
  before: string | null;
  after: string | null;
}

export interface Span {
  name: string;
  service: string;
  depth: number;
  offset: number;
  seconds: number;
  error: boolean;
  parent_missing: boolean;
  kept: boolean;
  wait: { seconds: number; queue: number | null; prefill: number | null } | null;
  sections: { title: string; rows: Change[] }[];
}

export interface Trace extends JudgedTrace {
  waterfall: Span[];
}

export type TraceParent =
  | { valid: true; version: number; trace_id: string; parent_id: string; sampled: boolean; child: string }
  | { valid: false; rule: string; message: string };

export interface Reading {
  requests: number;
  /** The first few. */
  problems: string[];
  problem_count: number;
}
