//! The conventions themselves, of every age, and the near misses that several libraries share.

use super::{Dialect, is_workflow, mend, rename};
use crate::genai::keys::*;
use crate::genai::messages::{self, chat};
use crate::genai::record::Record;
use crate::genai::{read, words};

pub const DIALECT: Dialect = Dialect {
    marks: &[REQUEST_MODEL, INPUT_MESSAGES, OUTPUT_MESSAGES, TOOL_NAME, "gen_ai.prompt", "gen_ai.completion"],
    rules: &[
        mend(OPERATION, words::operation),
        mend(PROVIDER, words::provider),
        mend(FINISH_REASONS, words::finish_reasons),
        mend(INPUT_TOKENS, read::count),
        mend(OUTPUT_TOKENS, read::count),
        mend(CACHE_READ_TOKENS, read::count),
        mend(CACHE_WRITE_TOKENS, read::count),
        mend(CACHE_CREATION_TOKENS, read::count),
        mend(REASONING_TOKENS, read::count),
        mend(MAX_TOKENS, read::int),
        mend(SEED, read::int),
        mend(TOP_K, read::int),
        mend(TEMPERATURE, read::real),
        mend(TOP_P, read::real),
        mend(FREQUENCY_PENALTY, read::real),
        mend(PRESENCE_PENALTY, read::real),
        mend(STREAM, read::flag),
        mend(STOP_SEQUENCES, read::strings),
        mend(WORKFLOW_NAME, read::name).when(is_workflow),
        // Names that the conventions have given up.
        rename(SYSTEM, PROVIDER, words::system),
        rename("gen_ai.usage.prompt_tokens", INPUT_TOKENS, read::count),
        rename("gen_ai.usage.completion_tokens", OUTPUT_TOKENS, read::count),
        rename("gen_ai.openai.request.seed", SEED, read::int),
        rename("gen_ai.openai.request.response_format", OUTPUT_TYPE, words::output_type),
        rename("gen_ai.openai.request.service_tier", "openai.request.service_tier", read::name),
        rename("gen_ai.openai.response.service_tier", "openai.response.service_tier", read::name),
        rename("gen_ai.openai.response.system_fingerprint", "openai.response.system_fingerprint", read::name),
        // Names that they never had.
        rename("gen_ai.usage.cached_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.cache_read_input_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.cache_creation_input_tokens", CACHE_WRITE_TOKENS, read::count),
        rename("gen_ai.usage.reasoning_tokens", REASONING_TOKENS, read::count),
        rename("gen_ai.request.n", CHOICE_COUNT, read::int),
        rename("gen_ai.request.max_completion_tokens", MAX_TOKENS, read::int),
        rename("gen_ai.request.reasoning_effort", REASONING_LEVEL, read::name),
        rename("gen_ai.response.finish_reason", FINISH_REASONS, words::finish_reasons),
        rename("gen_ai.response.stop_reason", FINISH_REASONS, words::finish_reasons),
        rename("gen_ai.client.operation.time_to_first_chunk", TIME_TO_FIRST_CHUNK, read::real),
        // Anthropic's SDK instruments itself, and is standard but for this.
        super::derive("anthropic.message.stop_reason", FINISH_REASONS, words::finish_reasons),
    ],
    finish,
    ..Dialect::named("opentelemetry")
};

/// The oldest conventions advised OpenAI's shape for these. Plain text has no role, and so stays.
fn finish(record: &mut Record<'_, '_>) {
    for (from, to) in [("gen_ai.prompt", INPUT_MESSAGES), ("gen_ai.completion", OUTPUT_MESSAGES)] {
        if let Some(list) = record.get(from).and_then(|json| chat::messages(json.as_str()?, record.arena))
            && messages::fill(record, from, to, list)
        {
            record.retire(from);
        }
    }
}
