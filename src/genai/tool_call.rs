//! Reads tool calls in any dialect, and tells whether two had the same arguments.

use std::hash::Hasher;
use std::num::NonZeroU64;

use bstr::ByteSlice;
use fnv::FnvHasher;
use serde_json::Value as Json;

use super::call_attributes::CallAttributes;
use super::call_field::CallField;
use super::dialects::DIALECTS;
use super::key_index::KeyIndex;
use super::keys;
use crate::otlp::{Attributes, Role, Span, Text, Value};

/// How often one trace must make the same call for that to be a loop, unless a config says otherwise.
pub const LOOP_REPEATS: u32 = 3;

/// Longer text is not parsed, since a tree of it would take too much memory.
const MAX_PARSED_BYTES: usize = 256 << 10;

/// What a tool's span says.
pub struct ToolAttributes<'a> {
    pub name: Text<'a>,
    pub call_id: Option<Text<'a>>,
    arguments: Option<Value<'a>>,
}

impl<'a> ToolAttributes<'a> {
    pub fn read(attributes: &Attributes<'a>, span_name: Text<'a>, index: &mut KeyIndex) -> Self {
        let (mut name, mut call_id, mut arguments) = (None, None, None);
        for attribute in attributes.entries() {
            let value = attribute.value();
            match index.info(attribute).call_field {
                Some(CallField::ToolName) => name = value.as_text().or(name),
                Some(CallField::LibraryToolName) => name = name.or(value.as_text()),
                Some(CallField::ToolCallId) => call_id = value.as_text().filter(|id| !id.is_empty()),
                Some(CallField::ToolArguments) => arguments = Some(value),
                Some(CallField::LibraryToolArguments) => arguments = arguments.or(Some(value)),
                _ => {}
            }
        }
        Self { name: name.unwrap_or(span_name), call_id, arguments }
    }

    /// None if the arguments were not recorded: such calls cannot be told apart.
    pub fn fingerprint(&self) -> Option<NonZeroU64> {
        match self.arguments? {
            Value::Empty => None,
            // What OpenInference sends when it is told to hide inputs.
            Value::Str(text) if text == "__REDACTED__" => None,
            Value::Str(text) => fingerprint(self.name, hash_of_text(text)),
            structured => fingerprint(self.name, hash_of_arguments(&structured.to_json())),
        }
    }
}

/// Keeps a tool span's fingerprint in its notes, so that loops can be found once its arguments are gone.
pub fn fingerprint_tool_call(span: &mut Span<'_>, index: &mut KeyIndex) {
    let is_tool = match span.notes.role {
        Role::Unclassified => CallAttributes::read(&span.attributes, span.kind, false, index).is_tool,
        _ => false,
    };
    if is_tool && span.notes.tool_call.is_none() {
        span.notes.tool_call = ToolAttributes::read(&span.attributes, span.name, index).fingerprint();
    }
}

/// The name and the fingerprint of each tool call that a model's answer asks for.
pub fn requested_tool_calls(attributes: &Attributes<'_>) -> Vec<(String, NonZeroU64)> {
    let messages = match attributes.get(keys::OUTPUT_MESSAGES) {
        Some(Value::Str(text)) if text.len() <= MAX_PARSED_BYTES && text.contains_str("\"arguments\"") => {
            serde_json::from_slice(text).unwrap_or_default()
        }
        Some(structured @ Value::Array(_)) if structured.size() <= MAX_PARSED_BYTES => structured.to_json(),
        _ => return Vec::new(),
    };
    // Further messages are other choices, of which the agent follows one.
    let parts = messages.pointer("/0/parts").and_then(Json::as_array).into_iter().flatten();
    let calls =
        parts.filter(|part| part.get("type").is_some_and(|kind| kind == "tool_call")).filter_map(|part| {
            let name = part.get("name")?.as_str()?;
            let arguments = match part.get("arguments")? {
                Json::Null => return None,
                Json::String(text) => hash_of_text(text.as_bytes()),
                structured => hash_of_arguments(structured),
            };
            Some((name.to_owned(), fingerprint(name.as_bytes(), arguments)?))
        });
    calls.collect()
}

/// A tool's name without the server or plugin that a client puts before it, as in `orders-lookup`.
pub fn short_tool_name(name: &[u8]) -> &[u8] {
    let name = name.rsplit_once_str("__").map_or(name, |(_, last)| last);
    name.rsplit(|byte| b"-./ ".contains(byte)).next().unwrap_or(name)
}

/// Journals hold fingerprints, so they use a hash that is the same in every build.
fn fnv(tag: u8, bytes: &[u8], number: u64) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(&[tag]);
    hasher.write(&number.to_le_bytes());
    hasher.write(bytes);
    hasher.finish()
}

fn fingerprint(name: &[u8], arguments: u64) -> Option<NonZeroU64> {
    NonZeroU64::new(fnv(b't', name, arguments) | 1)
}

fn hash_of_text(text: &[u8]) -> u64 {
    let parsed = (text.len() <= MAX_PARSED_BYTES).then(|| serde_json::from_slice(text).ok());
    parsed.flatten().map_or_else(|| fnv(b's', text, 0), |json| hash_of_arguments(&json))
}

fn hash_of_arguments(arguments: &Json) -> u64 {
    let mut wrapped = DIALECTS.iter().filter_map(|dialect| arguments.get(dialect.tool_argument_field?));
    hash_of_json(wrapped.next().unwrap_or(arguments))
}

/// An object's hash does not depend on the order of its keys.
fn hash_of_json(json: &Json) -> u64 {
    match json {
        Json::String(text) => fnv(b's', text.as_bytes(), 0),
        Json::Array(items) => {
            items.iter().fold(0, |hash, item| fnv(b'a', &hash_of_json(item).to_le_bytes(), hash))
        }
        Json::Object(fields) => {
            let hashes = fields.iter().map(|(key, value)| fnv(b'f', key.as_bytes(), hash_of_json(value)));
            fnv(b'o', &[], hashes.fold(0, u64::wrapping_add))
        }
        scalar => fnv(b'n', scalar.to_string().as_bytes(), 0),
    }
}
