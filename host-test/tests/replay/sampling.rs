//! A few of the samplers' promises, through the component. The core's tests have the rest.

use crate::run::*;

const ERRORS: &str = "{name: errors, type: status_code, status_code: {status_codes: [ERROR]}}";

#[test]
fn a_shadow_policy_counts_without_keeping() {
    let shadow = "{name: trial, type: latency, latency: {threshold_ms: 10000}, shadow: true}";
    let replayed = replay(&sampler(&format!("{ERRORS}, {shadow}")), &vllm_traces());
    assert_eq!(replayed.trace_ids().len(), 11);
    let mut matched = replayed.report.counters.iter().filter(|row| row.name == "policy_matched_total");
    assert_eq!(matched.find(|row| row.label("policy") == Some("trial")).unwrap().value, 82.0);
}

#[test]
fn an_ottl_condition_selects_what_the_numeric_policy_does() {
    let condition = r#"'span.attributes["gen_ai.latency.time_to_first_token"] >= 1'"#;
    let policy = format!("{{name: slow, type: ottl_condition, ottl_condition: {{span: [{condition}]}}}}");
    let kept = |policy: &str| replay(&sampler(policy), &vllm_traces()).trace_ids();
    assert_eq!(kept(&policy), kept(&first_token_policy(1)));
}

#[test]
fn a_full_sampler_decides_early_and_loses_no_error() {
    let replayed =
        replay(&sampler(ERRORS).replace("decision_wait", "num_traces: 5, decision_wait"), &vllm_traces());
    assert_eq!(replayed.trace_ids().len(), 11);
    assert!(replayed.warning("decided_early").is_some());
}

#[test]
fn a_misspelt_key_is_diagnosed_with_the_one_that_was_seen() {
    let replayed = replay(&sampler(&first_token_policy(1).replace("first", "frist")), &vllm_traces());
    let warning = replayed.warning("zero_kept").unwrap();
    assert_eq!(warning.cause, "key_never_seen");
    assert!(warning.message.contains("gen_ai.latency.time_to_first_token"), "{warning}");
}

#[test]
fn the_probabilistic_sampler_keeps_traces_whole() {
    let all = replay("processors: {batch: {}}", &vllm_traces()).spans();
    let replayed = replay("processors: {probabilistic_sampler: {sampling_percentage: 25}}", &vllm_traces());
    let kept = replayed.trace_ids();
    assert!((70..130).contains(&kept.len()), "{} of 404", kept.len());
    let of_kept_traces = all.iter().filter(|span| kept.contains(span["traceId"].as_str().unwrap()));
    assert_eq!(replayed.spans().len(), of_kept_traces.count());
}
