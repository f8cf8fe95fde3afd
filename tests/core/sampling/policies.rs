//! What each policy keeps. Figures for the vLLM recording are from its `facts.json` and the Collector.

use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::span::Event;
use serde_json::json;
use spansieve::Signal;

use super::*;
use crate::build::traces_from;
use crate::run::{PASS_THROUGH, config_error, example, object, vllm_traces};

fn on_recording(policies: &[&str]) -> Run {
    run(&sampler("", policies), &vllm_traces())
}

#[test]
fn latency_keeps_the_recordings_slow_traces_whole() {
    for (threshold, traces, spans) in [(500, 329, 658), (2000, 172, 350), (10_000, 82, 172), (30_000, 7, 25)]
    {
        let run = on_recording(&[&policy("slow", "latency", &format!("threshold_ms: {threshold}"))]);
        assert_eq!((kept_ids(&run).len(), run.spans().len()), (traces, spans));
        assert_eq!((run.total("traces_decided_total"), run.total("traces_kept_total")), (404, traces as u64));
    }
}

#[test]
fn the_recording_gives_the_known_figures() {
    let config = std::fs::read_to_string(example("configs/vllm.yaml")).unwrap();
    assert_eq!(kept_ids(&run(&config, &vllm_traces())).len(), 152);
    let tenth = policy("tenth", "probabilistic", "sampling_percentage: 10");
    assert_eq!(kept_ids(&on_recording(&[&tenth])).len(), 38);
    let first_token = policy("slow", "numeric_attribute", &format!("key: {TTFT}, min_value: 1"));
    assert_eq!(kept_ids(&on_recording(&[&first_token])).len(), 117);
    let condition = policy("slow", "ottl_condition", &format!("span: ['attributes[\"{TTFT}\"] >= 1']"));
    assert_eq!(kept_ids(&on_recording(&[&condition])).len(), 117);
    assert_eq!(kept_ids(&on_recording(&[ERRORS])).len(), 11);
}

#[test]
fn kept_spans_come_out_as_they_went_in() {
    let sorted = |run: Run| {
        let resources = run.decoded::<opentelemetry_proto::tonic::trace::v1::TracesData>(Signal::Traces);
        let mut spans = Vec::new();
        for group in resources.into_iter().flat_map(|data| data.resource_spans) {
            for scope in &group.scope_spans {
                let source = (&group.resource, &group.schema_url, &scope.scope, &scope.schema_url);
                spans.extend(scope.spans.iter().map(|span| format!("{span:?} {source:?}")));
            }
        }
        spans.sort();
        spans
    };
    assert!(sorted(on_recording(&[ALL])) == sorted(run(PASS_THROUGH, &vllm_traces())));
}

#[test]
fn the_slowest_traces_survive_a_latency_policy_and_not_a_coin_toss() {
    let slowest = |run: Run| (run.total("traces_slowest_kept"), run.total("traces_slowest"));
    assert_eq!(slowest(on_recording(&[&policy("slow", "latency", "threshold_ms: 2500")])), (20, 20));
    let (kept, of) = slowest(on_recording(&[&policy("tenth", "probabilistic", "sampling_percentage: 10")]));
    assert!(kept <= 5 && of == 20, "{kept} of {of}");
}

#[test]
fn latency_spans_the_whole_trace_and_excludes_its_threshold() {
    let spans = vec![
        timed(0, 0, 1000),
        timed(1, 0, 1001),
        timed(2, 0, 2000),
        timed(3, 0, 1500),
        timed(3, 8000, 9000),
    ];
    let between = policy("p", "latency", "threshold_ms: 1000, upper_threshold_ms: 2000");
    assert_eq!(kept(&sample(&[&between], spans)), [1, 2]);
}

#[test]
fn numeric_bounds_are_real_open_and_never_met_by_a_missing_value() {
    let spans = || {
        one_each([
            json!({"n": 0}),
            json!({"n": 0.4}),
            json!({"n": 0.5}),
            json!({"n": 7}),
            json!({"n": "7"}),
            json!({}),
        ])
    };
    let keeps = |bounds: &str| {
        kept(&sample(&[&policy("p", "numeric_attribute", &format!("key: n, {bounds}"))], spans()))
    };
    assert_eq!(keeps("min_value: 0.5"), [2, 3]);
    assert_eq!(keeps("min_value: 0"), [0, 1, 2, 3]);
    assert_eq!(keeps("max_value: 0.4"), [0, 1]);
    assert_eq!(keeps("max_value: 0"), [0]);
    assert_eq!(keeps("min_value: 1, max_value: 0"), [3]);
    assert_eq!(keeps("min_value: 1, invert_match: true"), [0, 1, 2, 4, 5]);
}

#[test]
fn strings_match_on_spans_resources_and_in_arrays() {
    let spans = || {
        one_each([
            json!({"k": "length"}),
            json!({"k": ["stop", "length"]}),
            json!({"k": "Length"}),
            json!({"k": ""}),
        ])
    };
    let keeps = |settings: &str| kept(&sample(&[&policy("p", "string_attribute", settings)], spans()));
    assert_eq!(keeps("key: k, values: [length]"), [0, 1]);
    assert_eq!(keeps("key: k, values: ['eng|^$'], enabled_regex_matching: true"), [0, 1, 2]);
    assert_eq!(keeps("key: service.name, values: [shop]"), [0, 1, 2, 3]);
}

#[test]
fn a_bool_must_be_a_bool() {
    let spans = one_each([json!({"k": false}), json!({"k": true}), json!({"k": "no"})]);
    assert_eq!(kept(&sample(&[&policy("p", "boolean_attribute", "key: k, value: false")], spans)), [0]);
}

#[test]
fn span_fields_and_counts() {
    let plain = |trace| span(trace, &json!({}));
    let event =
        Event { name: "retry".to_owned(), attributes: attributes(&json!({"try": 3})), ..Default::default() };
    let spans = || {
        vec![
            Span { trace_state: "a=1, vendor=gold".to_owned(), ..plain(0) },
            Span { flags: 0x101, ..plain(1) },
            Span { flags: 0x100, events: vec![event.clone()], ..plain(2) },
            plain(3),
            plain(3),
        ]
    };
    let keeps = |kind, settings| kept(&sample(&[&policy("p", kind, settings)], spans()));
    assert_eq!(keeps("trace_state", "key: vendor, values: [gold]"), [0]);
    assert_eq!(keeps("trace_flags", ""), [1]);
    assert_eq!(
        keeps("ottl_condition", r#"spanevent: ['IsMatch(name, "^re") and attributes["try"] * 2 > 5']"#),
        [2]
    );
    assert_eq!(keeps("span_count", "min_spans: 2"), [3]);
    assert_eq!(keeps("span_count", "min_spans: 1, max_spans: 1"), [0, 1, 2]);
}

#[test]
fn different_spans_may_satisfy_an_and_and_a_drop_outranks_all() {
    let has = |key: &str| policy(key, "boolean_attribute", &format!("key: {key}, value: true"));
    let spans = || {
        let (a, b) = (json!({"a": true}), json!({"b": true}));
        vec![span(0, &a), span(0, &b), span(1, &a), span(2, &b)]
    };
    let both = policy("both", "and", &format!("and_sub_policy: [{}, {}]", has("a"), has("b")));
    assert_eq!(kept(&sample(&[&both], spans())), [0]);
    let not = policy("not", "not", &format!("not_sub_policy: {}", has("b")));
    assert_eq!(kept(&sample(&[&not], spans())), [1]);
    let drop = policy("drop", "drop", &format!("drop_sub_policy: [{}]", has("a")));
    assert_eq!(kept(&sample(&[ALL, &drop], spans())), [2]);
}

#[test]
fn more_policies_than_fit_in_one_word() {
    let policies: Vec<_> = (0..70)
        .map(|n| {
            policy(&format!("p{n}"), "numeric_attribute", &format!("key: n, min_value: {n}, max_value: {n}"))
        })
        .collect();
    let run = sample(
        &policies.iter().map(String::as_str).collect::<Vec<_>>(),
        one_each([json!({"n": 69}), json!({"n": 70})]),
    );
    assert_eq!(
        (kept(&run), figure(&run, "p69", "policy_matched_total"), figure(&run, "p5", "policy_matched_total")),
        (vec![0], 1, 0)
    );
}

/// Ten traces a second for ten seconds, all still waiting when the input ends.
fn ten_a_second(policy: &str, attributes: &Value) -> Run {
    let mut run = Run::new(&sampler("record_policy: true,", &[policy]), Options::new(1));
    for second in 0..10 {
        run.send(
            &traces((0..10).map(|n| span(second * 10 + n, attributes)).collect()),
            Some(NOON + second * SECOND),
        );
    }
    run.drain();
    run
}

#[test]
fn limiters_start_with_a_burst_and_then_keep_their_rate() {
    let keeps = |kind, settings| {
        kept(&ten_a_second(&policy("p", kind, settings), &json!({"text": "x".repeat(850)}))).len()
    };
    assert_eq!(keeps("rate_limiting", "spans_per_second: 3"), 6 + 9 * 3);
    assert_eq!(keeps("rate_limiting", "spans_per_second: 1, burst_capacity: 1"), 10);
    // Each trace is between 900 and 1,000 bytes.
    assert_eq!(keeps("bytes_limiting", "bytes_per_second: 2000, burst_capacity: 2000"), 20);
}

#[test]
fn a_composite_shares_its_budget_and_follows_policy_order() {
    let charged = |settings: &str, attributes: Value| {
        let subs = ["a", "b"]
            .map(|key| policy(key, "boolean_attribute", &format!("key: {key}, value: true")))
            .join(", ");
        let settings = format!("max_total_spans_per_second: 10, composite_sub_policy: [{subs}], {settings}");
        let spans = ten_a_second(&policy("c", "composite", &settings), &attributes).spans();
        (object(&spans[0].attributes)["tailsampling.composite_policy"].clone(), spans.len())
    };
    let only_a = "rate_allocation: [{policy: a, percent: 20}]";
    assert_eq!(charged(only_a, json!({"a": true, "b": true})), (json!("a"), 20));
    assert_eq!(charged(only_a, json!({"b": true})), (json!("b"), 50));
    assert_eq!(charged("policy_order: [b, a]", json!({"a": true, "b": true})), (json!("b"), 50));
}

#[test]
fn slowest_keeps_the_top_of_each_group() {
    let mut random = fastrand::Rng::with_seed(1);
    let batches: Vec<_> = (0..2000)
        .map(|trace| {
            let (model, scale) = if trace % 2 == 0 { ("small", 1.0) } else { ("large", 100.0) };
            let rank = random.f64();
            traces_from(
                &json!({"model": model}),
                vec![span(trace, &json!({"wait": scale * (1.0 + 9.0 * rank), "rank": rank}))],
            )
        })
        .collect();
    let run =
        run(&sampler("", &[&policy("p", "slowest", "percent: 10, key: wait, group_by: [model]")]), &batches);
    for parity in [0, 1] {
        let count = kept(&run).into_iter().filter(|trace| trace % 2 == parity).count();
        assert!((80..125).contains(&count), "{count} of 1000");
    }
    let mistakes =
        run.spans().iter().filter(|span| object(&span.attributes)["rank"].as_f64().unwrap() < 0.85).count();
    assert!(mistakes <= 12, "{mistakes}");
}

#[test]
fn slowest_keeps_its_share_of_equals_and_follows_a_change() {
    let slowest = policy("p", "slowest", "percent: 10, window: 100");
    let equals = kept(&sample(&[&slowest], (0..1000).map(|trace| timed(trace, 0, 500)).collect())).len();
    assert!((99..=102).contains(&equals), "{equals}");

    let duration = |trace: u64| if trace < 1000 { 60_000 } else { 100 + trace * 37 % 100 };
    let run = sample(&[&slowest], (0..2000).map(|trace| timed(trace, 0, duration(trace))).collect());
    let lately: Vec<_> = kept(&run).into_iter().filter(|&trace| trace >= 1500).collect();
    assert!(
        (40..=60).contains(&lately.len()) && lately.iter().all(|&trace| duration(trace) >= 185),
        "{lately:?}"
    );
}

#[test]
fn usage_counts_each_call_once() {
    let call = |id: u8, parent: u8, operation: &str, input: u64, output: u64| Span {
        span_id: vec![id; 8],
        parent_span_id: vec![parent; 8],
        ..span(
            0,
            &json!({"gen_ai.operation.name": operation, "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output}),
        )
    };
    let spans =
        || vec![call(2, 1, "chat", 56, 5), call(3, 1, "chat", 57, 6), call(1, 7, "invoke_agent", 113, 11)];
    assert_eq!(kept(&sample(&[&policy("p", "genai_usage", "min_tokens: 124")], spans())), [0]);
    let missed = sample(&[&policy("p", "genai_usage", "min_tokens: 125")], spans());
    assert!(missed.warning("zero_kept").message.contains("always 124 tokens"));
}

#[test]
fn shadow_dry_run_and_record_policy() {
    let spans = || vec![failed(timed(0, 0, 5000)), timed(1, 0, 5000), timed(2, 0, 10)];
    let shadow = "{name: slow, shadow: true, type: latency, latency: {threshold_ms: 1000}}";
    let tags = |run: &Run, key: &str| {
        run.spans().iter().map(|span| object(&span.attributes)[key].clone()).collect::<Value>()
    };

    let recorded = run(&sampler("record_policy: true,", &[shadow, ERRORS]), &[traces(spans())]);
    assert_eq!((kept(&recorded), tags(&recorded, "tailsampling.policy")), (vec![0], json!(["errors"])));
    assert_eq!(
        [
            figure(&recorded, "slow", "policy_matched_total"),
            figure(&recorded, "slow", "policy_kept_alone_total")
        ],
        [2, 1]
    );
    assert_eq!(figure(&recorded, "errors", "policy_kept_alone_total"), 1);

    let dry = run(&sampler("dry_run: true,", &[ERRORS]), &[traces(spans())]);
    assert_eq!(tags(&dry, "tailsampling.decision"), json!(["sampled", "not_sampled", "not_sampled"]));
    assert_eq!((dry.total("traces_kept_total"), dry.total("spans_sampled_out_total")), (1, 0));
}

#[test]
fn the_first_match_spares_later_budgets() {
    let limiter = policy("one", "rate_limiting", "spans_per_second: 1, burst_capacity: 1");
    let batch = [traces(vec![failed(timed(0, 0, 1)), timed(1, 0, 1)])];
    assert_eq!(kept(&run(&sampler("", &[ERRORS, &limiter]), &batch)), [0]);
    assert_eq!(kept(&run(&sampler("sample_on_first_match: true,", &[ERRORS, &limiter]), &batch)), [0, 1]);
}

#[test]
fn configs_that_would_keep_nothing_in_silence_are_refused() {
    for (policy, message) in [
        (
            "{name: p, type: probabilistic, probabilstic: {sampling_percentage: 5}}",
            "the nearest is \"probabilistic\"",
        ),
        ("{name: p, type: latancy}", "the nearest is \"latency\""),
        ("{name: p, type: latency, latency: {threshold: 5}}", "the nearest is \"threshold_ms\""),
        ("{name: p, type: drop, drop: {drop_sub_policy: []}}", "at least one policy"),
        ("{name: p, type: numeric_attribute, numeric_attribute: {key: k}}", "\"min_value\" is missing"),
        (
            "{name: p, type: numeric_attribute, numeric_attribute: {key: k, min_value: 5, max_value: 2}}",
            "nothing can match",
        ),
        ("{name: p, type: always_sample}, {name: p, type: always_sample}", "another policy is named"),
    ] {
        let error = config_error(&sampler("", &[policy]));
        assert!(
            error.message.contains(message) && error.path.starts_with("processors.tail_sampling.policies["),
            "{error}"
        );
    }
    let deep =
        (0..32).fold(ALL.to_owned(), |inner, _| policy("n", "not", &format!("not_sub_policy: {inner}")));
    assert!(config_error(&sampler("", &[&deep])).message.contains("limit of 32 levels"));
}
