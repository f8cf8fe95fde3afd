//! Names what a file that gave no data looks like, from its first bytes.

use bstr::ByteSlice;

use super::{json, prometheus};

const MAGIC: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "a zip archive; unpack it first"),
    (b"BZh", "bzip2; decompress it first"),
    (b"\xfd7zXZ", "xz; decompress it first"),
    (b"\x04\x22\x4d\x18", "LZ4; decompress it first"),
    (b"PAR1", "Parquet"),
    (b"SQLite format 3", "an SQLite database"),
    (b"version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"),
    (b"\0asm", "a WebAssembly module"),
];

/// Each is recognised by having all of its marks. The first that fits is taken.
const MARKS: &[(&[&str], &str)] = &[
    (&["\"projectId\"", "\"observations\""], LANGFUSE),
    (&["\"projectId\"", "\"traceId\"", "\"type\""], LANGFUSE),
    (&["\"projectId\"", "\"timestamp\"", "\"name\""], LANGFUSE),
    (&["\"usageDetails\""], LANGFUSE),
    (&["\"run_type\""], LANGSMITH),
    (&["\"dotted_order\""], LANGSMITH),
    (&["\"span_kind\"", "context", "trace_id"], PHOENIX),
    (&["span_kind,", "context.trace_id"], PHOENIX),
    (
        &["\"info\"", "\"mlflow."],
        "an MLflow trace; set OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, and MLflow sends OTLP",
    ),
    (
        &["\"object\"", "\"trace.span\""],
        "a trace of the OpenAI Agents SDK; add an OpenTelemetry instrumentation",
    ),
    (&["\"traceId\"", "\"localEndpoint\""], ZIPKIN),
    (&["\"traceId\"", "\"binaryAnnotations\""], ZIPKIN),
    (
        &["\"operationName\"", "\"spanI"],
        "Jaeger's storage or protobuf JSON; use \"Download JSON\" in Jaeger's UI",
    ),
    (&["\"data\"", "\"errors\"", "\"msg\""], "an error from Jaeger's API, with no traces"),
    (
        &["\"traces\"", "\"traceID\""],
        "a Tempo search result, which has no spans; export the traces themselves",
    ),
    (&["\"trace_id\"", "\"span_id\"", "\"resource\"", "\"service\""], DATADOG),
    (&["\"Segments\"", "\"Document\""], X_RAY),
    (&["\"trace_id\"", "\"subsegments\""], X_RAY),
    (&["\"SpanContext\"", "\"TraceID\""], "the Go SDK's stdout exporter; use otlptracehttp or otlptracegrpc"),
    (&["traceId: '"], NODE_CONSOLE),
    (&["instrumentationScope: {"], NODE_CONSOLE),
    (&["\"_spanContext\""], NODE_CONSOLE),
    (&["[", "\"traceId\"", "\"id\"", "\"timestamp\""], ZIPKIN),
    (&["Activity.TraceId:"], "the .NET SDK's console output; use AddOtlpExporter"),
    (&["[tracer: "], "the Java SDK's logging exporter; set OTEL_TRACES_EXPORTER=otlp"),
    (&["\"resultType\""], "the result of a Prometheus query; save the /metrics page itself"),
    (&["\"resourceProfiles\""], "OTLP profiles, which are not supported"),
    (&["\"traceEvents\""], "a profiler's trace in Chrome's format; open it in Perfetto"),
    (&["ResourceSpans #"], DEBUG_EXPORTER),
    (&["ResourceMetrics #"], DEBUG_EXPORTER),
    (&["ResourceLog #"], DEBUG_EXPORTER),
    (&["resource_spans {"], "protobuf's text format; save it as binary or JSON"),
    (&["processors:"], "a Collector config, not telemetry"),
];

const LANGFUSE: &str = "a Langfuse export; its SDK is built on OpenTelemetry, so add an OTLP exporter \
                        and point that at `spansieve listen`";
const LANGSMITH: &str = "a LangSmith export; set LANGSMITH_OTEL_ENABLED=true, and point \
                         OTEL_EXPORTER_OTLP_ENDPOINT at `spansieve listen`";
const PHOENIX: &str = "a Phoenix export; point the application's OTLP exporter at `spansieve listen`";
const ZIPKIN: &str = "Zipkin JSON; a Collector with the zipkin receiver and the file exporter converts it";
const DATADOG: &str =
    "Datadog spans; a Collector with the datadog receiver and the file exporter records OTLP";
const X_RAY: &str =
    "AWS X-Ray segments; a Collector with the awsxray receiver and the file exporter records OTLP";
const NODE_CONSOLE: &str =
    "the JavaScript SDK's console output; point an OTLP exporter at `spansieve listen`";
const DEBUG_EXPORTER: &str = "the debug exporter's output; use the Collector's file exporter";

/// A format that we know and do not read.
pub fn like(head: &[u8]) -> Option<&'static str> {
    match head {
        [1..=0x7f, 0, 1..=0x7f, 0, 1..=0x7f, 0, ..] | [0, 1..=0x7f, 0, 1..=0x7f, 0, 1..=0x7f, ..] => {
            return Some("UTF-16 without a byte-order mark; save it as UTF-8");
        }
        _ if head.get(257..262) == Some(b"ustar") => return Some("a tar archive; unpack it first"),
        _ if like_ours(head) => return None,
        _ => {}
    }
    let by_magic = MAGIC.iter().find(|(magic, _)| head.starts_with(magic)).map(|(_, kind)| *kind);
    let has_all = |marks: &[&str]| marks.iter().all(|mark| head.contains_str(mark));
    by_magic.or_else(|| MARKS.iter().find(|(marks, _)| has_all(marks)).map(|(_, kind)| *kind))
}

/// Whether it starts as a format that we read, so that its own faults say best what is wrong.
pub fn like_ours(head: &[u8]) -> bool {
    let is_protobuf = matches!(head, [0, _, _, _, 0x0a | 0x28 | b'{', ..])
        || (head.starts_with(b"\n") && head.contains(&0x12));
    let first_value = head.find_not_byteset("[ \t\r\n").and_then(|at| head.get(at..));
    is_protobuf || prometheus::has_declaration(head) || first_value.is_some_and(json::starts_record)
}

pub fn roughly(head: &[u8]) -> &'static str {
    match head.trim_ascii_start().first() {
        _ if head.iter().any(|byte| matches!(byte, 0..=8 | 14..=26)) => "binary data",
        Some(b'{' | b'[') => "JSON of another kind",
        Some(b'<') => "HTML or XML",
        _ if head.lines().next().is_some_and(|line| line.split_str(",").count() > 3) => "CSV",
        _ => "plain text",
    }
}
