mod cases;
mod general_rule;
mod keep_when;

use bstr::ByteSlice;
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::trace::v1::span::{Event, Link};
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use prost::Message;
use serde_json::{Value, json};
use spansieve::{Encoding, Request, Signal};

use crate::build::{any_value, attributes, protobuf, span, traces};
use crate::run::{PASS_THROUGH, Run, config_error, object, plain, recording, run, vllm_traces};
use crate::workload::{set_ups, truth};

fn redact(settings: &str) -> String {
    format!("processors: {{genai_redact: {{{settings}}}}}")
}

fn redacted_span(settings: &str, span: Span) -> Span {
    run(&redact(settings), &[traces(vec![span])]).spans().remove(0)
}

fn redacted(settings: &str, own: &Value) -> Value {
    object(&redacted_span(settings, span(1, own)).attributes)
}

fn masked(settings: &str, prompt: &str) -> String {
    let after = redacted(&format!("mode: mask, {settings}"), &json!({"gen_ai.prompt": prompt}));
    after["gen_ai.prompt"].as_str().unwrap().to_owned()
}

fn logs(event_name: &str, body: &Value) -> Request {
    let record =
        LogRecord { event_name: event_name.to_owned(), body: Some(any_value(body)), ..Default::default() };
    let scope_logs = vec![ScopeLogs { log_records: vec![record], ..Default::default() }];
    let data = LogsData { resource_logs: vec![ResourceLogs { scope_logs, ..Default::default() }] };
    protobuf(Signal::Logs, data.encode_to_vec())
}

fn spans_of(service: &str, scope: &str, spans: Vec<Span>) -> Request {
    let resource = json!({"attributes": attributes(&json!({"service.name": service}))});
    let data = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]});
    Request { signal: Signal::Traces, encoding: Encoding::Json, payload: data.to_string().into() }
}

/// As a logging library of the service `shop` sends it.
fn log_line(logger: &str, line: &str) -> Request {
    let resource = json!({"attributes": attributes(&json!({"service.name": "shop"}))});
    let records = json!([{"severityText": "INFO", "body": {"stringValue": line}}]);
    let data = json!({"resourceLogs": [{"resource": resource, "scopeLogs": [{"scope": {"name": logger}, "logRecords": records}]}]});
    Request { signal: Signal::Logs, encoding: Encoding::Json, payload: data.to_string().into() }
}

/// The labels of each point of the sums and histograms.
fn labels(run: &Run) -> Vec<Value> {
    let of_metric = |data: Data| match data {
        Data::Sum(sum) => sum.data_points.iter().map(|point| object(&point.attributes)).collect(),
        Data::Histogram(own) => own.data_points.iter().map(|point| object(&point.attributes)).collect(),
        _ => Vec::new(),
    };
    run.metrics().into_iter().filter_map(|metric| metric.data).flat_map(of_metric).collect()
}

fn redacted_body(settings: &str, event_name: &str, body: &Value) -> Value {
    run(&redact(settings), &[logs(event_name, body)]).logs()[0].body.as_ref().map_or(Value::Null, plain)
}

/// The markers of one kind in `truth.json` that are in the output, a message or the report.
fn leaked(run: &Run, markers: &Value) -> Vec<String> {
    let said = format!("{:?}{}", run.news, run.report().to_json());
    let is_out =
        |marker: &str| said.contains(marker) || run.batches.iter().any(|b| b.payload.contains_str(marker));
    let markers = markers.as_object().unwrap().iter();
    markers.filter(|(_, marker)| is_out(marker.as_str().unwrap())).map(|(place, _)| place.clone()).collect()
}

/// Runs every signal of every set-up, and allows no address and only these canaries to come out.
fn assert_no_leak(settings: &str, may_stay: impl Fn(&str) -> bool) {
    let truth = truth();
    for set_up in set_ups() {
        let requests = run(PASS_THROUGH, &set_up.all_requests()).batches;
        for before in ["", "genai: , genai_cost: ,", "genai: {conventions: genai-0.1, keep_originals: true},"]
        {
            let run = run(&format!("processors: {{{before} genai_redact: {{{settings}}}}}"), &requests);
            let mut leaks = leaked(&run, &truth["canaries"]);
            leaks.retain(|place| !may_stay(place));
            leaks.extend(leaked(&run, &truth["emails"]));
            assert!(leaks.is_empty(), "{} after [{before}]: {leaks:?}", set_up.name);
            assert_eq!(run.total("spans_emitted_total"), run.total("spans_received_total"));
            assert_eq!(run.total("log_records_emitted_total"), run.total("log_records_received_total"));
        }
    }
}

#[test]
fn no_content_is_left_in_any_recording() {
    assert_no_leak("", |_| false);
}

#[test]
fn hashing_and_dropping_errors_leave_no_marker_at_all() {
    assert_no_leak("mode: hash, hash_key: secret, errors: drop", |_| false);
}

#[test]
fn strict_mode_leaves_no_marker_at_all() {
    assert_no_leak("strict: true", |_| false);
}

#[test]
fn masking_leaves_no_address() {
    assert_no_leak("mode: mask", |_| true);
}

#[test]
fn truncating_leaves_only_the_start() {
    assert_no_leak("mode: truncate, max_length: 12", |_| false);
}

#[test]
fn every_attribute_that_carries_a_fact_stays_even_in_strict_mode() {
    for set_up in set_ups() {
        let spans = run(&redact("strict: true"), &set_up.requests(Signal::Traces)).spans();
        for call in set_up.calls() {
            let Some(span) = spans.iter().find(|span| call["span_id"] == hex::encode(&span.span_id)) else {
                continue;
            };
            let sources = call["sources"].as_object().unwrap().values().filter_map(Value::as_str);
            // A fact inside a payload goes with it, unless `genai` has lifted it out.
            for key in sources.filter(|source| *source != "status.code" && !source.contains('#')) {
                assert!(!object(&span.attributes)[key].is_null(), "{}: {key}", set_up.name);
            }
        }
    }
}

#[test]
fn vllm_s_spans_and_metrics_come_out_as_they_went_in() {
    let requests = [vllm_traces(), recording(Signal::Metrics, "vllm/metrics.jsonl")].concat();
    let (before, after) = (run(PASS_THROUGH, &requests), run(&redact("errors: mask"), &requests));
    assert!(before.batches == after.batches);
}

#[test]
fn content_that_a_chat_recording_misses_is_removed_too() {
    let kept = json!({"gen_ai.prompt.name": "greeting", "gen_ai.usage.input_tokens": 7, "tenant": "acme"});
    for key in [
        "retrieval.documents.3.document.content",
        "reranker.query",
        "llm.input_messages.0.message.contents.1.message_content.image.image.url",
        "gen_ai.prompt.variable.name",
        "gen_ai.memory.search.query",
        "gen_ai.request.speech.prompt",
        "gen_ai.content.reasoning",
        "gen_ai.agent.final_result",
        "gen_ai.task.output",
        "mcp.request.payload",
        "mcp.tool.arguments",
        "ai.documents",
        "ai.request.text",
        "langfuse.observation.input",
        "llm.vertex_ai.candidates",
        "metadata",
        "payload",
    ] {
        let mut own = kept.clone();
        own[key] = json!("private");
        assert_eq!(redacted("", &own), kept, "{key}");
    }
}

#[test]
fn spans_and_logs_that_have_nothing_to_do_with_a_model_keep_their_text() {
    let own = json!({"db.query.text": "SELECT 1", "payload": "x", "user.email": "ann@example.com"});
    assert_eq!(redacted("", &own), own);
    assert_eq!(redacted_body("", "", &json!("mail to ann@example.com")), "mail to ann@example.com");
    assert_eq!(redacted_body("mode: mask", "", &json!("mail to ann@example.com")), "mail to [EMAIL]");
}

#[test]
fn an_unknown_key_beside_a_model_is_masked() {
    let after = redacted("", &json!({"gen_ai.operation.name": "chat", "acme.asker": "ann@example.com"}));
    assert_eq!(after["acme.asker"], "[EMAIL]");
}

#[test]
fn events_links_and_a_key_sent_twice_are_covered() {
    let event =
        |name: &str, own| Event { name: name.to_owned(), attributes: attributes(&own), ..Default::default() };
    let mut before = span(1, &json!({"gen_ai.prompt": "private"}));
    before
        .attributes
        .extend(attributes(&json!({"gen_ai.prompt": "private", "nested": {"input.value": "private"}})));
    before.events = vec![
        event("gen_ai.user.message", json!({"role": "user", "anything": "private"})),
        event("Input: private", json!({})),
    ];
    before.links =
        vec![Link { attributes: attributes(&json!({"output.value": "private"})), ..Default::default() }];
    let after = redacted_span("", before);
    assert!(!after.encode_to_vec().contains_str("private"), "{after:?}");
    assert_eq!(object(&after.events[0].attributes), json!({"role": "user"}));
}

#[test]
fn the_body_of_a_message_event_keeps_only_its_metadata() {
    let body = json!({"index": 0, "finish_reason": "stop", "message": {"content": "private"}});
    assert_eq!(redacted_body("", "gen_ai.choice", &body), json!({"index": 0, "finish_reason": "stop"}));
    assert_eq!(
        redacted_body("", "gen_ai.tool.message", &json!({"id": "c1", "content": 42})),
        json!({"id": "c1"})
    );
    assert_eq!(redacted_body("", "gen_ai.user.message", &json!("private")), Value::Null);
}

#[test]
fn error_text_is_masked_unless_it_is_dropped_or_kept() {
    let message = "no quota for ann@example.com";
    for (settings, expected) in
        [("", "no quota for [EMAIL]"), ("errors: drop", ""), ("errors: keep", message)]
    {
        let mut failed = span(1, &json!({"error.type": "429", "error.message": message}));
        failed.status = Some(Status { code: 2, message: message.to_owned() });
        let after = redacted_span(settings, failed);
        assert_eq!(after.status, Some(Status { code: 2, message: expected.to_owned() }));
        assert_eq!(object(&after.attributes)["error.message"].as_str().unwrap_or_default(), expected);
        assert_eq!(object(&after.attributes)["error.type"], "429");
    }
}

#[test]
fn strict_mode_keeps_only_what_is_known_or_listed() {
    let own =
        json!({"acme.q": "private", "acme.pin": 1234, "acme.team": "red", "http.request.method": "POST"});
    assert_eq!(
        redacted("strict: true, keep_keys: [acme.t*]", &own),
        json!({"acme.team": "red", "http.request.method": "POST"})
    );
    assert_eq!(redacted_body("strict: true", "", &json!("private")), Value::Null);
}

#[test]
fn strict_mode_keeps_series_apart() {
    let run = run(&redact("strict: true"), &recording(Signal::Metrics, "vllm/metrics.jsonl")[11..]);
    let metric =
        run.metrics().into_iter().find(|metric| metric.name == "python_gc_collections_total").unwrap();
    let Some(Data::Sum(sum)) = metric.data else { panic!() };
    let labels: Vec<_> =
        sum.data_points.iter().map(|point| object(&point.attributes)["generation"].clone()).collect();
    assert!(labels[0] != labels[1] && labels[0] != "0", "{labels:?}");
}

#[test]
fn users_name_more_content_and_what_to_keep() {
    let own = json!({"acme.q": "private", "gen_ai.tool.definitions": "[]"});
    let after = redacted("content_keys: [acme.*], keep_keys: [gen_ai.tool.definitions]", &own);
    assert_eq!(after, json!({"gen_ai.tool.definitions": "[]"}));
}

#[test]
fn built_in_patterns_mask_secrets() {
    let key = format!("sk-proj-{}", "aB3_".repeat(8));
    for (before, after) in [
        ("Write to jürgen.o+x@mail.example.co.uk.".to_owned(), "Write to [EMAIL]."),
        (format!("key={key}, ok"), "key=[API_KEY], ok"),
        (format!("?key=AIza{}&x", "k".repeat(35)), "?key=[API_KEY]&x"),
        ("4111 1111 1111 1111 12/27".to_owned(), "[CARD_NUMBER] 12/27"),
        ("in 2025 5555-5555-5555-4444".to_owned(), "in 2025 [CARD_NUMBER]"),
        ("3782 822463 10005 or 4222222222222".to_owned(), "[CARD_NUMBER] or [CARD_NUMBER]"),
    ] {
        assert_eq!(masked("", &before), after);
    }
}

#[test]
fn built_in_patterns_leave_look_alikes() {
    let text =
        "4111 1111 1111 1112, 0.4111111111111111, 1798219314000, ai@6.0.3, risk-assessment-of-the-year";
    assert_eq!(masked("", text), text);
}

#[test]
fn masking_sees_through_escapes_and_keeps_json_valid() {
    let key = format!("sk-{}", "a".repeat(24));
    let arguments = json!({"to": "x\nann@example.com", "card": 4111111111111111_i64}).to_string();
    let messages = json!([format!("key:\n{key}\tjürgen@example.com"), arguments]).to_string();
    let after: Value = serde_json::from_str(&masked("", &messages.replace('ü', "\\u00fc"))).unwrap();
    assert_eq!(after, json!(["key:\n[API_KEY]\t[EMAIL]", r#"{"to":"x\n[EMAIL]","card":null}"#]));
}

#[test]
fn own_patterns_have_the_whole_of_regex_and_may_overlap() {
    let patterns = r"patterns: ['(?i)\bmüller\b', {regex: '\p{Han}+', replacement: '<han>'}, 'com/\w+']";
    assert_eq!(masked(patterns, "MÜLLER 王伟 a@b.com/secret!"), "[MASKED] <han> [EMAIL]!");
    assert_eq!(masked("built_in_patterns: [card_number]", "a@b.com"), "a@b.com");
}

#[test]
fn structured_content_is_masked_in_place() {
    let messages =
        |text: &str| json!({"gen_ai.input.messages": [{"role": "user", "parts": [{"content": text}]}]});
    assert_eq!(redacted("mode: mask", &messages("I am a@b.com")), messages("I am [EMAIL]"));
}

#[test]
fn the_hash_is_hmac_sha256() {
    // RFC 4231, test case 2.
    let after =
        redacted("mode: hash, hash_key: Jefe", &json!({"gen_ai.prompt": "what do ya want for nothing?"}));
    assert_eq!(
        after["gen_ai.prompt"],
        "hmac-sha256:5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
    );
}

#[test]
fn truncating_counts_characters_and_keeps_messages_readable() {
    let messages = |text: &str| json!([{"role": "assistant", "parts": [{"type": "text", "content": text}]}]);
    let before = json!({
        "input.value": "größer", "ai.embedding": [0.5, 0.5, 0.5, 0.5],
        "gen_ai.input.messages": messages("abcdef"), "gen_ai.output.messages": messages("abcdef").to_string(),
    });
    let after = json!({
        "input.value": "grö…", "ai.embedding": [0.5, 0.5, 0.5],
        "gen_ai.input.messages": messages("abc…"), "gen_ai.output.messages": messages("abc…").to_string(),
    });
    assert_eq!(redacted("mode: truncate, max_length: 3", &before), after);
}

#[test]
fn mistakes_in_the_settings_are_refused() {
    for (settings, message) in [
        ("mode: hash", "needs a secret hash_key"),
        ("mode: hash, hash_key: '${env:UNSET:-}'", "needs a secret hash_key"),
        ("mode: masks", "the nearest is \"mask\""),
        ("max_length: 5", "needs mode: truncate"),
        ("strict: true, unknown_text: keep", "keep_keys"),
        ("mode: keep, keep_when: [1 == 1]", "every item"),
        ("patterns: ['(']", "not a regular expression"),
    ] {
        let error = config_error(&redact(settings));
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn mode_keep_changes_nothing_and_says_that_content_is_meant() {
    let requests = recording(Signal::Traces, "sdks/litellm/traces.jsonl");
    let kept = run(&redact("mode: keep"), &requests);
    assert_eq!(kept.warnings(), []);
    assert!(kept.batches == run(PASS_THROUGH, &requests).batches);
}

#[test]
fn the_tool_loop_policy_works_after_the_arguments_are_gone() {
    let sampler = "tail_sampling: {decision_wait: 10m, policies: [{name: loops, type: tool_loop}]}";
    for set_up in
        set_ups().into_iter().filter(|set_up| set_up.truth["agent_loop"]["tool_span_ids"] != json!([]))
    {
        for before in ["", "genai: ,"] {
            let run = run(
                &format!("processors: {{{before} genai_redact: , {sampler}}}"),
                &set_up.requests(Signal::Traces),
            );
            let mut kept: Vec<_> = run.spans().iter().map(|span| hex::encode(&span.trace_id)).collect();
            kept.dedup();
            assert_eq!(
                json!(kept),
                json!([set_up.truth["agent_loop"]["trace_id"]]),
                "{} after [{before}]",
                set_up.name
            );
        }
    }
}

#[test]
fn content_is_found_in_arrays_and_under_harmless_names() {
    let turn = json!({"role": "user", "content": "SECRET"});
    let own =
        json!({"gen_ai.system": "x", "acme.turns": [turn, [turn], 7], "job": turn, "vllm.prompt": "SECRET"});
    let outline = json!({"role": "user"});
    assert_eq!(
        redacted("", &own),
        json!({"gen_ai.system": "x", "acme.turns": [outline, [outline], 7], "job": outline})
    );
    assert_eq!(redacted("keep_keys: [job]", &own)["job"], turn);
    assert_eq!(redacted_body("", "", &json!([{"gen_ai.prompt": "SECRET", "n": 1}])), json!([{"n": 1}]));
    assert_eq!(redacted_body("strict: true", "", &json!({"job": {"prompt": "SECRET"}})), Value::Null);
    assert_eq!(
        redacted("strict: true", &json!({"code.snippet": "SECRET", "code.lineno": 3})),
        json!({"code.lineno": 3})
    );
    assert_eq!(run(&redact("strict: true"), &[logs("asked SECRET", &Value::Null)]).logs()[0].event_name, "");
}
