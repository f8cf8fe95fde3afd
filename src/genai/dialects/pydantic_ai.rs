//! Pydantic AI. An agent's totals are under `gen_ai.aggregated_usage`, where they are safe from sums.

use super::{Dialect, derive, is_tool, rename};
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
    ],
    // Older releases name no operation for tools and agents.
    shared_rules: &[
        derive(TOOL_NAME, OPERATION, |_, _| Some("execute_tool".into())),
        derive("agent_name", OPERATION, |_, _| Some("invoke_agent".into())),
        derive("agent_name", AGENT_NAME, read::name),
        rename("tool_arguments", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("tool_response", TOOL_RESULT, read::any).when(is_tool),
    ],
    ..Dialect::named("pydantic_ai")
};
