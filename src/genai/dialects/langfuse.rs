//! The Langfuse SDKs, which pack most things into JSON and name no provider.

use std::time::SystemTime;

use serde_json::Value as Json;

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_agent, is_chat, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::messages::{self, Object, chat};
use crate::genai::record::Record;
use crate::genai::{parameters, read, structure};
use crate::otlp::Value;

const INPUT: &str = "langfuse.observation.input";
const OUTPUT: &str = "langfuse.observation.output";
const USAGE: &str = "langfuse.observation.usage_details";
const FIRST_CHUNK: &str = "langfuse.observation.completion_start_time";

pub const DIALECT: Dialect = Dialect {
    scopes: &["langfuse-sdk"],
    marks: &[USAGE],
    rules: &[
        derive("langfuse.observation.type", OPERATION, |kind, _| read::word(kind, TYPES)),
        rename("langfuse.observation.model.name", REQUEST_MODEL, read::name),
    ],
    shared_rules: &[
        derive("session.id", CONVERSATION_ID, read::name),
        rename(INPUT, TOOL_ARGUMENTS, read::any).when(is_tool),
        rename(OUTPUT, TOOL_RESULT, read::any).when(is_tool),
    ],
    finish,
    call_fields: &[
        ("langfuse.observation.type", CallField::ToolKind("tool")),
        ("langfuse.observation.input", CallField::LibraryToolArguments),
    ],
    usage_keys: "langfuse.observation.usage_details",
    content: CONTENT,
    ..Dialect::named("langfuse")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        langfuse.observation.metadata langfuse.observation.metadata. langfuse.trace.metadata
        langfuse.trace.metadata.",
    error_text: "langfuse.observation.status_message",
    metadata: "
        langfuse.observation.type langfuse.observation.level langfuse.observation.model.name
        langfuse.observation.usage_details langfuse.observation.cost_details
        langfuse.observation.completion_start_time langfuse.environment langfuse.release",
    namespaces: "langfuse.",
    model_keys: "langfuse.",
    model_scopes: &["langfuse*"],
    ..ContentKeys::NONE
};

const TYPES: &[(&str, &str)] = &[
    ("generation", "chat"),
    ("embedding", "embeddings"),
    ("tool", "execute_tool"),
    ("agent", "invoke_agent"),
    ("retriever", "retrieval"),
];

/// The names of usage are the user's own, so each count has those of the SDK's integrations.
const DETAILS: [(&str, &[&str]); 3] = [
    (
        CACHE_READ_TOKENS,
        &[
            "/input_cache_read",
            "/input_cached_tokens",
            "/cache_read_input_tokens",
            "/prompt_tokens_details/cached_tokens",
            "/input_tokens_details/cached_tokens",
        ],
    ),
    (CACHE_WRITE_TOKENS, &["/input_cache_creation", "/input_cache_write", "/cache_creation_input_tokens"]),
    (
        REASONING_TOKENS,
        &[
            "/output_reasoning",
            "/output_reasoning_tokens",
            "/completion_tokens_details/reasoning_tokens",
            "/output_tokens_details/reasoning_tokens",
        ],
    ),
];

fn finish(record: &mut Record<'_, '_>) {
    parameters::unpack(record, "langfuse.observation.model.parameters");
    if let Some(usage) = record.text(USAGE).and_then(|json| structure::parse(json)) {
        unpack_usage(record, &usage);
    }
    if let Some(seconds) = time_to_first_chunk(record) {
        record.fill(FIRST_CHUNK, TIME_TO_FIRST_CHUNK, Value::Double(seconds));
    }
    let name_key = if is_tool(record) { Some(TOOL_NAME) } else { is_agent(record).then_some(AGENT_NAME) };
    if let Some(key) = name_key.filter(|_| !record.origin.span_name.is_empty()) {
        record.offer(key, Value::Str(record.origin.span_name));
    }
    if is_chat(record) {
        convert_messages(record, INPUT, INPUT_MESSAGES);
        convert_messages(record, OUTPUT, OUTPUT_MESSAGES);
    }
}

/// Langfuse prices each count apart, so its `input` and `output` leave their details out.
fn unpack_usage(record: &mut Record<'_, '_>, usage: &Json) {
    let first = |places: &[&str]| places.iter().find_map(|place| usage.pointer(place)?.as_i64());
    let input = first(&["/input", "/input_tokens", "/prompt_tokens"]);
    let output = first(&["/output", "/output_tokens", "/completion_tokens"]);
    let total = first(&["/total", "/total_tokens"]);
    let includes_details = total == Some(input.unwrap_or(0).saturating_add(output.unwrap_or(0)));

    for (key, base, side) in [(INPUT_TOKENS, input, "input"), (OUTPUT_TOKENS, output, "output")] {
        let is_detail = |name: &str| match name.split_once('_') {
            Some((own, detail)) if own == side => detail != "tokens",
            _ => side == "input" && name.starts_with("cache_") && name.ends_with("_input_tokens"),
        };
        let details =
            usage.as_object().into_iter().flatten().filter(|(name, _)| !includes_details && is_detail(name));
        let sum =
            base.map(|base| details.filter_map(|(_, count)| count.as_i64()).fold(base, i64::saturating_add));
        if let Some(sum) = sum.filter(|sum| *sum >= 0) {
            record.fill(USAGE, key, Value::Int(sum));
        }
    }
    for (key, places) in DETAILS {
        if let Some(count) = first(places) {
            record.fill(USAGE, key, Value::Int(count));
        }
    }
}

fn time_to_first_chunk(record: &Record<'_, '_>) -> Option<f64> {
    let time = humantime::parse_rfc3339(record.get(FIRST_CHUNK)?.as_str()?.trim_matches('"')).ok()?;
    let start = Some(record.origin.start_time).filter(|start| start.is_known())?;
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(since_epoch.checked_sub(std::time::Duration::from_nanos(start.0))?.as_secs_f64())
}

/// Either key can hold anything. Only a message, or a list of them, is taken for one.
fn convert_messages(record: &mut Record<'_, '_>, from: &'static str, to: &'static str) {
    let arena = record.arena;
    let list = record.get(from).and_then(Value::as_str).and_then(|json| {
        chat::messages(json, arena).or_else(|| Some(vec![chat::message(Object::parse(json)?, arena)?]))
    });
    if list.is_some_and(|list| messages::fill(record, from, to, list)) {
        record.retire(from);
    }
}
