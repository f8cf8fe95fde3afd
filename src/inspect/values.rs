//! Attribute values, written for people to read.

use serde_json::json;

use crate::otlp::Value;

/// A string as it is, and anything else as JSON.
pub fn shown(value: Value<'_>) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Double(double) => format!("{double:?}"),
        _ => to_json(value).to_string(),
    }
}

fn to_json(value: Value<'_>) -> serde_json::Value {
    match value {
        Value::Empty => json!(null),
        Value::Str(text) => json!(text.to_string()),
        Value::Bool(bool) => json!(bool),
        Value::Int(int) => json!(int),
        Value::Double(double) => json!(double),
        Value::Bytes(bytes) => json!(hex::encode(bytes)),
        Value::Array(array) => array.iter().map(to_json).collect(),
        Value::Map(map) => map.iter().map(|(key, value)| (key.to_string(), to_json(value))).collect(),
    }
}
