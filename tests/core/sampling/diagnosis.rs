//! A sampler that keeps nothing says why, and one that is healthy says nothing.

use spansieve::{Severity, Warning};

use super::*;
use crate::build::traces_from;
use crate::run::vllm_traces;

#[track_caller]
fn assert_says(warning: &Warning, cause: &str, phrases: &[&str]) {
    assert_eq!((warning.severity, warning.cause.as_str()), (Severity::Warning, cause), "{warning}");
    assert!(phrases.iter().all(|phrase| warning.message.contains(phrase)), "{warning}");
}

/// Beside a policy that does keep traces.
fn on_recording(kind: &str, settings: &str) -> Warning {
    let run = run(&sampler("", &[&policy("p", kind, settings), TENTH]), &vllm_traces());
    assert_eq!(run.warnings().len(), 1, "{:#?}", run.warnings());
    run.warning("zero_kept")
}

fn codes(run: &Run) -> Vec<String> {
    run.warnings().into_iter().map(|warning| warning.code).collect()
}

fn many(count: usize, attributes: &Value) -> Vec<Span> {
    one_each(vec![attributes.clone(); count])
}

#[test]
fn a_bound_in_the_wrong_unit() {
    let policy = policy("slow-start", "numeric_attribute", &format!("key: {TTFT}, min_value: 1000"));
    let run = run(&sampler("", &[&policy]), &vllm_traces());
    assert_eq!(
        run.warning("zero_kept").to_string(),
        "warning[zero_kept]: policy \"slow-start\" kept 0 of 404 traces\n  \
         gen_ai.latency.time_to_first_token was on 391 spans, from 0.095 to 29.8; min_value is 1000\n  \
         help: this attribute is in seconds; min_value: 1 would keep about 117 traces"
    );
    assert_says(&run.warning("nothing_kept"), "", &["kept 0 of 404 traces"]);
}

#[test]
fn each_cause_comes_with_evidence_and_a_fix() {
    let warning = on_recording("numeric_attribute", "key: gen_ai.latency.time_to_first_tokens, min_value: 1");
    assert_says(
        &warning,
        "key_never_seen",
        &["none of 799 spans", &format!("the nearest key that was seen is {TTFT}")],
    );
    let warning = on_recording("ottl_condition", "span: ['attributes[\"gen_ai.usage.input_tokens\"] > 9']");
    assert_says(&warning, "key_never_seen", &["gen_ai.usage.prompt_tokens"]);
    let warning = on_recording("string_attribute", "key: exception.type, values: [x]");
    assert_says(&warning, "key_never_seen", &["span events"]);
    let warning = on_recording("string_attribute", "key: gen_ai.request.model, values: [x]");
    assert_says(&warning, "key_never_seen", &["vLLM's spans name no model", "set its `model`"]);
    let warning = on_recording("string_attribute", "key: http.response.status_code, values: ['400']");
    assert_says(&warning, "wrong_type", &["393 spans", "type int", "from 200 to 400", "numeric_attribute"]);
    let warning = on_recording("string_attribute", "key: service.name, values: [load_client]");
    assert_says(
        &warning,
        "no_such_value",
        &["\"unknown_service:python\"", "the nearest that was seen is \"load-client\""],
    );
    let warning = on_recording("latency", "threshold_ms: 100000");
    assert_says(
        &warning,
        "out_of_range",
        &["from 19 to 78542 ms", "threshold_ms: 20000 would keep about 38 traces"],
    );
    let warning = on_recording("trace_flags", "");
    assert_says(&warning, "no_such_value", &["sampled bit"]);
    let warning = on_recording("bytes_limiting", "bytes_per_second: 10");
    assert_says(&warning, "no_budget", &["burst_capacity is 20"]);
    let warning = on_recording("probabilistic", "sampling_percentage: 0");
    assert_says(&warning, "no_budget", &["sampling_percentage is 0"]);
}

#[test]
fn an_and_names_the_leaf_that_failed() {
    let slow = policy("first-token", "numeric_attribute", &format!("key: {TTFT}, min_value: 1"));
    let and = |subs: [&str; 2]| on_recording("and", &format!("and_sub_policy: [{}]", subs.join(", ")));
    let long = policy("long", "numeric_attribute", "key: gen_ai.usage.prompt_tokens, min_value: 99999");
    assert_says(&and([&slow, &long]), "out_of_range", &["sub-policy \"long\" failed", "min_value is 99999"]);
    assert_says(
        &and([ERRORS, &slow]),
        "no_such_value",
        &["sub-policy \"first-token\" failed", "none of the 11 traces"],
    );
}

#[test]
fn a_veto_names_the_drop() {
    let drop = policy("no-errors", "drop", &format!("drop_sub_policy: [{ERRORS}]"));
    let run = run(&sampler("", &[ERRORS, TENTH, &drop]), &vllm_traces());
    assert_says(&run.warning("zero_kept"), "vetoed", &["matched 11 traces", "\"no-errors\""]);
}

#[test]
fn a_sub_policy_with_no_budget_is_reported_while_others_keep() {
    let subs =
        format!("composite_sub_policy: [{ERRORS}, {ALL}], rate_allocation: [{{policy: errors, percent: 1}}]");
    let run = sample(
        &[&policy("c", "composite", &format!("max_total_spans_per_second: 10, {subs}"))],
        vec![failed(timed(0, 0, 1)), timed(1, 0, 1)],
    );
    assert_eq!(kept(&run), [1]);
    assert_says(&run.warning("zero_kept"), "no_budget", &["policy \"errors\" of \"c\"", "0 spans a second"]);
}

#[test]
fn content_is_never_quoted() {
    for key in ["gen_ai.prompt", "input.value", "my.prompt", "note"] {
        let secret = if key == "note" { "my SECRET plan" } else { "SECRET" };
        for (kind, test) in [("string_attribute", "values: [SECRETS]"), ("numeric_attribute", "min_value: 1")]
        {
            let policy = policy("p", kind, &format!("key: {key}, {test}"));
            let config = format!("processors: {{tail_sampling: {{policies: [{policy}]}}, genai_redact: }}");
            let run = run(&config, &[traces(many(5, &json!({key: secret})))]);
            assert!(!run.warning("zero_kept").message.contains("SECRET"), "{key}");
        }
    }
    let run = sample(
        &[&policy("p", "string_attribute", "key: tier, values: [gold]")],
        many(5, &json!({"tier": "Gold"})),
    );
    assert_says(&run.warning("zero_kept"), "no_such_value", &["\"Gold\" (5)"]);
}

#[test]
fn no_errors_is_good_news_unless_there_can_be_none() {
    let healthy = sample(&[ERRORS, TENTH], many(200, &json!({})));
    assert_eq!((codes(&healthy), healthy.warning("zero_kept").severity), (vec![], Severity::Note));

    let requests =
        many(200, &json!({})).into_iter().map(|span| Span { name: "llm_request".to_owned(), ..span });
    let vllm = run(&sampler("", &[ERRORS, TENTH]), &[traces_from(&json!({}), requests.collect())]);
    assert_says(
        &vllm.warning("zero_kept"),
        "no_such_value",
        &["every span was UNSET", "emits no span for a failed request"],
    );
}

#[test]
fn rare_policies_and_unlucky_ones_do_not_raise_false_alarms() {
    let rare = "{name: rare, expect: rare, type: latency, latency: {threshold_ms: 99999}}";
    let drop = policy(
        "drop",
        "drop",
        &format!("drop_sub_policy: [{}]", policy("slow", "latency", "threshold_ms: 99999")),
    );
    let unlikely = policy("unlikely", "probabilistic", "sampling_percentage: 0.0001");
    let run = sample(&[rare, &drop, &unlikely], many(500, &json!({})));
    assert_eq!((codes(&run), run.warning("nothing_kept").severity), (vec![], Severity::Note));
}

#[test]
fn a_probabilistic_policy_warns_once_ten_matches_were_expected() {
    let sequential = |count: u128| {
        (1..=count).map(|id| Span { trace_id: id.to_be_bytes().to_vec(), ..timed(0, 0, 1) }).collect()
    };
    assert_eq!(codes(&sample(&[TENTH], sequential(99))), [""; 0]);
    assert_says(&sample(&[TENTH], sequential(100)).warning("zero_kept"), "no_such_value", &["not random"]);
}

#[test]
fn keeping_everything_is_reported() {
    let run = sample(&[&policy("slow", "latency", "threshold_ms: 5"), ERRORS], many(100, &json!({})));
    assert_says(&run.warning("keeps_everything"), "", &["all 100 traces", "\"slow\""]);
    assert_eq!(codes(&sample(&[ALL], many(100, &json!({})))), [""; 0]);
}

#[test]
fn invert_match_is_no_veto_and_says_so() {
    let not_boring = policy("p", "string_attribute", "key: job, values: [boring], invert_match: true");
    let run = sample(&[&not_boring, ALL], one_each([json!({"job": "boring"}), json!({})]));
    assert_eq!(kept(&run), [0, 1]);
    assert_says(&run.warning("no_veto"), "", &["type drop"]);
}

/// Sends one trace a second, and returns what was announced, with the second.
fn stream(policies: &[&str], attributes: impl Iterator<Item = Value>) -> Vec<(u64, Warning)> {
    let mut run = Run::new(&sampler("decision_wait: 1s,", policies), Options::new(1));
    let mut news = Vec::new();
    for (second, attributes) in (0..).zip(attributes) {
        run.send(&traces(vec![span(second, &attributes)]), Some(NOON + second * SECOND));
        news.extend(run.news.drain(..).map(|warning| (second, warning)));
    }
    news
}

#[test]
fn a_live_stream_is_warned_early_reminded_rarely_and_told_when_it_clears() {
    let big = policy("big", "numeric_attribute", "key: n, min_value: 5");
    let news =
        stream(&[&big, TENTH], (0..1210).map(|second| json!({"n": if second < 1200 { 1 } else { 9 }})));
    let news: Vec<_> =
        news.iter().filter(|(_, w)| w.code == "zero_kept").map(|(second, w)| (*second, w.severity)).collect();
    let warning = Severity::Warning;
    assert_eq!(news, [(60, warning), (360, warning), (960, warning), (1200, Severity::Cleared)]);
}

#[test]
fn a_policy_that_goes_quiet_after_a_rename_is_reported() {
    let long = policy("long", "numeric_attribute", "key: gen_ai.usage.prompt_tokens, min_value: 4");
    let key = |second| if second < 200 { "gen_ai.usage.prompt_tokens" } else { "gen_ai.usage.input_tokens" };
    let news = stream(&[&long], (0..400).map(|second| json!({key(second): second % 5})));
    assert_eq!(news.len(), 1, "{news:#?}");
    assert_eq!(news[0].1.code, "went_quiet");
    assert_says(&news[0].1, "key_never_seen", &["no longer", "gen_ai.usage.input_tokens"]);
}

#[test]
fn bursts_in_the_recording_raise_no_alarm_at_its_end() {
    let slow = policy("slow", "numeric_attribute", &format!("key: {TTFT}, min_value: 5"));
    let run = run(&sampler("", &[&slow, ERRORS, TENTH]), &vllm_traces());
    assert!(run.news.iter().all(|warning| warning.code != "went_quiet"));
    assert_eq!(run.warnings(), []);
}

#[test]
fn the_threshold_that_the_help_names_keeps_some() {
    for (milliseconds, bound) in [(1000, 500), (20_000, 10_000), (2, 1)] {
        let spans = (0..100).map(|trace| timed(trace, 0, milliseconds)).collect();
        let warning = sample(&[&policy("p", "latency", "threshold_ms: 60000")], spans).warning("zero_kept");
        assert_says(
            &warning,
            "out_of_range",
            &[&format!("threshold_ms: {bound} would keep about 100 traces")],
        );
    }
}
