//! Pydantic AI. An agent's totals are under `gen_ai.aggregated_usage`, where they are safe from sums.

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::read;

pub const DIALECT: Dialect = Dialect {
    scopes: &["pydantic-ai"],
    rules: &[
        rename("gen_ai.usage.details.reasoning_tokens", REASONING_TOKENS, read::count),
        rename("gen_ai.usage.details.cache_read_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.details.cache_read_input_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.details.cached_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.details.cache_write_tokens", CACHE_WRITE_TOKENS, read::count),
        rename("gen_ai.usage.details.cache_creation_input_tokens", CACHE_WRITE_TOKENS, read::count),
        rename("gen_ai.usage.details.input_audio_tokens", AUDIO_INPUT_TOKENS, read::count),
        rename("gen_ai.usage.details.output_audio_tokens", AUDIO_OUTPUT_TOKENS, read::count),
    ],
    // Older releases name no operation for tools and agents.
    shared_rules: &[
        derive(TOOL_NAME, OPERATION, |_, _| Some("execute_tool".into())),
        derive("agent_name", OPERATION, |_, _| Some("invoke_agent".into())),
        derive("agent_name", AGENT_NAME, read::name),
        rename("tool_arguments", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("tool_response", TOOL_RESULT, read::any).when(is_tool),
    ],
    call_fields: &[("tool_arguments", CallField::LibraryToolArguments)],
    content: CONTENT,
    ..Dialect::named("pydantic_ai")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "pydantic_ai.all_messages all_messages_events model_request_parameters",
    metadata: "operation.cost pydantic_ai.cache. agent_name model_name",
    namespaces: "pydantic_ai.",
    model_keys: "pydantic_ai. all_messages_events",
    model_scopes: &["pydantic-ai*"],
    ..ContentKeys::NONE
};
