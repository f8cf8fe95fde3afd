//! What happens under keys, scopes and loggers that no dialect knows.

use opentelemetry_proto::tonic::trace::v1::span::{Event, Link};
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use serde_json::{Value, json};

use super::{labels, log_line, redact, redacted, redacted_span, spans_of};
use crate::build::{attributes, metrics_of, span, traces, traces_from};
use crate::run::{config_error, object, plain, run};

const TEXT: &str = "please move my visit to Friday";

fn call(trace: u64) -> Span {
    span(trace, &json!({"usage.input_tokens": 7}))
}

fn noted(trace: u64) -> Span {
    span(trace, &json!({"note": TEXT}))
}

fn failed(trace: u64) -> Span {
    let message = format!("ValueError: ann@example.com said {TEXT}");
    Span { status: Some(Status { code: 2, message }), ..span(trace, &json!({})) }
}

#[test]
fn free_text_goes_and_labels_stay() {
    let kept = json!({
        "gen_ai.operation.name": "chat", "tenant": "Acme Corp", "team.name": "billing and claims desk",
        "order.id": "4111111111111111", "number": 4111111111111111_i64, "db.query.text": "SELECT a FROM b WHERE c = 1",
        "user_agent.original": "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/130.0 like any other",
        "langsmith.metadata.tenant": "acme", "traceloop.association.properties.user_id": "u1", "tokens.input": "12",
        "metadata": r#"{"tenant": "acme", "step": 2}"#, "metadata.user_api_key_team_id": "t1", "tags": ["a", "b c"],
    });
    for (key, value) in [
        ("acme.note", json!(TEXT)),
        ("acme.notes", json!(["ok", TEXT])),
        ("acme.lastAnswer", json!("yes")),
        ("acme.state", json!(r#"{"question": "why"}"#)),
        ("acme.clip", json!("UklGRiQA".repeat(20))),
        ("acme.point", json!(vec![0.5; 64])),
        ("db.query.note", json!(TEXT)),
        ("server.reply", json!("yes")),
        ("langsmith.metadata.note", json!(TEXT)),
    ] {
        let mut own = kept.clone();
        own[key] = value;
        assert_eq!(redacted("", &own), kept, "{key}");
    }
}

#[test]
fn unknown_text_is_treated_as_the_mode_says() {
    let own =
        json!({"gen_ai.operation.name": "chat", "note": "please write to ann@example.com", "query": "why"});
    assert_eq!(redacted("mode: truncate, max_length: 6", &own)["note"], "please…");
    assert_eq!(redacted("mode: mask", &own)["note"], "please write to [EMAIL]");
    assert!(redacted("mode: hash, hash_key: k", &own)["note"].as_str().unwrap().starts_with("hmac-sha256:"));
    let kept = redacted("unknown_text: keep", &own);
    assert_eq!((&kept["note"], &kept["query"]), (&json!("please write to [EMAIL]"), &Value::Null));
}

#[test]
fn the_note_names_unknown_keys_and_how_to_keep_one() {
    let own =
        json!({"gen_ai.prompt": TEXT, "acme.turns.3.said": TEXT, "by": {TEXT: 1, "ann@example.com": TEXT}});
    let note = run("", &[traces(vec![span(1, &own)])]).warning("unknown_content").message;
    assert!(note.contains("acme.turns.*") && note.contains("keep_keys"), "{note}");
    assert!(!note.contains("gen_ai.prompt") && !note.contains("visit") && !note.contains("ann@"), "{note}");
}

#[test]
fn names_events_and_links_are_judged_too() {
    let mut before =
        span(1, &json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "support"}));
    before.name = format!("{TEXT}.task");
    before.events =
        vec![Event { name: TEXT.to_owned(), attributes: noted(1).attributes, ..Default::default() }];
    before.links = vec![Link { attributes: noted(1).attributes, ..Default::default() }];
    let after = redacted_span("", before);
    assert_eq!((after.name.as_str(), after.events[0].name.as_str()), ("invoke_agent support", "[REMOVED]"));
    assert!(after.events[0].attributes.is_empty() && after.links[0].attributes.is_empty());

    let task = "Summarize patient records";
    let own =
        json!({"traceloop.span.kind": "task", "traceloop.entity.name": task, "traceloop.entity.input": task});
    let after = redacted_span("", Span { name: format!("{task}.task"), ..span(1, &own) });
    assert_eq!(
        (after.name.as_str(), object(&after.attributes)),
        ("task", json!({"traceloop.span.kind": "task"}))
    );

    let root = Span { name: "POST /chat".to_owned(), ..span(1, &json!({"gen_ai.agent.name": "support"})) };
    assert_eq!(redacted_span("", root.clone()), root);
}

#[test]
fn a_sign_marks_its_own_service_s_named_scope_in_this_batch_and_later() {
    let keeps_note = |requests: &[_]| {
        let spans = run("", requests).spans();
        spans.iter().any(|span| !object(&span.attributes)["note"].is_null())
    };
    let later =
        |service, scope| [spans_of("shop", "acme", vec![call(1)]), spans_of(service, scope, vec![noted(2)])];
    assert!(!keeps_note(&[spans_of("shop", "acme", vec![noted(2), call(1)])]));
    assert!(!keeps_note(&later("shop", "acme")));
    assert!(keeps_note(&later("bank", "acme")) && keeps_note(&later("shop", "acme.orders")));
    assert!(keeps_note(&[spans_of("shop", "", vec![call(1), noted(2)])]));
    assert!(keeps_note(&[spans_of("shop", "dynamodb", vec![noted(2)])]));

    let marked_by = |own: Value| !keeps_note(&[spans_of("shop", "acme", vec![span(1, &own), noted(2)])]);
    assert!(marked_by(json!({"sent": r#"[{"role": "user", "content": "hi"}]"#})));
    assert!(marked_by(json!({"turn.0.role": "user", "turn.0.content": "hi"})));
    assert!(!marked_by(json!({"gen_ai.agent.name": "support", "gen_ai.conversation.id": "c1"})));
    assert!(!marked_by(json!({"user.role": "user", "page.content": "hi"})));
}

#[test]
fn errors_lose_their_messages_only_in_a_trace_about_a_model() {
    let requests =
        [spans_of("shop", "acme", vec![call(1)]), spans_of("edge", "http", vec![failed(1), failed(2)])];
    let spans = run("processors: {}", &requests).spans();
    let messages: Vec<_> = spans.into_iter().filter_map(|span| span.status).map(|own| own.message).collect();
    assert_eq!(messages, ["ValueError".to_owned(), format!("ValueError: [EMAIL] said {TEXT}")]);
}

#[test]
fn an_error_under_an_unknown_key_loses_its_message_there_too() {
    let own = json!({"http.error": format!("KeyError: {TEXT}"), "last_error": "timeout", "note": TEXT});
    let spans =
        run("", &[spans_of("shop", "acme", vec![call(1)]), spans_of("edge", "http", vec![span(1, &own)])])
            .spans();
    assert_eq!(
        object(&spans[1].attributes),
        json!({"http.error": "KeyError", "last_error": "timeout", "note": TEXT})
    );
}

#[test]
fn any_mix_of_syntax_passes_and_no_prefixed_key_in_it() {
    let pieces: Vec<_> =
        r#"{ } [ ] ( ) " ' \ \" : = , role user content password --token ://a:b@ Human: 語 \u12 ` at Error"#
            .split(' ')
            .chain([" ", "\n", " sk-CANARY0123456789abcdefgh "])
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut requests = Vec::new();
    for trace in 0..200 {
        let text: String = (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let own = json!({"note": text, "exception.message": text});
        let spans = vec![Span { name: text.clone(), ..span(trace, &own) }];
        requests
            .extend([spans_of("shop", ["shop", "agno"][trace as usize % 2], spans), log_line("agno", &text)]);
    }
    let run = run("processors: {}", &requests);
    assert_eq!((run.spans().len(), run.logs().len()), (200, 200));
    assert!(!format!("{:?}{:?}", run.spans(), run.logs()).contains("CANARY"));
}

#[test]
fn a_library_s_log_lines_keep_their_leading_words_and_an_application_s_more() {
    let line = format!("Running the tool with input: '{TEXT}'");
    let body = |logger, line: &str| {
        let requests = [spans_of("shop", "org.acme_agents.tracing", vec![call(1)]), log_line(logger, line)];
        run("", &requests).logs()[0].body.as_ref().map_or(Value::Null, plain)
    };
    assert_eq!(body("acme_agents.tools", &line), "Running the tool with input: [REMOVED]");
    assert_eq!(body("agent_framework", &line), Value::Null);
    assert_eq!(body("org.shop", &line), line);
    assert_eq!(
        body(
            "org.shop",
            r#"{"msg":"sent the chat out","chat":[{"role":"user","content":"hi"}],"password":"x"}"#
        ),
        r#"{"msg":"sent the chat out","chat":"[REMOVED]","password":"[API_KEY]"}"#
    );
}

#[test]
fn a_conversation_in_a_log_line_does_not_mark_its_logger() {
    let lines = ["sent [{'role': 'user', 'content': 'hi'}]", "user 'ann' left: the cart was empty"];
    let logs = run("", &lines.map(|line| log_line("shop", line))).logs();
    assert_eq!(plain(logs[1].body.as_ref().unwrap()), lines[1]);
}

#[test]
fn credentials_go_where_no_model_is_in_sight() {
    let hex = "0123456789abcdef0123456789abcdef";
    let resource =
        json!({"process.command_args": ["serve", "--token", hex, "--port", "80"], "db.password": hex});
    let own = json!({"http.request.header.x-token": [hex], "url.query": format!("key={hex}"), "key": hex, "cache.token": hex});
    let mut before = span(1, &own);
    before.events =
        vec![Event { attributes: attributes(&json!({"sent": {"apiKey": hex}})), ..Default::default() }];
    let run = run("", &[traces_from(&resource, vec![before])]);
    assert_eq!(
        object(&run.spans()[0].attributes),
        json!({"url.query": "key=[API_KEY]", "key": hex, "cache.token": hex})
    );
    assert!(run.spans()[0].events[0].attributes.is_empty());
    let data: Vec<opentelemetry_proto::tonic::trace::v1::TracesData> = run.decoded(spansieve::Signal::Traces);
    assert_eq!(
        object(&data[0].resource_spans[0].resource.as_ref().unwrap().attributes),
        json!({"process.command_args": ["serve", "--token", "[API_KEY]", "--port", "80"]})
    );
}

#[test]
fn series_stay_apart_when_a_label_goes_and_no_hash_is_made_without_a_key() {
    let batch = |sets: &[Value]| {
        let points: Vec<_> =
            sets.iter().map(|own| json!({"asInt": 1, "attributes": attributes(own)})).collect();
        metrics_of(
            &json!([{"name": "gen_ai.calls", "sum": {"aggregationTemporality": 2, "dataPoints": points}}]),
        )
    };
    let [a, b, none] = [json!({"prompt": "a"}), json!({"prompt": "b"}), json!({})];
    let requests =
        [batch(&[a.clone(), b.clone()]), batch(std::slice::from_ref(&b)), batch(&[a.clone(), none.clone()])];
    let [second, third] = ["[REMOVED] 2", "[REMOVED] 3"].map(|label| json!({"prompt": label}));
    assert_eq!(labels(&run(&redact(""), &requests)), [none.clone(), second.clone(), second, third, none]);

    let users = [batch(&[json!({"user": "ann@example.com"}), json!({"user": "bob@example.com"})])];
    assert_eq!(labels(&run(&redact(""), &users)), [json!({"user": "[EMAIL]"}), json!({"user": "[EMAIL] 2"})]);
    assert!(!format!("{:?}", labels(&run(&redact("strict: true"), &users))).contains("hmac"));
    let hashed = labels(&run(&redact("hash_key: k"), &[batch(&[a, b])]));
    assert!(hashed[0] != hashed[1] && hashed[0].to_string().contains("hmac-sha256:"), "{hashed:?}");
}

#[test]
fn a_dimension_is_a_label_but_never_a_credential() {
    let (team, key) = ("claims and refunds for the north", format!("sk-{}", "a".repeat(24)));
    let own =
        json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 7, "desk": team, "caller": key});
    for order in ["genai: , genai_redact: ,", "genai: ,"] {
        let config = format!("processors: {{{order} genai_metrics: {{dimensions: [desk, caller]}}}}");
        let run = run(&config, &[traces(vec![span(1, &own)])]);
        assert_eq!(object(&run.spans()[0].attributes)["desk"], team);
        let derived = format!("{:?}", run.metrics());
        assert!(
            derived.contains(team) && derived.contains("[API_KEY]") && !derived.contains(&key),
            "{derived}"
        );
    }
    assert!(config_error("processors: {genai_metrics: {dimensions: [api_key]}}").message.contains("leak"));
}

fn sampler_reading(key: &str) -> String {
    let policy =
        format!("{{name: p, type: string_attribute, string_attribute: {{key: {key}, values: [{TEXT}]}}}}");
    format!("processors:\n  tail_sampling:\n    policies: [{policy}]\n")
}

#[test]
fn a_policy_that_reads_content_after_the_default_redaction_is_refused() {
    let error = config_error(&sampler_reading("gen_ai.prompt"));
    assert!(error.line == 3 && error.message.contains("list genai_redact after"), "{error}");
    for count in ["llm.token_count.prompt", "gen_ai.latency.output"] {
        assert_eq!(run(&sampler_reading(count), &[]).warnings(), []);
    }
    let config = sampler_reading("gen_ai.prompt") + "  genai_redact:";
    let kept = run(&config, &[traces(vec![span(1, &json!({"gen_ai.prompt": TEXT}))])]).spans();
    assert!(kept.len() == 1 && kept[0].attributes.is_empty());
}

#[test]
fn a_policy_whose_key_is_judged_to_be_content_is_warned_of() {
    let own = json!({"gen_ai.operation.name": "chat", "note": TEXT});
    let warning = run(&sampler_reading("note"), &[traces(vec![span(1, &own)])]).warning("key_redacted");
    assert!(warning.subject == "note" && warning.message.contains("keep_keys"), "{warning}");
}

#[test]
fn a_signal_whose_pipeline_lists_no_redaction_gets_the_default() {
    let config = "
processors: {genai_redact: {mode: keep}}
service: {pipelines: {traces: {processors: [genai_redact]}, logs: {}}}";
    let requests =
        [traces(vec![span(1, &json!({"gen_ai.prompt": TEXT}))]), log_line("agent_framework", TEXT)];
    let run = run(config, &requests);
    assert_eq!(
        (object(&run.spans()[0].attributes), &run.logs()[0].body),
        (json!({"gen_ai.prompt": TEXT}), &None)
    );
}

#[test]
fn plain_words_for_a_call_are_a_sign_together() {
    for signs in [
        json!({"model": "m", "prompt": TEXT}),
        json!({"usage": r#"{"prompt_tokens": 4}"#, "note": TEXT}),
        json!({"usage": {"completion_tokens": 4}, "note": TEXT}),
        json!({"total_tokens": 7, "note": TEXT}),
        json!({"prompt_eval_count": 7, "note": TEXT}),
    ] {
        assert!(!redacted("", &signs).to_string().contains(TEXT), "{signs}");
    }
    for other in [json!({"car.model": "m", "usage": 0.5, "note": TEXT}), json!({"shell.prompt": TEXT})] {
        assert_eq!(redacted("", &other), other);
    }
}

#[test]
fn a_name_goes_if_it_quotes_content_or_its_library_makes_it_of_content() {
    let agent = json!({"gen_ai.operation.name": "invoke_agent"});
    let resource = json!({"mcp.method.name": "resources/read", "mcp.resource.uri": "users://ann/profile"});
    for (scope, name, own, expected) in [
        ("opentelemetry.instrumentation.crewai", "Summarize Ann Roe.task", &agent, "invoke_agent"),
        ("traceloop.tracer", "Fetch Orders.task", &agent, "Fetch Orders.task"),
        ("acme", "Where is Ann?.task", &agent, "invoke_agent"),
        ("acme", r#"search("flu")"#, &agent, "invoke_agent"),
        ("acme", r#"<b title="plan(1)">"#, &agent, r#"<b title="plan(1)">"#),
        ("acme", "plan (step 2)", &agent, "plan (step 2)"),
        ("fastmcp", "resources/read users://ann/profile", &resource, "resources/read"),
    ] {
        let request = spans_of("shop", scope, vec![Span { name: name.into(), ..span(1, own) }]);
        assert_eq!(run(&redact(""), &[request]).spans()[0].name, expected);
    }
}

#[test]
fn an_error_event_loses_its_message_only_in_a_trace_about_a_model() {
    let event =
        |name: &str, own| Event { name: name.into(), attributes: attributes(&own), ..Event::default() };
    let events = vec![
        event("error", json!({"message": TEXT})),
        event("log", json!({"event": "error", "message": TEXT})),
        event(&format!("ValueError: {TEXT}"), json!({"level": "ERROR"})),
    ];
    let above = |trace| Span { events: events.clone(), ..span(trace, &json!({})) };
    let input = [spans_of("shop", "llm", vec![call(1)]), spans_of("shop", "web", vec![above(1), above(2)])];
    let spans = run(&redact(""), &input).spans();
    assert!(!format!("{:?}", spans[1].events).contains(TEXT));
    assert_eq!((spans[1].events[2].name.as_str(), &spans[2].events), ("ValueError", &events));
}
