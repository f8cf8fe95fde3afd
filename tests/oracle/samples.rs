//! Small requests with a value of every type, and a metric of every kind.

use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::span::Event;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use prost::Message;
use serde_json::{Value, json};
use spansieve::{Request, Signal};

use crate::build::{NOON, SECOND, any_value, attributes, metrics_of, protobuf, span, trace_id, traces_from};

pub fn spans() -> Vec<Request> {
    let own = json!({
        "text": "Hello, wide World", "digits": "42", "fraction": "1.5", "kanji": "日本語", "blank": "",
        "int": 7, "double": 2.5, "whole": 3.0, "tiny": 1e-9, "huge": 1e22, "yes": true, "empty": null,
        "list": ["a", 1, 2.5], "map": {"b": 1, "a": {"deep": "x", "list": [1, {"k": 2}]}},
        "json": r#"{"n": 1, "s": "x", "l": [true, null], "m": {"k": 0.5}}"#, "url": "/users/17/orders/3",
    });
    let event = |name: &str| Event {
        name: name.to_owned(),
        time_unix_nano: NOON + 5,
        attributes: attributes(&json!({"text": name})),
        ..Default::default()
    };
    let chat = Span {
        name: "chat".to_owned(),
        kind: 3,
        events: vec![event("token"), event("exception")],
        ..span(1, &own)
    };
    let status = Some(Status { code: 2, message: "boom".to_owned() });
    let child = Span {
        kind: 2,
        status,
        parent_span_id: chat.span_id.clone(),
        ..span(2, &json!({"int": 0, "text": 5}))
    };
    vec![
        traces_from(&json!({"service.name": "shop", "env": "prod"}), vec![chat, child]),
        traces_from(&json!({"service.name": "vllm"}), vec![span(3, &json!({}))]),
    ]
}

pub fn logs() -> Vec<Request> {
    let record = |severity_number, severity_text: &str, body: Value| LogRecord {
        time_unix_nano: NOON,
        severity_number,
        severity_text: severity_text.to_owned(),
        body: Some(any_value(&body)),
        trace_id: trace_id(1),
        attributes: attributes(&json!({"user": severity_text, "n": severity_number})),
        ..Default::default()
    };
    let log_records = vec![
        record(9, "INFO", json!("password=hunter2 ok")),
        record(17, "ERROR", json!({"role": "user", "content": "hi"})),
        record(0, "", json!(12)),
    ];
    let scope = Some(InstrumentationScope {
        name: "app".to_owned(),
        version: "1.2".to_owned(),
        ..Default::default()
    });
    let resource =
        Some(Resource { attributes: attributes(&json!({"service.name": "shop"})), ..Default::default() });
    let scope_logs = vec![ScopeLogs { scope, log_records, ..Default::default() }];
    let resource_logs = vec![ResourceLogs { resource, scope_logs, ..Default::default() }];
    vec![protobuf(Signal::Logs, LogsData { resource_logs }.encode_to_vec())]
}

/// Three scrapes, in which every total grows.
pub fn metrics() -> Vec<Request> {
    // Long ago, so that it is before the Collector's start on any day.
    let start = 1_600_000_000 * SECOND;
    let scrape = |turn: u64| {
        let points = |fields: &dyn Fn(u64) -> Value| -> Vec<Value> {
            let labels =
                [("a", "200"), ("a", "500"), ("a", "503"), ("b", "200")].into_iter().zip([1, 2, 6, 9]);
            let point = |((model, code), n): ((&str, &str), u64)| {
                let mut point = fields(n * turn);
                point["attributes"] = json!(attributes(&json!({"model": model, "code": code})));
                point["startTimeUnixNano"] = json!(start);
                point["timeUnixNano"] = json!(start + turn * SECOND);
                point
            };
            labels.map(point).collect()
        };
        let cumulative = |points| json!({"aggregationTemporality": 2, "dataPoints": points});
        let counter =
            |points| json!({"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": points});
        metrics_of(&json!([
            {"name": "tokens.input", "sum": counter(points(&|n| json!({"asInt": n})))},
            {"name": "tokens.output", "sum": counter(points(&|n| json!({"asInt": 3 * n})))},
            {"name": "cost", "unit": "USD", "sum": counter(points(&|n| json!({"asDouble": n as f64 / 4.0})))},
            {"name": "running", "sum": cumulative(points(&|n| json!({"asInt": n})))},
            {"name": "load", "description": "How busy", "gauge": {"dataPoints": points(&|n| json!({"asDouble": n as f64 / 2.0}))}},
            {"name": "latency", "unit": "s", "histogram": cumulative(points(&|n| json!({
                "count": 3 * n, "sum": n as f64 * 1.5, "min": 1.0 / n as f64, "max": n,
                "bucketCounts": [n, 0, 2 * n], "explicitBounds": [0.5, 2],
            })))},
            {"name": "sizes", "exponentialHistogram": cumulative(points(&|n| json!({
                "count": 4 * n, "sum": n, "scale": 2, "zeroCount": n, "positive": {"offset": -1, "bucketCounts": [n, 2 * n]},
            })))},
            {"name": "pauses", "summary": {"dataPoints": points(&|n| json!({
                "count": n, "sum": n as f64 / 2.0, "quantileValues": [{"quantile": 0.5, "value": n}],
            }))}},
        ]))
    };
    (1..=3).map(scrape).collect()
}
