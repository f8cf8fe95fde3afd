//! A whole Collector config, and vLLM's metrics, through the component.

use std::collections::BTreeSet;

use spansieve::Request;
use spansieve_cli::{Host, HostOptions, Running};

use crate::run::*;

fn names(replayed: &Replay) -> BTreeSet<String> {
    replayed.metrics().iter().map(|metric| metric["name"].as_str().unwrap().to_owned()).collect()
}

fn metrics() -> Vec<Request> {
    recording("vllm/metrics.jsonl")
}

#[test]
fn the_gateway_keeps_every_error_and_names_the_server() {
    let spans = replay(&example_config("gateway.yaml"), &vllm_traces()).spans();
    assert_eq!(spans.iter().filter(|span| span["status"]["code"] == 2).count(), 11);
    let services: BTreeSet<_> = spans
        .iter()
        .map(|span| attribute(&span["resource"], "service.name").unwrap().as_str().unwrap())
        .collect();
    assert_eq!(services, BTreeSet::from(["load-client", "vllm"]));
}

#[test]
fn the_gateway_filters_renames_and_makes_deltas() {
    let replayed = replay(&example_config("gateway.yaml"), &metrics());
    assert_eq!(names(&replayed).len(), 58);
    let mut first_token = replayed.metrics();
    first_token.retain(|metric| metric["name"] == "gen_ai.server.time_to_first_token");
    assert!(!first_token.is_empty());
    assert!(first_token.iter().all(|m| m["unit"] == "s" && m["histogram"]["aggregationTemporality"] == 1));
}

#[test]
fn a_signal_with_no_pipeline_is_refused() {
    let mut processor =
        instance().create(&example_config("gateway.yaml"), &HostOptions::default()).unwrap().unwrap();
    let refusal = processor.process(&recording("sdks/openlit/logs.jsonl")[0]).unwrap().unwrap_err();
    assert!(refusal.contains("logs"), "{refusal}");
}

#[test]
fn environment_values_come_from_the_host() {
    let settings =
        HostOptions { env: vec![("DECISION_WAIT".into(), "soon".into())], ..HostOptions::default() };
    let problem = instance().create(&example_config("gateway.yaml"), &settings).unwrap().err().unwrap();
    assert_eq!(problem.path, "processors.tail_sampling.decision_wait");
}

#[test]
fn the_default_pipeline_mends_the_engines_metrics() {
    let names = names(&replay("", &metrics()));
    let (standard, own): (Vec<_>, Vec<_>) = names.iter().partition(|name| name.starts_with("gen_ai.server."));
    assert_eq!((standard.len(), own.len()), (3, 58));
}
