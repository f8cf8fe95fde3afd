//! Engines of which there is no recording. The spans are look-alikes.

use serde_json::json;

use super::*;

#[test]
fn sglang() {
    let request = json!({
        "module": "sglang::request",
        "gen_ai.request.id": "0a1b2c3d",
        "gen_ai.response.model": "Qwen/Qwen3-8B",
        "gen_ai.usage.prompt_tokens": 120,
        "gen_ai.usage.completion_tokens": 30,
        "gen_ai.usage.cached_tokens": 96,
        "gen_ai.response.finish_reasons": "[\"length\"]",
        "gen_ai.latency.e2e": 0.5,
    });
    let expected = json!({
        "module": "sglang::request",
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "sglang",
        "gen_ai.request.id": "0a1b2c3d",
        "gen_ai.response.model": "Qwen/Qwen3-8B",
        "gen_ai.usage.input_tokens": 120,
        "gen_ai.usage.output_tokens": 30,
        "gen_ai.usage.cache_read.input_tokens": 96,
        "gen_ai.response.finish_reasons": ["length"],
        "gen_ai.latency.e2e": 0.5,
    });
    assert_eq!(translated(GENAI, "sglang server", named(" Req 0a1b2c3d", &request)), expected);
    let stage = json!({"module": "sglang::request"});
    assert_eq!(translated(GENAI, "sglang server", named("decode_loop", &stage)), stage);
}

#[test]
fn dynamo() {
    let request = json!({
        "request_id": "r-1", "uri": "/v1/chat/completions?x=1", "model": "llama",
        "input_tokens": "120", "output_tokens": "30", "ttft_ms": "250.00", "avg_itl_ms": "9.10",
    });
    let expected = json!({
        "request_id": "r-1", "uri": "/v1/chat/completions?x=1", "avg_itl_ms": "9.10",
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "dynamo",
        "gen_ai.request.id": "r-1",
        "gen_ai.request.model": "llama",
        "gen_ai.usage.input_tokens": 120,
        "gen_ai.usage.output_tokens": 30,
        "gen_ai.latency.time_to_first_token": 0.25,
    });
    assert_eq!(translated(GENAI, "frontend", named("http-request", &request)), expected);
    assert_eq!(translated(GENAI, "dynamo", named("handle_payload", &request)), request);
}

#[test]
fn tensorrt_llm_is_not_taken_for_vllm() {
    let request = json!({
        "gen_ai.request.id": 7,
        "gen_ai.usage.prompt_tokens": 120,
        "gen_ai.latency.e2e": 0.5,
        "gen_ai.latency.time_in_queue": -1.0,
    });
    let run = settled(GENAI, &[in_scope("trt.llm", vec![named("llm_request", &request)])]);
    let expected = json!({
        "gen_ai.provider.name": "tensorrt_llm",
        "gen_ai.request.id": 7,
        "gen_ai.usage.input_tokens": 120,
        "gen_ai.latency.e2e": 0.5,
    });
    assert_eq!(object(&run.spans()[0].attributes), expected);
    assert_eq!(services(&run), ["tensorrt_llm"]);
}

#[test]
fn common_words_alone_make_no_dialect() {
    let own = json!({
        "model": "roadster", "request_id": "1", "input_tokens": "3", "module": "cart", "session.id": "s",
        "tool.name": "wrench", "agent.name": "007", "agent_name": "007", "input.value": "x",
    });
    for name in ["llm_request", "checkout Req 1"] {
        let run = run(BOTH_NAMES, &[in_scope("shop", vec![named(name, &own)])]);
        assert_eq!(run.spans(), [named(name, &own)]);
        assert_eq!((services(&run), run.total("genai_spans_total")), (vec![String::new()], 0));
    }
}

#[test]
fn an_applications_span_with_vllms_name_is_told_by_its_provider() {
    let service = |own| services(&settled(GENAI, &[in_scope("", vec![named("llm_request", &own)])]));
    assert_eq!(service(json!({"gen_ai.usage.prompt_tokens": 9})), ["vllm"]);
    assert_eq!(service(json!({"gen_ai.usage.prompt_tokens": 9, "gen_ai.system": "openai"})), [""]);
}
