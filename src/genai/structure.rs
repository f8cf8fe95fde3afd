//! JSON text as structured values, which is how `genai-0.1` wants all content.

use serde_json::Value as Json;

use super::keys;
use super::record::Record;
use crate::otlp::{Arena, MAX_DEPTH, Value};

/// A tree takes many times the memory of its text, so longer text stays text.
const MAX_PARSED_BYTES: usize = 2 << 20;

const STRUCTURED: [&str; 9] = [
    keys::INPUT_MESSAGES,
    keys::OUTPUT_MESSAGES,
    keys::SYSTEM_INSTRUCTIONS,
    keys::TOOL_DEFINITIONS,
    keys::TOOL_ARGUMENTS,
    keys::TOOL_RESULT,
    "gen_ai.retrieval.documents",
    "gen_ai.memory.records",
    "gen_ai.prompt.variables",
];

/// Only a list or an object: any other text is as likely to be prose.
pub fn parse(text: &[u8]) -> Option<Json> {
    let is_worth_it = matches!(text.trim_ascii_start(), [b'[' | b'{', ..]) && text.len() <= MAX_PARSED_BYTES;
    is_worth_it.then(|| serde_json::from_slice(text).ok())?
}

/// None if it nests deeper than a batch may.
pub fn to_value<'a>(json: &Json, arena: &'a Arena) -> Option<Value<'a>> {
    nested(json, arena, MAX_DEPTH)
}

fn nested<'a>(json: &Json, arena: &'a Arena, depth: usize) -> Option<Value<'a>> {
    let inner = |json| nested(json, arena, depth.checked_sub(1)?);
    Some(match json {
        Json::Null => Value::Empty,
        Json::Bool(bool) => Value::Bool(*bool),
        Json::Number(number) => number.as_i64().map(Value::Int).or(number.as_f64().map(Value::Double))?,
        Json::String(string) => arena.string(string),
        Json::Array(_) | Json::Object(_) if depth == 0 => return None,
        Json::Array(items) => arena.array(items.iter().map(inner).collect::<Option<Vec<_>>>()?),
        Json::Object(fields) => {
            let pairs = fields.iter().map(|(key, json)| Some((key, inner(json)?)));
            arena.map(pairs.collect::<Option<Vec<_>>>()?)
        }
    })
}

pub fn structure_content(record: &mut Record<'_, '_>) {
    for key in STRUCTURED {
        let Some(mut json) = record.text(key).and_then(|text| parse(text)) else { continue };
        if key == keys::OUTPUT_MESSAGES && record.has(keys::FINISH_REASONS) {
            for message in json.as_array_mut().into_iter().flatten().filter_map(Json::as_object_mut) {
                message.shift_remove("finish_reason");
            }
        }
        if let Some(value) = to_value(&json, record.arena) {
            record.replace(key, key, value);
        }
    }
}
