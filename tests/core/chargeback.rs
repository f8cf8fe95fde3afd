//! The cost of each tenant's calls, on streams that are made here so that their true totals are known.

mod dimensions;
mod long_runs;
mod nested_calls;
mod repeats;

use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, TracesData};
use prost::Message;
use serde_json::{Value, json};
use spansieve::inspect::Inspection;
use spansieve::{Options, Request, Signal};

use crate::build::{NOON, SECOND, attributes, protobuf, span};

/// A million input tokens cost a dollar, and a million cached ones ten cents.
const PRICES: &str = "genai: , genai_cost: {prices: [{model: m*, input: 1, cache_read: 0.1, output: 0}]}";

fn config(metrics: &str) -> String {
    format!("processors: {{{PRICES}, genai_metrics: {{{metrics}}}}}")
}

/// Span `id` of a trace, under `parent` unless that is 0, between two seconds after noon.
fn step(trace: u64, (id, parent): (u64, u64), (start, end): (u64, u64), own: &Value) -> Span {
    Span {
        span_id: id.to_be_bytes().to_vec(),
        parent_span_id: if parent == 0 { Vec::new() } else { parent.to_be_bytes().to_vec() },
        start_time_unix_nano: NOON + start * SECOND,
        end_time_unix_nano: NOON + end * SECOND,
        ..span(trace, own)
    }
}

/// The attributes of a call that costs a dollar, and `more`.
fn chat(more: &Value) -> Value {
    let mut own = json!({
        "gen_ai.operation.name": "chat", "gen_ai.request.model": "m",
        "gen_ai.usage.input_tokens": 1_000_000, "gen_ai.usage.output_tokens": 50,
    });
    own.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    own
}

fn from(library: &str, spans: Vec<Span>) -> Request {
    let scope = Some(InstrumentationScope { name: library.to_owned(), ..Default::default() });
    let resource =
        Some(Resource { attributes: attributes(&json!({"service.name": "shop"})), ..Default::default() });
    let scope_spans = vec![ScopeSpans { scope, spans, ..Default::default() }];
    let data =
        TracesData { resource_spans: vec![ResourceSpans { resource, scope_spans, ..Default::default() }] };
    protobuf(Signal::Traces, data.encode_to_vec())
}

fn findings_by_tenant(config: Option<&str>, requests: impl IntoIterator<Item = Request>) -> Value {
    let mut inspection = Inspection::new(config, &Options::new(1), 1.0).unwrap();
    inspection.group_by("tenant.id").unwrap();
    requests.into_iter().for_each(|request| inspection.add(&request).unwrap());
    serde_json::from_str(&inspection.finish().json).unwrap()
}

/// The name and the cost of each row.
fn tenant_rows(findings: &Value) -> Value {
    let rows = findings["usage"]["by_attribute"]["tenant.id"].as_array().unwrap().iter();
    rows.map(|row| (row["name"].as_str().unwrap().to_owned(), row["cost_usd"].clone())).collect()
}
