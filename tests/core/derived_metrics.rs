use std::collections::BTreeMap;

use opentelemetry_proto::tonic::metrics::v1::{HistogramDataPoint, metric::Data, number_data_point};
use opentelemetry_proto::tonic::trace::v1::{Span, TracesData, span::SpanKind};
use prost::Message;
use serde_json::{Value, json};
use spansieve::{Options, Pipeline, Request, Signal};

use crate::build::{NOON, SECOND, protobuf, span, traces};
use crate::run::{PASS_THROUGH, Run, config_error, example, object, recording, run, vllm_traces};
use crate::workload::set_ups;

const TOKENS: &str = "gen_ai.client.token.usage";

fn derive(settings: &str) -> String {
    format!("processors: {{genai: , genai_cost: , genai_redact: , genai_metrics: {{{settings}}}}}")
}

/// The latest point of each series of a metric, with its labels. A counter's value is given as a sum.
pub fn series(run: &Run, name: &str) -> Vec<(Value, HistogramDataPoint)> {
    let points =
        run.metrics().into_iter().filter(|metric| metric.name == name).flat_map(|metric| match metric.data {
            Some(Data::Histogram(histogram)) => histogram.data_points,
            Some(Data::Sum(sum)) => Vec::from_iter(sum.data_points.into_iter().map(|point| {
                let sum = point.value.map(|value| match value {
                    number_data_point::Value::AsInt(int) => int as f64,
                    number_data_point::Value::AsDouble(double) => double,
                });
                HistogramDataPoint { attributes: point.attributes, sum, ..Default::default() }
            })),
            other => panic!("{other:?}"),
        });
    let latest: BTreeMap<_, _> = points.map(|point| (object(&point.attributes).to_string(), point)).collect();
    latest.into_values().map(|point| (object(&point.attributes), point)).collect()
}

/// The count and the sum over the series that have these labels.
pub fn totals(run: &Run, name: &str, labels: &Value) -> (u64, f64) {
    let fits = |own: &Value| labels.as_object().unwrap().iter().all(|(key, value)| own[key] == *value);
    let points = series(run, name).into_iter().filter(|(own, _)| fits(own));
    points.fold((0, 0.0), |(count, sum), (_, point)| (count + point.count, sum + point.sum()))
}

fn sum(run: &Run, name: &str) -> f64 {
    totals(run, name, &json!({})).1
}

fn tokens(run: &Run) -> [f64; 2] {
    ["input", "output"].map(|kind| totals(run, TOKENS, &json!({"gen_ai.token.type": kind})).1)
}

fn chat(trace: u64, more: &Value) -> Span {
    let mut own = json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 100});
    own.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    span(trace, &own)
}

fn one_span_a_batch(requests: &[Request]) -> Vec<Request> {
    let mut single = Vec::new();
    for data in run(PASS_THROUGH, requests).decoded::<TracesData>(Signal::Traces) {
        for resource in data.resource_spans {
            for scope in &resource.scope_spans {
                for span in &scope.spans {
                    let (mut resource, mut scope) = (resource.clone(), scope.clone());
                    scope.spans = vec![span.clone()];
                    resource.scope_spans = vec![scope];
                    single.push(protobuf(
                        Signal::Traces,
                        TracesData { resource_spans: vec![resource] }.encode_to_vec(),
                    ));
                }
            }
        }
    }
    single
}

#[test]
fn every_set_up_that_carries_all_usage_gives_the_true_totals_and_the_same_cost() {
    let library_costs = set_ups().into_iter().find(|set_up| set_up.name == "pydantic-ai").unwrap();
    let cost_of = |call: &Value| {
        let same = library_costs
            .calls()
            .iter()
            .find(|own| (&own["case"], &own["turn"]) == (&call["case"], &call["turn"]));
        same.unwrap()["library_cost"]["value"].as_f64().unwrap_or(0.0)
    };
    for set_up in set_ups().into_iter().filter(|set_up| set_up.carries_all_usage()) {
        let truth =
            |field: &str| set_up.calls().iter().filter_map(|call| call["truth"][field].as_f64()).sum::<f64>();
        let cost: f64 = set_up.calls().iter().map(cost_of).sum();
        let requests = set_up.requests(Signal::Traces);
        for requests in [one_span_a_batch(&requests), requests] {
            let run = run(&derive(""), &requests);
            assert_eq!(tokens(&run), [truth("input_tokens"), truth("output_tokens")], "{}", set_up.name);
            let derived = sum(&run, "spansieve.gen_ai.cost");
            let knows_cache = set_up.carries("cache_read_tokens") && set_up.carries("cache_creation_tokens");
            assert!(
                (derived - cost).abs() < 1e-9 || !knows_cache,
                "{}: {derived} is not {cost}",
                set_up.name
            );
            assert_eq!(run.warnings(), [], "{}", set_up.name);
        }
    }
}

#[test]
fn the_loop_is_counted_after_redaction_and_the_varied_calls_are_not() {
    for set_up in set_ups() {
        // One has no tool spans, but the calls that the model asked for are in its messages.
        let has_tool_spans = set_up.truth["agent_loop"]["tool_span_ids"] != json!([]);
        let loops = u8::from(has_tool_spans || set_up.name == "otel-openai-v2-latest");
        let run = run(&derive(""), &one_span_a_batch(&set_up.requests(Signal::Traces)));
        let counted =
            totals(&run, "spansieve.gen_ai.tool_loops", &json!({"gen_ai.tool.name": "lookup_order"})).1;
        assert_eq!(counted, f64::from(loops), "{}", set_up.name);
    }
}

#[test]
fn spans_that_are_sent_again_add_nothing() {
    let tool = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": "{}"});
    let run = run(&derive(""), &vec![traces(vec![chat(1, &json!({})), span(2, &tool)]); 3]);
    assert_eq!((tokens(&run), run.total("tool_loops_total")), ([100.0, 0.0], 0));
}

#[test]
fn calls_errors_cached_tokens_and_finish_reasons_are_the_workload_s() {
    let set_up = set_ups().into_iter().find(|set_up| set_up.name == "vercel-ai-6").unwrap();
    let truths: Vec<_> = set_up.calls().iter().map(|call| &call["truth"]).collect();
    let run = run(&derive(""), &set_up.requests(Signal::Traces));

    let durations = series(&run, "gen_ai.client.operation.duration");
    let calls = |failed: bool| {
        let chosen = durations.iter().filter(|(labels, _)| labels["error.type"].is_string() == failed);
        chosen.map(|(_, point)| point.count).sum::<u64>()
    };
    assert_eq!((calls(false), calls(true)), (27, 2));
    assert_eq!(totals(&run, "gen_ai.client.operation.time_to_first_chunk", &json!({})).0, 2);
    for (kind, field) in [("cache_read", "cache_read_tokens"), ("cache_write", "cache_creation_tokens")] {
        let cached = totals(&run, "spansieve.gen_ai.cached_tokens", &json!({"gen_ai.token.type": kind})).1;
        assert_eq!(cached, truths.iter().filter_map(|truth| truth[field].as_f64()).sum::<f64>());
    }
    let cut_short =
        totals(&run, "spansieve.gen_ai.finish_reasons", &json!({"gen_ai.response.finish_reason": "length"}));
    assert_eq!(cut_short.1, 2.0);
}

#[test]
fn the_newer_conventions_have_their_own_names() {
    let run =
        run(&derive("conventions: genai-0.1"), &recording(Signal::Traces, "sdks/pydantic-ai/traces.jsonl"));
    assert_eq!(totals(&run, "gen_ai.client.inference.operation.input_tokens", &json!({})), (28, 29_776.0));
    assert_eq!(totals(&run, "gen_ai.client.embeddings.operation.input_tokens", &json!({})), (1, 19.0));
    let unknown = json!({"gen_ai.token.modality": "unknown"});
    assert_eq!(totals(&run, "gen_ai.client.inference.usage.output_tokens", &unknown).1, 2467.0);
    assert_eq!(totals(&run, "gen_ai.client.inference.duration", &json!({})).0, 28);
    assert!(series(&run, TOKENS).is_empty());
}

#[test]
fn vllm_s_spans_give_the_recorded_figures() {
    let facts: Value =
        serde_json::from_slice(&std::fs::read(example("recordings/vllm/facts.json")).unwrap()).unwrap();
    let facts = &facts["llm_request"];
    let run = run(&derive(""), &vllm_traces());
    assert_eq!(tokens(&run), [36_985.0, 3463.0]);
    for (name, mean) in
        [("gen_ai.server.time_to_first_token", "mean_ttft"), ("spansieve.gen_ai.time_in_queue", "mean_queue")]
    {
        let (count, sum) = totals(&run, name, &json!({"service.name": "vllm"}));
        assert_eq!(count, 391);
        assert!((sum / 391.0 - facts["all"][mean].as_f64().unwrap()).abs() < 1e-9, "{name}");
    }
    let over = |seconds: f64| -> u64 {
        let points = series(&run, "gen_ai.server.time_to_first_token").into_iter().map(|(_, point)| point);
        let bound = |point: &HistogramDataPoint| {
            point.explicit_bounds.iter().position(|own| *own == seconds).unwrap()
        };
        points.map(|point| point.bucket_counts[bound(&point) + 1..].iter().sum::<u64>()).sum()
    };
    assert_eq!([over(10.0), over(20.0), over(30.0)], [71, 27, 0]);
    assert_eq!(totals(&run, "gen_ai.server.request.duration", &json!({})).0, 391);
    assert_eq!(totals(&run, "gen_ai.server.time_per_output_token", &json!({})).0, 391 - 101);
    assert_eq!(sum(&run, "spansieve.gen_ai.unpriced_calls"), 384.0);
    assert!(series(&run, "gen_ai.client.operation.duration").is_empty());
}

#[test]
fn a_call_is_timed_on_both_sides_and_its_tokens_are_counted_on_one() {
    let client = chat(1, &json!({"gen_ai.usage.output_tokens": 5}));
    let latency = json!({"gen_ai.usage.output_tokens": 5, "gen_ai.latency.time_to_first_token": 0.2});
    let (kind, parent_span_id) = (SpanKind::Server.into(), client.span_id.clone());
    let engine = Span { kind, parent_span_id, span_id: vec![9; 8], ..chat(1, &latency) };
    for spans in [[&client, &engine], [&engine, &client]] {
        let run = run(&derive(""), &spans.map(|span| traces(vec![span.clone()])));
        assert_eq!(tokens(&run), [100.0, 5.0]);
        assert_eq!(totals(&run, "gen_ai.client.operation.duration", &json!({})), (1, 1.0));
        assert_eq!(totals(&run, "gen_ai.server.time_per_output_token", &json!({})), (1, 0.2));
    }
}

#[test]
fn totals_before_a_sampler_are_whole_and_after_one_come_with_a_warning() {
    let requests = [traces((0..1000).map(|trace| chat(trace, &json!({}))).collect())];
    let sampler = "tail_sampling: {policies: [{name: tenth, type: probabilistic, probabilistic: {sampling_percentage: 10}}]}";
    let before = run(&format!("processors: {{genai_metrics: , {sampler}}}"), &requests);
    assert!(before.spans().len() < 150);
    assert_eq!((tokens(&before)[0], before.warnings()), (100_000.0, vec![]));

    let after = run(&format!("processors: {{{sampler}, genai_metrics: }}"), &requests);
    assert!(
        (tokens(&after)[0] - 1000.0 * after.spans().len() as f64).abs() < 1.0,
        "each span stands for ten"
    );
    assert!(after.warning("metrics_after_sampler").message.contains("tail_sampling"));
}

#[test]
fn a_sum_over_one_name_counts_each_request_once_where_the_source_sends_it_too() {
    let openlit = set_ups().into_iter().find(|set_up| set_up.name == "openlit").unwrap().all_requests();
    let both = run(&derive(""), &openlit);
    let message = both.warning("duplicate_metrics").message;
    assert!(message.contains("gen_ai.client.token.usage, from \"support-openlit\""), "{message}");
    assert_eq!(tokens(&both), tokens(&run("", &openlit)));
    assert_eq!(sum(&both, "spansieve.gen_ai.client.token.usage"), 29_795.0 + 2_467.0);

    // The spans come first here, so some series have left under the standard name and must be ended.
    let vllm = [vllm_traces(), recording(Signal::Metrics, "vllm/metrics.jsonl")].concat();
    let name = "gen_ai.server.time_to_first_token";
    let both = run(&derive(""), &vllm);
    assert_eq!(totals(&both, name, &json!({})), totals(&run("", &vllm), name, &json!({})));
    assert_eq!(totals(&both, &format!("spansieve.{name}"), &json!({})).0, 391);
}

/// The start, end and sum of each point that is sent while calls come at 0 s and 70 s.
fn timeline(settings: &str) -> Vec<(u64, u64, f64)> {
    let mut run = Run::new(&derive(settings), Options::new(1));
    for second in 0..=130 {
        let now = Some(NOON + second * SECOND);
        if second % 70 == 0 {
            run.send(&traces(vec![chat(second, &json!({}))]), now);
        }
        run.tick(now);
    }
    run.drain();
    let sent =
        run.metrics().into_iter().filter(|metric| metric.name == TOKENS).map(|metric| match metric.data {
            Some(Data::Histogram(mut histogram)) => histogram.data_points.remove(0),
            other => panic!("{other:?}"),
        });
    let second = |time| (time - NOON) / SECOND;
    sent.map(|point| (second(point.start_time_unix_nano), second(point.time_unix_nano), point.sum()))
        .collect()
}

#[test]
fn metrics_leave_at_each_interval_and_at_the_end() {
    assert_eq!(timeline(""), [(0, 60, 100.0), (0, 120, 200.0)]);
    assert_eq!(timeline("temporality: delta"), [(0, 60, 100.0), (60, 120, 100.0)]);
    assert_eq!(timeline("interval: 10m"), [(0, 130, 200.0)]);
}

#[test]
fn users_add_labels_and_choose_buckets() {
    let settings = "dimensions: [gen_ai.agent.name, {name: absent}], buckets: {tokens: [100, 200]}";
    let run = run(&derive(settings), &[traces(vec![chat(1, &json!({"gen_ai.agent.name": "clerk"}))])]);
    let (labels, point) = series(&run, TOKENS).remove(0);
    let expected = json!({
        "service.name": "shop", "gen_ai.operation.name": "chat", "gen_ai.agent.name": "clerk", "gen_ai.token.type": "input",
    });
    assert_eq!((labels, point.bucket_counts), (expected, vec![1, 0, 0]));
}

#[test]
fn series_past_the_limit_are_folded_and_totals_stay_right() {
    let spans =
        (0..6000).map(|trace| chat(trace, &json!({"gen_ai.request.model": format!("model-{trace}")})));
    let run = run("processors: {genai_metrics: {max_series: 1000}}", &[traces(spans.collect())]);
    assert_eq!(run.total("derived_series"), 3 * 1001, "tokens, duration and unpriced calls overflow");
    assert_eq!(tokens(&run)[0], 600_000.0);
    assert!(totals(&run, TOKENS, &json!({"otel.metric.overflow": true})).0 > 0);
    run.warning("series_overflow");
}

#[test]
fn a_host_without_a_timer_is_pointed_to_the_collector() {
    let error = Pipeline::new(&derive(""), Options::new(1).set_can_hold(false)).err().unwrap();
    assert!(error.message.contains("Collector"), "{error}");
}

#[test]
fn mistakes_in_the_settings_are_refused() {
    for (settings, message) in [
        ("dimensions: [gen_ai.prompt]", "can hold content"),
        ("buckets: {duration: [2, 1]}", "rising order"),
        ("buckets: {durations: [1]}", "the nearest is \"duration\""),
        ("interval: 0s", "at least 1s"),
    ] {
        let error = config_error(&derive(settings));
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn a_clock_at_the_end_of_time_does_not_release_for_ever() {
    let mut run = Run::new(&derive(""), Options::new(1));
    run.send(&traces(vec![chat(1, &json!({}))]), Some(u64::MAX));
    assert_eq!(run.batches.iter().filter(|batch| batch.signal == Signal::Metrics).count(), 1);
}

#[test]
fn a_dimension_that_could_leak_is_refused() {
    assert!(config_error(&derive("dimensions: [exception.message]")).to_string().contains("leak"));
}

#[test]
fn the_policy_and_the_metric_count_each_tool_call_once() {
    let tool = |id: u8, parent: u8| {
        let own = json!({"gen_ai.tool.name": "search", "gen_ai.tool.call.arguments": "{}"});
        Span { span_id: vec![id; 8], parent_span_id: vec![parent; 8], ..span(1, &own) }
    };
    let config = "processors: {genai_metrics: , tail_sampling: {policies: [{name: loops, type: tool_loop}]}}";
    let loops = |spans: &[Span]| {
        let run = run(config, &Vec::from_iter(spans.iter().map(|span| traces(vec![span.clone()]))));
        [run.total("tool_loops_total"), run.total("traces_kept_total")]
    };
    // Two calls, each in two spans that arrive in either order, and one span sent again.
    let twice = [tool(1, 9), tool(2, 1), tool(4, 3), tool(3, 9), tool(3, 9)];
    assert_eq!(loops(&twice), [0, 0]);
    assert_eq!(loops(&[&twice[..], &[tool(5, 9)]].concat()), [1, 1]);
}
