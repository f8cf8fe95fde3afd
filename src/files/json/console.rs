//! What the Python SDK's console exporters print: one span, one log record or one round of metrics.

use std::time::UNIX_EPOCH;

use serde_json::{Map, Value, json};

use super::tree::{any_value, attributes, field, list};
use crate::Signal;

/// None if `record` is none of the three.
pub fn request(record: &Value) -> Option<(Signal, Value)> {
    let has = |key| record.get(key).is_some();
    if field(field(record, "context"), "span_id").is_string() && has("parent_id") && has("resource") {
        let group = group(record, "scopeSpans", "spans", span(record));
        Some((Signal::Traces, json!({"resourceSpans": [group]})))
    } else if has("body") && has("severity_number") && has("resource") {
        let group = group(record, "scopeLogs", "logRecords", log_record(record));
        Some((Signal::Logs, json!({"resourceLogs": [group]})))
    } else {
        has("resource_metrics").then(|| (Signal::Metrics, restyled(record)))
    }
}

fn group(record: &Value, scopes_key: &str, items_key: &str, item: Value) -> Value {
    let resource = field(record, "resource");
    // Early releases print the resource's attributes with nothing around them.
    let resource_attributes = attributes(resource.get("attributes").unwrap_or(resource));
    json!({
        "resource": {"attributes": resource_attributes},
        "schemaUrl": field(resource, "schema_url"),
        scopes_key: [{"scope": restyled(field(record, "instrumentation_scope")), items_key: [item]}],
    })
}

fn span(printed: &Value) -> Value {
    let (context, status) = (field(printed, "context"), field(printed, "status"));
    let events = list(printed, "events").map(|event| {
        json!({
            "name": field(event, "name"),
            "timeUnixNano": time(field(event, "timestamp")),
            "attributes": attributes(field(event, "attributes")),
        })
    });
    let links = list(printed, "links").map(|link| {
        let context = field(link, "context");
        json!({
            "traceId": field(context, "trace_id"),
            "spanId": field(context, "span_id"),
            "traceState": trace_state(context),
            "attributes": attributes(field(link, "attributes")),
        })
    });
    json!({
        "traceId": field(context, "trace_id"),
        "spanId": field(context, "span_id"),
        "traceState": trace_state(context),
        "parentSpanId": field(printed, "parent_id"),
        "name": field(printed, "name"),
        "kind": field(printed, "kind").as_str().map(|kind| kind.trim_start_matches("SpanKind.")),
        "startTimeUnixNano": time(field(printed, "start_time")),
        "endTimeUnixNano": time(field(printed, "end_time")),
        "attributes": attributes(field(printed, "attributes")),
        "events": Value::from_iter(events),
        "links": Value::from_iter(links),
        "status": {"code": field(status, "status_code"), "message": field(status, "description")},
    })
}

fn log_record(printed: &Value) -> Value {
    let severity = field(printed, "severity_number");
    // Some releases print `<SeverityNumber.WARN: 13>`.
    let number = severity.as_str().and_then(|text| text.strip_suffix('>')?.rsplit(' ').next());
    json!({
        "timeUnixNano": time(field(printed, "timestamp")),
        "observedTimeUnixNano": time(field(printed, "observed_timestamp")),
        "severityNumber": number.map_or(json!(severity.as_u64()), Value::from),
        "severityText": field(printed, "severity_text"),
        "body": any_value(field(printed, "body")),
        "attributes": attributes(field(printed, "attributes")),
        "droppedAttributesCount": field(printed, "dropped_attributes"),
        "flags": field(printed, "trace_flags"),
        "traceId": field(printed, "trace_id"),
        "spanId": field(printed, "span_id"),
        "eventName": field(printed, "event_name"),
    })
}

/// Metrics and scopes are printed in OTLP's own shape, but for a few fields.
fn restyled(printed: &Value) -> Value {
    let fields = match printed {
        Value::Object(fields) => fields,
        Value::Array(elements) => return elements.iter().map(restyled).collect(),
        scalar => return scalar.clone(),
    };
    let converted = fields.iter().map(|(key, value)| match key.as_str() {
        "attributes" | "filtered_attributes" => (key.as_str(), attributes(value)),
        "data" => (metric_type(value), restyled(value)),
        "value" => (if value.is_i64() { "asInt" } else { "asDouble" }, value.clone()),
        // An exemplar's ids are printed as decimal numbers, and a trace id does not survive that in JSON.
        "trace_id" | "span_id" => (key.as_str(), Value::Null),
        key => (key, restyled(value)),
    });
    converted.map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>().into()
}

fn metric_type(data: &Value) -> &'static str {
    let is_exponential = list(data, "data_points").any(|point| point.get("scale").is_some());
    match (data.get("aggregation_temporality"), data.get("is_monotonic")) {
        (None, _) => "gauge",
        (_, Some(_)) => "sum",
        _ if is_exponential => "exponentialHistogram",
        _ => "histogram",
    }
}

/// A time that cannot be read is passed on as it is, so that the request is refused and says why.
fn time(printed: &Value) -> Value {
    let parsed = printed.as_str().and_then(|text| humantime::parse_rfc3339_weak(text).ok());
    let nanoseconds =
        parsed.and_then(|time| u64::try_from(time.duration_since(UNIX_EPOCH).ok()?.as_nanos()).ok());
    nanoseconds.map_or_else(|| printed.clone(), Value::from)
}

/// It is printed as `['{key=ot, value=th:8}', '{key=a, value=b}']`.
fn trace_state(context: &Value) -> String {
    let entries = field(context, "trace_state").as_str().unwrap_or_default().split("{key=").skip(1);
    let pairs = entries.filter_map(|entry| entry.rsplit_once('}')?.0.split_once(", value="));
    pairs.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}
