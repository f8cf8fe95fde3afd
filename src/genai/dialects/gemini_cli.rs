//! Google's Gemini CLI. It describes a response three times: in an event of its own, which alone has the cached
//! and thinking tokens, in the conventions' event, and, where tracing is on, in a span.

use bstr::ByteSlice;

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::messages::Object;
use crate::genai::record::TranslatedItem;
use crate::genai::{read, words};
use crate::otlp::{Arena, Value};

pub const DIALECT: Dialect = Dialect {
    scopes: &["gemini-cli"],
    marks: &["thoughts_token_count"],
    prepare: name_operation,
    shared_rules: &[
        derive("session.id", CONVERSATION_ID, read::name),
        derive("auth_type", PROVIDER, provider).when(is_call),
        derive("model", RESPONSE_MODEL, read::name).when(|event| is_event(event, "gemini_cli.api_response")),
        derive("model", REQUEST_MODEL, read::name).when(|event| is_event(event, "gemini_cli.api_error")),
        rename("input_token_count", INPUT_TOKENS, read::count).when(is_call),
        rename("output_token_count", OUTPUT_TOKENS, read::count).when(is_call),
        rename("cached_content_token_count", CACHE_READ_TOKENS, read::count).when(is_call),
        rename("thoughts_token_count", REASONING_TOKENS, read::count).when(is_call),
        rename("finish_reasons", FINISH_REASONS, words::finish_reasons).when(is_call),
        derive("function_name", TOOL_NAME, read::name).when(is_tool),
        rename("function_args", TOOL_ARGUMENTS, read::any).when(is_tool),
        derive(INPUT_MESSAGES, TOOL_ARGUMENTS, arguments).when(is_tool),
    ],
    total_key: Some("total_token_count"),
    finish,
    usage_keys: "total_token_count tool_token_count",
    content: CONTENT,
    ..Dialect::named("gemini_cli")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "hook_input hook_output trusted_content verdict_rationale",
    metadata: "prompt_id auth_type function_name",
    model_keys: "gemini_cli.",
    model_scopes: &["gemini-cli"],
    ..ContentKeys::NONE
};

fn is_event(record: &TranslatedItem<'_, '_>, name: &str) -> bool {
    record.event_name().is_some_and(|own| own == name)
}

fn is_call(record: &TranslatedItem<'_, '_>) -> bool {
    record.is_operation("generate_content")
}

fn name_operation(record: &mut TranslatedItem<'_, '_>) {
    let operation = match record.event_name().or(record.text(OPERATION)).map(|name| name.as_bytes()) {
        Some(b"gemini_cli.api_response" | b"gemini_cli.api_error") => "generate_content",
        // With tracing off the span is still sent, but is empty. A failure is counted from its event.
        Some(b"llm_call") if record.has(INPUT_TOKENS) => "generate_content",
        Some(b"gemini_cli.tool_call") => "execute_tool",
        Some(b"tool_call") if record.has(TOOL_NAME) => "execute_tool",
        Some(b"agent_call") => "invoke_agent",
        _ => return,
    };
    record.replace(OPERATION, OPERATION, operation.into());
}

fn provider<'a>(auth_type: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    let known = read::word(auth_type, &[("gemini-api-key", "gcp.gemini"), ("vertex-ai", "gcp.vertex_ai")]);
    known.or(Some("gcp.gen_ai".into()))
}

/// A tool's span has the whole request as its input, with the call's id.
fn arguments<'a>(request: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    Object::parse(request.as_str()?)?.get("args")?.json().map(Value::from)
}

fn finish(record: &mut TranslatedItem<'_, '_>) {
    record.counts.excludes_reasoning = true;
    if is_event(record, "gen_ai.client.inference.operation.details") {
        if record.has(INPUT_TOKENS) {
            record.offer(REPEAT, "all".into());
        }
    } else if is_call(record) {
        record.fill_call_id(record.get(CONVERSATION_ID).and_then(Value::as_str).unwrap_or(DIALECT.name));
    }
    if is_event(record, "gemini_cli.api_error") || is_tool(record) && record.is_false("success") {
        record.fail(&["error_type", "status_code"]);
    }
}
