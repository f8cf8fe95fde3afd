//! The conventions themselves, of every age, and the near misses that several libraries share.

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_workflow, normalize, rename};
use crate::genai::keys::*;
use crate::genai::messages::{self, chat};
use crate::genai::record::TranslatedItem;
use crate::genai::{read, words};

pub const DIALECT: Dialect = Dialect {
    marks: &[REQUEST_MODEL, INPUT_MESSAGES, OUTPUT_MESSAGES, TOOL_NAME, "gen_ai.prompt", "gen_ai.completion"],
    rules: &[
        normalize(OPERATION, words::operation),
        normalize(PROVIDER, words::provider),
        normalize(FINISH_REASONS, words::finish_reasons),
        normalize(INPUT_TOKENS, read::count),
        normalize(OUTPUT_TOKENS, read::count),
        normalize(CACHE_READ_TOKENS, read::count),
        normalize(CACHE_WRITE_TOKENS, read::count),
        normalize(CACHE_CREATION_TOKENS, read::count),
        normalize(REASONING_TOKENS, read::count),
        normalize(MAX_TOKENS, read::int),
        normalize(SEED, read::int),
        normalize(TOP_K, read::int),
        normalize(TEMPERATURE, read::real),
        normalize(TOP_P, read::real),
        normalize(FREQUENCY_PENALTY, read::real),
        normalize(PRESENCE_PENALTY, read::real),
        normalize(STREAM, read::flag),
        normalize(STOP_SEQUENCES, read::strings),
        normalize(WORKFLOW_NAME, read::name).when(is_workflow),
        // Names that the conventions have given up.
        rename(SYSTEM, PROVIDER, words::provider),
        rename("gen_ai.usage.prompt_tokens", INPUT_TOKENS, read::count),
        rename("gen_ai.usage.completion_tokens", OUTPUT_TOKENS, read::count),
        rename("gen_ai.openai.request.seed", SEED, read::int),
        rename("gen_ai.openai.request.response_format", OUTPUT_TYPE, words::output_type),
        rename("gen_ai.openai.request.service_tier", REQUEST_SERVICE_TIER, read::name),
        rename("gen_ai.openai.response.service_tier", RESPONSE_SERVICE_TIER, read::name),
        rename("gen_ai.openai.response.system_fingerprint", "openai.response.system_fingerprint", read::name),
        // Names that they never had.
        rename("gen_ai.usage.cached_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.cache_read_input_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.cache_creation_input_tokens", CACHE_WRITE_TOKENS, read::count),
        rename("gen_ai.usage.cache_write_input_tokens", CACHE_WRITE_TOKENS, read::count),
        rename("gen_ai.usage.reasoning_tokens", REASONING_TOKENS, read::count),
        rename("gen_ai.request.n", CHOICE_COUNT, read::int),
        rename("gen_ai.request.max_completion_tokens", MAX_TOKENS, read::int),
        rename("gen_ai.request.reasoning_effort", REASONING_LEVEL, read::name),
        rename("gen_ai.response.finish_reason", FINISH_REASONS, words::finish_reasons),
        rename("gen_ai.response.stop_reason", FINISH_REASONS, words::finish_reasons),
        rename("gen_ai.client.operation.time_to_first_chunk", TIME_TO_FIRST_CHUNK, read::real),
        // Anthropic's SDK instruments itself, and is standard but for this.
        derive("anthropic.message.stop_reason", FINISH_REASONS, words::finish_reasons),
    ],
    total_key: Some("gen_ai.usage.total_tokens"),
    finish,
    call_fields: &[
        (OPERATION, CallField::Operation),
        (PROVIDER, CallField::Provider),
        (SYSTEM, CallField::System),
        (REQUEST_MODEL, CallField::RequestModel),
        (RESPONSE_MODEL, CallField::ResponseModel),
        (RESPONSE_ID, CallField::ResponseId),
        (REQUEST_ID, CallField::RequestId),
        (INPUT_TOKENS, CallField::InputTokens),
        ("gen_ai.usage.prompt_tokens", CallField::PromptTokens),
        (OUTPUT_TOKENS, CallField::OutputTokens),
        ("gen_ai.usage.completion_tokens", CallField::CompletionTokens),
        (CACHE_READ_TOKENS, CallField::CacheReadTokens),
        (CACHE_WRITE_TOKENS, CallField::CacheWriteTokens),
        (CACHE_CREATION_TOKENS, CallField::CacheWriteTokens),
        (REASONING_TOKENS, CallField::ReasoningTokens),
        (ENGINE_DURATION, CallField::EngineLatency),
        (TIME_TO_FIRST_TOKEN, CallField::TimeToFirstToken),
        (TIME_TO_FIRST_CHUNK, CallField::TimeToFirstChunk),
        (TIME_IN_QUEUE, CallField::TimeInQueue),
        (FINISH_REASONS, CallField::FinishReasons),
        (ERROR_TYPE, CallField::ErrorType),
        (CALL_ID, CallField::PairingId),
        (REPEAT, CallField::RepeatMark),
        (CHOICE_COUNT, CallField::ChoiceCount),
        (TOOL_NAME, CallField::ToolName),
        (TOOL_CALL_ID, CallField::ToolCallId),
        (TOOL_ARGUMENTS, CallField::ToolArguments),
    ],
    usage_keys: "gen_ai.usage. anthropic.usage.",
    content: CONTENT,
    ..Dialect::named("opentelemetry")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        gen_ai.input.messages gen_ai.output.messages gen_ai.system_instructions gen_ai.prompt
        gen_ai.completion gen_ai.prompt.variable. gen_ai.prompt.variables gen_ai.tool.call.arguments
        gen_ai.tool.call.result gen_ai.tool.definitions gen_ai.tool.description gen_ai.agent.description
        gen_ai.skill.description gen_ai.retrieval.documents gen_ai.retrieval.query.text
        gen_ai.memory.records gen_ai.memory.query.text gen_ai.evaluation.explanation gen_ai.event.content
        gen_ai.input.messages_ref gen_ai.output.messages_ref gen_ai.system_instructions_ref
        gen_ai.tool.definitions_ref gen_ai.skill.source.uri gen_ai.main_agent.description
        gen_ai.request.stop_sequences",
    messages: "gen_ai.prompt. gen_ai.completion.",
    metadata: "
        gen_ai.system gen_ai.provider.name gen_ai.operation.name gen_ai.output.type gen_ai.conversation.id
        gen_ai.conversation.compacted gen_ai.realtime_session.id gen_ai.data_source.id gen_ai.prompt.name
        gen_ai.prompt.version gen_ai.token. gen_ai.usage. gen_ai.aggregated_usage. gen_ai.cost.
        gen_ai.latency. gen_ai.server. gen_ai.client.operation. gen_ai.client.token.usage
        gen_ai.is_streaming gen_ai.framework
        gen_ai.environment gen_ai.sdk.version gen_ai.application_name gen_ai.embeddings.dimension.count
        gen_ai.execute_tool.duration gen_ai.request.model gen_ai.request.id gen_ai.request.n
        gen_ai.request.choice.count gen_ai.request.seed gen_ai.request.max_tokens
        gen_ai.request.max_completion_tokens gen_ai.request.temperature gen_ai.request.top_p
        gen_ai.request.top_k gen_ai.request.frequency_penalty gen_ai.request.presence_penalty
        gen_ai.request.stream gen_ai.request.stream_cursor gen_ai.request.encoding_formats
        gen_ai.request.reasoning.level gen_ai.request.reasoning_effort gen_ai.request.previous_response.id
        gen_ai.response.id gen_ai.response.model gen_ai.response.status gen_ai.response.finish_reasons
        gen_ai.response.finish_reason gen_ai.response.stop_reason gen_ai.response.time_to_first_chunk
        gen_ai.response.service_tier gen_ai.response.system_fingerprint
        gen_ai.response.reasoning_effort gen_ai.agent.id gen_ai.agent.name gen_ai.agent.version
        gen_ai.agent.call.id gen_ai.main_agent.id gen_ai.main_agent.name gen_ai.workflow.name
        gen_ai.tool.name gen_ai.tool.type gen_ai.tool.call.id gen_ai.transfer.mode
        gen_ai.transfer.target.name gen_ai.skill.name gen_ai.skill.resource.name gen_ai.retrieval.top_k
        gen_ai.memory.store.id gen_ai.memory.record.id gen_ai.memory.record.count gen_ai.evaluation.name
        gen_ai.evaluation.score. gen_ai.openai.request.seed gen_ai.openai.request.service_tier
        gen_ai.openai.response.service_tier gen_ai.openai.response.system_fingerprint
        gen_ai.openai.system_fingerprint openai.api.type openai.request.service_tier
        openai.response.service_tier openai.response.system_fingerprint anthropic.usage.
        anthropic.message.stop_reason anthropic.response.service_tier",
    namespaces: "gen_ai.",
    model_keys: "gen_ai.",
    model_scopes: &["gen_ai*"],
    ..ContentKeys::NONE
};

/// The oldest conventions advised OpenAI's shape for these. Plain text has no role, and so stays.
fn finish(record: &mut TranslatedItem<'_, '_>) {
    for (from, to) in [("gen_ai.prompt", INPUT_MESSAGES), ("gen_ai.completion", OUTPUT_MESSAGES)] {
        if let Some(list) = record.get(from).and_then(|json| chat::messages(json.as_str()?, record.arena))
            && messages::fill(record, from, to, list)
        {
            record.retire(from);
        }
    }
}
