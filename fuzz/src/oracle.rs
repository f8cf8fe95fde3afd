//! Compares what a pipeline with no processors makes of a request with what `opentelemetry-proto` does.

use opentelemetry_proto::tonic::logs::v1::LogsData;
use opentelemetry_proto::tonic::metrics::v1::MetricsData;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use serde_json::Value;
use spansieve::{BatchError, Encoding, Options, Pipeline, Signal};

pub trait Oracle: prost::Message + Default + serde::Serialize + serde::de::DeserializeOwned {
    const SIGNAL: Signal;

    /// What the request says, with nothing left of how it was written.
    fn meaning(&self) -> Value {
        essence(serde_json::to_value(self).unwrap())
    }
}

impl Oracle for TracesData {
    const SIGNAL: Signal = Signal::Traces;
}

impl Oracle for MetricsData {
    const SIGNAL: Signal = Signal::Metrics;
}

impl Oracle for LogsData {
    const SIGNAL: Signal = Signal::Logs;
}

/// The request as it comes out. Nothing comes out for one with no items, which reads as an empty one.
pub fn pass<O: Oracle>(payload: &[u8], from: Encoding, to: Encoding) -> Result<Vec<u8>, BatchError> {
    let config = "processors: {genai_redact: {mode: keep}}";
    let mut pipeline = Pipeline::new(config, Options::new(1).set_output_encoding(to)).unwrap();
    let empty = if to == Encoding::Json { b"{}".to_vec() } else { Vec::new() };
    let mut output = pipeline.process(O::SIGNAL, from, payload, None)?;
    Ok(output.batches.pop().map_or(empty, |batch| batch.payload))
}

/// Whether a refusal is for something that the oracle does not check.
pub fn is_stricter(error: &BatchError) -> bool {
    error.code == "too_large" || ["this id has", "hex digits"].iter().any(|text| error.message.contains(text))
}

/// Whether the oracle has kept all that was sent. It passes over spellings that we read.
pub fn has_understood(oracle: &impl Oracle, mut sent: Value) -> bool {
    let mut kept = serde_json::to_value(oracle).unwrap();
    drop_defaults(&mut kept);
    drop_defaults(&mut sent);
    kept == sent
}

fn essence(mut request: Value) -> Value {
    drop_empty_groups(&mut request, 0);
    drop_defaults(&mut request);
    request
}

/// Says whether any span, metric or log record is left.
fn drop_empty_groups(group: &mut Value, depth: usize) -> bool {
    const LISTS: [[&str; 3]; 3] = [
        ["resourceSpans", "resourceMetrics", "resourceLogs"],
        ["scopeSpans", "scopeMetrics", "scopeLogs"],
        ["spans", "metrics", "logRecords"],
    ];
    let Some(keys) = LISTS.get(depth) else { return true };
    keys.iter().any(|key| {
        group.get_mut(key).and_then(Value::as_array_mut).is_some_and(|list| {
            list.retain_mut(|inner| drop_empty_groups(inner, depth + 1));
            !list.is_empty()
        })
    })
}

fn drop_defaults(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_defaults),
        Value::Object(members) => members.retain(|key, value| {
            drop_defaults(value);
            let is_sent_as_zero = key.ends_with("Value") || key.starts_with("as");
            match value {
                // Indexes into a table that only profiles have.
                _ if key.ends_with("Strindex") => false,
                Value::Null => false,
                _ if is_sent_as_zero => true,
                Value::Bool(bool) => *bool,
                Value::Number(number) => number.as_u64() != Some(0),
                // In a log record, an id of the wrong length counts as none. Elsewhere it is refused.
                Value::String(text) if matches!(key.as_str(), "traceId" | "spanId" | "parentSpanId") => {
                    text.len() == if key == "traceId" { 32 } else { 16 }
                        && text.bytes().any(|digit| digit != b'0')
                }
                Value::String(text) => !text.is_empty() && (text != "0" || !is_integer(key)),
                Value::Array(items) => !items.is_empty(),
                Value::Object(members) => !members.is_empty(),
            }
        }),
        _ => {}
    }
}

fn is_integer(key: &str) -> bool {
    key.ends_with("UnixNano") || key == "count" || key == "zeroCount"
}
