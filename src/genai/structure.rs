//! JSON text as structured values, which is how `genai-0.1` wants all content.

use serde_json::Value as Json;

use crate::otlp::{Arena, MAX_DEPTH, Value};

/// A tree takes many times the memory of its text, so longer text stays text.
const MAX_PARSED_BYTES: usize = 2 << 20;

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
