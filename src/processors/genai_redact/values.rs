//! Masks, hashes and truncates values of any type. `None` means that the value stays as it is.

use bstr::ByteSlice;
use hmac::Mac;

use super::mask::Masks;
use crate::genai::content::{self, KeyClass};
use crate::otlp::{Arena, Text, Value};

pub type Hasher = hmac::Hmac<sha2::Sha256>;

/// Backends parse these, so their JSON must stay whole.
const MESSAGE_KEYS: [&str; 4] = [
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.system_instructions",
    "gen_ai.tool.definitions",
];

/// Fields of a message that mean nothing once cut, and the length that their values stay within.
const OUTLINE_FIELDS: [&str; 4] = ["role", "type", "id", "finish_reason"];
const OUTLINE_LENGTH: usize = 40;

/// The least number with as many digits as a card's.
const MIN_CARD: i64 = 10_i64.pow(12);

/// Rewrites each text in a value with `rewrite`, and masks the credentials that a field or a flag names.
pub fn masked<'a>(
    value: Value<'a>,
    masks: Masks,
    rewrite: &impl Fn(&[u8]) -> Option<Vec<u8>>,
    arena: &'a Arena,
) -> Option<Value<'a>> {
    let text = |text: &[u8]| rewrite(text).map(|masked| arena.text(masked));
    match value {
        Value::Str(string) => text(string).map(Value::Str),
        Value::Bytes(bytes) => text(bytes).map(|masked| Value::Bytes(masked)),
        Value::Int(int @ MIN_CARD..) if masks == Masks::ForContent => {
            text(int.to_string().as_bytes()).map(Value::Str)
        }
        _ => {
            let mut follows_flag = false;
            nested(value, usize::MAX, arena, |key, inner| {
                let argument = inner.as_text().filter(|_| key.is_empty()).unwrap_or_default();
                let is_credential =
                    follows_flag && !argument.starts_with(b"-") && !content::is_blank(argument)
                        || !key.is_empty() && KeyClass::of(key).is_credential(inner);
                follows_flag = content::is_credential_flag(argument);
                let new = if is_credential {
                    Some(content::API_KEY.into())
                } else {
                    masked(inner, masks, rewrite, arena)
                };
                (text(key), new)
            })
        }
    }
}

pub fn hashed<'a>(value: Value<'a>, hasher: &Hasher, arena: &'a Arena) -> Value<'a> {
    let mut hasher = hasher.clone();
    match value {
        Value::Str(text) => hasher.update(text),
        _ => {
            let mut encoded = Vec::new();
            value.put(1, &mut encoded);
            hasher.update(&encoded);
        }
    }
    arena.string(format!("hmac-sha256:{}", hex::encode(hasher.finalize().into_bytes())))
}

pub fn truncated<'a>(key: &[u8], value: Value<'a>, length: usize, arena: &'a Arena) -> Option<Value<'a>> {
    match value {
        Value::Str(text) => {
            let (end, ..) = text.char_indices().nth(length)?;
            if MESSAGE_KEYS.iter().any(|own| own.as_bytes() == key)
                && let Ok(mut messages @ serde_json::Value::Array(_)) = serde_json::from_slice(text)
            {
                return truncate_json(&mut messages, length).then(|| arena.string(messages.to_string()));
            }
            Some(arena.string([text.get(..end)?, "…".as_bytes()].concat()))
        }
        Value::Bytes(bytes) => bytes.get(..length).map(Value::Bytes),
        _ => nested(value, length, arena, |field, inner| {
            let length = if inner.as_text().is_some() { length_of(field, length) } else { length };
            (None, truncated(b"", inner, length, arena))
        }),
    }
}

/// Says whether it cut anything.
fn truncate_json(json: &mut serde_json::Value, length: usize) -> bool {
    use serde_json::Value::{Array, Object, String};
    match json {
        String(text) => {
            let end = text.char_indices().nth(length).map(|(end, _)| end);
            end.map(|end| text.replace_range(end.., "…")).is_some()
        }
        Array(items) => items.iter_mut().fold(false, |cut, item| cut | truncate_json(item, length)),
        Object(fields) => fields.iter_mut().fold(false, |cut, (field, inner)| {
            let length = if inner.is_string() { length_of(field.as_bytes(), length) } else { length };
            cut | truncate_json(inner, length)
        }),
        _ => false,
    }
}

fn length_of(field: &[u8], length: usize) -> usize {
    if OUTLINE_FIELDS.iter().any(|own| own.as_bytes() == field) { length.max(OUTLINE_LENGTH) } else { length }
}

/// Rewrites the keys and values in a map, or the values in an array, of which it keeps `most_numbers` if
/// they are numbers: an embedding gives its text away.
fn nested<'a>(
    value: Value<'a>,
    most_numbers: usize,
    arena: &'a Arena,
    mut rewrite: impl FnMut(Text<'a>, Value<'a>) -> (Option<Text<'a>>, Option<Value<'a>>),
) -> Option<Value<'a>> {
    let mut changed = false;
    let mut pair = |(key, inner)| {
        let (new_key, new_inner) = rewrite(key, inner);
        changed |= new_key.is_some() || new_inner.is_some();
        (new_key.unwrap_or(key), new_inner.unwrap_or(inner))
    };
    match value {
        Value::Map(map) => {
            let pairs: Vec<_> = map.iter().map(pair).collect();
            changed.then(|| arena.map(pairs))
        }
        Value::Array(array) => {
            let mut items: Vec<_> = array.iter().map(|item| pair((Text::default(), item)).1).collect();
            if items.get(most_numbers).is_some_and(|item| item.as_number().is_some()) {
                items.truncate(most_numbers);
                changed = true;
            }
            changed.then(|| arena.array(items))
        }
        _ => None,
    }
}
