//! Makes small requests, with `opentelemetry-proto` as the encoder.

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, TracesData};
use prost::Message;
use serde_json::Value;
use spansieve::{Encoding, Request, Signal};

/// 2026-12-25 12:00 UTC.
pub const NOON: u64 = 1_798_200_000 * SECOND;
pub const SECOND: u64 = 1_000_000_000;

pub fn any_value(json: &Value) -> AnyValue {
    use any_value::Value::*;
    use opentelemetry_proto::tonic::common::v1::{ArrayValue as Array, KeyValueList};
    let value = match json {
        Value::Null => None,
        Value::Bool(bool) => Some(BoolValue(*bool)),
        Value::Number(number) => number.as_i64().map(IntValue).or(number.as_f64().map(DoubleValue)),
        Value::String(text) => Some(StringValue(text.clone())),
        Value::Array(items) => Some(ArrayValue(Array { values: items.iter().map(any_value).collect() })),
        Value::Object(_) => Some(KvlistValue(KeyValueList { values: attributes(json) })),
    };
    AnyValue { value }
}

/// From a JSON object, such as `json!({"gen_ai.request.n": 2})`.
pub fn attributes(json: &Value) -> Vec<KeyValue> {
    let pair = |(key, value): (&String, _)| KeyValue {
        key: key.clone(),
        value: Some(any_value(value)),
        ..Default::default()
    };
    json.as_object().unwrap().iter().map(pair).collect()
}

/// Looks random, as samplers need, and is the same for the same `trace`.
pub fn trace_id(trace: u64) -> Vec<u8> {
    fastrand::Rng::with_seed(trace).u128(1..).to_be_bytes().to_vec()
}

/// A root span that starts at noon and takes a second.
pub fn span(trace: u64, own: &Value) -> Span {
    Span {
        trace_id: trace_id(trace),
        span_id: (trace + 1).to_be_bytes().to_vec(),
        name: "work".to_owned(),
        start_time_unix_nano: NOON,
        end_time_unix_nano: NOON + SECOND,
        attributes: attributes(own),
        ..Default::default()
    }
}

pub fn traces_from(resource: &Value, spans: Vec<Span>) -> Request {
    let resource = Some(Resource { attributes: attributes(resource), ..Default::default() });
    let scope_spans = vec![ScopeSpans { spans, ..Default::default() }];
    let data =
        TracesData { resource_spans: vec![ResourceSpans { resource, scope_spans, ..Default::default() }] };
    protobuf(Signal::Traces, data.encode_to_vec())
}

pub fn traces(spans: Vec<Span>) -> Request {
    traces_from(&serde_json::json!({"service.name": "shop"}), spans)
}

pub fn protobuf(signal: Signal, payload: Vec<u8>) -> Request {
    Request { signal, encoding: Encoding::Protobuf, payload }
}

/// One resource's metrics, given as OTLP/JSON.
pub fn metrics_of(metrics: &Value) -> Request {
    let resource =
        serde_json::json!({"attributes": attributes(&serde_json::json!({"service.name": "shop"}))});
    let data = serde_json::json!({"resourceMetrics": [{"resource": resource, "scopeMetrics": [{"metrics": metrics}]}]});
    Request { signal: Signal::Metrics, encoding: Encoding::Json, payload: data.to_string().into() }
}
