//! The Langfuse SDKs, which pack most things into JSON and name no provider.

use std::time::{Duration, SystemTime};

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_agent, is_chat, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::messages::{self, Object, Piece, chat};
use crate::genai::record::TranslatedItem;
use crate::genai::usage_details::{Direction, UsageDetails};
use crate::genai::{parameters, read};
use crate::otlp::Value;

const INPUT: &str = "langfuse.observation.input";
const OUTPUT: &str = "langfuse.observation.output";
const USAGE: &str = "langfuse.observation.usage_details";
const COSTS: &str = "langfuse.observation.cost_details";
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

fn finish(record: &mut TranslatedItem<'_, '_>) {
    parameters::unpack(record, "langfuse.observation.model.parameters");
    if let Some(usage) = record.get(USAGE).and_then(Value::as_str).and_then(Object::parse) {
        unpack_usage(record, &usage);
    }
    if let Some(cost) = stated_cost(record) {
        record.fill(COSTS, COST, Value::Double(cost));
    }
    if let Some(seconds) = time_to_first_chunk(record) {
        record.fill(FIRST_CHUNK, TIME_TO_FIRST_CHUNK, Value::Double(seconds));
    }
    if is_tool(record) {
        record.offer_span_name(TOOL_NAME);
    } else if is_agent(record) {
        record.offer_span_name(AGENT_NAME);
    }
    if is_chat(record) {
        convert_messages(record, INPUT, INPUT_MESSAGES);
        convert_messages(record, OUTPUT, OUTPUT_MESSAGES);
    }
}

/// Langfuse prices each count apart, so its `input` and `output` leave their details out, unless the total shows
/// otherwise. The names are the user's own, so these are those of the SDK's integrations.
fn unpack_usage(record: &mut TranslatedItem<'_, '_>, usage: &Object<'_>) {
    let first = |names: &[&str]| names.iter().find_map(|name| usage.count(name));
    let input = first(&["input", "input_tokens", "prompt_tokens"]);
    let output = first(&["output", "output_tokens", "completion_tokens"]);
    let total = first(&["total", "total_tokens"]);
    let includes_details = total == Some(input.unwrap_or(0).saturating_add(output.unwrap_or(0)));
    let with_details = |base: Option<u64>, direction| {
        let details =
            usage.fields().filter(|(name, _)| !includes_details && detail_of(name) == Some(direction));
        Some(details.filter_map(|(_, count)| count.count()).fold(base?, u64::saturating_add))
    };
    let output = with_details(output, Direction::Output);
    // Details may overlap, as a write to the cache and its part of one lifetime do.
    let most =
        total.and_then(|total| total.checked_sub(output.unwrap_or(0))).filter(|most| Some(*most) >= input);
    let input = with_details(input, Direction::Input).map(|sum| sum.min(most.unwrap_or(sum)));
    record.fill_count(USAGE, INPUT_TOKENS, input);
    record.fill_count(USAGE, OUTPUT_TOKENS, output);
    record.counts.total = total;
    UsageDetails::of(usage).fill(record, USAGE);
}

/// The count from which this one was taken out. The priority tier's counts are copies, and were not.
fn detail_of(name: &str) -> Option<Direction> {
    match name.split_once('_')? {
        (_, detail) if detail == "tokens" || detail.starts_with("priority") => None,
        ("input", _) | ("cache", "read_input_tokens" | "creation_input_tokens") => Some(Direction::Input),
        ("cached", detail) if detail.starts_with("modality_") => Some(Direction::Input),
        ("output", _) => Some(Direction::Output),
        _ => None,
    }
}

/// What the application says that the call cost: its total, or else the sum of its parts.
fn stated_cost(record: &TranslatedItem<'_, '_>) -> Option<f64> {
    let costs = Object::parse(record.get(COSTS)?.as_str()?)?;
    let dollars = |cost: &Piece<'_>| cost.json()?.parse::<f64>().ok();
    let sum = || costs.fields().filter_map(|(_, cost)| dollars(cost)).sum();
    Some(costs.get("total").and_then(dollars).unwrap_or_else(sum))
        .filter(|cost| *cost > 0.0 && cost.is_finite())
}

fn time_to_first_chunk(record: &TranslatedItem<'_, '_>) -> Option<f64> {
    let time = parse_time(record.get(FIRST_CHUNK)?.as_str()?.trim_matches('"'))?;
    let start = Some(record.origin.start_time).filter(|start| start.is_known())?;
    Some(time.checked_sub(Duration::from_nanos(start.0))?.as_secs_f64())
}

/// Since the epoch. `humantime` reads only UTC, and Python writes the local offset, as in `+02:00`.
fn parse_time(text: &str) -> Option<Duration> {
    let utc =
        |text: &str| humantime::parse_rfc3339_weak(text).ok()?.duration_since(SystemTime::UNIX_EPOCH).ok();
    if text.ends_with('Z') {
        return utc(text);
    }
    let (local, offset) = text.split_at_checked(text.len().checked_sub("+02:00".len())?)?;
    let (hours, minutes) = offset.get(1..)?.split_once(':')?;
    let shift = Duration::from_secs((hours.parse::<u64>().ok()? * 60 + minutes.parse::<u64>().ok()?) * 60);
    match offset.get(..1)? {
        "+" => utc(local)?.checked_sub(shift),
        "-" => utc(local)?.checked_add(shift),
        _ => None,
    }
}

/// Either key can hold anything. Only a message, or a list of them, is taken for one.
fn convert_messages(record: &mut TranslatedItem<'_, '_>, from: &'static str, to: &'static str) {
    let arena = record.arena;
    let list = record.get(from).and_then(Value::as_str).and_then(|json| {
        chat::messages(json, arena).or_else(|| Some(vec![chat::message(Object::parse(json)?, arena)?]))
    });
    if list.is_some_and(|list| messages::fill(record, from, to, list)) {
        record.retire(from);
    }
}
