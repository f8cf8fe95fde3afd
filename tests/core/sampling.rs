//! `tail_sampling` and `probabilistic_sampler`.

mod books;
mod diagnosis;
mod policies;
mod probabilistic;
mod waiting;

use std::collections::BTreeSet;

use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use serde_json::{Value, json};

use crate::build::{NOON, span, trace_id, traces};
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
const TTFT: &str = "gen_ai.latency.time_to_first_token";
