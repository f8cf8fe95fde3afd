//! LangSmith's export, by which LangChain and LangGraph trace themselves. It has the conventions' keys, but
//! other meanings for some of them.

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_agent, is_chat, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::messages::Object;
use crate::genai::record::TranslatedItem;
use crate::genai::usage_details::{Direction, UsageDetails, json_of_python};
use crate::genai::{read, response, words};
use crate::otlp::Value;

const KIND: &str = "langsmith.span.kind";
const AGENT: &str = "langsmith.metadata.lc_agent_name";
const INPUTS: &str = "gen_ai.prompt";
const OUTPUTS: &str = "gen_ai.completion";

pub const DIALECT: Dialect = Dialect {
    scopes: &["langsmith"],
    marks: &[KIND],
    prepare: correct_operation,
    rules: &[
        // `gen_ai.system` is only a guess from the model's name.
        derive("langsmith.metadata.ls_provider", PROVIDER, words::provider).when(is_chat),
        derive("langsmith.metadata.ls_temperature", TEMPERATURE, read::real).when(is_chat),
        derive("langsmith.metadata.ls_max_tokens", MAX_TOKENS, read::int).when(is_chat),
        derive("langsmith.metadata.service_tier", REQUEST_SERVICE_TIER, read::name).when(is_chat),
        derive("langsmith.metadata.thread_id", CONVERSATION_ID, read::name),
        derive(AGENT, AGENT_NAME, read::name).when(is_agent),
        rename("langsmith.request.streaming", STREAM, read::flag),
    ],
    shared_rules: &[
        rename(INPUTS, TOOL_ARGUMENTS, read::unless_hidden).when(is_tool),
        rename(OUTPUTS, TOOL_RESULT, read::unless_hidden).when(is_tool),
    ],
    finish,
    usage_keys: "langsmith.metadata.usage_metadata langsmith.usage_metadata",
    content: CONTENT,
    ..Dialect::named("langsmith")
};

/// `langsmith.metadata.` is not listed: users put their tenants there, and may put anything else.
const CONTENT: ContentKeys = ContentKeys {
    keys: "
        langsmith.request.headers gen_ai.request.extra_body gen_ai.request.extra_query gen_ai.serialized.doc
        gen_ai.serialized.signature",
    metadata: "langsmith.span.kind langsmith.trace.session_id gen_ai.serialized.name",
    model_keys: "langsmith.",
    model_scopes: &["langsmith*"],
    ..ContentKeys::NONE
};

/// It calls a retriever `embeddings`, and a prompt's template `chat`. A run that ends before it is first sent
/// may have no operation.
fn correct_operation(record: &mut TranslatedItem<'_, '_>) {
    let operation = match record.get(KIND).and_then(Value::as_str) {
        Some("retriever") => "retrieval",
        Some("prompt") => "prompt",
        Some("chain") if record.text(AGENT) == Some(record.origin.span_name) => "invoke_agent",
        Some("llm") if !record.has(OPERATION) => "chat",
        Some("tool") => "execute_tool",
        _ => return,
    };
    record.replace(KIND, OPERATION, operation.into());
}

fn finish(record: &mut TranslatedItem<'_, '_>) {
    if is_chat(record) {
        unpack_usage(record);
        response::unpack(record, OUTPUTS);
    }
    if let Some(error) = error_type(record) {
        record.fill("exception.message", ERROR_TYPE, error.into());
    }
}

fn unpack_usage(record: &mut TranslatedItem<'_, '_>) {
    for key in ["langsmith.metadata.usage_metadata", "langsmith.usage_metadata"] {
        if let Some(usage) = record.get(key).and_then(Value::as_str).and_then(Object::parse) {
            record.fill_count(key, INPUT_TOKENS, usage.count("input_tokens"));
            record.fill_count(key, OUTPUT_TOKENS, usage.count("output_tokens"));
            UsageDetails::of(&usage).fill(record, key);
        }
    }
    for (key, direction) in [
        ("gen_ai.usage.input_token_details", Direction::Input),
        ("gen_ai.usage.output_token_details", Direction::Output),
    ] {
        let json = record.get(key).and_then(Value::as_str).map(json_of_python);
        if let Some(group) = json.as_deref().and_then(Object::parse) {
            let mut details = UsageDetails::default();
            details.read_group(direction, &group);
            details.fill(record, key);
        }
    }
}

/// A run that was sent while it ran keeps the status OK, so only its event shows that it failed. The event's
/// type is always `Exception`, and its message starts with the real one, as in `ValueError('...')`.
fn error_type<'a>(record: &TranslatedItem<'a, '_>) -> Option<&'a str> {
    let event = record.span_event("exception")?;
    let message = event.get("exception.message").and_then(Value::as_str).unwrap_or_default();
    let name = message.split(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or_default();
    match name {
        // LangGraph raises these to pause a graph or to leave it.
        "GraphInterrupt" | "NodeInterrupt" | "ParentCommand" => None,
        _ if name.ends_with("Error") || name.ends_with("Exception") => Some(name),
        _ => Some(OTHER_ERROR),
    }
}
