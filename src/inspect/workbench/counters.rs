//! The lab's tables, read from the counters of a run.

use serde::Serialize;

use crate::{Counter, Report};

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PolicyRow<'a> {
    name: &'a str,
    evaluated: f64,
    matched: f64,
    is_shadow: bool,
    /// Only tail sampling counts this and the next.
    kept_alone: Option<f64>,
    share_of_bytes: Option<f64>,
}

/// One group of an `adaptive` policy.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GroupRate<'a> {
    policy: &'a str,
    group: &'a str,
    spans: f64,
    kept_spans: f64,
    /// The latest.
    probability: Option<f64>,
}

/// One signal's bytes, as protobuf. They need not add up, since processors also add attributes.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Volume {
    signal: &'static str,
    received: f64,
    emitted: f64,
    redacted: f64,
    sampled_out: f64,
}

/// Traces that were discarded before their last span came.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CutTraces<'a> {
    count: f64,
    /// Each setting that was too short, with the seconds that would have kept the traces whole.
    waits_needed: Vec<(&'a str, f64)>,
}

fn named<'r>(report: &'r Report, name: &str) -> impl Iterator<Item = &'r Counter> {
    report.counters.iter().filter(move |row| row.name == name)
}

/// The counter called `name` that has the labels of `row`.
fn beside(report: &Report, row: &Counter, name: &str) -> Option<f64> {
    named(report, name).find(|other| other.labels == row.labels).map(|other| other.value)
}

pub fn policies(report: &Report) -> Vec<PolicyRow<'_>> {
    let rows = named(report, "policy_evaluated_total").filter_map(|row| {
        let of_its_sampler = |other: &&Counter| other.label("processor") == row.label("processor");
        let decided = named(report, "traces_decided_bytes_total").find(of_its_sampler);
        let bytes = beside(report, row, "policy_kept_bytes_total").zip(decided.filter(|all| all.value > 0.0));
        Some(PolicyRow {
            name: row.label("policy")?,
            evaluated: row.value,
            matched: beside(report, row, "policy_matched_total")?,
            is_shadow: beside(report, row, "policy_shadow") > Some(0.0),
            kept_alone: beside(report, row, "policy_kept_alone_total"),
            share_of_bytes: bytes.map(|(kept, all)| kept / all.value),
        })
    });
    rows.collect()
}

/// The largest first.
pub fn group_rates(report: &Report) -> Vec<GroupRate<'_>> {
    let rows = named(report, "adaptive_group_spans_total").filter_map(|row| {
        Some(GroupRate {
            policy: row.label("policy")?,
            group: row.label("group")?,
            spans: row.value,
            kept_spans: beside(report, row, "adaptive_group_kept_spans_total")?,
            probability: beside(report, row, "adaptive_group_probability"),
        })
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by(|a, b| b.spans.total_cmp(&a.spans));
    rows
}

/// Of the signals that the input has.
pub fn volumes(report: &Report) -> Vec<Volume> {
    let signals = [("Traces", "spans"), ("Metrics", "data_points"), ("Logs", "log_records")];
    let volumes = signals.map(|(signal, items)| {
        let [received, emitted, redacted, sampled_out] = ["received", "emitted", "redacted", "sampled_out"]
            .map(|what| report.total(&format!("{items}_{what}_bytes_total")));
        Volume { signal, received, emitted, redacted, sampled_out }
    });
    volumes.into_iter().filter(|volume| volume.received > 0.0).collect()
}

pub fn cut_traces(report: &Report) -> Option<CutTraces<'_>> {
    let count = report.total("traces_cut_total");
    let waits =
        named(report, "sampler_wait_needed_seconds").filter_map(|row| Some((row.label("wait")?, row.value)));
    (count > 0.0).then(|| CutTraces { count, waits_needed: waits.collect() })
}
