mod sellers;

use opentelemetry_proto::tonic::trace::v1::Span;
use serde_json::{Value, json};
use spansieve::{Options, Pipeline, Signal};

use crate::build::{SECOND, span, traces};
use crate::run::{Run, config_error, object, recording, run, vllm_traces};

const COST: &str = "processors: {genai_cost: }";

fn cost_with(settings: &str) -> String {
    format!("processors: {{genai_cost: {{{settings}}}}}")
}

/// `tokens` are input, cache read, cache write and output.
fn call(trace: u64, provider: &str, model: &str, tokens: [u64; 4], more: &Value) -> Span {
    let mut own = json!({
        "gen_ai.operation.name": "chat", "gen_ai.provider.name": provider, "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": tokens[0], "gen_ai.usage.cache_read.input_tokens": tokens[1],
        "gen_ai.usage.cache_creation.input_tokens": tokens[2], "gen_ai.usage.output_tokens": tokens[3],
    });
    own.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    span(trace, &own)
}

fn cost_of(span: &Span) -> Option<f64> {
    object(&span.attributes)["gen_ai.usage.cost"].as_f64()
}

fn priced(config: &str, span: Span) -> Option<f64> {
    cost_of(&run(config, &[traces(vec![span])]).spans()[0])
}

#[track_caller]
fn assert_near(actual: Option<f64>, expected: f64) {
    assert!(actual.is_some_and(|actual| (actual - expected).abs() < 1e-12), "{actual:?} is not {expected}");
}

/// The totals are those of the Python package genai-prices 0.4.0. One pipeline prices them all, so that
/// rates remembered from one call meet the next.
#[test]
fn cache_reads_writes_tiers_and_dates_are_each_priced_once() {
    let sonnet = "claude-sonnet-4-5-20250929";
    let cases = [
        ("openai", "gpt-4o-mini-2024-07-18", [1000, 0, 0, 500], 0.00045),
        ("openai", "gpt-5", [10_000, 8000, 0, 2000], 0.0235),
        ("anthropic", sonnet, [12_000, 0, 10_000, 400], 0.0495),
        ("anthropic", sonnet, [50_000, 45_000, 3000, 1000], 0.04575),
        (
            "aws.bedrock",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            [50_000, 45_000, 3000, 1000],
            0.050325,
        ),
        ("openai", "gpt-5.4", [272_000, 200_000, 0, 1000], 0.245),
        ("openai", "gpt-5.4", [272_001, 200_000, 0, 1000], 0.482505),
        ("openai", "o3", [10_000, 0, 0, 2000], 0.036),
        ("openai", "o3", [10_000, 0, 0, 2000], 0.18),
    ];
    let mut spans: Vec<_> = cases
        .iter()
        .zip(1..)
        .map(|(case, trace)| call(trace, case.0, case.1, case.2, &Value::Null))
        .collect();
    let first_of_june_2025 = 1_748_736_000;
    spans[8].start_time_unix_nano = first_of_june_2025 * SECOND;
    for (span, case) in run(COST, &[traces(spans)]).spans().iter().zip(cases) {
        assert_near(cost_of(span), case.3);
    }
}

#[test]
fn a_cache_write_for_an_hour_costs_more() {
    let more = json!({"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 10_000});
    assert_near(
        priced(COST, call(1, "anthropic", "claude-sonnet-4-5", [12_000, 0, 10_000, 400], &more)),
        0.072,
    );
}

#[test]
fn the_flex_tier_costs_half() {
    let more = json!({"openai.response.service_tier": "flex"});
    assert_near(priced(COST, call(1, "openai", "gpt-5", [10_000, 8000, 0, 2000], &more)), 0.0235 / 2.0);
}

#[test]
fn providers_and_models_are_found_as_libraries_spell_them() {
    for (provider, model, more) in [
        ("x_ai", "grok-3", json!({})),
        ("gcp.gen_ai", "models/gemini-2.5-flash", json!({})),
        ("azure.ai.openai", "my-deployment", json!({"gen_ai.response.model": "gpt-4o-2024-08-06"})),
        ("OpenAI", "openai/gpt-4o", json!({})),
        ("langchain", "claude-haiku-4-5", json!({})),
        ("openai", "deepseek-chat", json!({"server.address": "api.deepseek.com"})),
    ] {
        let cost = priced(COST, call(1, provider, model, [1000, 0, 0, 100], &more));
        assert!(cost.is_some_and(|cost| cost > 0.0), "{provider} {model}");
    }
}

#[test]
fn costs_agree_with_pydantic_ai_s_own() {
    let run = run(COST, &recording(Signal::Traces, "sdks/pydantic-ai/traces.jsonl"));
    let (spans, truth) = (run.spans(), crate::workload::truth());
    let mut total = 0.0;
    for call in truth["dialects"]["pydantic-ai"]["calls"].as_array().unwrap() {
        let Some(expected) = call["library_cost"]["value"].as_f64() else { continue };
        let ids =
            [call["same_call_span_ids"].as_array().unwrap().clone(), vec![call["span_id"].clone()]].concat();
        let of_call = spans.iter().filter(|span| ids.contains(&hex::encode(&span.span_id).into()));
        let costs: Vec<_> = of_call.filter_map(cost_of).collect();
        assert_eq!(costs.len(), 1, "{}", call["case"]);
        assert_near(Some(costs[0]), expected);
        total += expected;
    }
    assert_near(Some(spans.iter().filter_map(cost_of).sum()), total);
    assert_near(Some(run.report().total("cost_usd_total")), total);
    assert_eq!(run.total("calls_priced_total"), 27);
}

#[test]
fn an_unpriced_model_gets_no_cost_and_one_warning() {
    let zero = json!({"gen_ai.usage.cost": 0.0});
    for (provider, model) in [("openai", "gpt-0"), ("ollama", "gpt-oss-120b"), ("openai", "whisper-1")] {
        let run = run(
            COST,
            &[1, 2, 3].map(|trace| traces(vec![call(trace, provider, model, [9, 0, 0, 9], &zero)])),
        );
        assert!(run.spans().iter().all(|span| cost_of(span).is_none()), "{model}");
        let said: Vec<_> = run.news.iter().map(|warning| (&*warning.code, &*warning.subject)).collect();
        assert_eq!(said, [("unpriced_model", model)]);
        assert_eq!(run.total("calls_unpriced_total"), 3);
    }
}

#[test]
fn ever_new_models_give_a_bounded_number_of_warnings() {
    let spans =
        (0..100).map(|trace| call(trace, "acme", &format!("model-{trace}"), [9, 0, 0, 9], &Value::Null));
    let run = run(COST, &[traces(spans.collect())]);
    assert_eq!((run.warnings().len(), run.total("calls_unpriced_total")), (33, 100));
}

#[test]
fn cache_counts_above_the_input_are_not_priced() {
    let run =
        run(COST, &[traces(vec![call(1, "anthropic", "claude-haiku-4-5", [5, 900, 0, 9], &Value::Null)])]);
    assert_eq!(cost_of(&run.spans()[0]), None);
    assert_eq!(run.warning("unpriced_model").cause, "inconsistent_usage");
}

#[test]
fn a_library_s_own_figure_makes_way_but_is_not_lost() {
    let stated = json!({"gen_ai.usage.cost": 7.0, "gen_ai.response.id": "chatcmpl-0123456789abcdef"});
    let spans = [1, 2].map(|trace| call(trace, "openai", "gpt-4o-mini", [1000, 0, 0, 500], &stated));
    let spans = run(COST, &[traces(spans.into())]).spans();
    assert_near(cost_of(&spans[0]), 0.00045);
    assert_eq!(cost_of(&spans[1]), None, "a repeat");
    assert!(spans.iter().all(|span| object(&span.attributes)["spansieve.library_cost"] == 7.0));
    assert_eq!(run(COST, &[traces(spans.clone())]).spans(), spans, "a second pass");

    assert_near(priced(COST, call(1, "acme", "unlisted", [9, 0, 0, 9], &stated)), 7.0);
}

#[test]
fn users_override_prices_and_choose_the_attribute() {
    let config = cost_with(
        "attribute: llm.cost.total, prices: [{model: GPT-4o*, input: 2, cache_read: 1, output: 4}]",
    );
    let spans =
        run(&config, &[traces(vec![call(1, "openai", "gpt-4o-mini", [1000, 300, 100, 50], &Value::Null)])])
            .spans();
    assert_near(
        object(&spans[0].attributes)["llm.cost.total"].as_f64(),
        (700.0 * 2.0 + 300.0 + 50.0 * 4.0) / 1e6,
    );
    assert_eq!(cost_of(&spans[0]), None);
}

#[test]
fn vllm_s_traffic_never_loads_the_table() {
    let run = run(COST, &vllm_traces());
    let report = run.report();
    let loaded = report.counters.iter().find(|counter| counter.name == "price_table_loaded").unwrap();
    assert_eq!((loaded.label("version"), loaded.value), (Some("genai-prices 0.4.1"), 0.0));
    assert_eq!(report.price_table(), None);
    assert_eq!((run.warnings(), run.total("calls_unpriced_total")), (vec![], 384));
}

#[test]
fn a_price_for_vllm_counts_each_prompt_once() {
    let run =
        run(&cost_with("prices: [{service: 'unknown_service*', input: 1, output: 10}]"), &vllm_traces());
    assert_near(Some(run.spans().iter().filter_map(cost_of).sum()), (36_985.0 + 34_630.0) / 1e6);
    assert_eq!((run.warnings(), run.total("price_table_loaded")), (vec![], 0));
}

#[test]
fn a_price_by_model_on_vllm_s_spans_says_that_they_name_none() {
    let run = run(&cost_with("prices: [{model: 'HuggingFaceTB/*', input: 1, output: 10}]"), &vllm_traces());
    let message = &run.warnings()[0].message;
    assert!(message.contains("name no model") && message.contains("gen_ai.request.model"), "{message}");
}

#[test]
fn an_engine_s_span_is_not_priced_from_the_public_table() {
    let engine = json!({"gen_ai.latency.e2e": 1.0});
    let run = run(COST, &[traces(vec![call(1, "", "gpt-oss-120b", [9, 0, 0, 9], &engine)])]);
    assert_eq!((cost_of(&run.spans()[0]), &*run.warning("unpriced_model").cause), (None, "self_hosted"));
}

#[test]
fn a_newer_table_comes_from_a_file() {
    let config = cost_with("prices_file: prices.json");
    let mut options = Options::new(1);
    assert_eq!(Pipeline::named_files(&config, &options).unwrap(), ["prices.json"]);
    assert!(config_error(&config).message.contains("did not supply \"prices.json\""));
    let broken = Pipeline::new(&config, options.set_file("prices.json", b"{}".into())).err().unwrap();
    assert!(broken.message.contains("not a genai-prices table"), "{broken}");

    let prices = json!({"input_mtok": {"base": 1, "tiers": [{"start": 500, "price": 2}]}, "output_mtok": 3});
    let models = json!([{"id": "one", "match": {"equals": "one"}, "prices": prices}]);
    let table = json!([{"id": "acme", "name": "Acme", "api_pattern": "acme", "models": models}]);
    options.set_file("prices.json", table.to_string().into());
    let spans = [500, 501].map(|input| call(input, "acme", "one", [input, 0, 0, 100], &Value::Null));
    let run = Run::new(&config, options).replay(&[traces(spans.into())]);
    assert_near(cost_of(&run.spans()[0]), 0.0008);
    assert_near(cost_of(&run.spans()[1]), 0.001302);
    assert!(run.report().to_json().contains("prices.json sha256:"));
}

#[test]
fn a_successful_call_without_usage_is_reported() {
    let chat = json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o"});
    let failed = json!({"gen_ai.operation.name": "chat", "error.type": "429"});
    let zeros = call(3, "openai", "gpt-4o", [0; 4], &Value::Null);
    let run = run(COST, &[traces(vec![span(1, &chat), span(2, &failed), zeros])]);
    assert!(run.spans().iter().all(|span| cost_of(span).is_none()));
    assert_eq!(run.total("calls_without_usage_total"), 2);
    let message = run.warning("usage_missing").message;
    assert!(message.contains("gpt-4o") && message.contains("include_usage"), "{message}");
}

#[test]
fn a_negative_price_is_refused() {
    assert!(config_error(&cost_with("prices: [{input: -1, output: 1}]")).message.contains("US dollars"));
}

#[test]
fn a_library_s_cost_is_never_lost_for_its_type() {
    let after = |model, stated| {
        let span = call(1, "openai", model, [1000, 0, 0, 500], &json!({"gen_ai.usage.cost": stated}));
        let own = object(&run(COST, &[traces(vec![span])]).spans()[0].attributes);
        (own["gen_ai.usage.cost"].is_number(), own["spansieve.library_cost"].clone())
    };
    assert_eq!(after("gpt-0", "0.0123"), (true, Value::Null));
    assert_eq!(after("gpt-4o-mini", "0.0123"), (true, json!(0.0123)));
    assert_eq!(after("gpt-0", "2 credits"), (false, json!("2 credits")));
}
