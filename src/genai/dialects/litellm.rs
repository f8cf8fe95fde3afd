//! LiteLLM, as a library or a proxy. It also writes OpenLLMetry's keys.

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, rename};
use crate::genai::keys::*;
use crate::genai::messages::indexed::{self, Field, List};
use crate::genai::record::Record;
use crate::genai::{read, words};

/// LiteLLM writes its own guess as the usage of a call that the provider refused.
const ESTIMATED_INPUT_TOKENS: &str = "litellm.usage.estimated_input_tokens";

pub const DIALECT: Dialect = Dialect {
    scopes: &["litellm"],
    marks: &["litellm.call_id", ESTIMATED_INPUT_TOKENS],
    rules: &[rename("litellm.request.streaming", STREAM, read::flag)],
    // `completion` is the name of its function for chat.
    shared_rules: &[rename("llm.request.type", OPERATION, |kind, arena| {
        read::word(kind, &[("completion", "chat")]).or_else(|| words::operation(kind, arena))
    })],
    finish,
    call_fields: &[
        (ESTIMATED_INPUT_TOKENS, CallField::EstimatedTokens),
        ("litellm.cache_hit", CallField::CacheHit),
    ],
    usage_keys: "litellm.usage.",
    content: CONTENT,
    ..Dialect::named("litellm")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        metadata.requester_metadata metadata.requester_custom_headers metadata.spend_logs_metadata
        metadata.mcp_tool_call_metadata metadata.vector_store_request_metadata
        metadata.prompt_management_metadata",
    metadata: "
        litellm.cost. litellm.usage. litellm.call_id litellm.call_type litellm.cache_hit
        litellm.provider.model litellm.request.streaming error.code error.llm_provider event_name",
    namespaces: "litellm.",
    // It writes `llm.<provider>.<field>`, and a tool's definition as `gen_ai.tool.<index>.<field>`.
    dumps: "llm. gen_ai.tool.",
    model_keys: "litellm. hidden_params",
    model_scopes: &["litellm*"],
    // It copies every field of the provider's request and response to this span.
    spans: &["raw_gen_ai_request"],
    ..ContentKeys::NONE
};

const TOOLS: List = List {
    from: "gen_ai.tool.*",
    to: TOOL_DEFINITIONS,
    fields: &[
        ("name", Field::Own("name")),
        ("description", Field::Own("description")),
        ("parameters", Field::Own("parameters")),
    ],
};

fn finish(record: &mut Record<'_, '_>) {
    indexed::gather(record, &TOOLS);
    // No provider billed this guess for a failed call. It stays under LiteLLM's own key.
    let estimate = record.get(ESTIMATED_INPUT_TOKENS);
    if record.origin.failed && estimate.is_some() && estimate == record.get(INPUT_TOKENS) {
        record.retire(INPUT_TOKENS);
    }
}
