//! OpenAI's Codex. The end of a response is a log event with the model and the counts. Where tracing is on, a
//! span has the counts too, but no model and no id.

use bstr::ByteSlice;

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_chat, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::read;
use crate::genai::record::TranslatedItem;

const TOTAL: &str = "codex.usage.total_tokens";
const STATUS: &str = "http.response.status_code";

pub const DIALECT: Dialect = Dialect {
    scopes: &["codex_otel"],
    marks: &[TOTAL, "cached_token_count"],
    prepare: name_operation,
    rules: &[rename("codex.usage.reasoning_output_tokens", REASONING_TOKENS, read::count)],
    shared_rules: &[
        derive("conversation.id", CONVERSATION_ID, read::name),
        derive("model", REQUEST_MODEL, read::name).when(is_chat),
        derive("service_tier", REQUEST_SERVICE_TIER, read::name).when(is_chat),
        rename("input_token_count", INPUT_TOKENS, read::count).when(is_chat),
        rename("output_token_count", OUTPUT_TOKENS, read::count).when(is_chat),
        rename("cached_token_count", CACHE_READ_TOKENS, read::count).when(is_chat),
        rename("cache_write_token_count", CACHE_WRITE_TOKENS, read::count).when(is_chat),
        rename("reasoning_token_count", REASONING_TOKENS, read::count).when(is_chat),
        derive("ttft_ms", TIME_TO_FIRST_CHUNK, read::milliseconds).when(is_chat),
        derive("tool_name", TOOL_NAME, read::name).when(is_tool),
        derive("call_id", TOOL_CALL_ID, read::name).when(is_tool),
        rename("arguments", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("output", TOOL_RESULT, read::any).when(is_tool),
    ],
    total_key: Some(TOTAL),
    finish,
    usage_keys: "tool_token_count codex.usage. codex.turn.token_usage.",
    content: CONTENT,
    ..Dialect::named("codex")
};

const CONTENT: ContentKeys = ContentKeys {
    error_text: "auth.error",
    metadata: "event.kind conversation.id call_id slug originator codex.usage. codex.turn.token_usage.",
    model_keys: "codex.",
    model_scopes: &["codex*"],
    ..ContentKeys::NONE
};

fn name_operation(record: &mut TranslatedItem<'_, '_>) {
    let has_error = record.has("error.message");
    let operation = match record.event_name().map(|name| name.as_bytes()) {
        // The end of a stream is logged twice, once without counts.
        Some(b"codex.sse_event") if record.is("event.kind", "response.completed") => {
            (has_error || record.has("input_token_count")).then_some("chat")
        }
        // A request that was accepted is counted when its response ends.
        Some(b"codex.api_request") => {
            let is_for_model = record.text("endpoint").is_none_or(|path| path.contains_str("responses"));
            (is_for_model && (has_error || record.count(STATUS) >= Some(400))).then_some("chat")
        }
        Some(b"codex.tool_result") => Some("execute_tool"),
        _ => record.has(TOTAL).then_some("chat"),
    };
    if let Some(operation) = operation {
        record.offer(OPERATION, operation.into());
    }
}

fn finish(record: &mut TranslatedItem<'_, '_>) {
    if is_chat(record) {
        record.fill_call_id(DIALECT.name);
    }
    let call_failed = is_chat(record) && (record.has("error.message") || record.count(STATUS) >= Some(400));
    if call_failed || is_tool(record) && record.is_false("success") {
        record.fail(&[STATUS]);
    }
}
