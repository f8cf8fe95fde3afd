// Generated from the Rust types by `make inspector-generate`. Do not edit.
// Times are seconds, and null means "not known".

/**
 * The answer to each question, but for `output`, which is a file.
 */
export type AnswerTo = { contents: Contents, findings: FindingsAnswer, pipelines: Array<PipelineChoice>, review: ConfigOutcome<Array<ConfigFinding>>, retention: ConfigOutcome<TraceRetention>, search: ConfigOutcome<FoundTraces>, trace: ConfigOutcome<Waterfall | null>, text: string, traceparent: HeaderCheck, };

export type Answers = { input: Input, headlines: Array<Headline>, first_token: FirstToken,
/**
 * The longest first.
 */
startup: Array<Startup>, histograms: Array<Histogram>, usage: Usage,
/**
 * The version and date of the list prices, if any call was looked up in them.
 */
price_table: string | null,
/**
 * The longest first.
 */
tool_loops: Array<ToolLoop>, tool_loop_count: number, tool_calls: ToolCallCounts, soundness: Soundness, warnings: Array<Warning>, };

export type Cause = "queue" | "prefill" | "other" | "unknown";

export type CauseCount = { cause: Cause, count: number, advice: string, };

export type Change = { key: string, before: string | null, after: string | null,
/**
 * Of the whole values, which may be longer than what is shown.
 */
differs: boolean, };

export type ComparedSection = { title: string, rows: Array<Change>, rows_left_out: number, };

export type ConfigFinding = {
/**
 * 0 for a finding about the config as a whole.
 */
line: number, column: number, warning: Warning, };

/**
 * An answer, or the error in the config that prevents it.
 */
export type ConfigOutcome<T> = { value: T | null, error: ShownError | null, };

export type Contents = { spans: number, traces: number, data_points: number, log_records: number, };

export type Count = { name: Name, count: number, };

/**
 * Traces that were discarded before their last span came.
 */
export type CutTraces = { count: number,
/**
 * Each setting that was too short, with the seconds that would have kept the traces whole.
 */
waits_needed: Array<[string, number]>, };

/**
 * The totals before sampling, from the weights of the spans that were kept.
 */
export type Estimate = { calls: number, input_tokens: number, output_tokens: number, cost_usd: number, };

export type Figures = { finish_reasons: Array<Count>, calls: number, errors: number, input_tokens: number, output_tokens: number,
/**
 * None if no call says.
 */
cache_read_tokens: number | null,
/**
 * Of the input tokens.
 */
cache_share: number | null,
/**
 * None in a group where no call has a price.
 */
cost_usd: number | null,
/**
 * Calls that used tokens and have no cost.
 */
unpriced_calls: number, };

export type FindingsAnswer = { findings: Answers | null,
/**
 * With an error in the config, the findings are those of no config.
 */
error: ShownError | null,
/**
 * Why the cost cannot be grouped by the attribute.
 */
key_refusal: string | null, };

export type FindingsRequest = { config: PageConfig, slow_seconds: number,
/**
 * The attribute by which to group the cost.
 */
by: string | null, };

export type FirstToken = { slow_over: number, fast_under: number, all: Means, slow: Means, fast: Means,
/**
 * Commonest first.
 */
causes: Array<CauseCount>, over_time: Array<Period>, by_server: Array<Named<Server>>, };

export type FoundTraces = { count: number,
/**
 * The first of them, up to the search's limit.
 */
traces: Array<SampledTrace>, };

/**
 * One group of an `adaptive` policy.
 */
export type GroupRate = { policy: string, group: string, spans: number, kept_spans: number,
/**
 * The latest.
 */
probability: number | null, };

export type HeaderCheck = { "is": "valid", version: number, trace_id: string, parent_id: string, sampled: boolean, child: string, } | { "is": "invalid", rule: string, message: string, };

export type Headline = {
/**
 * The field that holds the figures.
 */
topic: string, needs_attention: boolean, title: string, detail: string, };

export type Histogram = { in_seconds: boolean, is_first_token: boolean, restarts: number, total: Statistics,
/**
 * None until a cumulative series has two points.
 */
last_window: Window | null,
/**
 * The latest few, oldest first.
 */
windows: Array<Window>, name: Name, attributes: { [key in Name]: Name }, unit: Name, service: Name, instance: Name | null, };

export type Input = { spans: number, traces: number, data_points: number, log_records: number, };

export type KeptCount = { all: number, kept: number,
/**
 * Those of `kept` that have lost some spans.
 */
in_part: number, };

/**
 * The parts add up to `mean`: time that a span does not account for is `mean_other`.
 */
export type Means = { count: number, mean: number | null, mean_queue: number | null, mean_prefill: number | null, mean_other: number | null, queue_over_prefill: number, };

export type Name = string;

/**
 * A row of a table whose other columns are `figures`.
 */
export type Named<T> = { name: Name, } & T;

export type PageConfig = { text: string,
/**
 * The pipelines that the user has chosen. A name that the text does not have is ignored.
 */
pipelines: Array<string>, };

export type Period = { start: number, end: number, requests: number, slow: number, queue: number, prefill: number, other: number, unknown: number, };

export type PipelineChoice = { signal: string, names: Array<string>, chosen: string, };

export type PolicyRow = { name: string, evaluated: number, matched: number, is_shadow: boolean,
/**
 * Only tail sampling counts this and the next.
 */
kept_alone: number | null, share_of_bytes: number | null, };

export type Question = { "ask": "contents" } | { "ask": "findings" } & FindingsRequest | { "ask": "pipelines", config: PageConfig, } | { "ask": "review", config: PageConfig, } | { "ask": "retention", config: PageConfig, slow_seconds: number, } | { "ask": "search", config: PageConfig, search: Search, } | { "ask": "trace", config: PageConfig, request: TraceRequest, } | { "ask": "output", config: PageConfig, } | { "ask": "text", bytes: Array<number>, } | { "ask": "traceparent", header: string, seed: number, };

/**
 * What could not be read.
 */
export type ReadProblems = { first: Array<string>, count: number,
/**
 * What was skipped or guessed.
 */
notes: Array<Warning>, };

export type SampledTrace = { kept_spans: number,
/**
 * The names of the policies.
 */
matched: Array<string>, trace_id: string, name: Name, service: Name, start: number, seconds: number, spans: number, error: boolean,
/**
 * The longest wait, if the trace has several.
 */
first_token: number | null, calls: number, tokens: number, cost_usd: number | null, };

export type Search = { text: string, only: TraceFilter, order: TraceOrder, limit: number, };

export type Server = { mean: number | null, requests: number, slow: number, queue: number, prefill: number, other: number, unknown: number, };

/**
 * How much a [`Warning`] matters.
 */
export type Severity = "note" | "warning" | "cleared";

export type ShownError = { message: string, line: number, column: number, };

export type Soundness = {
/**
 * Spans and log records.
 */
dialects: Array<Count>, keys_changed: Array<Count>,
/**
 * Where content and credentials are: keys, never their values.
 */
content: Array<Count>,
/**
 * Spans, log records, metrics and resources.
 */
items_with_content: number,
/**
 * Error messages near a model. They can quote a prompt, and nothing can tell whether they do.
 */
unchecked_errors: number,
/**
 * Items with free text and no sign of a model, which were checked only for credentials and conversations.
 */
unchecked_items: number, unnamed_services: Array<Count>,
/**
 * By the service of the child.
 */
missing_parents: Array<Count>, duplicate_spans: number, };

export type SpanComparison = { sections: Array<ComparedSection>, sections_left_out: number, };

export type SpanRow = { name: Name, service: Name, error: boolean, wait: Wait | null, decode: number | null, depth: number, offset: number, seconds: number, parent_missing: boolean, is_found: boolean, kept: boolean,
/**
 * The last sampler or filter that a span reached, if it is not kept.
 */
dropped_by: string | null, };

export type Startup = { trace_id: string, service: Name, start: number,
/**
 * From the first span's start to the last one's end.
 */
seconds: number,
/**
 * Each before its children.
 */
steps: Array<Step>, };

export type Statistics = { count: number, sum: number | null, mean: number | null, p50: number | null, p90: number | null, p99: number | null,
/**
 * The quantiles that lie in the open last bucket. Their figure is that bucket's lower bound.
 */
past_last_bucket: Array<string>, };

export type Step = { name: Name, depth: number, offset: number, seconds: number, self_seconds: number, };

/**
 * One line of a list of traces.
 */
export type Summary = { trace_id: string, name: Name, service: Name, start: number, seconds: number, spans: number, error: boolean,
/**
 * The longest wait, if the trace has several.
 */
first_token: number | null, calls: number, tokens: number, cost_usd: number | null, };

export type ToolCallCounts = { calls: number,
/**
 * These could be part of a loop without anything showing it.
 */
without_arguments: number, };

export type ToolLoop = { trace_id: string, tool: Name, repeats: number,
/**
 * Of the whole trace.
 */
cost_usd: number | null, };

export type TraceFilter = "all" | "kept" | "lost" | "errors";

export type TraceOrder = "start" | "seconds" | "first_token" | "tokens" | "cost_usd";

export type TraceRequest = { id: string,
/**
 * The spans that this search finds are marked.
 */
search: string,
/**
 * The row to compare. By default it is one that is marked, and if possible times a first token.
 */
span: number | null, };

export type TraceRetention = { traces: KeptCount, slowest: KeptCount, slow_first_token: KeptCount, errors: KeptCount, spans: KeptCount, volumes: Array<Volume>,
/**
 * The items of the output that hold prompts, other content or credentials.
 */
items_with_content: number, policies: Array<PolicyRow>, group_rates: Array<GroupRate>, warnings: Array<Warning>,
/**
 * Why the output cannot be downloaded.
 */
omission: Warning | null, cut_traces: CutTraces | null,
/**
 * Traces that were kept only because another turn of their conversation was.
 */
kept_together: number,
/**
 * All traces, or a selection if there are too many to draw.
 */
points: Array<SampledTrace>, };

export type Usage = { by_model: Array<Named<Figures>>, by_service: Array<Named<Figures>>, by_agent: Array<Named<Figures>>, by_attribute: { [key in string]: Array<Named<Figures>> },
/**
 * None if no span has a weight.
 */
estimate: Estimate | null,
/**
 * By cost, and then by tokens.
 */
dearest_traces: Array<Summary>, finish_reasons: Array<Count>, calls: number, errors: number, input_tokens: number, output_tokens: number,
/**
 * None if no call says.
 */
cache_read_tokens: number | null,
/**
 * Of the input tokens.
 */
cache_share: number | null,
/**
 * None in a group where no call has a price.
 */
cost_usd: number | null,
/**
 * Calls that used tokens and have no cost.
 */
unpriced_calls: number, };

/**
 * One signal's bytes, as protobuf. They need not add up, since processors also add attributes.
 */
export type Volume = { signal: string, received: number, emitted: number, redacted: number, sampled_out: number, };

/**
 * One request's wait for its first token, and the parts of it that the span reports.
 */
export type Wait = { seconds: number, queue: number | null, prefill: number | null, };

/**
 * Says what happened, why, and what to do. It never quotes prompt content.
 */
export type Warning = {
/**
 * How much it matters.
 */
severity: Severity,
/**
 * What kind of thing happened, such as `zero_kept`.
 */
code: string,
/**
 * What it happened to, such as a policy's name.
 */
subject: string,
/**
 * Why, such as `out_of_range`. Empty where the code says it all.
 */
cause: string,
/**
 * One line for what happened, then lines of evidence, then a line that starts with `help: `.
 */
message: string, };

export type Waterfall = { trace: SampledTrace, rows: Array<SpanRow>,
/**
 * The row that `comparison` is of.
 */
chosen: number, comparison: SpanComparison, };

export type Window = { start: number, end: number, count: number, sum: number | null, mean: number | null, p50: number | null, p90: number | null, p99: number | null,
/**
 * The quantiles that lie in the open last bucket. Their figure is that bucket's lower bound.
 */
past_last_bucket: Array<string>, };
