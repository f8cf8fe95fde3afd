use opentelemetry_proto::tonic::trace::v1::Span;
use serde_json::{Value, json};
use spansieve::Signal;

use super::{assert_close, inspect, inspect_with, list, recorded, sum};
use crate::build::{span, traces, traces_from};
use crate::run::{recording, vllm_traces};

/// A span of trace 0 whose id is `id`.
fn child(id: u64, parent: u64, attributes: &Value) -> Span {
    let [span_id, parent_span_id] = [id, parent].map(|id| id.to_be_bytes().to_vec());
    Span { span_id, parent_span_id, ..span(0, attributes) }
}

fn engine_wait(total: f64, queue: f64, prefill: f64) -> Value {
    json!({
        "gen_ai.latency.time_to_first_token": total,
        "gen_ai.latency.time_in_queue": queue,
        "gen_ai.latency.time_in_model_prefill": prefill,
    })
}

#[test]
fn slow_first_tokens_are_split_as_recorded_at_every_threshold() {
    let facts = recorded("vllm/facts.json");
    for (threshold, expected) in facts["llm_request"]["ttft_over"].as_object().unwrap() {
        let waits = &inspect_with(None, threshold.parse().unwrap(), &vllm_traces())["first_token"];
        for (field, fact) in [
            ("count", "count"),
            ("mean", "mean_ttft"),
            ("mean_queue", "mean_queue"),
            ("mean_prefill", "mean_prefill"),
            ("mean_other", "mean_residual"),
            ("queue_over_prefill", "queue_over_prefill"),
        ] {
            assert_close(&waits["slow"][field], expected[fact].clone());
            assert_close(&waits["all"][field], facts["llm_request"]["all"][fact].clone());
        }
        assert_eq!(waits["causes"][0]["cause"], if threshold == "0.25" { "prefill" } else { "queue" });
        assert_close(&expected["count"], sum(&waits["causes"], "count"));
        assert_close(&expected["count"], sum(&waits["over_time"], "slow"));
        assert_close(&expected["count"], sum(&waits["by_server"], "slow"));
        assert_eq!(sum(&waits["over_time"], "requests"), 391.0);
    }
}

#[test]
fn each_server_has_its_own_causes() {
    let server = |name, trace, wait| {
        traces_from(&json!({"service.name": "llm", "k8s.pod.name": name}), vec![span(trace, &wait)])
    };
    let waits = &inspect(&[
        server("a", 1, engine_wait(5.0, 4.0, 0.5)),
        server("b", 2, engine_wait(5.0, 0.5, 4.0)),
        server("b", 3, engine_wait(5.0, 0.5, 0.5)),
        server("b", 4, engine_wait(0.1, 0.0, 0.1)),
    ])["first_token"];
    let row = |row: &Value| json!(["name", "requests", "queue", "prefill", "other"].map(|field| &row[field]));
    let rows: Vec<_> = list(&waits["by_server"]).iter().map(row).collect();
    assert_eq!(rows, [json!(["llm b", 3, 0, 1, 1]), json!(["llm a", 1, 1, 0, 0])]);
    assert_eq!(waits["fast"]["count"], 1);
}

#[test]
fn a_clients_wait_counts_only_where_no_engine_timed_it_and_has_no_parts() {
    let client =
        span(0, &json!({"gen_ai.operation.name": "chat", "gen_ai.response.time_to_first_chunk": 3.0}));
    let alone = &inspect(&[traces(vec![client.clone()])])["first_token"];
    assert_eq!((&alone["slow"]["mean"], &alone["slow"]["mean_queue"]), (&json!(3.0), &Value::Null));
    assert_eq!(alone["causes"][0]["cause"], "unknown");

    let below = traces(vec![child(2, 1, &json!({})), child(3, 2, &engine_wait(2.5, 2.0, 0.5))]);
    let both = &inspect(&[below, traces(vec![client])])["first_token"];
    assert_eq!((&both["all"]["count"], &both["slow"]["mean"]), (&json!(1), &json!(2.5)));
}

#[test]
fn start_up_is_the_recorded_tree_with_self_times() {
    fn flatten<'v>(steps: &'v Value, depth: usize, flat: &mut Vec<(usize, &'v Value)>) {
        for step in list(steps) {
            flat.push((depth, step));
            flatten(&step["children"], depth + 1, flat);
        }
    }
    let (facts, findings, mut expected) = (recorded("vllm/facts.json"), inspect(&vllm_traces()), Vec::new());
    flatten(&facts["startup"], 0, &mut expected);
    let [startup] = list(&findings["startup"]) else { panic!("the server started once") };
    assert_close(&startup["seconds"], facts["traces"]["duration"]["max"].clone());
    assert_eq!(list(&startup["steps"]).len(), expected.len());
    for (step, (depth, fact)) in list(&startup["steps"]).iter().zip(expected) {
        assert_eq!((&step["name"], &step["depth"]), (&fact["name"], &json!(depth)));
        assert_close(&step["seconds"], fact["seconds"].clone());
        assert_close(&step["offset"], fact["start_offset"].clone());
    }
    let self_time = |index: usize| &startup["steps"][index]["self_seconds"];
    // Its one child starts 30 s in, and outlasts it.
    assert_close(self_time(1), 30.349_925_691 - 0.000_177_272);
    // Its first child ends with it, and its second starts after it has ended.
    assert_close(self_time(3), 44.012_034_332 - 9.455_154_68);
}

#[test]
fn vllms_calls_are_counted_once_even_if_the_file_is_given_twice() {
    for (copies, duplicates) in [(1, 0), (2, 799)] {
        let findings = inspect(&vec![vllm_traces(); copies].concat());
        let usage = &findings["usage"];
        assert_eq!(
            json!([usage["calls"], usage["input_tokens"], usage["output_tokens"]]),
            json!([384, 36_985, 3463])
        );
        assert_eq!(
            (&usage["unpriced_calls"], &usage["by_model"][0]["cost_usd"]),
            (&json!(384), &Value::Null)
        );
        assert_eq!(usage["cache_share"], Value::Null, "vLLM's spans do not say");
        assert_eq!(findings["input"]["traces"], 404);
        assert_eq!(findings["first_token"]["slow"]["count"], 119);
        assert_eq!(findings["soundness"]["duplicate_spans"], duplicates);
    }
}

#[test]
fn vllm_is_sound_but_for_its_name() {
    let found = &inspect(&vllm_traces())["soundness"];
    assert_eq!(found["unnamed_services"], json!([{"name": "unknown_service:python", "count": 404}]));
    assert_eq!((&found["content"], &found["missing_parents"]), (&json!([]), &json!([])));
    assert_eq!(found["dialects"][0]["name"], "vllm");
    let renamed = json!({"name": "gen_ai.usage.prompt_tokens → gen_ai.usage.input_tokens", "count": 391});
    assert!(list(&found["keys_changed"]).contains(&renamed), "{found}");
}

#[test]
fn without_the_clients_batches_the_engines_spans_miss_their_parents() {
    let mut engine = recording(Signal::Traces, "vllm/traces.jsonl");
    engine.retain(|request| !String::from_utf8_lossy(&request.payload).contains("load-client"));
    assert_eq!(sum(&inspect(&engine)["soundness"]["missing_parents"], "count"), 391.0 - 8.0);
}

#[test]
fn every_sdk_gives_the_true_usage_and_the_one_loop_and_shows_no_content() {
    let truth = recorded("sdks/truth.json");
    for (folder, expected) in truth["dialects"].as_object().unwrap() {
        let findings = inspect(&recording(Signal::Traces, &format!("sdks/{folder}/traces.jsonl")));
        assert!(!findings.to_string().contains("CANARY"), "{folder}");

        let (usage, calls) = (&findings["usage"], list(&expected["calls"]));
        for field in ["input_tokens", "output_tokens"] {
            let served = calls.iter().filter(|call| call["truth"][field].as_u64() > Some(0));
            if served.clone().all(|call| list(&call["carried"]).contains(&json!(field))) {
                let total: f64 = served.filter_map(|call| call["truth"][field].as_f64()).sum();
                assert_eq!(usage[field].as_f64(), Some(total), "{folder} {field}");
                assert_eq!(sum(&usage["by_model"], field), total, "{folder} {field}");
            }
        }

        let agent = &expected["agent_loop"];
        let has_loop = !list(&agent["tool_span_ids"]).is_empty() || folder == "otel-openai-v2-latest";
        let loops = list(&findings["tool_loops"])
            .iter()
            .map(|own| json!([own["trace_id"], own["tool"], own["repeats"]]));
        let expected = has_loop.then(|| json!([agent["trace_id"], agent["tool"], 6]));
        assert_eq!(Vec::from_iter(loops), Vec::from_iter(expected), "{folder}");
    }
}

#[test]
fn costs_errors_and_finish_reasons_agree_with_pydantic_ai() {
    let truth = recorded("sdks/truth.json");
    let calls = list(&truth["dialects"]["pydantic-ai"]["calls"]);
    let findings = inspect(&recording(Signal::Traces, "sdks/pydantic-ai/traces.jsonl"));
    let usage = &findings["usage"];
    let cost = |call: &Value| call["library_cost"]["value"].as_f64().unwrap_or(0.0);
    assert_close(&usage["cost_usd"], calls.iter().map(cost).sum::<f64>());
    assert_eq!((&usage["calls"], &usage["errors"]), (&json!(29), &json!(2)));
    assert_close(&usage["cache_share"], f64::from(1792 + 1152 + 4096 + 2304) / 29_795.0);
    assert!(list(&usage["finish_reasons"]).contains(&json!({"name": "length", "count": 2})));
    let dearest = calls.iter().max_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap();
    assert_eq!(usage["dearest_traces"][0]["trace_id"], dearest["trace_id"]);
    assert!(list(&findings["soundness"]["content"]).iter().any(|key| key["name"] == "gen_ai.input.messages"));
}

#[test]
fn a_call_belongs_to_the_agent_above_it_which_may_come_later() {
    let usage = &inspect(&recording(Signal::Traces, "sdks/otel-genai/traces.jsonl"))["usage"];
    // Both runs of the agent make seven calls, and only the agent's own span has its name.
    assert_eq!(
        json!([usage["by_agent"][0]["name"], usage["by_agent"][0]["calls"]]),
        json!(["support_agent", 14])
    );
}

#[test]
fn a_config_lends_its_prices_and_its_sampling_hides_nothing() {
    let config = "
processors:
  tail_sampling: {decision_wait: 5m, policies: [{name: long, type: latency, latency: {threshold_ms: 10000}}]}
  transform: {trace_statements: ['set(span.attributes[\"gen_ai.request.model\"], \"smol\")']}
  genai_cost: {prices: [{model: smol, input: 1, output: 2}]}";
    let findings = inspect_with(Some(config), 1.0, &vllm_traces());
    assert_close(&findings["usage"]["cost_usd"], (36_985.0 + 2.0 * 3463.0) / 1e6);
    assert_eq!(findings["config"]["traces"]["kept"], 82);
}

#[test]
fn a_signal_that_the_config_refuses_is_still_inspected() {
    let config = "{processors: {genai: }, service: {pipelines: {logs: {processors: [genai]}}}}";
    let findings = inspect_with(Some(config), 1.0, &vllm_traces());
    assert_eq!(findings["first_token"]["slow"]["count"], 119);
    assert_eq!(findings["config"]["warnings"][0]["code"], "no_pipeline");
}

#[test]
fn rings_long_chains_and_endless_names_do_no_harm() {
    let call = |model: u64| json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": model.to_string(), "gen_ai.usage.input_tokens": 1});
    let mut spans: Vec<_> = (1..=20_000).map(|id| child(id, id % 20_000 + 1, &json!({}))).collect();
    spans.extend((1..=20_100).map(|trace| span(trace, &call(trace))));
    let findings = inspect(&[traces(spans)]);
    assert_eq!(findings["input"]["traces"], 20_101);
    assert_eq!(list(&findings["usage"]["by_model"]).len(), 20_001);
    assert!(list(&findings["warnings"]).iter().any(|warning| warning["code"] == "series_limit"));
    assert_eq!(sum(&findings["usage"]["by_model"], "calls"), 20_100.0);
}
