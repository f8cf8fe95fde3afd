use super::*;
use crate::derived_metrics::{series, totals};
use crate::run::{Run, run};

const BY_TENANT: &str = "dimensions: [tenant.id], interval: 1s";
const COST: &str = "spansieve.gen_ai.cost";

fn cost_of(run: &Run, tenant: impl Into<Value>) -> f64 {
    totals(run, COST, &json!({"tenant.id": tenant.into()})).1
}

fn tenant(name: impl Into<Value>) -> Value {
    json!({"tenant.id": name.into()})
}

fn at(second: u64) -> Option<u64> {
    Some(NOON + second * SECOND)
}

#[test]
fn cost_waits_for_the_nearest_ancestor_in_any_order() {
    let mut spans = vec![
        step(1, (3, 2), (0, 1), &chat(&json!({}))),
        step(1, (4, 1), (2, 3), &chat(&json!({}))),
        step(1, (5, 2), (4, 5), &chat(&tenant("own"))),
        step(1, (2, 1), (0, 5), &tenant("inner")),
        step(1, (1, 0), (0, 6), &tenant("outer")),
        step(2, (1, 0), (0, 1), &chat(&json!({}))),
    ];
    for seed in 0..20 {
        let requests: Vec<_> = spans.iter().map(|span| from("app", vec![span.clone()])).collect();
        let run = run(&config(BY_TENANT), &requests);
        assert_eq!(["own", "inner", "outer"].map(|name| cost_of(&run, name)), [1.0; 3], "seed {seed}");
        assert!(run.warning("dimension_missing").message.starts_with("1 call with 1000050 tokens and $1 "));
        let rows = tenant_rows(&findings_by_tenant(Some(&config("")), requests));
        assert_eq!(rows, json!({"own": 1.0, "inner": 1.0, "outer": 1.0, "(none)": 1.0}));
        fastrand::Rng::with_seed(seed).shuffle(&mut spans);
    }
}

#[test]
fn only_tokens_and_cost_wait_and_no_longer_than_the_trace_is_idle() {
    let mut run = Run::new(&config(BY_TENANT), Options::new(1));
    for (trace, second) in [(1, 0), (2, 0)] {
        run.send(&from("app", vec![step(trace, (2, 1), (0, 1), &chat(&json!({})))]), at(second));
    }
    run.send(&from("app", vec![step(1, (3, 1), (0, 1), &json!({}))]), at(290));
    assert_eq!((run.spans().len(), totals(&run, "gen_ai.client.operation.duration", &json!({})).0), (3, 2));
    assert_eq!(series(&run, COST), []);

    run.tick(at(301));
    assert_eq!(cost_of(&run, Value::Null), 1.0);
    run.send(&from("app", vec![step(1, (1, 0), (0, 500), &tenant("acme"))]), at(500));
    run.tick(at(502));
    assert_eq!((cost_of(&run, "acme"), cost_of(&run, Value::Null)), (1.0, 1.0));
}

#[test]
fn an_engines_span_in_a_trace_of_its_own_gets_its_callers_tenant() {
    let id = "chatcmpl-0123456789abcdef";
    let served = chat(&json!({"gen_ai.request.id": id, "gen_ai.latency.e2e": 1.0}));
    let engine = from("vllm", vec![Span { name: "llm_request".into(), ..step(7, (1, 0), (0, 1), &served) }]);
    let client = from("app", vec![step(1, (2, 1), (0, 1), &chat(&json!({"gen_ai.response.id": id})))]);
    let requests = [engine, client, from("app", vec![step(1, (1, 0), (0, 2), &tenant("acme"))])];
    assert_eq!(cost_of(&run(&config(BY_TENANT), &requests), "acme"), 1.0);
    assert_eq!(tenant_rows(&findings_by_tenant(Some(&config("")), requests)), json!({"acme": 1.0}));
}

#[test]
fn it_waits_for_that_tenant_in_any_order_and_also_if_the_caller_has_no_counts() {
    let id = "chatcmpl-0123456789abcdef";
    let served = chat(&json!({"gen_ai.request.id": id, "gen_ai.latency.e2e": 1.0}));
    let engine = from("vllm", vec![Span { name: "llm_request".into(), ..step(7, (1, 0), (0, 1), &served) }]);
    let streamed = json!({"gen_ai.operation.name": "chat", "gen_ai.response.id": id});
    let client = from("app", vec![step(1, (2, 1), (0, 1), &streamed)]);
    let root = from("app", vec![step(1, (1, 0), (0, 200), &tenant("acme"))]);
    for order in [[&engine, &client, &root], [&client, &engine, &root]] {
        let mut run = Run::new(&config(BY_TENANT), Options::new(1));
        order.into_iter().zip([0, 2, 200]).for_each(|(request, second)| run.send(request, at(second)));
        run.drain();
        assert_eq!(cost_of(&run, "acme"), 1.0);
        assert_eq!(
            tenant_rows(&findings_by_tenant(Some(&config("")), order.map(Request::clone))),
            json!({"acme": 1.0})
        );
    }
}

#[test]
fn a_misspelt_dimension_names_the_nearest_key() {
    let run = run(&config("dimensions: [tenantId]"), &[from("app", vec![span(1, &chat(&tenant("acme")))])]);
    assert!(run.warning("dimension_missing").message.ends_with("did you mean \"tenant.id\"?"));
}

#[test]
fn ten_thousand_tenants_keep_their_cost() {
    let call = |number: u64| {
        span(
            number,
            &chat(
                &json!({"tenant.id": format!("t{}", number / 2), "gen_ai.request.model": format!("m{}", number % 2)}),
            ),
        )
    };
    let run = run(
        &config("dimensions: [tenant.id], exclude: [gen_ai.client.token.usage]"),
        &[from("app", (0..20_000).map(call).collect())],
    );
    assert_eq!((series(&run, COST).len(), cost_of(&run, Value::Null)), (20_000, 0.0));
}

#[test]
fn past_the_limit_cost_loses_its_model_before_its_tenant() {
    let call = |number: u64| {
        span(number, &chat(&json!({"tenant.id": number % 2, "gen_ai.request.model": format!("m{number}")})))
    };
    let run =
        run(&config("dimensions: [tenant.id], max_series: 4"), &[from("app", (0..20).map(call).collect())]);
    assert_eq!([cost_of(&run, "0"), cost_of(&run, "1")], [10.0, 10.0]);
    run.warning("series_overflow");
}

#[test]
fn a_number_and_its_text_are_one_label() {
    let spans = vec![span(1, &chat(&tenant(42))), span(2, &chat(&tenant("42")))];
    let run = run(&config(BY_TENANT), &[from("app", spans)]);
    assert_eq!((series(&run, COST).len(), cost_of(&run, "42")), (1, 2.0));
}

#[test]
fn a_series_expires_after_an_idle_hour() {
    let mut run = Run::new(&config(""), Options::new(1));
    run.send(&from("app", vec![span(1, &chat(&json!({})))]), at(0));
    run.tick(at(3500));
    assert_eq!(run.total("derived_series"), 4);
    run.tick(at(3700));
    assert_eq!(run.total("derived_series"), 0);
}

#[test]
fn a_span_counts_by_its_weight() {
    let quarter = Span { trace_state: "ot=th:c".into(), ..span(1, &chat(&json!({}))) };
    let requests = [from("app", vec![quarter])];
    let run = run(&config(""), &requests);
    assert_eq!(
        (cost_of(&run, Value::Null), totals(&run, "gen_ai.client.operation.duration", &json!({}))),
        (4.0, (4, 4.0))
    );
    let usage = &findings_by_tenant(Some(&config("")), requests)["usage"];
    assert_eq!([&usage["cost_usd"], &usage["estimate"]["cost_usd"]], [1.0, 4.0]);
}

#[test]
fn agents_and_tools_have_durations_that_count_their_errors() {
    let tool = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search", "error.type": "Timeout"});
    let agent = json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk"});
    let server = from("mcp", vec![step(1, (3, 2), (1, 2), &tool)]);
    let client = from("app", vec![step(1, (2, 1), (1, 2), &tool), step(1, (1, 0), (0, 9), &agent)]);
    let run = run(&config(""), &[server, client.clone(), client]);
    let failed = json!({"gen_ai.tool.name": "search", "error.type": "Timeout"});
    assert_eq!(totals(&run, "gen_ai.execute_tool.duration", &failed), (1, 1.0));
    assert_eq!(
        totals(&run, "gen_ai.invoke_agent.duration", &json!({"gen_ai.agent.name": "clerk"})),
        (1, 9.0)
    );
}

#[test]
fn one_label_groups_every_call_by_model_and_modalities_add_up() {
    let answered = json!({"gen_ai.request.model": null, "gen_ai.response.model": "m", "gen_ai.usage.audio.input_tokens": 400_000});
    let run = run(
        &config("conventions: genai-0.1"),
        &[from("app", vec![span(1, &chat(&json!({}))), span(2, &chat(&answered))])],
    );
    assert_eq!(totals(&run, COST, &json!({"gen_ai.request.model": "m"})).1, 2.0);
    let input = |modality| {
        totals(
            &run,
            "gen_ai.client.inference.usage.input_tokens",
            &json!({"gen_ai.token.modality": modality}),
        )
        .1
    };
    assert_eq!(["audio", "unknown"].map(input), [400_000.0, 1_600_000.0]);
}

#[test]
fn wild_times_and_counts_stay_out_of_sums() {
    let endless = Span { end_time_unix_nano: u64::MAX / 2, ..span(1, &chat(&json!({}))) };
    let overflowed = span(2, &chat(&json!({"gen_ai.usage.input_tokens": u32::MAX})));
    let run = run(&config(""), &[from("app", vec![endless, overflowed])]);
    assert_eq!(
        (cost_of(&run, Value::Null), totals(&run, "gen_ai.client.operation.duration", &json!({}))),
        (1.0, (1, 1.0))
    );
    assert_eq!(run.warning("usage_missing").cause, "implausible");
    assert_eq!(crate::run::object(&run.spans()[1].attributes)["gen_ai.usage.input_tokens"], Value::Null);
}
