//! Rewrites messages and tool definitions in the conventions' shape.
//!
//! Prompts are most of the bytes, so no tree is built of them: text is borrowed from the request, and what
//! is JSON already is copied without being decoded.

pub mod chat;
pub mod indexed;
mod object;

pub use object::{Object, Piece};

use super::conventions::Conventions;
use super::keys;
use super::record::TranslatedItem;
use crate::otlp::{Arena, Value};

/// As JSON text, which is how v1.41 has it on spans.
pub fn to_text<'a>(list: &[Object<'_>], arena: &'a Arena) -> Option<Value<'a>> {
    let mut json = Vec::with_capacity(list.iter().map(Object::usual_bytes).sum());
    serde_json::to_writer(&mut json, list).ok()?;
    Some(arena.string(json))
}

/// Fills `to` unless it has a value, and says whether it did.
pub fn fill<'a>(
    record: &mut TranslatedItem<'a, '_>,
    from: &'static str,
    to: &'static str,
    mut list: Vec<Object<'a>>,
) -> bool {
    if to == keys::OUTPUT_MESSAGES
        && record.conventions == Conventions::V1_41
        && let Some(Value::Array(reasons)) = record.get(keys::FINISH_REASONS)
    {
        for (message, reason) in list.iter_mut().zip(reasons.iter().map_while(Value::as_str)) {
            message.set("finish_reason", reason);
        }
    }
    to_text(&list, record.arena).is_some_and(|text| record.fill(from, to, text))
}

pub fn message<'a>(role: &'a str, parts: Vec<Object<'a>>) -> Object<'a> {
    Object::default().with("role", role).with("parts", Piece::List(parts))
}

pub fn part<'a>(kind: &'a str, content: impl Into<Piece<'a>>) -> Object<'a> {
    Object::default().with("type", kind).with("content", content)
}

fn tool_response<'a>(id: Option<Piece<'a>>, response: Piece<'a>) -> Object<'a> {
    let mut part = Object::default().with("type", "tool_call_response");
    id.into_iter().for_each(|id| part.set("id", id));
    part.with("response", response)
}
