//! The Collector's side of a comparison.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU32, Ordering};

use opentelemetry_proto::tonic::logs::v1::LogsData;
use opentelemetry_proto::tonic::metrics::v1::MetricsData;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use prost::Message;
use serde_json::{Value, json};
use spansieve::{Request, Signal};

use crate::build::protobuf;
use crate::run::{PASS_THROUGH, run};

/// Both sides give the same items, in any order and grouping. Returns them, as [`rows`] does.
#[track_caller]
pub fn assert_same(config: &str, requests: &[Request]) -> Vec<Value> {
    let (ours, theirs) =
        (rows(&run(&keeping_content(config), requests).batches), rows(&collector(config, requests)));
    if let Some((ours, theirs)) = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs) {
        panic!("{config}\n{}", difference("", ours, theirs));
    }
    assert_eq!(ours.len(), theirs.len(), "{config}\nthe number of items, ours and the Collector's");
    ours
}

/// The Collector has no default redaction, so ours is switched off.
pub fn keeping_content(config: &str) -> String {
    let keep = r#""genai_redact": {"mode": "keep"}"#;
    let config = config.replacen("processors: {", &format!("processors: {{{keep}, "), 1);
    let config = config.replacen("\"processors\":{", &format!("\"processors\":{{{keep}, "), 1);
    config.replacen("processors:\n", &format!("processors:\n  {keep}\n"), 1)
}

/// As [`assert_same`], for a config that must change something: else the agreement shows nothing.
#[track_caller]
pub fn assert_same_change(config: &str, requests: &[Request]) {
    assert!(assert_same(config, requests) != rows(&as_protobuf(requests)), "{config}\nchanged nothing");
}

/// What the Collector makes of requests of one signal.
#[track_caller]
pub fn collector(config: &str, requests: &[Request]) -> Vec<Request> {
    let output = peer(config, requests);
    assert!(output.status.success(), "{config}\n{}", String::from_utf8_lossy(&output.stderr));
    let (mut rest, mut batches) = (output.stdout.as_slice(), Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let (payload, after) = after.split_at(u32::from_be_bytes(*length) as usize);
        batches.push(protobuf(requests[0].signal, payload.to_vec()));
        rest = after;
    }
    batches
}

/// Its status is 2 if the Collector refuses the config, and 1 if a request fails.
pub fn peer(config: &str, requests: &[Request]) -> Output {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let name = format!("oracle-{}-{}", std::process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
    let [config_path, input_path] = ["yaml", "binpb"]
        .map(|extension| PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(&name).with_extension(extension));
    std::fs::write(&config_path, config).unwrap();
    let mut input = std::fs::File::create(&input_path).unwrap();
    for Request { payload, .. } in as_protobuf(requests) {
        input.write_all(&[&(payload.len() as u32).to_be_bytes()[..], &payload].concat()).unwrap();
    }
    let default = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("dist/peer");
    let output = Command::new(std::env::var_os("SPANSIEVE_PEER").map_or_else(default, PathBuf::from))
        .args(["oracle", "-format", "proto", "-signal", requests[0].signal.name(), "-c"])
        .args([&config_path, &input_path])
        .output();
    [config_path, input_path].into_iter().for_each(|path| std::fs::remove_file(path).unwrap());
    output.expect("the peer should run; `make dist/peer` builds it")
}

fn as_protobuf(requests: &[Request]) -> Vec<Request> {
    run(PASS_THROUGH, requests).batches
}

/// One `{resource, scope, item}` for each span, metric or log record, sorted, with attributes as objects.
pub fn rows(batches: &[Request]) -> Vec<Value> {
    let mut rows = Vec::new();
    for Request { signal, payload, .. } in batches {
        let (data, [resources, scopes, items]) = match signal {
            Signal::Traces => {
                (json!(TracesData::decode(&payload[..]).unwrap()), ["resourceSpans", "scopeSpans", "spans"])
            }
            Signal::Metrics => (
                json!(MetricsData::decode(&payload[..]).unwrap()),
                ["resourceMetrics", "scopeMetrics", "metrics"],
            ),
            Signal::Logs => {
                (json!(LogsData::decode(&payload[..]).unwrap()), ["resourceLogs", "scopeLogs", "logRecords"])
            }
        };
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        for outer in list(&data[resources]) {
            for inner in list(&outer[scopes]) {
                let row =
                    |item| json!({"resource": outer["resource"], "scope": inner["scope"], "item": item});
                rows.extend(list(&inner[items]).into_iter().map(|item| canonical("", row(item))));
            }
        }
    }
    rows.sort_by_cached_key(Value::to_string);
    rows
}

/// Removes what carries no meaning: the order of attributes and points, and fields with default values.
fn canonical(name: &str, value: Value) -> Value {
    let is_pair = |item: &Value| item.get("key").is_some();
    match value {
        Value::Array(items) if items.first().is_some_and(is_pair) => {
            let pair = |item: Value| {
                (item["key"].as_str().unwrap().to_owned(), canonical("", item["value"].clone()))
            };
            items.into_iter().map(pair).collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
        }
        Value::Array(items) => {
            let mut items: Vec<_> = items.into_iter().map(|item| canonical("", item)).collect();
            if name == "dataPoints" {
                items.sort_by_cached_key(Value::to_string);
            }
            items.into()
        }
        Value::Object(fields) => {
            let defaults = [json!(null), json!(0), json!(""), json!([]), json!({})];
            let fields = fields.into_iter().map(|(name, value)| (canonical(&name, value), name));
            let set = fields.filter(|(value, name)| {
                name.ends_with("Value") || name == "asInt" || !defaults.contains(value)
            });
            set.map(|(value, name)| (name, value)).collect()
        }
        scalar => scalar,
    }
}

/// Every place where two values differ.
fn difference(path: &str, ours: &Value, theirs: &Value) -> String {
    match (ours, theirs) {
        _ if ours == theirs => String::new(),
        (Value::Object(a), Value::Object(b)) => {
            let keys: std::collections::BTreeSet<_> = a.keys().chain(b.keys()).collect();
            keys.into_iter()
                .map(|key| difference(&format!("{path}/{key}"), &ours[key], &theirs[key]))
                .collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).map(|(a, b)| difference(path, a, b)).collect()
        }
        _ => format!("{path}: ours is {ours}, and the Collector's {theirs}\n"),
    }
}
