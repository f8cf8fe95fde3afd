//! Other tools' JSON as a tree, and the parts of OTLP/JSON that are made from it.

use bstr::ByteSlice;
use serde_json::{Map, Value, json};

use crate::otlp::json::Cursor;
use crate::otlp::{MAX_DEPTH, Malformed};

/// A value takes two bytes of text and a hundred of memory, so the size of a record is no bound.
const MAX_VALUES: usize = 4_000_000;

/// Room for the levels around an attribute's value.
const MAX_LEVELS: usize = MAX_DEPTH + 12;

/// Unlike `serde_json`, it takes what Python writes: `NaN`, `Infinity` and lone surrogates.
pub fn parse(text: &[u8]) -> Result<Value, Malformed> {
    value(&mut Cursor::new(text), 0, &mut 0)
}

fn value(json: &mut Cursor<'_>, level: usize, count: &mut usize) -> Result<Value, Malformed> {
    *count += 1;
    if level > MAX_LEVELS {
        return Err(Malformed::past_limit(format_args!("values nest past the limit of {MAX_DEPTH} levels")));
    }
    if *count > MAX_VALUES {
        return Err(Malformed::past_limit("this record is over the limit of 4 million values"));
    }
    let mut is_first = true;
    if json.eat(b'{') {
        let mut fields = Map::new();
        while let Some(key) = json.key(&mut is_first)? {
            fields.insert(key.to_str_lossy().into(), value(json, level + 1, count)?);
        }
        return Ok(fields.into());
    }
    if json.eat(b'[') {
        let mut elements = Vec::new();
        while json.has_next(b']', &mut is_first)? {
            elements.push(value(json, level + 1, count)?);
        }
        return Ok(elements.into());
    }
    if let Some(text) = json.string()? {
        return Ok(text.to_str_lossy().into());
    }
    match &*json.scalar()? {
        word @ (b"NaN" | b"Infinity" | b"-Infinity") => Ok(word.to_str_lossy().into()),
        word => serde_json::from_slice(word).map_err(|_| json.expected("a valid JSON value")),
    }
}

/// Null where there is no such field. Indexing would do the same, but the core denies it.
pub fn field<'v>(object: &'v Value, key: &str) -> &'v Value {
    object.get(key).unwrap_or(&Value::Null)
}

pub fn list<'v>(object: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> {
    field(object, key).as_array().into_iter().flatten()
}

/// An object's fields as OTLP attributes.
pub fn attributes(object: &Value) -> Value {
    object.as_object().into_iter().flatten().map(|(key, value)| attribute(key, any_value(value))).collect()
}

pub fn attribute(key: &str, value: Value) -> Value {
    Map::from_iter([("key".to_owned(), key.into()), ("value".to_owned(), value)]).into()
}

pub fn any_value(value: &Value) -> Value {
    match value {
        Value::Null => json!({}),
        Value::Bool(_) => json!({"boolValue": value}),
        Value::Number(number) if number.is_i64() => json!({"intValue": value}),
        Value::Number(_) => json!({"doubleValue": value}),
        Value::String(_) => json!({"stringValue": value}),
        Value::Array(values) => {
            json!({"arrayValue": {"values": Value::from_iter(values.iter().map(any_value))}})
        }
        Value::Object(_) => json!({"kvlistValue": {"values": attributes(value)}}),
    }
}
