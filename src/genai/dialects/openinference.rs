//! Arize's OpenInference.

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_chat, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::messages::indexed::{self, List, MessageField};
use crate::genai::record::TranslatedItem;
use crate::genai::{parameters, read, response, words};

pub const DIALECT: Dialect = Dialect {
    scopes: &["openinference"],
    marks: &[
        "llm.input_messages.0.message.role",
        "llm.input_messages.0.message.content",
        "llm.input_messages.0.message.contents.0.message_content.type",
        "llm.output_messages.0.message.role",
        "llm.invocation_parameters",
    ],
    rules: &[
        derive("openinference.span.kind", OPERATION, |kind, _| {
            read::word(kind, &[("LLM", "text_completion")])
        })
        .when(has_only_prompts),
        derive("openinference.span.kind", OPERATION, |kind, _| read::word(kind, SPAN_KINDS)),
        // `llm.provider` is who hosts the model, and `llm.system` whose API it has.
        rename("llm.provider", PROVIDER, |host, _| read::word(host, &[("google", "gcp.vertex_ai")]))
            .when(|span| span.is("llm.system", "vertexai")),
        rename("llm.provider", PROVIDER, |host, _| read::word(host, &[("azure", "azure.ai.inference")]))
            .when(|span| span.text("llm.system").is_some_and(|system| system != "openai")),
        rename("llm.provider", PROVIDER, words::provider),
        rename("llm.system", PROVIDER, words::provider),
        rename("llm.request.model_name", REQUEST_MODEL, read::name),
        rename("llm.response.model_name", RESPONSE_MODEL, read::name),
        // It holds the model that was asked for until an answer overwrites it.
        rename("llm.model_name", REQUEST_MODEL, read::name).when(|span| span.origin.failed),
        rename("llm.model_name", RESPONSE_MODEL, read::name).when(|span| !span.origin.failed),
        rename("embedding.model_name", REQUEST_MODEL, read::name)
            .when(|span| span.origin.failed || !span.has("embedding.invocation_parameters")),
        rename("embedding.model_name", RESPONSE_MODEL, read::name)
            .when(|span| !span.origin.failed && span.has("embedding.invocation_parameters")),
        rename("llm.token_count.prompt", INPUT_TOKENS, read::count),
        rename("llm.token_count.completion", OUTPUT_TOKENS, read::count),
        rename("llm.token_count.prompt_details.cache_read", CACHE_READ_TOKENS, read::count),
        rename("llm.token_count.prompt_details.cache_write", CACHE_WRITE_TOKENS, read::count),
        rename("llm.token_count.completion_details.reasoning", REASONING_TOKENS, read::count),
        // Envoy AI Gateway's name for the same.
        rename("llm.token_count.prompt_details.cache_creation", CACHE_WRITE_TOKENS, read::count),
        rename("llm.token_count.prompt_details.audio", AUDIO_INPUT_TOKENS, read::count),
        rename("llm.token_count.completion_details.audio", AUDIO_OUTPUT_TOKENS, read::count),
        rename("llm.finish_reason", FINISH_REASONS, words::finish_reasons),
    ],
    shared_rules: &[
        derive("session.id", CONVERSATION_ID, read::name),
        rename("agent.name", AGENT_NAME, read::name),
        rename("tool.name", TOOL_NAME, read::name).when(is_tool),
        rename("tool.id", TOOL_CALL_ID, read::name).when(is_tool),
        rename("tool.description", TOOL_DESCRIPTION, read::name).when(is_tool),
        rename("input.value", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("output.value", TOOL_RESULT, read::any).when(is_tool),
    ],
    total_key: Some("llm.token_count.total"),
    finish,
    call_fields: &[
        ("openinference.span.kind", CallField::ToolKind("TOOL")),
        ("tool.name", CallField::LibraryToolName),
        ("input.value", CallField::LibraryToolArguments),
    ],
    usage_keys: "llm.token_count.",
    content: CONTENT,
    ..Dialect::named("openinference")
};

const CONTENT: ContentKeys = ContentKeys {
    keys:
        "
        input.value output.value input.images. output.images. input.documents. output.documents. llm.prompts
        llm.prompts. llm.choices. llm.tools. llm.function_call llm.invocation_parameters
        llm.prompt_template.template llm.prompt_template.variables tool.description tool.parameters
        tool.json_schema tool_call.function.arguments retrieval.documents retrieval.documents.
        reranker.query reranker.input_documents. reranker.output_documents. embedding.embeddings
        embedding.embeddings. input.audio.url input.audio.transcript output.audio.url output.audio.transcript",
    messages: "llm.input_messages. llm.output_messages.",
    metadata: "
        openinference.span.kind input.mime_type output.mime_type llm.token_count. llm.cost. llm.system
        llm.provider llm.model_name llm.request.model_name llm.response.model_name
        llm.prompt_template.version embedding.model_name reranker.model_name reranker.top_k tool.name
        tool.id agent.name graph.node.id graph.node.parent_id",
    namespaces: "openinference.",
    model_keys: "openinference. llm.",
    model_scopes: &["openinference.*"],
    ..ContentKeys::NONE
};

const SPAN_KINDS: &[(&str, &str)] = &[
    ("LLM", "chat"),
    ("EMBEDDING", "embeddings"),
    ("TOOL", "execute_tool"),
    ("AGENT", "invoke_agent"),
    ("RETRIEVER", "retrieval"),
];

const MESSAGE: &[(&str, MessageField)] = &[
    ("message.role", MessageField::Own("role")),
    ("message.content", MessageField::Content),
    ("message.name", MessageField::Own("name")),
    ("message.tool_call_id", MessageField::Own("tool_call_id")),
    ("message.contents.#.message_content.type", MessageField::Part("type")),
    ("message.contents.#.message_content.text", MessageField::Part("content")),
    ("message.contents.#.message_content.image.image.url", MessageField::Part("uri")),
    ("message.contents.#.tool_call.id", MessageField::Part("id")),
    ("message.contents.#.tool_call.function.name", MessageField::Part("name")),
    ("message.contents.#.tool_call.function.arguments", MessageField::Part("arguments")),
    ("message.tool_calls.#.tool_call.id", MessageField::Call("id")),
    ("message.tool_calls.#.tool_call.function.name", MessageField::Call("name")),
    ("message.tool_calls.#.tool_call.function.arguments", MessageField::Call("arguments")),
    ("message.function_call_name", MessageField::Call("name")),
    ("message.function_call_arguments_json", MessageField::Call("arguments")),
];

const LISTS: [List; 3] = [
    List { from: "llm.input_messages.*", to: INPUT_MESSAGES, fields: MESSAGE },
    List { from: "llm.output_messages.*", to: OUTPUT_MESSAGES, fields: MESSAGE },
    List {
        from: "llm.tools.*",
        to: TOOL_DEFINITIONS,
        fields: &[("tool.json_schema", MessageField::Definition)],
    },
];

fn finish(record: &mut TranslatedItem<'_, '_>) {
    parameters::unpack(record, "llm.invocation_parameters");
    parameters::unpack(record, "embedding.invocation_parameters");
    LISTS.iter().for_each(|list| indexed::gather(record, list));
    if is_chat(record) || record.is_operation("text_completion") {
        response::unpack_briefly(record, "output.value");
    }
}

fn has_only_prompts(span: &TranslatedItem<'_, '_>) -> bool {
    (span.has("llm.prompts") || span.has("llm.prompts.0.prompt.text"))
        && !span.has("llm.input_messages.0.message.role")
}
