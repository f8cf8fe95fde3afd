//! Brings a span's name, attributes and status into agreement, as the conventions want them.

use bstr::ByteSlice;

use crate::genai::keys;
use crate::otlp::{Span, SpanKind, StatusCode, Value};

/// An SDK that is over its limit of attributes may drop the operation and the model, and a call may fail before
/// they are set. The span's name still has both.
pub fn restore_operation(span: &mut Span<'_>) {
    let may_lack_them = span.dropped_attributes_count > 0 || span.status.code == StatusCode::ERROR;
    let has_own_key = || span.attributes.iter().any(|(key, _)| key.starts_with(b"gen_ai."));
    if !may_lack_them
        || span.attributes.contains(keys::OPERATION)
        || span.kind != SpanKind::CLIENT && !has_own_key()
    {
        return;
    }
    if let Some((operation @ (b"chat" | b"text_completion" | b"generate_content" | b"embeddings"), model)) =
        span.name.split_once_str(" ")
        && !model.contains(&b' ')
    {
        span.attributes.insert(keys::OPERATION, Value::Str(operation.into()));
        span.attributes.insert(keys::REQUEST_MODEL, Value::Str(model.into()));
    }
}

/// Some libraries record a failure only as `error.type`, where samplers and backends do not look for it.
pub fn set_error_status(span: &mut Span<'_>) {
    let has_type = |value: Value<'_>| value.as_text().map_or(value != Value::Empty, |name| !name.is_empty());
    if span.status.code != StatusCode::ERROR && span.attributes.get(keys::ERROR_TYPE).is_some_and(has_type) {
        span.status.code = StatusCode::ERROR;
    }
}
