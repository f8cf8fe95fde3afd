//! The JSON of Jaeger's UI and of its `/api/traces`, turned back into the OTLP that Jaeger was sent.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::tree::{any_value, attribute, field, list};
use crate::Signal;

/// Jaeger has no lists, and stores one as its JSON text. These keys hold lists by the conventions.
const LISTS: [&str; 4] = [
    "gen_ai.response.finish_reasons",
    "gen_ai.request.stop_sequences",
    "gen_ai.request.encoding_formats",
    "process.command_args",
];

/// None unless `record` is one trace, or an answer with a list of them.
pub fn request(record: &Value) -> Option<(Signal, Value)> {
    let traces = field(record, "data").as_array().map_or(std::slice::from_ref(record), Vec::as_slice);
    let is_trace = |trace: &Value| field(trace, "traceID").is_string() && field(trace, "spans").is_array();
    let is_empty_answer =
        || field(record, "total").is_number() && record.get("errors").is_some_and(Value::is_null);
    let is_jaeger = traces.iter().all(is_trace) && (!traces.is_empty() || is_empty_answer());
    is_jaeger.then(|| {
        (Signal::Traces, json!({"resourceSpans": Value::from_iter(traces.iter().flat_map(resources))}))
    })
}

fn resources(trace: &Value) -> Vec<Value> {
    let mut groups = BTreeMap::<_, (&Value, Vec<Value>)>::new();
    for (index, jaeger) in list(trace, "spans").enumerate() {
        let id = field(jaeger, "processID").as_str();
        let listed = id.and_then(|id| field(trace, "processes").get(id));
        let mut tags = Tags::of(jaeger, "tags");
        let mut scope = |part| {
            let [new, old] = ["scope", "library"].map(|word| tags.take(&format!("otel.{word}.{part}")));
            new.or(old).and_then(Value::as_str)
        };
        // A span may also carry its process itself.
        let key = (id.filter(|_| listed.is_some()).ok_or(index), scope("name"), scope("version"));
        let process = listed.unwrap_or(field(jaeger, "process"));
        groups.entry(key).or_insert((process, Vec::new())).1.push(span(jaeger, tags));
    }
    let resources = groups.into_iter().map(|((_, name, version), (process, spans))| {
        let scope = json!({"scope": {"name": name, "version": version}, "spans": spans});
        json!({"resource": resource(process), "scopeSpans": [scope]})
    });
    resources.collect()
}

fn resource(process: &Value) -> Value {
    let mut tags = Tags::of(process, "tags");
    let name = process.get("serviceName").or(tags.take("service.name"));
    let name = name.map(|name| attribute("service.name", any_value(name)));
    json!({"attributes": Value::from_iter(name.into_iter().chain(tags.into_attributes()))})
}

fn span(jaeger: &Value, mut tags: Tags<'_>) -> Value {
    let trace_id = id(field(jaeger, "traceID"), 32);
    let in_trace = |reference: &&Value| id(field(reference, "traceID"), 32) == trace_id;
    let mut relatives = list(jaeger, "references").filter(in_trace);
    // As in Jaeger itself, a span that is nobody's child hangs under the span that it follows.
    let parent = (list(jaeger, "references").filter(in_trace))
        .find(|reference| field(reference, "refType") == "CHILD_OF")
        .or_else(|| relatives.next());
    let links = list(jaeger, "references").filter(|reference| Some(*reference) != parent).map(|reference| {
        json!({"traceId": id(field(reference, "traceID"), 32), "spanId": id(field(reference, "spanID"), 16)})
    });
    let parent_id = parent.map_or(field(jaeger, "parentSpanID"), |parent| field(parent, "spanID"));

    let (start, duration) = (field(jaeger, "startTime"), field(jaeger, "duration"));
    let (kind, status, trace_state) = (kind(&mut tags), status(&mut tags), tags.take("w3c.tracestate"));
    // Jaeger adds this one to say how the span reached it.
    tags.take("internal.span.format");
    json!({
        "traceId": trace_id,
        "spanId": id(field(jaeger, "spanID"), 16),
        "parentSpanId": id(parent_id, 16),
        "traceState": trace_state,
        "name": field(jaeger, "operationName"),
        "kind": kind,
        "startTimeUnixNano": time(&[start]),
        "endTimeUnixNano": time(&[start, duration]),
        "attributes": Value::from_iter(tags.into_attributes()),
        "events": Value::from_iter(list(jaeger, "logs").map(event)),
        "links": Value::from_iter(links),
        "status": status,
    })
}

fn kind(tags: &mut Tags<'_>) -> Option<&'static str> {
    let name = tags.take("span.kind")?.as_str()?;
    ["internal", "server", "client", "producer", "consumer"]
        .into_iter()
        .find(|kind| kind.eq_ignore_ascii_case(name))
}

fn status(tags: &mut Tags<'_>) -> Value {
    let has_error_tag = tags.get("error").is_some_and(|value| *value == true || *value == "true");
    let code = match tags.take("otel.status_code").and_then(Value::as_str) {
        _ if has_error_tag => tags.take("error").map(|_| "ERROR"),
        code => ["OK", "ERROR"]
            .into_iter()
            .find(|known| code.is_some_and(|code| code.eq_ignore_ascii_case(known))),
    };
    json!({"code": code, "message": tags.take("otel.status_description")})
}

fn event(log: &Value) -> Value {
    let mut fields = Tags::of(log, "fields");
    let name = fields.get("event").is_some_and(Value::is_string).then(|| fields.take("event"));
    json!({
        "timeUnixNano": time(&[field(log, "timestamp")]),
        "name": name,
        "attributes": Value::from_iter(fields.into_attributes()),
    })
}

/// Jaeger leaves out an id's leading zeros.
fn id(id: &Value, digits: usize) -> Option<String> {
    id.as_str().map(|id| format!("{id:0>digits$}"))
}

/// The sum of some microseconds, in nanoseconds. Where one is no number, it is a value for which the
/// request is refused, since a span without its time would give wrong results.
fn time(microseconds: &[&Value]) -> Value {
    let sum = microseconds.iter().filter(|part| !part.is_null()).try_fold(0_u64, |sum, part| {
        let part = part.as_f64().or_else(|| part.as_str()?.parse().ok()).filter(|part| *part >= 0.0)?;
        sum.checked_add((part as u64).checked_mul(1000)?)
    });
    sum.map_or(Value::Bool(false), Value::from)
}

/// A list of tags, from which those that stand for OTLP's own fields are taken out.
struct Tags<'v>(Vec<&'v Value>);

impl<'v> Tags<'v> {
    fn of(owner: &'v Value, key: &str) -> Self {
        Self(list(owner, key).collect())
    }

    fn get(&self, key: &str) -> Option<&'v Value> {
        self.0.iter().find(|tag| field(tag, "key") == key).map(|tag| field(tag, "value"))
    }

    fn take(&mut self, key: &str) -> Option<&'v Value> {
        let value = self.get(key)?;
        self.0.retain(|tag| field(tag, "key") != key);
        Some(value)
    }

    fn into_attributes(self) -> impl Iterator<Item = Value> {
        self.0.into_iter().map(|tag| {
            let (key, value) = (field(tag, "key").as_str().unwrap_or_default(), field(tag, "value"));
            let as_list = || serde_json::from_str::<Vec<Value>>(value.as_str()?).ok().map(Value::from);
            // A float such as 2.0 is written as 2, and a large integer as a string.
            let value = match field(tag, "type").as_str() {
                Some("int64") => json!({"intValue": value}),
                Some("float64") => json!({"doubleValue": value}),
                Some("bool") => json!({"boolValue": value}),
                Some("binary") => json!({"bytesValue": value}),
                _ => any_value(LISTS.contains(&key).then(as_list).flatten().as_ref().unwrap_or(value)),
            };
            attribute(key, value)
        })
    }
}
