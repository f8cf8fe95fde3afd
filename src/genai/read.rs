//! Reads a value as the type that the conventions give its key.

use serde_json::Value as Json;

use super::structure;
use crate::otlp::{Arena, Value};

/// Gives none for a value that it cannot read, which then stays where it is.
pub type Read = for<'a> fn(Value<'a>, &'a Arena) -> Option<Value<'a>>;

pub fn any<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    (!matches!(value, Value::Empty)).then_some(value)
}

pub fn name<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    value.as_text().filter(|name| !name.is_empty()).map(Value::Str)
}

/// Libraries that are told to hide a tool's arguments send these, which would make all its calls look equal.
pub fn unless_hidden<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    any(value, arena).filter(|value| !value.as_text().is_some_and(|text| text == "{}" || text == "N/A"))
}

/// The host in a base URL.
pub fn host<'a>(url: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    let authority = url.as_str()?.split_once("://")?.1.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host = match authority.strip_prefix('[') {
        Some(address) => address.split(']').next(),
        None => authority.split(':').next(),
    };
    host.filter(|host| !host.is_empty()).map(Value::from)
}

pub fn count<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    token_count(value)?.try_into().ok().map(Value::Int)
}

/// A number of tokens, in any type that libraries send it as.
#[inline]
pub fn token_count(value: Value<'_>) -> Option<u64> {
    if let Value::Int(int) = value { int.try_into().ok() } else { unusual_token_count(value) }
}

#[inline(never)]
fn unusual_token_count(value: Value<'_>) -> Option<u64> {
    match value {
        Value::Double(double) if double >= 0.0 && double.fract() == 0.0 => Some(double as u64),
        _ => value.as_str()?.trim().parse().ok(),
    }
}

pub fn int<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    match value {
        Value::Int(_) => Some(value),
        Value::Double(double) if double as i64 as f64 == double => Some(Value::Int(double as i64)),
        _ => value.as_str()?.trim().parse().ok().map(Value::Int),
    }
}

pub fn real<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    number(value).map(Value::Double)
}

pub fn milliseconds<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    number(value).map(|milliseconds| Value::Double(milliseconds / 1e3))
}

pub fn number(value: Value<'_>) -> Option<f64> {
    value.as_number().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

pub fn flag<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    match value {
        Value::Bool(_) => Some(value),
        _ => look_up(value.as_text()?, &[("true", true), ("false", false)]).map(Value::Bool),
    }
}

/// A list, which may have come as JSON or as its only item.
pub fn strings<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    match value {
        Value::Array(_) => Some(value),
        Value::Str(text) if !text.is_empty() => match structure::parse(text) {
            Some(Json::Array(items)) if items.iter().all(Json::is_string) => {
                Some(arena.array(items.iter().filter_map(Json::as_str).map(Value::from)))
            }
            _ => Some(arena.array([value])),
        },
        _ => None,
    }
}

/// The standard word for a dialect's, whatever its case.
pub fn word(value: Value<'_>, words: &[(&str, &'static str)]) -> Option<Value<'static>> {
    look_up(value.as_text()?, words).map(Value::from)
}

fn look_up<T: Copy>(word: &[u8], words: &[(&str, T)]) -> Option<T> {
    words.iter().find(|(own, _)| own.as_bytes().eq_ignore_ascii_case(word)).map(|(_, meaning)| *meaning)
}
