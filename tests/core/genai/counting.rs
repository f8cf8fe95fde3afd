use serde_json::json;

use super::*;
use crate::build::{SECOND, traces};

/// Span number `id` of trace 1, under `parent` unless that is 0.
fn under(parent: u64, id: u64, attributes: &Value) -> Span {
    let parent_span_id = if parent == 0 { Vec::new() } else { parent.to_be_bytes().to_vec() };
    Span { span_id: id.to_be_bytes().to_vec(), parent_span_id, ..span(1, attributes) }
}

fn usage(operation: &str, input: u64, output: u64) -> Value {
    json!({
        "gen_ai.operation.name": operation,
        "gen_ai.usage.input_tokens": input,
        "gen_ai.usage.output_tokens": output,
    })
}

fn response(id: &str, input: u64, output: u64) -> Value {
    let mut attributes = usage("chat", input, output);
    attributes["gen_ai.response.id"] = id.into();
    attributes
}

fn request(trace: u64, id: Value, input: u64, output: u64) -> Span {
    let attributes = json!({
        "gen_ai.request.id": id,
        "gen_ai.latency.e2e": 1.0,
        "gen_ai.usage.prompt_tokens": input,
        "gen_ai.usage.completion_tokens": output,
    });
    Span { name: "llm_request".to_owned(), ..span(trace, &attributes) }
}

fn streamed(spans: &[Span]) -> (u64, u64) {
    totals(&settled(GENAI, &spans.iter().map(|span| traces(vec![span.clone()])).collect::<Vec<_>>()))
}

/// In one batch or in many, forwards or backwards.
fn assert_totals(mut spans: Vec<Span>, expected: (u64, u64)) {
    for _ in 0..2 {
        assert_eq!(streamed(&spans), expected);
        assert_eq!(totals(&settled(GENAI, &[traces(spans.clone())])), expected);
        spans.reverse();
    }
}

#[test]
fn a_parent_repeats_the_sum_of_its_children() {
    for operation in ["invoke_agent", "chat", "run"] {
        let children = [under(1, 2, &usage("chat", 56, 5)), under(1, 3, &usage("chat", 57, 6))];
        assert_totals([&children[..], &[under(0, 1, &usage(operation, 113, 11))]].concat(), (113, 11));
    }
}

#[test]
fn spans_between_a_call_and_its_repeat_may_arrive_first() {
    let http = under(1, 2, &json!({"http.request.method": "POST"}));
    let (client, server) = (under(0, 1, &usage("chat", 40, 7)), under(2, 3, &usage("chat", 40, 7)));
    assert_eq!(streamed(&[http.clone(), client.clone(), server.clone()]), (40, 7));
    assert_eq!(streamed(&[server.clone(), http.clone(), client.clone()]), (40, 7));
    assert_eq!(totals(&run(GENAI, &[traces(vec![server, client, http])])), (40, 7));
}

#[test]
fn within_a_batch_the_models_span_is_counted_and_not_the_agents() {
    let spans = vec![under(0, 1, &usage("invoke_agent", 9, 2)), under(1, 2, &usage("chat", 9, 2))];
    let spans = run(GENAI, &[traces(spans)]).spans();
    let marks: Vec<_> =
        spans.iter().map(|span| object(&span.attributes)["spansieve.repeat"].take()).collect();
    assert_eq!(marks, [json!("all"), Value::Null]);
}

#[test]
fn usage_that_stands_nowhere_else_is_counted() {
    assert_totals(vec![under(0, 1, &usage("invoke_agent", 90, 9))], (90, 9));
    let silent = json!({"gen_ai.operation.name": "chat"});
    assert_totals(vec![under(1, 2, &silent), under(0, 1, &usage("invoke_agent", 90, 9))], (90, 9));
    assert_totals(vec![under(1, 2, &usage("chat", 90, 9)), under(0, 1, &silent)], (90, 9));
    assert_totals(vec![under(9, 1, &usage("chat", 90, 9)), under(9, 2, &usage("chat", 90, 9))], (180, 18));
}

#[test]
fn a_guardrails_call_beneath_another_is_a_call_of_its_own() {
    let guard = under(1, 2, &response("chatcmpl-0000000001", 30, 1));
    assert_totals(vec![guard, under(0, 1, &response("chatcmpl-0000000002", 900, 80))], (930, 81));
}

#[test]
fn one_response_in_two_traces_is_one_call() {
    let attributes = response("msg_0123456789abcdef", 12, 3);
    assert_totals(vec![span(1, &attributes), span(2, &attributes)], (12, 3));
}

#[test]
fn a_short_response_id_needs_the_same_counts_at_the_same_time() {
    let first = span(1, &response("chatcmpl-512", 12, 3));
    let twin = span(2, &response("chatcmpl-512", 12, 3));
    let later = Span { start_time_unix_nano: first.start_time_unix_nano + 60 * SECOND, ..twin.clone() };
    assert_totals(vec![first.clone(), twin], (12, 3));
    assert_totals(vec![first.clone(), later], (24, 6));
    assert_totals(vec![first, span(2, &response("chatcmpl-512", 20, 4))], (32, 7));
}

#[test]
fn a_client_and_its_engine_record_one_call() {
    let choices = |id: &str| [request(1, id.into(), 37, 8), request(2, id.into(), 37, 6)];
    for (clients, engines) in
        [("chatcmpl-9edf9ff53d93", "chatcmpl-9edf9ff53d93"), ("cmpl-9e81441872bf", "cmpl-9e81441872bf-0")]
    {
        assert_totals([&choices(engines)[..], &[span(3, &response(clients, 37, 14))]].concat(), (37, 14));
    }
}

#[test]
fn an_engines_other_requests_are_not_further_choices() {
    let prompts = ["cmpl-9e81441872bf-0", "cmpl-9e81441872bf-1"];
    assert_totals(vec![request(1, prompts[0].into(), 37, 8), request(2, prompts[1].into(), 37, 8)], (74, 16));
    assert_totals(vec![request(1, 7.into(), 37, 8), request(2, 7.into(), 37, 8)], (74, 16));
}

#[test]
fn a_retried_batch_comes_out_as_it_did_and_adds_nothing() {
    let mut call = response("chatcmpl-0000000001", 1000, 500);
    call["gen_ai.request.model"] = "gpt-4o-mini".into();
    let batch = traces(vec![under(1, 2, &call), under(0, 1, &usage("invoke_agent", 1000, 500))]);
    let run = run("", &[batch.clone(), batch]);
    assert_eq!(run.batches[0], run.batches[1]);
    assert_eq!(run.total("calls_priced_total"), 1);
}

#[test]
fn spans_that_are_each_others_parents_do_no_harm() {
    assert_eq!(streamed(&[under(2, 1, &usage("chat", 5, 5)), under(1, 2, &usage("chat", 5, 5))]), (5, 5));
}
