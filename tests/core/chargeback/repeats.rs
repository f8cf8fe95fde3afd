use super::*;
use crate::derived_metrics::totals;
use crate::run::{Run, object, run};

/// What a backend gets that adds one attribute up over all spans and log records.
fn plain_sum(run: &Run, key: &str) -> f64 {
    let attributes = run
        .spans()
        .into_iter()
        .map(|span| span.attributes)
        .chain(run.logs().into_iter().map(|record| record.attributes));
    attributes.filter_map(|own| object(&own)[key].as_f64()).sum()
}

/// The dollars and the codes of the warnings, which must be the same forwards and backwards.
fn outcome(mut requests: Vec<Request>) -> (f64, Vec<String>) {
    let outcomes = [(); 2].map(|()| {
        let run = run(&config(""), &requests);
        requests.reverse();
        let dollars = plain_sum(&run, "gen_ai.usage.cost");
        assert_eq!(totals(&run, "spansieve.gen_ai.cost", &json!({})).1, dollars);
        (dollars, Vec::from_iter(run.warnings().into_iter().map(|warning| warning.code)))
    });
    assert_eq!(outcomes[0], outcomes[1]);
    outcomes[0].clone()
}

fn sibling(library: &str, id: u64, times: (u64, u64), more: &Value) -> Request {
    from(library, vec![step(1, (id, 1), times, &chat(more))])
}

fn log(library: &str, span: &Span, own: &Value) -> Request {
    let record = json!({
        "timeUnixNano": span.end_time_unix_nano.to_string(), "attributes": attributes(own),
        "traceId": hex::encode(&span.trace_id), "spanId": hex::encode(&span.span_id),
    });
    let data =
        json!({"resourceLogs": [{"scopeLogs": [{"scope": {"name": library}, "logRecords": [record]}]}]});
    Request { signal: Signal::Logs, encoding: spansieve::Encoding::Json, payload: data.to_string().into() }
}

#[test]
fn two_libraries_without_an_id_are_joined_by_time_model_and_counts() {
    let (none, outer) = (json!({}), sibling("framework", 2, (0, 9), &json!({})));
    let with = |inner| outcome(vec![outer.clone(), inner]);
    assert_eq!(
        with(sibling("sdk", 3, (1, 8), &json!({"gen_ai.request.model": "m-2026-01-01"}))),
        (1.0, vec![])
    );
    assert_eq!(with(sibling("framework", 3, (1, 8), &none)), (2.0, vec![]));
    assert_eq!(with(sibling("sdk", 3, (10, 12), &none)), (2.0, vec![]));
    assert_eq!(with(sibling("sdk", 3, (1, 8), &json!({"gen_ai.request.model": "mini"}))).0, 2.0);
    let two = vec![outer.clone(), sibling("sdk", 3, (1, 4), &none), sibling("sdk", 4, (5, 8), &none)];
    assert_eq!(outcome(two), (2.0, vec![]));
}

#[test]
fn a_likely_repeat_is_warned_of_with_the_sum_at_stake() {
    let outer = sibling("framework", 2, (0, 9), &json!({}));
    let other_output = sibling("sdk", 3, (1, 8), &json!({"gen_ai.usage.output_tokens": 49}));
    let other_trace = from("sdk", vec![step(2, (1, 0), (1, 8), &chat(&json!({})))]);
    let beneath = from("framework", vec![step(1, (4, 3), (1, 8), &chat(&json!({})))]);
    let between = from("http", vec![step(1, (3, 2), (1, 8), &json!({}))]);
    for (cause, later) in [
        ("counts_differ", vec![other_output]),
        ("other_trace", vec![other_trace]),
        ("late_parent", vec![beneath, between]),
    ] {
        let warning = run(&config(""), &[vec![outer.clone()], later].concat()).warning("possible_repeat");
        assert_eq!(warning.cause, cause);
        assert!(warning.message.contains("tokens and $1 at stake"), "{warning}");
    }
}

#[test]
fn a_sum_and_its_calls_count_once_in_every_order() {
    let sum = json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 2_000_000, "gen_ai.usage.output_tokens": 100});
    let mut spans = vec![
        step(1, (1, 0), (0, 9), &sum),
        step(1, (2, 1), (0, 9), &json!({})),
        step(1, (3, 2), (1, 2), &chat(&json!({}))),
        step(1, (4, 2), (3, 4), &chat(&json!({}))),
    ];
    for seed in 0..20 {
        let requests: Vec<_> = spans.iter().map(|span| from("app", vec![span.clone()])).collect();
        assert_eq!(outcome(requests.clone()), (2.0, vec![]), "seed {seed}");
        let usage = &findings_by_tenant(Some(&config("")), requests)["usage"];
        let row = ["name", "calls", "input_tokens", "unpriced_calls"]
            .map(|field| usage["by_model"][0][field].clone());
        assert_eq!(json!(row), json!(["m", 2, 2_000_000, 0]), "seed {seed}");
        fastrand::Rng::with_seed(seed).shuffle(&mut spans);
    }
}

#[test]
fn a_parent_without_counts_is_no_call_of_its_own() {
    let silent = from("app", vec![step(1, (1, 0), (0, 9), &json!({"gen_ai.operation.name": "chat"}))]);
    let requests = vec![silent, sibling("sdk", 2, (1, 8), &json!({}))];
    assert_eq!(run(&config(""), &requests).news.iter().find(|news| news.code == "usage_missing"), None);
    assert_eq!(findings_by_tenant(None, requests)["usage"]["calls"], 1);
}

#[test]
fn a_log_record_and_its_span_are_one_call() {
    let call = step(1, (2, 1), (0, 9), &chat(&json!({})));
    let counts = json!({"gen_ai.usage.input_tokens": 1_000_000, "gen_ai.usage.output_tokens": 50});
    for own in [counts, chat(&json!({}))] {
        let requests =
            vec![log("app", &call, &own), log("app", &call, &own), from("app", vec![call.clone()])];
        let run = run(&config(""), &requests[1..]);
        assert_eq!(
            (plain_sum(&run, "gen_ai.usage.input_tokens"), plain_sum(&run, "gen_ai.usage.cost")),
            (1e6, 1.0)
        );
        assert_eq!(
            totals(&run, "gen_ai.client.token.usage", &json!({"gen_ai.request.model": "m"})),
            (2, 1_000_050.0)
        );
        assert_eq!(findings_by_tenant(None, requests)["usage"]["calls"], 1);
    }
}

#[test]
fn metrics_and_policies_on_traces_see_a_call_that_was_counted_on_a_log_record() {
    let config = format!(
        "processors: {{{PRICES}, genai_metrics: , tail_sampling: {{policies: [{{name: costly, type: genai_usage, genai_usage: {{min_cost: 1}}}}]}}}}
service: {{pipelines: {{logs: {{processors: [genai, genai_cost]}}, traces: {{processors: [genai, genai_cost, genai_metrics, tail_sampling]}}}}}}"
    );
    let call = step(1, (2, 1), (0, 9), &chat(&json!({})));
    let run = run(&config, &[log("app", &call, &chat(&json!({}))), from("app", vec![call])]);
    assert_eq!((run.spans().len(), plain_sum(&run, "gen_ai.usage.cost")), (1, 1.0));
    assert_eq!(totals(&run, "gen_ai.client.token.usage", &json!({})).1, 1_000_050.0);
    assert_eq!(totals(&run, "spansieve.gen_ai.cost", &json!({})).1, 1.0);
}

#[test]
fn a_later_span_that_shows_another_cost_is_reported_and_the_first_stands() {
    let cached = json!({"gen_ai.usage.cache_read.input_tokens": 1_000_000});
    let run =
        run(&config(""), &[sibling("framework", 2, (0, 9), &json!({})), sibling("sdk", 3, (1, 8), &cached)]);
    assert_eq!(plain_sum(&run, "gen_ai.usage.cost"), 1.0);
    assert!(run.warning("cost_differs").message.contains("$0.9 less"));
}

#[test]
fn a_repeat_keeps_no_count_in_any_spelling() {
    let own = json!({"openinference.span.kind": "LLM", "llm.token_count.prompt": 9, "llm.token_count.completion": 2, "llm.token_count.total": 11});
    let requests = [from("app", vec![step(1, (2, 1), (1, 8), &own), step(1, (1, 0), (0, 9), &own)])];
    let run = run("processors: {genai: {keep_originals: true}}", &requests);
    let keys = [
        "gen_ai.usage.input_tokens",
        "llm.token_count.prompt",
        "llm.token_count.total",
        "spansieve.repeated.llm.token_count.total",
    ];
    assert_eq!(keys.map(|key| plain_sum(&run, key)), [9.0, 9.0, 11.0, 11.0]);
}

#[test]
fn a_later_pass_keeps_a_cost_at_the_users_own_prices() {
    let own = "processors: {genai: , genai_cost: {prices: [{model: gpt-4o, input: 1, output: 0}]}}";
    let first = run(own, &[from("app", vec![span(1, &chat(&json!({"gen_ai.request.model": "gpt-4o"})))])]);
    assert_eq!(plain_sum(&run("", &first.batches), "gen_ai.usage.cost"), 1.0);
    assert_eq!(findings_by_tenant(None, first.batches)["usage"]["cost_usd"], 1.0);
}

#[test]
fn an_unknown_librarys_counts_are_warned_of_unless_they_repeat_a_calls() {
    let known = sibling("sdk", 3, (1, 8), &json!({}));
    for own in [
        json!({"acme.promptTokens": 7}),
        json!({"input_tokens": 7}),
        json!({"acme.usage": r#"{"prompt_tokens": 7}"#}),
    ] {
        let unknown = |times| from("acme", vec![step(1, (2, 1), times, &own)]);
        let warning = run("", &[known.clone(), unknown((20, 21))]).warning("usage_missing");
        assert!(warning.message.contains(own.as_object().unwrap().keys().next().unwrap()), "{warning}");
        assert_eq!(outcome(vec![known.clone(), unknown((0, 9))]), (1.0, vec![]));
    }
}

#[test]
fn counts_in_a_log_record_s_body_count_once_or_are_warned_of() {
    let call = step(1, (2, 1), (0, 1), &chat(&json!({})));
    let in_body = |fields: &Value| {
        let mut request = log("app", &call, &json!({}));
        let mut data: Value = serde_json::from_slice(&request.payload).unwrap();
        data["resourceLogs"][0]["scopeLogs"][0]["logRecords"][0]["body"] =
            json!(crate::build::any_value(fields));
        request.payload = data.to_string().into();
        request
    };
    let standard = in_body(&chat(&json!({})));
    assert_eq!(outcome(vec![standard.clone()]), (1.0, vec![]));
    assert_eq!(outcome(vec![standard, from("sdk", vec![call.clone()])]), (1.0, vec![]));
    let unknown = in_body(&json!({"model": "m", "usage": {"prompt_tokens": 7}}));
    assert_eq!(outcome(vec![unknown]), (0.0, vec!["usage_missing".to_owned()]));
}
