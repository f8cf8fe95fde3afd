//! Real libraries' output, held against what the mock APIs served and what vLLM's client saw.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use spansieve::{Severity, Signal};

use super::*;
use crate::run::{PASS_THROUGH, vllm_traces};
use crate::workload::{SetUp, set_ups, truth};

fn by_id(run: &Run) -> BTreeMap<String, Span> {
    let hex = |id: &[u8]| id.iter().map(|byte| format!("{byte:02x}")).collect();
    run.spans().into_iter().map(|span| (hex(&span.span_id), span)).collect()
}

/// Those that ran all 29 calls, and state the usage of each.
fn complete_set_ups() -> Vec<SetUp> {
    let mut set_ups = set_ups();
    set_ups.retain(|set_up| set_up.calls().len() == 29 && set_up.carries_all_usage());
    assert_eq!(set_ups.len(), 9);
    set_ups
}

fn assert_carried(set_up: &SetUp, config: &str, cache_write_key: &str) {
    let spans = by_id(&run(config, &set_up.requests(Signal::Traces)));
    for call in set_up.calls() {
        for field in call["carried"].as_array().unwrap().iter().map(|field| field.as_str().unwrap()) {
            let span = &spans[call["span_id"].as_str().unwrap()];
            let (own, truth) = (object(&span.attributes), &call["truth"][field]);
            let stated =
                |key: &str| own.get(format!("spansieve.repeated.{key}")).unwrap_or(&own[key]).clone();
            let (found, expected) = match field {
                "error" => (json!(span.status.as_ref().unwrap().code), json!(2)),
                "finish_reason" => (own["gen_ai.response.finish_reasons"].clone(), json!([truth])),
                "cache_creation_tokens" => (stated(cache_write_key), truth.clone()),
                _ => (stated(standard_key(field)), truth.clone()),
            };
            assert_eq!(found, expected, "{field} of {} in {}", call["case"], set_up.name);
        }
    }
}

fn standard_key(field: &str) -> &str {
    match field {
        "provider" => "gen_ai.provider.name",
        "operation" => "gen_ai.operation.name",
        "request_model" => "gen_ai.request.model",
        "response_model" => "gen_ai.response.model",
        "response_id" => "gen_ai.response.id",
        "input_tokens" => "gen_ai.usage.input_tokens",
        "output_tokens" => "gen_ai.usage.output_tokens",
        "cache_read_tokens" => "gen_ai.usage.cache_read.input_tokens",
        "reasoning_tokens" => "gen_ai.usage.reasoning.output_tokens",
        _ => panic!("truth.json has a new field, {field}"),
    }
}

#[test]
fn every_carried_field_comes_out_under_its_standard_name() {
    for set_up in set_ups() {
        assert_carried(&set_up, "", "gen_ai.usage.cache_creation.input_tokens");
        assert_carried(&set_up, NEWEST, "gen_ai.usage.cache_write.input_tokens");
    }
}

#[test]
fn the_set_ups_agree_on_the_totals_however_they_are_batched() {
    for set_up in complete_set_ups() {
        let requests = set_up.requests(Signal::Traces);
        assert_eq!(totals(&run(GENAI, &requests)), (29_795, 2_467), "{}", set_up.name);
        assert_eq!(totals(&run(GENAI, &one_span_a_batch(&requests))), (29_795, 2_467), "{}", set_up.name);
    }
}

#[test]
fn parents_may_arrive_before_their_children() {
    // OpenLLMetry's own span of one call has a token too many, so there the order does matter.
    for set_up in complete_set_ups().iter().filter(|set_up| set_up.name != "openllmetry") {
        let mut backwards = one_span_a_batch(&set_up.requests(Signal::Traces));
        backwards.reverse();
        assert_eq!(totals(&run(GENAI, &backwards)), (29_795, 2_467), "{}", set_up.name);
    }
}

#[test]
fn a_second_pass_changes_nothing() {
    for set_up in set_ups() {
        let requests = [set_up.requests(Signal::Traces), set_up.requests(Signal::Logs)].concat();
        for config in [GENAI, NEWEST, BOTH_NAMES] {
            settled(config, &requests);
        }
    }
}

#[test]
fn spans_of_other_kinds_are_untouched() {
    let mut untouched = 0;
    for set_up in set_ups() {
        let requests = set_up.requests(Signal::Traces);
        for (before, after) in
            run(PASS_THROUGH, &requests).spans().iter().zip(run(BOTH_NAMES, &requests).spans())
        {
            if before.name == "POST" || before.attributes.is_empty() && !before.name.starts_with("chat ") {
                assert_eq!(*before, after);
                untouched += 1;
            }
        }
    }
    assert!(untouched > 30);
}

#[test]
fn no_content_is_lost_on_the_way() {
    let canaries = truth()["canaries"].take();
    let canaries: Vec<_> =
        canaries.as_object().unwrap().values().map(|canary| canary.as_str().unwrap()).collect();
    let found = |span: &Span| {
        let text = object(&span.attributes).to_string();
        canaries.iter().filter(|canary| text.contains(**canary)).collect::<Vec<_>>()
    };
    for set_up in set_ups() {
        let requests = set_up.requests(Signal::Traces);
        for (before, after) in run(PASS_THROUGH, &requests).spans().iter().zip(run(NEWEST, &requests).spans())
        {
            assert_eq!(found(before), found(&after), "{} in {}", before.name, set_up.name);
        }
    }
}

#[test]
fn a_tool_round_trip_has_the_same_messages_in_each_dialect() {
    let names = ["openllmetry-2025", "openinference", "vercel-ai-6", "otel-genai"];
    for set_up in set_ups().iter().filter(|set_up| names.contains(&set_up.name.as_str())) {
        let spans = by_id(&run(NEWEST, &set_up.requests(Signal::Traces)));
        let follow_ups = set_up.calls().iter().filter(|call| call["turn"] == 1);
        for call in follow_ups.filter(|call| call["case"].as_str().unwrap().ends_with("tool")) {
            let own = object(&spans[call["span_id"].as_str().unwrap()].attributes);
            let messages = own["gen_ai.input.messages"].as_array().unwrap().iter();
            let parts: Vec<&Value> = messages
                .filter(|message| message["role"] != "system")
                .flat_map(|message| message["parts"].as_array().unwrap())
                .collect();
            let kinds: Vec<_> = parts.iter().map(|part| &part["type"]).collect();
            assert_eq!(kinds, ["text", "tool_call", "tool_call_response"], "{}", set_up.name);
            assert!(parts[1]["arguments"]["query"].is_string(), "{}", set_up.name);
            assert_eq!((&parts[1]["name"], &parts[1]["id"]), (&json!("lookup_order"), &parts[2]["id"]));
            assert_eq!(own["gen_ai.output.messages"][0]["parts"][0]["type"], "text");
            assert_eq!(own["gen_ai.tool.definitions"][0]["name"], "lookup_order");
        }
    }
}

#[test]
fn tool_spans_are_known_in_each_dialect() {
    for set_up in set_ups() {
        let spans = by_id(&run(GENAI, &set_up.requests(Signal::Traces)));
        for id in set_up.truth["agent_loop"]["tool_span_ids"].as_array().into_iter().flatten() {
            let own = object(&spans[id.as_str().unwrap()].attributes);
            assert_eq!(own["gen_ai.operation.name"], "execute_tool", "{}", set_up.name);
            assert_eq!(own["gen_ai.tool.name"], "lookup_order", "{}", set_up.name);
            assert!(own["gen_ai.tool.call.arguments"].is_string(), "{}", set_up.name);
        }
    }
}

#[test]
fn logs_are_translated_too() {
    let mut inputs = BTreeSet::new();
    for set_up in set_ups() {
        for record in run(GENAI, &set_up.requests(Signal::Logs)).logs() {
            let own = object(&record.attributes);
            assert!(own["gen_ai.system"].is_null(), "{}", set_up.name);
            inputs.extend(own["gen_ai.usage.input_tokens"].as_u64().filter(|_| set_up.name == "openlit"));
        }
    }
    assert!(inputs.contains(&5343) && inputs.contains(&9435), "{inputs:?}");
}

#[test]
fn vllm_gets_standard_names_and_its_prompts_are_counted_once() {
    let run = settled("", &vllm_traces());
    let spans: Vec<_> = run.spans().iter().map(|span| object(&span.attributes)).collect();
    let sum = |key: &str| spans.iter().filter_map(|span| span[key].as_u64()).sum::<u64>();
    let count = |key: &str, value: &str| spans.iter().filter(|span| span[key] == value).count();
    assert_eq!(spans.len(), 799);
    assert_eq!(sum("spansieve.repeated.gen_ai.usage.input_tokens"), 38_023 - 36_985);
    assert_eq!(sum("gen_ai.usage.prompt_tokens") + sum("gen_ai.usage.completion_tokens"), 0);
    assert_eq!(totals(&run), (36_985, 3_463));
    assert_eq!(totals(&crate::run::run(GENAI, &one_span_a_batch(&vllm_traces()))), (36_985, 3_463));
    assert_eq!(count("gen_ai.provider.name", "vllm"), 391);
    assert_eq!(
        count("gen_ai.operation.name", "chat") + count("gen_ai.operation.name", "text_completion"),
        391
    );
    assert_eq!(BTreeSet::from_iter(services(&run)), ["load-client", "vllm"].map(String::from).into());

    assert_eq!((run.total("genai_spans_total"), run.total("genai_repeats_total")), (391, 7));
    let note = run.warning("model_unknown");
    assert_eq!(note.severity, Severity::Note);
    assert!(note.message.contains("391 request spans"), "{note}");
}
