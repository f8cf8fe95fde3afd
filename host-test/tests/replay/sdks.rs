//! The default pipeline on every SDK recording, through the component, against `truth.json`.

use std::fs;

use serde_json::Value;
use spansieve::Request;

use crate::run::*;

fn truth() -> Value {
    serde_json::from_slice(&fs::read(path("examples/recordings/sdks/truth.json")).unwrap()).unwrap()
}

fn setups(truth: &Value) -> impl Iterator<Item = (&String, &Value, Vec<Request>)> {
    let setups = truth["dialects"].as_object().unwrap();
    assert_eq!(setups.len(), 13);
    setups.iter().map(|(name, facts)| {
        let files = list(&facts["files"]).map(|file| format!("sdks/{name}/{}", file.as_str().unwrap()));
        (name, facts, files.flat_map(|file| recording(&file)).collect())
    })
}

#[test]
fn token_counts_come_out_under_standard_names_and_no_content_does() {
    let truth = truth();
    let secrets: Vec<_> = ["canaries", "emails"]
        .iter()
        .flat_map(|kind| truth[kind].as_object().unwrap())
        .filter(|(place, _)| *place != "error_message")
        .map(|(_, secret)| secret.as_str().unwrap())
        .collect();
    for (name, facts, input) in setups(&truth) {
        let replayed = replay("", &input);
        let (spans, text) = (replayed.spans(), replayed.text() + &replayed.report.to_json());
        assert_eq!(secrets.iter().find(|secret| text.contains(*secret)), None, "{name}");

        for call in list(&facts["calls"]) {
            let span = spans.iter().find(|span| span["spanId"] == call["span_id"]).unwrap();
            let carried = list(&call["carried"]).filter_map(Value::as_str);
            for field in carried.filter(|field| ["input_tokens", "output_tokens"].contains(field)) {
                // Where another span or a log record came first, this span is the repeat.
                let count = integer(span, &format!("gen_ai.usage.{field}"))
                    .or_else(|| integer(span, &format!("spansieve.repeated.gen_ai.usage.{field}")));
                assert_eq!(count, call["truth"][field].as_u64(), "{name}: {field} of {}", call["case"]);
            }
        }
    }
}

#[test]
fn costs_agree_with_pydantic_ais_own() {
    let (spans, truth) = (replay("", &recording("sdks/pydantic-ai/traces.jsonl")).spans(), truth());
    let priced: Vec<_> = list(&truth["dialects"]["pydantic-ai"]["calls"])
        .filter_map(|call| Some((call, call["library_cost"]["value"].as_f64()?)))
        .collect();
    assert_eq!(priced.len(), 27);
    for (call, expected) in priced {
        let ids: Vec<_> = list(&call["same_call_span_ids"]).chain([&call["span_id"]]).collect();
        let of_call = spans.iter().filter(|span| ids.contains(&&span["spanId"]));
        let cost: f64 = of_call.filter_map(|span| attribute(span, "gen_ai.usage.cost")?.as_f64()).sum();
        assert!((cost - expected).abs() < 1e-9, "{}: {cost} against {expected}", call["case"]);
    }
}

#[test]
fn a_tool_loop_is_caught_after_redaction() {
    let sampler = "tail_sampling: {policies: [{name: loops, type: tool_loop, tool_loop: {min_repeats: 5}}]}";
    let config = format!("processors: {{genai: {{}}, genai_redact: {{}}, {sampler}}}");
    let truth = truth();
    for (name, facts, input) in setups(&truth) {
        if list(&facts["agent_loop"]["tool_span_ids"]).next().is_some() {
            let kept = Vec::from_iter(replay(&config, &input).trace_ids());
            assert_eq!(kept, [facts["agent_loop"]["trace_id"].as_str().unwrap()], "{name}");
        }
    }
}
