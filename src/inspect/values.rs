//! Attribute values, written for people to read.

use crate::otlp::Value;

/// A string as it is, and anything else as JSON.
pub fn shown(value: Value<'_>) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Double(double) => format!("{double:?}"),
        _ => value.to_json().to_string(),
    }
}
