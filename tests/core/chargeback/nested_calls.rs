//! Calls beneath other calls and beneath agents, which are repeats only if they can be.

use super::*;

fn counts(input: u64, output: u64, more: &Value) -> Value {
    let mut own = chat(more);
    own["gen_ai.usage.input_tokens"] = input.into();
    own["gen_ai.usage.output_tokens"] = output.into();
    own
}

fn findings(requests: &[Request]) -> Value {
    findings_by_tenant(Some(&config("")), requests.to_vec())
}

fn codes(findings: &Value) -> Vec<&str> {
    findings["warnings"].as_array().unwrap().iter().map(|own| own["code"].as_str().unwrap()).collect()
}

/// The calls, errors and input tokens, which must not depend on which of the two comes first.
fn totals_of(outer: &Value, inner: &Value) -> [Value; 3] {
    let [outer, inner] =
        [step(1, (1, 0), (0, 9), outer), step(1, (2, 1), (1, 2), inner)].map(|span| from("app", vec![span]));
    let [natural, reversed] = [[inner.clone(), outer.clone()], [outer, inner]].map(|order| {
        let usage = findings(&order)["usage"].take();
        ["calls", "errors", "input_tokens"].map(|key| usage[key].clone())
    });
    assert_eq!(natural, reversed);
    natural
}

#[test]
fn an_agent_s_sum_counts_beside_what_cannot_be_part_of_it() {
    let agent = counts(1000, 100, &json!({"gen_ai.operation.name": "invoke_agent"}));
    let embedding = counts(8, 0, &json!({"gen_ai.operation.name": "embeddings"}));
    assert_eq!(totals_of(&agent, &embedding), [2, 0, 1008]);
    assert_eq!(totals_of(&agent, &counts(2000, 200, &json!({}))), [2, 0, 3000]);
    assert_eq!(totals_of(&agent, &counts(1000, 100, &json!({}))), [1, 0, 1000]);
}

#[test]
fn a_guardrail_s_call_counts_beside_the_call_above_it() {
    let guard = from("app", vec![step(1, (2, 1), (1, 2), &counts(300, 2, &json!({})))]);
    let main = from("app", vec![step(1, (1, 0), (0, 9), &counts(5000, 500, &json!({})))]);
    assert_eq!(findings(&[guard, main])["usage"]["input_tokens"], 5300);
    let of = |model: &str, output| {
        let id = format!("chatcmpl-0123456789-{model}");
        counts(1000, output, &json!({"gen_ai.request.model": model, "gen_ai.response.id": id}))
    };
    assert_eq!(totals_of(&of("main", 500), &of("mini", 2)), [2, 0, 2000]);
}

#[test]
fn a_call_has_failed_if_either_of_its_spans_has() {
    let failed = counts(1000, 100, &json!({"error.type": "timeout"}));
    assert_eq!(totals_of(&failed, &counts(1000, 100, &json!({}))), [1, 1, 1000]);
}

#[test]
fn siblings_are_joined_only_across_scopes_and_warned_of_where_they_nearly_agree() {
    let first = counts(1000, 100, &json!({"gen_ai.request.model": "us.meta.m3-v1:0"}));
    for (scope, model, input, calls, warns) in [
        ("b", "m3", 1000, 1, false),
        ("a", "m3", 1000, 2, false),
        ("b", "m3", 1007, 2, true),
        ("b", "my-deployment", 1000, 2, true),
    ] {
        let second = counts(input, 100 + input % 10 / 2, &json!({"gen_ai.request.model": model}));
        let findings = findings(&[
            from("a", vec![step(1, (2, 1), (1, 8), &first)]),
            from(scope, vec![step(1, (3, 1), (2, 7), &second)]),
        ]);
        let result = (&findings["usage"]["calls"], codes(&findings).contains(&"possible_repeat"));
        assert_eq!(result, (&json!(calls), warns), "{scope} {model} {input}");
    }
}

#[test]
fn a_call_with_one_readable_count_is_warned_of() {
    for (input, warns) in [(json!("n/a"), true), (json!(-1), true), (json!(7), false)] {
        let call = step(1, (1, 0), (0, 1), &chat(&json!({"gen_ai.usage.input_tokens": input})));
        assert_eq!(codes(&findings(&[from("app", vec![call])])).contains(&"usage_missing"), warns);
    }
}

#[test]
fn counts_that_do_not_add_up_are_warned_of_with_the_tokens_at_stake() {
    let agent = counts(3000, 300, &json!({"gen_ai.operation.name": "invoke_agent"}));
    let [agent, main] = [agent, counts(3000, 300, &json!({}))].map(|own| step(1, (1, 0), (0, 9), &own));
    let [first, second] =
        [1, 2].map(|n| step(1, (1 + n, 1), (n, n + 1), &counts(1000 * n, 100 * n, &json!({}))));
    for (spans, at_stake) in [
        (vec![&first, &agent], Some("2200 tokens")),
        (vec![&first, &agent, &second], None),
        (vec![&agent, &first], None),
        (vec![&main, &first], Some("1100 tokens")),
        (vec![&main, &first, &second], None),
    ] {
        let requests: Vec<_> = spans.into_iter().map(|span| from("app", vec![span.clone()])).collect();
        let warnings = crate::run::run(&config(""), &requests).warnings();
        assert_eq!(warnings.len(), usize::from(at_stake.is_some()), "{warnings:?}");
        assert!(at_stake.is_none_or(|tokens| warnings[0].message.contains(tokens)), "{warnings:?}");
    }
}
