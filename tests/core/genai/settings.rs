use serde_json::json;

use super::*;
use crate::build::traces_from;
use crate::run::config_error;

fn vllm(resource: &Value) -> Request {
    let request = json!({"gen_ai.usage.prompt_tokens": 9, "gen_ai.latency.e2e": 1.0});
    traces_from(resource, vec![Span { span_id: Vec::new(), ..named("llm_request", &request) }])
}

fn fleet(settings: &str) -> Run {
    let requests = [
        vllm(&json!({})),
        vllm(&json!({"service.name": "unknown_service:python", "pool": "big-1", "served": "mixtral"})),
        vllm(&json!({"service.name": "mine", "gpus": 2, "gen_ai.request.model": "qwen"})),
        traces_from(&json!({"service.name": "unknown_service"}), vec![span(1, &json!({}))]),
    ];
    settled(&format!("processors: {{genai: {settings}}}"), &requests)
}

fn models(run: &Run) -> Value {
    run.spans().iter().map(|span| object(&span.attributes)["gen_ai.request.model"].take()).collect()
}

#[test]
fn only_engines_without_a_name_are_named_unless_forced() {
    assert_eq!(services(&fleet("{}")), ["vllm", "vllm", "mine", "unknown_service"]);
    assert_eq!(services(&fleet("{service_name: llm}")), ["llm", "llm", "mine", "unknown_service"]);
    let forced = fleet("{service_name: {value: llm, force: true}}");
    assert_eq!(services(&forced), ["llm", "llm", "llm", "unknown_service"]);
    assert_eq!(forced.total("genai_services_named_total"), 3);
}

#[test]
fn the_model_comes_from_the_resource_or_the_config() {
    assert_eq!(models(&fleet("{}")), json!([null, null, "qwen", null]));
    let run = fleet("{model: llama, model_attribute: served}");
    assert_eq!(models(&run), json!(["llama", "mixtral", "qwen", null]));
    assert!(run.report().warnings.iter().all(|warning| warning.code != "model_unknown"));
}

#[test]
fn settings_can_differ_by_resource() {
    let run = fleet(
        "{model: llama, resources: [
            {match: {pool: {regex: '^big-'}}, service_name: big, model: llama-70b},
            {match: {gpus: 2}, service_name: {value: pair, force: true}}]}",
    );
    assert_eq!(services(&run), ["vllm", "big", "pair", "unknown_service"]);
    assert_eq!(models(&run), json!(["llama", "llama-70b", "qwen", null]));
}

#[test]
fn keep_originals_emits_both_names() {
    let own = object(&settled(BOTH_NAMES, &[vllm(&json!({}))]).spans()[0].attributes);
    let expected = json!({
        "gen_ai.usage.prompt_tokens": 9,
        "gen_ai.usage.input_tokens": 9,
        "gen_ai.provider.name": "vllm",
        "gen_ai.system": "vllm",
        "gen_ai.latency.e2e": 1.0,
    });
    assert_eq!(own, expected);
}

#[test]
fn conventions_selects_the_generation() {
    let older = json!({
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": "triage",
        "gen_ai.provider.name": "mistral_ai",
        "gen_ai.request.top_k": 40.0,
        "gen_ai.usage.cache_creation.input_tokens": 3,
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.output.messages": r#"[{"role":"assistant","parts":[],"finish_reason":"stop"}]"#,
    });
    let newer = json!({
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.agent.name": "triage",
        "gen_ai.provider.name": "mistral",
        "gen_ai.request.top_k": 40,
        "gen_ai.usage.cache_write.input_tokens": 3,
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.output.messages": [{"role": "assistant", "parts": []}],
    });
    assert_eq!(
        translated(
            "processors: {genai: {conventions: 1.41}, genai_redact: {mode: keep}}",
            "app",
            span(1, &older)
        ),
        older
    );
    assert_eq!(translated(NEWEST, "app", span(1, &older)), newer);
    let back = translated(GENAI, "app", span(1, &newer));
    for key in ["gen_ai.provider.name", "gen_ai.request.top_k", "gen_ai.usage.cache_creation.input_tokens"] {
        assert_eq!(back[key], older[key]);
    }
}

#[test]
fn users_add_mappings_of_their_own() {
    let config = "processors: {genai: {mappings: [
        {from: acme.in, to: gen_ai.usage.input_tokens},
        {from: acme.kind, to: gen_ai.operation.name, values: {talk: chat}, keep_original: true},
        {from: acme.wait_ms, to: gen_ai.response.time_to_first_chunk, scale: 0.001},
        {from: acme.model, to: gen_ai.request.model}]}}";
    let own = json!({
        "acme.in": "12", "acme.kind": "talk", "acme.wait_ms": 500, "acme.model": "a", "gen_ai.request.model": "b",
    });
    let expected = json!({
        "gen_ai.usage.input_tokens": 12,
        "gen_ai.operation.name": "chat",
        "gen_ai.response.time_to_first_chunk": 0.5,
        "acme.kind": "talk", "acme.model": "a", "gen_ai.request.model": "b",
    });
    assert_eq!(translated(config, "acme", span(1, &own)), expected);
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("{conventions: genai-1}", "genai-0.1"),
        ("{keep_original: true}", "keep_originals"),
        ("{resources: [{model: m}]}", "match"),
        ("{service_name: ''}", "a name"),
        ("{mappings: [{from: a, to: a, scale: 2}]}", "scale"),
    ];
    for (settings, word) in cases {
        let error = config_error(&format!("processors: {{genai: {settings}}}")).to_string();
        assert!(error.contains(word), "{error}");
    }
}
