//! The Vercel AI SDK up to version 6. From version 7 on it follows the conventions.

use bstr::ByteSlice;

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_agent, is_chat, rename};
use crate::genai::keys::*;
use crate::genai::messages::{self, Object, chat};
use crate::genai::record::TranslatedItem;
use crate::genai::usage_details::UsageDetails;
use crate::genai::{read, words};
use crate::otlp::{Arena, Value};

const TEXT: &str = "ai.response.text";
const REASONING: &str = "ai.response.reasoning";
const TOOL_CALLS: &str = "ai.response.toolCalls";
const METADATA: &str = "ai.response.providerMetadata";

pub const DIALECT: Dialect = Dialect {
    framework_names: &["gateway"],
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
    total_key: Some("ai.usage.totalTokens"),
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
        ai.schema ai.request.headers. ai.value ai.values ai.embedding ai.embeddings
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

fn finish(record: &mut TranslatedItem<'_, '_>) {
    if is_chat(record) {
        gather_answer(record);
    }
    let host = record.text("ai.model.provider").unwrap_or_default();
    let mut api_excludes_cache = host.contains_str("anthropic") || host.contains_str("bedrock");
    // For each provider, its own counts: among its fields, or as the API gave them.
    let metadata = record.get(METADATA).and_then(Value::as_str).and_then(Object::parse).unwrap_or_default();
    for (provider, own) in metadata.fields().filter_map(|(provider, own)| Some((provider, own.object()?))) {
        let usage = own.object("usage").or_else(|| own.object("usageMetadata")).unwrap_or_default();
        let mut details = UsageDetails::of(&own);
        details.read(&usage);
        details.fill(record, METADATA);
        if let Some(tier) = own.word("serviceTier").and_then(words::service_tier) {
            record.fill(METADATA, RESPONSE_SERVICE_TIER, tier.into());
        }
        record.counts.total = record.counts.total.or(usage.count("totalTokenCount"));
        if let ("anthropic", Some(uncached)) = (provider, usage.count("input_tokens")) {
            api_excludes_cache = record.count(INPUT_TOKENS) == Some(uncached);
        }
    }
    record.counts.excludes_cache |= api_excludes_cache && is_before_version_6(record);
}

fn gather_answer(record: &mut TranslatedItem<'_, '_>) {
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

/// Version 6 began to include the cache in the input count, and to break that down on all spans but an object's.
fn is_before_version_6(record: &TranslatedItem<'_, '_>) -> bool {
    let major =
        record.text("ai.request.headers.user-agent").and_then(|agent| agent.strip_prefix(b"ai/")?.first());
    (record.has("ai.usage.inputTokens") || record.has("ai.usage.promptTokens"))
        && major.is_none_or(|major| *major < b'6')
        && !record.attributes.iter().any(|(key, _)| key.starts_with(b"ai.usage.inputTokenDetails."))
}
