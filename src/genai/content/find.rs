//! Lists the places in a span or a log record that hold content.

use super::{Class, KeyClass, LogParts, Setting, classify, content_in_event_name};
use crate::otlp::{Attribute, Attributes, LogRecord, Span, Value};
use crate::wording::plain;

/// Takes an item and the setting of its scope, and calls back with each key or other place.
pub type Finder<T> = fn(&T, Setting, &mut dyn FnMut(&[u8]));

pub fn found_in_span(span: &Span<'_>, scope: Setting, found: &mut dyn FnMut(&[u8])) {
    let setting = scope.of_span(span, &mut class_of);
    found_in(&span.attributes, setting, found);
    for event in &span.events {
        if content_in_event_name(event.name).is_some() {
            found(b"event names");
        }
        found_in(&event.attributes, setting.of_event(event.name), found);
    }
}

pub fn found_in_log(record: &LogRecord<'_>, scope: Setting, found: &mut dyn FnMut(&[u8])) {
    let parts = LogParts::of(record, scope, &mut class_of);
    let in_body = match record.body.get() {
        Value::Map(map) => map.iter().any(|(key, value)| holds_content(key, value, parts.fields)),
        body if parts.body == Class::Content => !is_blank(body),
        body @ Value::Array(_) => holds_content(b"", body, parts.fields),
        _ => false,
    };
    if in_body {
        found(b"the body");
    }
    found_in(&record.attributes, parts.attributes, found);
}

/// A key as messages name it: a flattened list once, as `gen_ai.prompt.*`.
pub fn list_of(key: &[u8]) -> String {
    let index = key.windows(2).position(|pair| matches!(pair, [b'.', b'0'..=b'9']));
    let list = index.and_then(|dot| key.get(..dot));
    list.map_or_else(|| plain(key), |list| plain(list) + ".*")
}

fn class_of(attribute: &Attribute<'_>) -> KeyClass {
    KeyClass::of(attribute.key())
}

fn found_in(attributes: &Attributes<'_>, setting: Setting, found: &mut dyn FnMut(&[u8])) {
    let content = attributes.iter().filter(|(key, value)| holds_content(key, *value, setting));
    content.for_each(|(key, _)| found(key));
}

fn holds_content(key: &[u8], value: Value<'_>, setting: Setting) -> bool {
    match (classify(key, value, setting), value) {
        (Class::Content, _) => !is_blank(value),
        (_, Value::Map(map)) => map.iter().any(|(key, value)| holds_content(key, value, setting)),
        (_, Value::Array(array)) => array.iter().any(|element| holds_content(key, element, setting)),
        _ => false,
    }
}

/// OpenInference can be told to hide content, and then writes a marker in its place.
fn is_blank(value: Value<'_>) -> bool {
    value == Value::Empty || value.as_text().is_some_and(|text| text.is_empty() || text == "__REDACTED__")
}
