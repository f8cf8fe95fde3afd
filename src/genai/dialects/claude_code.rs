//! Anthropic's Claude Code, and its Agent SDK. A request is a log event and, where tracing is on, also a span.

use bstr::ByteSlice;

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_chat, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::record::TranslatedItem;
use crate::genai::{read, words};
use crate::otlp::{Arena, Value};

pub const DIALECT: Dialect = Dialect {
    scopes: &["com.anthropic.claude_code"],
    prepare: name_operation,
    shared_rules: &[
        derive("session.id", CONVERSATION_ID, read::name),
        derive("model", REQUEST_MODEL, read::name).when(is_chat),
        derive("model", PROVIDER, provider).when(is_chat),
        // A request that got no answer has only the client's id.
        derive("request_id", RESPONSE_ID, read::name).when(is_chat),
        derive("client_request_id", RESPONSE_ID, read::name).when(is_chat),
        rename("input_tokens", INPUT_TOKENS, read::count).when(is_chat),
        rename("output_tokens", OUTPUT_TOKENS, read::count).when(is_chat),
        rename("cache_read_tokens", CACHE_READ_TOKENS, read::count).when(is_chat),
        rename("cache_creation_tokens", CACHE_WRITE_TOKENS, read::count).when(is_chat),
        rename("cache_creation_1h_tokens", ONE_HOUR_CACHE_WRITE_TOKENS, read::count).when(is_chat),
        derive("ttft_ms", TIME_TO_FIRST_CHUNK, read::milliseconds).when(is_chat),
        derive("stop_reason", FINISH_REASONS, words::finish_reasons).when(is_chat),
        derive("tool_name", TOOL_NAME, read::name).when(is_tool),
        derive("tool_use_id", TOOL_CALL_ID, read::name).when(is_tool),
        rename("tool_input", TOOL_ARGUMENTS, read::any).when(is_tool),
        derive("full_command", TOOL_ARGUMENTS, read::any).when(is_tool),
    ],
    finish,
    usage_keys: "cache_creation_5m_tokens",
    content: CONTENT,
    ..Dialect::named("claude_code")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        user_prompt new_context system_prompt_preview user_system_prompt system_reminders
        response.model_output tool_input tool_parameters bash_command hook_definitions body_ref
        workspace.host_paths",
    metadata: "span.type prompt.id query_source query_source_safe error_class tool_name tool_use_id result_tokens",
    model_keys: "claude_code.",
    model_scopes: &["com.anthropic.claude_code*"],
    events: &["tool.output"],
    ..ContentKeys::NONE
};

/// The name of a span or an event. Only spans' names have the prefix as a rule.
fn name_of<'a>(record: &TranslatedItem<'a, '_>) -> &'a [u8] {
    let name: &[u8] = record.event_name().unwrap_or(record.origin.span_name);
    name.strip_prefix(b"claude_code.").unwrap_or(name)
}

fn name_operation(record: &mut TranslatedItem<'_, '_>) {
    let operation = match name_of(record) {
        b"llm_request" | b"api_request" | b"api_error" => "chat",
        b"tool" | b"tool_result" => "execute_tool",
        b"interaction" => "invoke_agent",
        _ => return,
    };
    record.offer(OPERATION, operation.into());
}

/// `gen_ai.system` is always `anthropic`, but Bedrock and Vertex AI have model ids of their own.
fn provider<'a>(model: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    let model = model.as_text()?;
    Some(Value::from(match model {
        _ if model.starts_with(b"arn:") || model.contains_str("anthropic.claude") => "aws.bedrock",
        _ if model.contains(&b'@') => "gcp.vertex_ai",
        _ if model.starts_with(b"claude") => "anthropic",
        _ => return None,
    }))
}

fn finish(record: &mut TranslatedItem<'_, '_>) {
    record.counts.excludes_cache = true;
    if name_of(record) == b"api_error" || record.is_false("success") {
        record.fail(&["error_class", "error_type", "status_code"]);
    }
}
