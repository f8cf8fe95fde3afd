//! MLflow's tracing. It encodes every attribute as JSON, the application's too.

use serde_json::Value as Json;

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_agent, is_chat, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::messages::Object;
use crate::genai::record::TranslatedItem;
use crate::genai::usage_details::UsageDetails;
use crate::genai::{parameters, read, response, structure, words};
use crate::otlp::{Arena, Value};

const SPAN_TYPE: &str = "mlflow.spanType";
const MODEL: &str = "mlflow.llm.model";
const USAGE: &str = "mlflow.chat.tokenUsage";
const INPUTS: &str = "mlflow.spanInputs";
const OUTPUTS: &str = "mlflow.spanOutputs";

pub const DIALECT: Dialect = Dialect {
    scopes: &["mlflow"],
    marks: &[USAGE],
    prepare: decode_attributes,
    rules: &[
        derive(SPAN_TYPE, OPERATION, |kind, arena| read::word(decoded(kind, arena), SPAN_TYPES)),
        // Its integrations set this from the answer, where there is one.
        derive(MODEL, RESPONSE_MODEL, name).when(|span| span.has("model")),
        derive(MODEL, REQUEST_MODEL, name).when(|span| !span.has("model")),
        derive("mlflow.llm.provider", PROVIDER, |name, arena| words::provider(decoded(name, arena), arena)),
        // The client library, or else the framework.
        derive("mlflow.message.format", PROVIDER, |format, arena| {
            words::known_provider(decoded(format, arena).as_text()?).map(Value::from)
        }),
        rename(INPUTS, TOOL_ARGUMENTS, read::any).when(is_tool),
        rename(OUTPUTS, TOOL_RESULT, |result, arena| Some(decoded(result, arena))).when(is_tool),
    ],
    shared_rules: &[
        derive("model", REQUEST_MODEL, read::name).when(is_call),
        // It copies the request's fields, and only these have content.
        rename("tools", TOOL_DEFINITIONS, read::any).when(is_chat),
        derive("session.id", CONVERSATION_ID, read::name),
    ],
    finish,
    usage_keys: USAGE,
    content: CONTENT,
    ..Dialect::named("mlflow")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        mlflow.spanInputs mlflow.spanOutputs mlflow.chat.tools mlflow.chat.messages mlflow.chunk.value
        mlflow.trace.intermediate_outputs mlflow.spanDescription",
    metadata: "
        mlflow.spanType mlflow.traceRequestId mlflow.experimentId mlflow.spanFunctionName mlflow.spanLogLevel
        mlflow.chat.tokenUsage mlflow.llm. mlflow.message.format",
    model_keys: "mlflow.",
    model_scopes: &["mlflow.tracing*"],
    events: &["mlflow.chunk."],
    ..ContentKeys::NONE
};

const SPAN_TYPES: &[(&str, &str)] = &[
    ("CHAT_MODEL", "chat"),
    ("LLM", "chat"),
    ("EMBEDDING", "embeddings"),
    ("TOOL", "execute_tool"),
    ("AGENT", "invoke_agent"),
    ("WORKFLOW", "invoke_workflow"),
    ("RETRIEVER", "retrieval"),
];

fn is_call(span: &TranslatedItem<'_, '_>) -> bool {
    is_chat(span) || span.is_operation("embeddings")
}

/// The string, number or boolean that a value encodes. Lists and objects stay JSON.
fn decode<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let text = value
        .as_text()
        .filter(|text| matches!(text.first(), Some(b'"' | b'-' | b'0'..=b'9' | b't' | b'f')))?;
    match serde_json::from_slice(text).ok()? {
        // An id of many digits would lose some of them as a double.
        Json::Number(number) if !number.is_i64() && !text.contains(&b'.') => None,
        json => structure::to_value(&json, arena),
    }
}

fn decoded<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    decode(value, arena).unwrap_or(value)
}

fn name<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    read::name(decoded(value, arena), arena)
}

/// MLflow's own keys stay encoded, since its server expects that. Other libraries' spans that it passes on were
/// never encoded, and neither were events.
fn decode_attributes(record: &mut TranslatedItem<'_, '_>) {
    if !DIALECT.has_scope(record.origin.scope) || record.origin.span_name.is_empty() || record.has(DECODED) {
        return;
    }
    let arena = record.arena;
    record.attributes.edit(|key, value| {
        Some((key, if key.starts_with(b"mlflow.") { None } else { decode(value, arena) }?))
    });
    record.offer(DECODED, Value::Bool(true));
}

fn finish(record: &mut TranslatedItem<'_, '_>) {
    if let Some(usage) = record.get(USAGE).and_then(Value::as_str).and_then(Object::parse) {
        record.fill_count(USAGE, INPUT_TOKENS, usage.count("input_tokens"));
        record.fill_count(USAGE, OUTPUT_TOKENS, usage.count("output_tokens"));
        record.counts.total = usage.count("total_tokens");
        UsageDetails::of(&usage).fill(record, USAGE);
    }
    if is_call(record) {
        parameters::unpack(record, INPUTS);
    }
    if is_chat(record) {
        response::unpack(record, OUTPUTS);
    }
    if is_tool(record) {
        record.offer_span_name(TOOL_NAME);
    } else if is_agent(record) {
        record.offer_span_name(AGENT_NAME);
    }
}
