//! Libraries, releases and cases that the recordings do not have. The spans are look-alikes.

use opentelemetry_proto::tonic::trace::v1::span::Event;
use serde_json::json;

use super::*;
use crate::build::attributes;

fn translate(own: &Value) -> Value {
    translated(GENAI, "app", span(1, own))
}

#[test]
fn messages_go_by_the_number_of_their_index() {
    let own = translate(&json!({
        "llm.input_messages.10.message.role": "user", "llm.input_messages.10.message.content": "ten",
        "llm.input_messages.0.message.role": "system", "llm.input_messages.0.message.content": "say \"zero\"",
        "llm.input_messages.2.message.role": "user", "llm.input_messages.2.message.content": "two",
    }));
    let message = |role, text| json!({"role": role, "parts": [{"type": "text", "content": text}]});
    let expected = json!([message("system", "say \"zero\""), message("user", "two"), message("user", "ten")]);
    assert_eq!(parsed(&own["gen_ai.input.messages"]), expected);
    assert_eq!(own.as_object().unwrap().len(), 1);
}

#[test]
fn a_key_that_was_not_carried_over_stays() {
    let own = translate(&json!({
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.contents.0.message_content.type": "text",
        "llm.input_messages.0.message.contents.0.message_content.text": "look",
        "llm.input_messages.0.message.contents.1.message_content.type": "image",
        "llm.input_messages.0.message.contents.1.message_content.image.image.url": "cat.png",
        "llm.input_messages.0.message.contents.1.message_content.image.detail": "low",
        "llm.input_messages.99999999999.message.content": "far",
        "llm.token_count.prompt": "many",
    }));
    let parts =
        json!([{"type": "text", "content": "look"}, {"type": "uri", "modality": "image", "uri": "cat.png"}]);
    assert_eq!(parsed(&own["gen_ai.input.messages"]), json!([{"role": "user", "parts": parts}]));
    assert_eq!(own["llm.input_messages.0.message.contents.1.message_content.image.detail"], "low");
    assert_eq!(own["llm.input_messages.99999999999.message.content"], "far");
    assert_eq!(own["llm.token_count.prompt"], "many");
    assert_eq!(own.as_object().unwrap().len(), 4);
}

#[test]
fn a_standard_key_wins_and_the_other_value_stays() {
    let own = json!({"gen_ai.usage.prompt_tokens": 5, "gen_ai.usage.input_tokens": 7});
    assert_eq!(translate(&own), own);
    let same = json!({"gen_ai.usage.prompt_tokens": 7, "gen_ai.usage.input_tokens": "7"});
    assert_eq!(translate(&same), json!({"gen_ai.usage.input_tokens": 7}));
}

#[test]
fn cached_tokens_are_added_only_where_they_must_be_missing() {
    let input_after = |input: u64| {
        translate(&json!({
            "gen_ai.provider.name": "anthropic",
            "gen_ai.usage.input_tokens": input,
            "gen_ai.usage.cache_read.input_tokens": 128_955,
            "gen_ai.usage.cache_write.input_tokens": 1_253,
        }))["gen_ai.usage.input_tokens"]
            .take()
    };
    assert_eq!([input_after(130_213), input_after(5), input_after(130_208)], [130_213, 130_213, 130_208]);
}

#[test]
fn the_ai_sdk_left_out_anthropics_cache_until_version_6() {
    let version_5 = json!({
        "ai.operationId": "ai.streamText.doStream",
        "ai.model.provider": "anthropic.messages",
        "gen_ai.system": "anthropic.messages",
        "ai.usage.inputTokens": 900,
        "gen_ai.usage.input_tokens": 900,
        "ai.usage.cachedInputTokens": 80,
        "ai.response.providerMetadata": r#"{"anthropic":{"cacheCreationInputTokens":20}}"#,
        "ai.response.msToFirstChunk": 250,
    });
    for config in [GENAI, BOTH_NAMES] {
        let own = translated(config, "ai", span(1, &version_5));
        assert_eq!(own["gen_ai.usage.input_tokens"], 1000);
        assert_eq!(own["gen_ai.request.stream"], true);
        assert_eq!(own["spansieve.uncached_input_tokens"], 900);
        assert_eq!(own["gen_ai.response.time_to_first_chunk"], 0.25);
    }
    let mut version_6 = version_5;
    version_6["ai.usage.inputTokenDetails.cacheReadTokens"] = 80.into();
    assert_eq!(translate(&version_6)["gen_ai.usage.input_tokens"], 900);
}

#[test]
fn providers_get_their_standard_names() {
    let cases = [
        (json!({"gen_ai.system": "az.ai.openai"}), "azure.ai.openai"),
        (json!({"gen_ai.system": "MistralAI"}), "mistral_ai"),
        (json!({"gen_ai.system": "aws.sagemaker"}), "aws.sagemaker"),
        (json!({"gen_ai.provider.name": "xai"}), "x_ai"),
        (json!({"ai.model.provider": "google.vertex.chat"}), "gcp.vertex_ai"),
        (json!({"ai.model.provider": "amazon-bedrock"}), "aws.bedrock"),
        (json!({"ai.model.provider": "togetherai.chat"}), "togetherai"),
        (json!({"llm.provider": "google", "llm.system": "vertexai"}), "gcp.vertex_ai"),
        (json!({"llm.provider": "azure", "llm.system": "openai"}), "azure.ai.openai"),
        (json!({"llm.provider": "aws", "llm.system": "anthropic"}), "aws.bedrock"),
    ];
    for (own, provider) in cases {
        assert_eq!(translate(&own)["gen_ai.provider.name"], provider, "{own}");
    }
    assert_eq!(translate(&json!({"gen_ai.system": "Langchain"})), json!({"gen_ai.system": "Langchain"}));
}

#[test]
fn a_models_own_json_is_not_taken_for_a_response() {
    let own =
        translate(&json!({"openinference.span.kind": "LLM", "output.value": r#"{"id":"patient-4711"}"#}));
    assert_eq!(own["gen_ai.response.id"], Value::Null);
}

#[test]
fn langfuse() {
    let own = translate(&json!({
        "langfuse.observation.type": "generation",
        "langfuse.observation.model.name": "gpt-5",
        "langfuse.observation.model.parameters": r#"{"temperature": "0.5", "max_tokens": 64, "stop": ["."]}"#,
        "langfuse.observation.usage_details":
            r#"{"input": 20, "input_cache_read": 80, "output": 5, "output_reasoning": 25, "total": 130}"#,
        "langfuse.observation.completion_start_time": "\"2026-12-25T12:00:00.250Z\"",
        "langfuse.observation.input": r#"[{"role": "tool", "tool_call_id": "c1", "content": "7"}]"#,
        "langfuse.observation.output":
            r#"{"role":"assistant","content":null,"tool_calls":[{"id":"c2","function":{"name":"f","arguments":"{\"a\":1}"}}]}"#,
    }));
    let expected = json!({
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-5",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.request.max_tokens": 64,
        "gen_ai.request.stop_sequences": ["."],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 80,
        "gen_ai.usage.output_tokens": 30,
        "gen_ai.usage.reasoning.output_tokens": 25,
        "gen_ai.response.time_to_first_chunk": 0.25,
        "gen_ai.provider.name": null,
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(own[key], *value, "{key}"));
    let answer = json!({"type": "tool_call_response", "id": "c1", "response": "7"});
    assert_eq!(parsed(&own["gen_ai.input.messages"]), json!([{"role": "tool", "parts": [answer]}]));
    let call = json!({"type": "tool_call", "id": "c2", "name": "f", "arguments": {"a": 1}});
    assert_eq!(parsed(&own["gen_ai.output.messages"]), json!([{"role": "assistant", "parts": [call]}]));

    let inclusive = r#"{"input": 100, "input_cached_tokens": 80, "output": 30, "total": 130}"#;
    let own = translate(&json!({"langfuse.observation.usage_details": inclusive}));
    assert_eq!(own["gen_ai.usage.input_tokens"], 100);
}

#[test]
fn an_older_pydantic_ai_tool_span() {
    let tool = json!({"gen_ai.tool.name": "f", "tool_arguments": "{}", "tool_response": "7"});
    let expected = json!({
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "f",
        "gen_ai.tool.call.arguments": "{}",
        "gen_ai.tool.call.result": "7",
    });
    assert_eq!(translated(GENAI, "pydantic-ai", named("running tool", &tool)), expected);
}

#[test]
fn events_are_translated_too() {
    let own = json!({"gen_ai.system": "vertex_ai", "gen_ai.prompt": r#"[{"role":"user","content":"hi"}]"#});
    let event = Event {
        name: "gen_ai.content.prompt".to_owned(),
        attributes: attributes(&own),
        ..Default::default()
    };
    let run = settled(NEWEST, &[in_scope("app", vec![Span { events: vec![event], ..span(1, &json!({})) }])]);
    let expected = json!({
        "gen_ai.provider.name": "gcp.vertex_ai",
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "hi"}]}],
    });
    assert_eq!(object(&run.spans()[0].events[0].attributes), expected);
}

#[test]
fn json_that_is_cut_short_or_too_deep_stays_as_it_is() {
    let own = json!({
        "ai.prompt.messages": r#"[{"role":"user","content":"a long prom"#,
        "gen_ai.output.messages": "[".repeat(33) + &"]".repeat(33),
        "gen_ai.tool.definitions": "[".repeat(100_000),
    });
    assert_eq!(translated(NEWEST, "ai", span(1, &own)), own);
}

#[test]
fn a_span_may_have_very_many_messages() {
    let keys = (0..50_000).map(|n| (format!("gen_ai.prompt.{n}.content"), json!(n.to_string())));
    let messages = parsed(&translate(&keys.collect())["gen_ai.input.messages"]);
    assert_eq!(messages[49_999]["parts"][0]["content"], "49999");
}

#[test]
fn a_tool_call_is_the_same_in_any_dialect_and_spelling() {
    let config = "processors: {tail_sampling: {policies: [{name: loop, type: tool_loop, tool_loop: {min_repeats: 3}}]}}";
    let kept = |last: Value| {
        let calls = [
            json!({"openinference.span.kind": "TOOL", "tool.name": "f", "input.value": r#"{"a":1,"b":[2]}"#}),
            json!({"ai.operationId": "ai.toolCall", "ai.toolCall.name": "f", "ai.toolCall.args": r#"{ "b": [2], "a": 1 }"#}),
            json!({"gen_ai.tool.name": "f", "gen_ai.tool.call.arguments": last}),
        ];
        let spans =
            (1u64..).zip(&calls).map(|(id, own)| Span { span_id: id.to_be_bytes().to_vec(), ..span(1, own) });
        run(config, &[in_scope("app", spans.collect())]).spans().len()
    };
    assert_eq!((kept(json!({"b": [2], "a": 1})), kept(json!({"b": [1], "a": 2}))), (3, 0));
}
