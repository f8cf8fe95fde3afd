//! `tail_sampling` and `probabilistic_sampler`.

mod adaptive;
mod agents;
mod conversations;
mod counts;
mod diagnosis;
mod modes;
mod policies;
mod probabilistic;
mod waiting;
mod weights;

use std::collections::BTreeSet;

use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use serde_json::{Value, json};
use spansieve::Options;

use crate::build::{NOON, SECOND, attributes, span, trace_id, traces};
use crate::run::{Run, run};

const MILLISECOND: u64 = 1_000_000;

/// A sampler with `settings`, each followed by a comma, and policies in YAML's flow style.
fn sampler(settings: &str, policies: &[&str]) -> String {
    format!("processors: {{tail_sampling: {{{settings} policies: [{}]}}}}", policies.join(", "))
}

fn policy(name: &str, kind: &str, settings: &str) -> String {
    format!("{{name: {name}, type: {kind}, {kind}: {{{settings}}}}}")
}

/// Replays the spans as one batch.
fn sample(policies: &[&str], spans: Vec<Span>) -> Run {
    run(&sampler("", policies), &[traces(spans)])
}

/// Traces 0, 1, 2 and so on, of one span each.
fn one_each(attributes: impl IntoIterator<Item = Value>) -> Vec<Span> {
    attributes.into_iter().zip(0..).map(|(attributes, trace)| span(trace, &attributes)).collect()
}

fn timed(trace: u64, start_ms: u64, end_ms: u64) -> Span {
    let (start, end) = (NOON + start_ms * MILLISECOND, NOON + end_ms * MILLISECOND);
    Span { start_time_unix_nano: start, end_time_unix_nano: end, ..span(trace, &json!({})) }
}

fn child(span: Span) -> Span {
    Span { parent_span_id: vec![9; 8], ..span }
}

fn failed(span: Span) -> Span {
    Span { status: Some(Status { code: 2, ..Default::default() }), ..span }
}

fn with(span: Span, own: &Value) -> Span {
    Span { attributes: attributes(own), ..span }
}

fn at(second: u64) -> Option<u64> {
    Some(NOON + second * SECOND)
}

fn live(settings: &str, policies: &[&str]) -> Run {
    Run::new(&sampler(settings, policies), Options::new(1))
}

/// A field of the span's `ot` member, as the 56-bit number that OpenTelemetry's specification gives it.
fn ot_field(span: &Span, name: &str) -> Option<u64> {
    let fields = span.trace_state.split(',').find_map(|member| member.strip_prefix("ot="))?;
    let digits = fields.split(';').find_map(|field| field.strip_prefix(name)?.strip_prefix(':'))?;
    Some(u64::from_str_radix(&format!("{digits:0<14}"), 16).unwrap())
}

/// How many spans it stands for. Its threshold must be one that keeps it.
fn weight(span: &Span) -> f64 {
    let Some(threshold) = ot_field(span, "th") else { return 1.0 };
    let of_id = u64::from_be_bytes(span.trace_id[8..].try_into().unwrap()) % (1 << 56);
    assert!(ot_field(span, "rv").unwrap_or(of_id) >= threshold, "{}", span.trace_state);
    2_f64.powi(56) / ((1 << 56) - threshold) as f64
}

fn estimate(run: &Run) -> f64 {
    run.spans().iter().map(weight).sum()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, percent: f64) {
    assert!(
        (found - expected).abs() <= expected * percent / 100.0,
        "{found} is not within {percent}% of {expected}"
    );
}

fn case(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/cases/sampling/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn json_lines(text: &str) -> Vec<spansieve::Request> {
    let (signal, encoding) = (spansieve::Signal::Traces, spansieve::Encoding::Json);
    text.lines().map(|line| spansieve::Request { signal, encoding, payload: line.into() }).collect()
}

fn kept_ids(run: &Run) -> BTreeSet<Vec<u8>> {
    run.spans().into_iter().map(|span| span.trace_id).collect()
}

/// Which of the traces numbered below 2,000 came out.
fn kept(run: &Run) -> Vec<u64> {
    let ids = kept_ids(run);
    (0..2000).filter(|&trace| ids.contains(&trace_id(trace))).collect()
}

fn figure(run: &Run, policy: &str, name: &str) -> u64 {
    let mut rows = run.report().counters.into_iter();
    rows.find(|row| row.name == name && row.label("policy") == Some(policy)).unwrap().value as u64
}

const ALL: &str = "{name: all, type: always_sample}";
const ERRORS: &str = "{name: errors, type: status_code, status_code: {status_codes: [ERROR]}}";
const TENTH: &str = "{name: tenth, type: probabilistic, probabilistic: {sampling_percentage: 10}}";
const TTFT: &str = "gen_ai.latency.time_to_first_token";
