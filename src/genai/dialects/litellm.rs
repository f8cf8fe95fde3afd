//! LiteLLM, as a library or a proxy. It also writes OpenLLMetry's keys.

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, rename};
use crate::genai::keys::*;
use crate::genai::messages::Object;
use crate::genai::messages::indexed::{self, List, MessageField};
use crate::genai::record::TranslatedItem;
use crate::genai::usage_details::{UsageDetails, json_of_python};
use crate::genai::{read, words};
use crate::otlp::Value;

/// LiteLLM writes its own guess as the usage of a call that the provider refused.
const ESTIMATED_INPUT_TOKENS: &str = "litellm.usage.estimated_input_tokens";

const CALL_TYPE: &str = "litellm.call_type";
const USAGE: &str = "metadata.usage_object";
const HIDDEN: &str = "hidden_params";

pub const DIALECT: Dialect = Dialect {
    scopes: &["litellm"],
    marks: &["litellm.call_id", ESTIMATED_INPUT_TOKENS],
    framework_names: &["litellm"],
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
    usage_keys: "litellm.usage. metadata.usage_object",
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
        ("name", MessageField::Own("name")),
        ("description", MessageField::Own("description")),
        ("parameters", MessageField::Own("parameters")),
    ],
};

fn finish(record: &mut TranslatedItem<'_, '_>) {
    indexed::gather(record, &TOOLS);
    correct_poll(record);
    unpack_usage(record);
    fill_server_address(record);
    // No provider billed this guess for a failed call. It stays under LiteLLM's own key.
    let estimate = record.get(ESTIMATED_INPUT_TOKENS);
    if record.origin.failed && estimate.is_some() && estimate == record.get(INPUT_TOKENS) {
        record.retire(INPUT_TOKENS);
    }
}

/// Its first integration has keys only for input and output, and the cache in its dump of the usage.
fn unpack_usage(record: &mut TranslatedItem<'_, '_>) {
    let json =
        record.get(USAGE).and_then(Value::as_str).filter(|_| record.has(INPUT_TOKENS)).map(json_of_python);
    if let Some(usage) = json.as_deref().and_then(Object::parse) {
        UsageDetails::of(&usage).fill(record, USAGE);
    }
}

/// A background response or a batch job is polled until it is done, and only then has counts. Later polls repeat
/// them under the same id.
fn correct_poll(record: &mut TranslatedItem<'_, '_>) {
    let Some(call_type) = record.text(CALL_TYPE).or_else(|| record.text("llm.request.type")) else { return };
    let has_counts = || record.count(INPUT_TOKENS).is_some_and(|input| input > 0);
    let operation = match call_type.strip_prefix(b"a").unwrap_or(call_type) {
        b"get_responses" if has_counts() => "chat",
        b"get_responses" => "fetch_response",
        b"retrieve_batch" if has_counts() => {
            record.fill(CALL_TYPE, BATCH_JOB, Value::Bool(true));
            "chat"
        }
        b"retrieve_batch" => "retrieve_batch",
        b"create_batch" => "create_batch",
        _ => return,
    };
    record.replace(CALL_TYPE, OPERATION, operation.into());
}

/// The provider `openai` is also how LiteLLM reaches any other server with OpenAI's API.
fn fill_server_address(record: &mut TranslatedItem<'_, '_>) {
    let hidden = record.get(HIDDEN).filter(|_| record.is(PROVIDER, "openai") && !record.has(SERVER_ADDRESS));
    let url = hidden.and_then(|json| Object::parse(json.as_str()?)?.word("api_base"));
    if let Some(host) = url.and_then(|url| read::host(url.into(), record.arena)) {
        record.fill(HIDDEN, SERVER_ADDRESS, host);
    }
}
