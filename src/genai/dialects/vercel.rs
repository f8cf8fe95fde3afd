//! The Vercel AI SDK up to version 6. From version 7 on it follows the conventions.

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_agent, is_chat, rename};
use crate::genai::keys::*;
use crate::genai::messages::{self, Object, chat};
use crate::genai::record::Record;
use crate::genai::{read, words};
use crate::otlp::{Arena, Value};

const TEXT: &str = "ai.response.text";
const REASONING: &str = "ai.response.reasoning";
const TOOL_CALLS: &str = "ai.response.toolCalls";
const METADATA: &str = "ai.response.providerMetadata";

pub const DIALECT: Dialect = Dialect {
    rules: &[
        derive("ai.operationId", OPERATION, operation),
        derive("ai.operationId", STREAM, |id, _| {
            id.as_text()?.ends_with(b".doStream").then_some(Value::Bool(true))
        }),
        derive("ai.model.provider", PROVIDER, provider),
        derive("ai.telemetry.functionId", AGENT_NAME, read::name).when(is_agent),
        rename("ai.model.id", REQUEST_MODEL, read::name),
        rename("ai.settings.maxOutputTokens", MAX_TOKENS, read::int),
        rename("ai.settings.maxTokens", MAX_TOKENS, read::int),
        rename("ai.settings.temperature", TEMPERATURE, read::real),
        rename("ai.settings.topP", TOP_P, read::real),
        rename("ai.settings.topK", TOP_K, read::int),
        rename("ai.settings.frequencyPenalty", FREQUENCY_PENALTY, read::real),
        rename("ai.settings.presencePenalty", PRESENCE_PENALTY, read::real),
        rename("ai.settings.stopSequences", STOP_SEQUENCES, read::strings),
        rename("ai.settings.seed", SEED, read::int),
        rename("ai.response.id", RESPONSE_ID, read::name),
        rename("ai.response.model", RESPONSE_MODEL, read::name),
        rename("ai.response.finishReason", FINISH_REASONS, words::finish_reasons),
        rename("ai.response.msToFirstChunk", TIME_TO_FIRST_CHUNK, read::milliseconds),
        rename("ai.usage.inputTokens", INPUT_TOKENS, read::count),
        rename("ai.usage.promptTokens", INPUT_TOKENS, read::count),
        rename("ai.usage.tokens", INPUT_TOKENS, read::count),
        rename("ai.usage.outputTokens", OUTPUT_TOKENS, read::count),
        rename("ai.usage.completionTokens", OUTPUT_TOKENS, read::count),
        rename("ai.usage.inputTokenDetails.cacheReadTokens", CACHE_READ_TOKENS, read::count),
        rename("ai.usage.cachedInputTokens", CACHE_READ_TOKENS, read::count),
        rename("ai.usage.inputTokenDetails.cacheWriteTokens", CACHE_WRITE_TOKENS, read::count),
        rename("ai.usage.outputTokenDetails.reasoningTokens", REASONING_TOKENS, read::count),
        rename("ai.usage.reasoningTokens", REASONING_TOKENS, read::count),
        rename("ai.toolCall.name", TOOL_NAME, read::name),
        rename("ai.toolCall.id", TOOL_CALL_ID, read::name),
        rename("ai.toolCall.args", TOOL_ARGUMENTS, read::any),
        rename("ai.toolCall.input", TOOL_ARGUMENTS, read::any),
        rename("ai.toolCall.result", TOOL_RESULT, read::any),
        rename("ai.toolCall.output", TOOL_RESULT, read::any),
        rename("ai.prompt.messages", INPUT_MESSAGES, input_messages),
        rename("ai.prompt.tools", TOOL_DEFINITIONS, tool_definitions),
    ],
    shared_rules: &[rename(SYSTEM, PROVIDER, provider)],
    finish,
    call_fields: &[
        ("ai.operationId", CallField::ToolKind("ai.toolCall")),
        ("ai.toolCall.name", CallField::LibraryToolName),
        ("ai.toolCall.args", CallField::LibraryToolArguments),
        ("ai.toolCall.input", CallField::LibraryToolArguments),
    ],
    usage_keys: "ai.usage.",
    content: CONTENT,
    ..Dialect::named("vercel")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        ai.prompt ai.prompt.messages ai.prompt.tools ai.response.object ai.response.toolCalls
        ai.response.files ai.response.providerMetadata ai.result. ai.toolCall.args ai.toolCall.result
        ai.schema ai.settings.context. ai.request.headers. ai.value ai.values ai.embedding ai.embeddings
        ai.ranking ai.decision. ai.extraction.",
    metadata: "
        ai.operationId ai.model.id ai.model.provider ai.usage. ai.telemetry.functionId ai.toolCall.name
        ai.toolCall.id ai.response.id ai.response.model ai.response.finishReason ai.response.timestamp
        ai.response.msToFirstChunk ai.response.msToFinish ai.response.avgOutputTokensPerSecond
        ai.settings.maxOutputTokens ai.settings.maxRetries ai.settings.temperature ai.settings.topP
        ai.settings.topK ai.settings.output operation.name resource.name",
    namespaces: "ai.",
    model_keys: "ai.",
    model_scopes: &["ai"],
    ..ContentKeys::NONE
};

/// Each function has a span, and beneath it one for each request, such as `ai.streamText.doStream`.
fn operation<'a>(id: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    Some(Value::from(match id.as_str()?.rsplit('.').next()? {
        "doGenerate" | "doStream" => "chat",
        "doEmbed" | "embed" | "embedMany" => "embeddings",
        "generateText" | "streamText" | "generateObject" | "streamObject" => "invoke_agent",
        "toolCall" => "execute_tool",
        _ => return None,
    }))
}

/// The provider's name is followed by its API's, as in `openai.chat` and `google.vertex.chat`.
fn provider<'a>(id: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    let id = id.as_str().filter(|id| !id.is_empty())?;
    let mut shorter = std::iter::successors(Some(id), |id| Some(id.rsplit_once('.')?.0));
    shorter
        .find_map(|id| words::known_provider(id.as_bytes()))
        .or_else(|| id.split('.').next())
        .map(Value::from)
}

fn input_messages<'a>(json: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    messages::to_text(&chat::messages(json.as_str()?, arena)?, arena)
}

fn tool_definitions<'a>(tools: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let Value::Array(tools) = tools else { return None };
    let tools: Option<Vec<_>> = tools.iter().map(|json| chat::tool_definition(json.as_str()?)).collect();
    messages::to_text(&tools?, arena)
}

fn finish(record: &mut Record<'_, '_>) {
    if is_chat(record) {
        gather_answer(record);
    }
    if record.is(PROVIDER, "anthropic") && is_before_version_6(record) {
        record.excludes_cache = true;
        unpack_cache_counts(record);
    }
}

fn gather_answer(record: &mut Record<'_, '_>) {
    let (mut parts, mut sources) = (Vec::new(), Vec::new());
    for key in [REASONING, TEXT, "ai.response.object", TOOL_CALLS] {
        let own = record.get(key).and_then(Value::as_str).and_then(|text| match key {
            _ if text.is_empty() => Some(Vec::new()),
            TOOL_CALLS => chat::tool_calls(text, "tool-call", record.arena),
            REASONING => Some(vec![messages::part("reasoning", text)]),
            _ => Some(vec![messages::part("text", text)]),
        });
        sources.extend(own.is_some().then_some(key));
        parts.extend(own.into_iter().flatten());
    }
    if !parts.is_empty()
        && messages::fill(
            record,
            "ai.response.*",
            OUTPUT_MESSAGES,
            vec![messages::message("assistant", parts)],
        )
    {
        sources.into_iter().for_each(|key| record.retire(key));
    }
}

/// Version 6 began both to break the input count down and to include Anthropic's cache in it.
fn is_before_version_6(record: &Record<'_, '_>) -> bool {
    (record.has("ai.usage.inputTokens") || record.has("ai.usage.promptTokens"))
        && !record.attributes.iter().any(|(key, _)| key.starts_with(b"ai.usage.inputTokenDetails."))
}

fn unpack_cache_counts(record: &mut Record<'_, '_>) {
    const PLACES: [(&str, &str); 4] = [
        ("/usage/cache_read_input_tokens", CACHE_READ_TOKENS),
        ("/cacheReadInputTokens", CACHE_READ_TOKENS),
        ("/usage/cache_creation_input_tokens", CACHE_WRITE_TOKENS),
        ("/cacheCreationInputTokens", CACHE_WRITE_TOKENS),
    ];
    let metadata =
        record.get(METADATA).and_then(|json| Object::parse(json.as_str()?)?.get("anthropic")?.tree());
    for (place, key) in PLACES {
        if let Some(count) = metadata.as_ref().and_then(|metadata| metadata.pointer(place)?.as_i64()) {
            record.fill(METADATA, key, Value::Int(count));
        }
    }
}
