//! Traceloop's OpenLLMetry. One release can mix its old keys with the conventions'.

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_agent, is_tool, is_workflow, rename};
use crate::genai::keys::*;
use crate::genai::messages::indexed::{self, List, MessageField};
use crate::genai::record::TranslatedItem;
use crate::genai::{read, words};

const BEDROCK_SCOPE: &str = "opentelemetry.instrumentation.bedrock";
const REQUEST_TYPE: &str = "llm.request.type";

pub const DIALECT: Dialect = Dialect {
    scopes: &["traceloop", "@traceloop", BEDROCK_SCOPE],
    framework_names: &["haystack"],
    marks: &[
        "gen_ai.prompt.0.role",
        "gen_ai.prompt.0.content",
        "gen_ai.completion.0.content",
        "gen_ai.completion.0.finish_reason",
        "llm.request.functions.0.name",
    ],
    rules: &[
        // Its instrumentation for Anthropic says `completion` of chats too.
        rename(REQUEST_TYPE, OPERATION, |kind, _| read::word(kind, &[("completion", "chat")]))
            .when(|span| span.origin.span_name == "anthropic.chat"),
        rename(REQUEST_TYPE, OPERATION, |kind, _| read::word(kind, REQUEST_TYPES)),
        derive("traceloop.span.kind", OPERATION, |kind, _| read::word(kind, SPAN_KINDS)),
        rename("traceloop.entity.name", TOOL_NAME, read::name).when(is_tool),
        rename("traceloop.entity.name", AGENT_NAME, read::name).when(is_agent),
        rename("traceloop.entity.name", WORKFLOW_NAME, read::name).when(is_workflow),
        rename("traceloop.entity.input", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("traceloop.entity.output", TOOL_RESULT, read::any).when(is_tool),
        rename("llm.is_streaming", STREAM, read::flag),
        rename("gen_ai.is_streaming", STREAM, read::flag),
        rename("llm.top_k", TOP_K, read::int),
        rename("llm.frequency_penalty", FREQUENCY_PENALTY, read::real),
        rename("llm.presence_penalty", PRESENCE_PENALTY, read::real),
        rename("llm.chat.stop_sequences", STOP_SEQUENCES, read::strings),
        rename("llm.request.reasoning_effort", REASONING_LEVEL, read::name),
        rename("llm.usage.prompt_tokens", INPUT_TOKENS, read::count),
        rename("llm.usage.completion_tokens", OUTPUT_TOKENS, read::count),
        rename("llm.usage.reasoning_tokens", REASONING_TOKENS, read::count),
        rename("llm.response.finish_reason", FINISH_REASONS, words::finish_reasons),
        rename("llm.response.stop_reason", FINISH_REASONS, words::finish_reasons),
        rename("gen_ai.openai.system_fingerprint", "openai.response.system_fingerprint", read::name),
        derive("gen_ai.openai.api_base", SERVER_ADDRESS, read::host),
        derive("llm.openai.api_base", SERVER_ADDRESS, read::host),
    ],
    total_key: Some("llm.usage.total_tokens"),
    finish,
    call_fields: &[
        ("traceloop.span.kind", CallField::ToolKind("tool")),
        ("traceloop.entity.name", CallField::LibraryToolName),
        ("traceloop.entity.input", CallField::LibraryToolArguments),
    ],
    usage_keys: "llm.usage.",
    tool_argument_field: Some("input_str"),
    content: CONTENT,
    ..Dialect::named("openllmetry")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        llm.request.functions. llm.headers gen_ai.headers traceloop.entity.input traceloop.entity.output
        traceloop.prompt.template traceloop.prompt.template_variables traceloop.prompt.template_variables.
        gen_ai.request.structured_output_schema db.query.result.
        db.search.result. db.query.embeddings. db.search.embeddings. db.marqo.search.query
        db.chroma.query.where_document db.chroma.get.where_document db.chroma.delete.where_document",
    metadata: "
        llm.usage. llm.request.type llm.request.reasoning_effort llm.is_streaming traceloop.span.kind
        traceloop.entity.name traceloop.entity.path traceloop.workflow.name",
    namespaces: "traceloop.",
    model_keys: "traceloop. llm.",
    model_scopes: &["traceloop.*"],
    events: &["db.query.", "db.search.", "llm.content."],
    span_name_endings: &[("opentelemetry.instrumentation.crewai", ".task")],
    ..ContentKeys::NONE
};

const REQUEST_TYPES: &[(&str, &str)] =
    &[("chat", "chat"), ("completion", "text_completion"), ("embedding", "embeddings")];

const SPAN_KINDS: &[(&str, &str)] =
    &[("workflow", "invoke_workflow"), ("agent", "invoke_agent"), ("tool", "execute_tool")];

const MESSAGE: &[(&str, MessageField)] = &[
    ("role", MessageField::Own("role")),
    ("content", MessageField::Blocks),
    ("finish_reason", MessageField::Own("finish_reason")),
    ("tool_call_id", MessageField::Own("tool_call_id")),
    ("tool_calls.#.id", MessageField::Call("id")),
    ("tool_calls.#.name", MessageField::Call("name")),
    ("tool_calls.#.arguments", MessageField::Call("arguments")),
    ("function_call.name", MessageField::Call("name")),
    ("function_call.arguments", MessageField::Call("arguments")),
];

const TOOL: &[(&str, MessageField)] = &[
    ("name", MessageField::Own("name")),
    ("description", MessageField::Own("description")),
    ("parameters", MessageField::Own("parameters")),
    ("input_schema", MessageField::Own("parameters")),
];

const LISTS: [List; 3] = [
    List { from: "gen_ai.prompt.*", to: INPUT_MESSAGES, fields: MESSAGE },
    List { from: "gen_ai.completion.*", to: OUTPUT_MESSAGES, fields: MESSAGE },
    List { from: "llm.request.functions.*", to: TOOL_DEFINITIONS, fields: TOOL },
];

fn finish(record: &mut TranslatedItem<'_, '_>) {
    record.counts.excludes_cache |= record.origin.scope == BEDROCK_SCOPE;
    // The same keys hold the texts to embed or to rank, which are no messages.
    if !record.is_operation("embeddings") && !record.is(REQUEST_TYPE, "rerank") {
        LISTS.iter().for_each(|list| indexed::gather(record, list));
    }
}
