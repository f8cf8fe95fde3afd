//! What the default pipeline and `inspect` make of each library, against facts that come from elsewhere.

mod agents;
mod cost_cases;
mod dialects;
mod look_alike;

use std::path::{Path, PathBuf};

use opentelemetry_proto::tonic::logs::v1::{LogsData, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::metrics::v1::{metric, number_data_point};
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, TracesData};
use prost::Message;
use serde_json::Value;
use spansieve::inspect::Inspection;
use spansieve::{Encoding, Options, Request, Signal};

use crate::build::protobuf;
use crate::run::{PASS_THROUGH, Run, object, run};

/// Calls include those that failed, and input includes cached tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct CallTotals {
    calls: u64,
    errors: u64,
    input: u64,
    output: u64,
    cached: u64,
}

impl CallTotals {
    /// From a total of a `truth.json`.
    fn stated(total: &Value) -> Self {
        let [calls, errors, input, output, cached] = ["calls", "failed_calls", "input", "output", "cached"]
            .map(|field| total[field].as_u64().unwrap());
        Self { calls: calls + errors, errors, input, output, cached }
    }

    /// From the usage that `inspect` found, or one of its rows.
    fn found(usage: &Value) -> Self {
        let [calls, errors, input, output, cached] =
            ["calls", "errors", "input_tokens", "output_tokens", "cache_read_tokens"]
                .map(|field| usage[field].as_u64().unwrap_or(0));
        Self { calls, errors, input, output, cached }
    }
}

fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The names of a folder's entries, without their extensions, in order.
fn names_in(folder: &str) -> Vec<String> {
    let paths = std::fs::read_dir(project_file(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut names: Vec<_> =
        paths.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

fn read_json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(project_file(path)).unwrap()).unwrap()
}

/// The requests of a file of OTLP/JSON lines, or none if it does not exist.
fn read_requests(signal: Signal, path: &str) -> Vec<Request> {
    let text = std::fs::read_to_string(project_file(path)).unwrap_or_default();
    text.lines().map(|line| Request { signal, encoding: Encoding::Json, payload: line.into() }).collect()
}

/// The spans and log records of a recording, as protobuf, which is quicker to replay.
fn read_recording(folder: &str) -> Vec<Request> {
    let of = |signal: Signal| {
        read_requests(signal, &format!("examples/recordings/{folder}/{}.jsonl", signal.name()))
    };
    let requests = [of(Signal::Traces), of(Signal::Logs)].concat();
    assert!(!requests.is_empty(), "{folder} has no recording");
    run(PASS_THROUGH, &requests).batches
}

/// The same spans, and then the same log records, each in a request of its own.
fn one_item_a_batch(requests: &[Request]) -> Vec<Request> {
    let (whole, mut single) = (run(PASS_THROUGH, requests), Vec::new());
    for group in whole.decoded::<TracesData>(Signal::Traces).into_iter().flat_map(|data| data.resource_spans)
    {
        for ScopeSpans { scope, spans, .. } in group.scope_spans {
            single.extend(spans.into_iter().map(|span| {
                let scope_spans =
                    vec![ScopeSpans { scope: scope.clone(), spans: vec![span], ..Default::default() }];
                let own =
                    ResourceSpans { resource: group.resource.clone(), scope_spans, ..Default::default() };
                protobuf(Signal::Traces, TracesData { resource_spans: vec![own] }.encode_to_vec())
            }));
        }
    }
    for group in whole.decoded::<LogsData>(Signal::Logs).into_iter().flat_map(|data| data.resource_logs) {
        for ScopeLogs { scope, log_records, .. } in group.scope_logs {
            single.extend(log_records.into_iter().map(|record| {
                let scope_logs =
                    vec![ScopeLogs { scope: scope.clone(), log_records: vec![record], ..Default::default() }];
                let own = ResourceLogs { resource: group.resource.clone(), scope_logs, ..Default::default() };
                protobuf(Signal::Logs, LogsData { resource_logs: vec![own] }.encode_to_vec())
            }));
        }
    }
    single
}

fn reversed(requests: &[Request]) -> Vec<Request> {
    requests.iter().rev().cloned().collect()
}

fn inspect(config: Option<&str>, requests: &[Request]) -> Value {
    let mut inspection = Inspection::new(config, &Options::new(1), 1.0).unwrap();
    inspection.group_by("tenant.id").unwrap();
    requests.iter().for_each(|request| inspection.add(request).unwrap());
    serde_json::from_str(&inspection.finish().json).unwrap()
}

/// The attributes of every span that came out, and then of every log record.
fn item_attributes(run: &Run) -> Vec<Value> {
    let of_spans = run.spans().into_iter().map(|span| object(&span.attributes));
    of_spans.chain(run.logs().iter().map(|record| object(&record.attributes))).collect()
}

/// Input tokens, output tokens and dollars, added up as a backend would that knows nothing of repeats.
fn plain_sums(run: &Run) -> (u64, u64, f64) {
    let items = item_attributes(run);
    let sum = |key: &str| items.iter().filter_map(|item| item[key].as_f64()).sum::<f64>();
    (
        sum("gen_ai.usage.input_tokens") as u64,
        sum("gen_ai.usage.output_tokens") as u64,
        sum("gen_ai.usage.cost"),
    )
}

/// The count and the sum of a derived metric that was exported once, over the series that have these labels.
fn metric_total(run: &Run, name: &str, labels: &[(&str, &str)]) -> (u64, f64) {
    let mut points = Vec::new();
    for data in run.metrics().into_iter().filter(|own| own.name == name).filter_map(|own| own.data) {
        match data {
            metric::Data::Histogram(histogram) => {
                points.extend(
                    histogram
                        .data_points
                        .into_iter()
                        .map(|own| (own.attributes, own.count, own.sum.unwrap())),
                );
            }
            metric::Data::Sum(sum) => {
                points.extend(sum.data_points.into_iter().map(|own| match own.value.unwrap() {
                    number_data_point::Value::AsDouble(double) => (own.attributes, 1, double),
                    number_data_point::Value::AsInt(int) => (own.attributes, 1, int as f64),
                }))
            }
            other => panic!("{name} is {other:?}"),
        }
    }
    let chosen =
        points.iter().filter(|(own, ..)| labels.iter().all(|(key, value)| object(own)[key] == *value));
    chosen.fold((0, 0.0), |(count, sum), point| (count + point.1, sum + point.2))
}

fn warning_codes(run: &Run) -> Vec<String> {
    run.warnings().iter().map(|warning| warning.code.to_string()).collect()
}

/// Whether a warning says that a total may be wrong.
fn has_doubt(codes: &[String]) -> bool {
    codes.iter().any(|code| ["possible_repeat", "cost_differs", "dimension_missing"].contains(&code.as_str()))
}

/// Collects every difference, so that one run of a test shows them all.
#[derive(Default)]
struct Differences(Vec<String>);

impl Differences {
    fn equal<T: PartialEq + std::fmt::Debug>(&mut self, what: impl std::fmt::Display, found: T, right: T) {
        if found != right {
            self.0.push(format!("{what}: {found:?} should be {right:?}"));
        }
    }

    fn dollars(&mut self, what: impl std::fmt::Display, found: f64, right: f64) {
        if (found - right).abs() > 1e-9 {
            self.0.push(format!("{what}: ${found} should be ${right}"));
        }
    }

    #[track_caller]
    fn assert_none(self) {
        assert!(self.0.is_empty(), "\n{}", self.0.join("\n"));
    }
}
