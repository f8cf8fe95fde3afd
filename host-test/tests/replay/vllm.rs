//! The main job. Expected figures are from the recording's `facts.json` and from the real Collector.

use std::collections::BTreeMap;

use spansieve::{Encoding, Severity};

use crate::run::*;

#[test]
fn the_default_pipeline_gives_standard_names_and_drops_nothing() {
    let replayed = replay("", &vllm_traces());
    let spans = replayed.spans();
    let mut services = BTreeMap::new();
    for span in &spans {
        *services
            .entry(attribute(&span["resource"], "service.name").unwrap().as_str().unwrap())
            .or_insert(0) += 1;
    }
    assert_eq!(services, BTreeMap::from([("load-client", 395), ("vllm", 404)]));

    let sum = |key| spans.iter().filter_map(|span| integer(span, key)).sum::<u64>();
    // Each choice of a request for two repeats its input.
    let input = [sum("gen_ai.usage.input_tokens"), sum("spansieve.repeated.gen_ai.usage.input_tokens")];
    assert_eq!((input, sum("gen_ai.usage.output_tokens")), ([36_985, 38_023 - 36_985], 3_463));
    for old_name in ["gen_ai.usage.prompt_tokens", "gen_ai.usage.completion_tokens"] {
        assert!(spans.iter().all(|span| attribute(span, old_name).is_none()), "{old_name} is left");
    }
}

#[test]
fn a_users_config_renames_and_keeps_the_slow_traces() {
    let replayed = replay(&example_config("vllm.yaml"), &vllm_traces());
    assert_eq!(replayed.trace_ids().len(), 152);
    assert!(!replayed.text().contains("gen_ai.usage.prompt_tokens"));

    let total = |name| replayed.report.total(name);
    assert_eq!((total("traces_decided_total"), total("traces_kept_total")), (404.0, 152.0));
    assert_eq!(total("spans_emitted_total"), replayed.spans().len() as f64);
    assert_eq!(total("spans_emitted_total") + total("spans_sampled_out_total"), 799.0);
}

#[test]
fn ten_percent_keeps_as_many_as_the_collector() {
    let policy = "{name: some, type: probabilistic, probabilistic: {sampling_percentage: 10}}";
    assert_eq!(replay(&sampler(policy), &vllm_traces()).trace_ids().len(), 38);
}

#[test]
fn a_bound_on_first_token_time_compares_real_numbers() {
    let replayed = replay(&sampler(&first_token_policy(1)), &vllm_traces());
    assert_eq!(replayed.trace_ids().len(), 117);
    assert_eq!(replayed.warning("zero_kept"), None);
}

#[test]
fn a_bound_in_the_wrong_unit_keeps_nothing_and_says_why() {
    let replayed = replay(&sampler(&first_token_policy(1000)), &vllm_traces());
    assert!(replayed.batches.is_empty());
    let warning = replayed.warning("zero_kept").unwrap();
    assert_eq!(
        (warning.severity, &*warning.subject, &*warning.cause),
        (Severity::Warning, "slow-start", "out_of_range")
    );
    assert!(warning.message.contains("29.8") && warning.message.contains("seconds"), "{warning}");
}

#[test]
fn json_and_protobuf_input_give_the_same_bytes() {
    let (json, protobuf) = (vllm_traces(), recording("vllm/traces.binpb"));
    for config in [String::new(), example_config("vllm.yaml"), example_config("demo.yaml")] {
        for out in [Encoding::Json, Encoding::Protobuf] {
            let same = replay_as(out, &config, &json).batches == replay_as(out, &config, &protobuf).batches;
            assert!(same, "as {out:?}, with:\n{config}");
        }
    }
}
