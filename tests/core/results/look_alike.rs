//! Reads the files in `tests/cases/dialects`, whose README gives the format.

use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::trace::v1::span::Event;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};

use super::*;
use crate::build::{NOON, SECOND, any_value, attributes, trace_id};

pub struct LookAlike {
    pub name: String,
    /// One for each item.
    pub requests: Vec<Request>,
    pub items: Vec<Value>,
    pub totals: CallTotals,
}

pub fn look_alikes() -> Vec<LookAlike> {
    let names = names_in("tests/cases/dialects").into_iter().filter(|name| name != "README");
    let read = |name| {
        let file = read_json(&format!("tests/cases/dialects/{name}.json"));
        let items = file["items"].as_array().unwrap().clone();
        let requests =
            items.iter().map(|item| request(item, item.get("scope").unwrap_or(&file["scope"]))).collect();
        LookAlike { name, requests, items, totals: CallTotals::stated(&file["total"]) }
    };
    names.map(read).collect()
}

fn request(item: &Value, scope: &Value) -> Request {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let id = |field: &str| item[field].as_u64().map_or(Vec::new(), |id| id.to_be_bytes().to_vec());
    let scope = Some(InstrumentationScope { name: text(scope), ..Default::default() });
    // Span N takes the Nth second. Span 1 is the root, and lasts until all have ended.
    let second = item["id"].as_u64().unwrap_or(2);
    let (start, end) = (NOON + second * SECOND, NOON + if second == 1 { 10 } else { second + 1 } * SECOND);
    if let Some(body) = item.get("log") {
        let record = LogRecord {
            time_unix_nano: end,
            event_name: text(&item["event_name"]),
            body: Some(any_value(body)),
            attributes: attributes(&item["attributes"]),
            trace_id: item.get("id").map_or(Vec::new(), |_| trace_id(1)),
            span_id: id("id"),
            ..Default::default()
        };
        let scope_logs = vec![ScopeLogs { scope, log_records: vec![record], ..Default::default() }];
        let resource_logs = vec![ResourceLogs { scope_logs, ..Default::default() }];
        return protobuf(Signal::Logs, LogsData { resource_logs }.encode_to_vec());
    }
    let event = |(name, own): (&String, _)| Event {
        name: name.clone(),
        attributes: attributes(own),
        ..Default::default()
    };
    let span = Span {
        name: text(&item["span"]),
        trace_id: trace_id(1),
        span_id: id("id"),
        parent_span_id: id("parent"),
        start_time_unix_nano: start,
        end_time_unix_nano: end,
        attributes: attributes(&item["attributes"]),
        events: item["events"].as_object().into_iter().flatten().map(event).collect(),
        status: item.get("error").map(|message| Status { message: text(message), code: 2 }),
        ..Default::default()
    };
    let scope_spans = vec![ScopeSpans { scope, spans: vec![span], ..Default::default() }];
    let resource_spans = vec![ResourceSpans { scope_spans, ..Default::default() }];
    protobuf(Signal::Traces, TracesData { resource_spans }.encode_to_vec())
}
