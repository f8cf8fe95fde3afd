//! Which attributes, events and log bodies hold content, in any dialect.

mod find;
mod keys;
mod table;

use std::sync::LazyLock;

use bstr::ByteSlice;

pub use self::find::{Finder, found_in_log, found_in_span, list_of};
pub use self::table::KeyClass;
use self::table::{KeyList, Leaf, all_content_keys};
use crate::otlp::{Attribute, Attributes, LogRecord, Scope, Span, Text, Value};

static PAYLOAD_SPANS: LazyLock<Vec<&str>> =
    LazyLock::new(|| all_content_keys().flat_map(|own| own.spans).copied().collect());

/// Looks an attribute's key up: in the pipeline's index of keys, where there is one.
pub trait ClassOf: FnMut(&Attribute<'_>) -> KeyClass {}

impl<F: FnMut(&Attribute<'_>) -> KeyClass> ClassOf for F {}

/// What an attribute holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Prompts, completions, tool arguments, results and definitions, documents, raw payloads.
    Content,
    /// The roles, types and ids of flattened messages: harmless, and useless without their text.
    Outline,
    /// It may quote a prompt.
    ErrorText,
    Metadata,
    Unknown,
}

/// Where an attribute stands, which decides what a key such as `inputs` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    /// Nothing says that the item has to do with a model.
    Plain,
    GenAi,
    /// The item exists to carry content, so that is what an unknown key holds.
    Payload,
}

/// Whether a dialect is known to put content under this key, on any span.
pub fn is_content(key: &[u8]) -> bool {
    class_of(key, Setting::Plain) == Class::Content
}

/// Whether this key is known never to hold content, so that a message may quote its values.
pub fn is_metadata(key: &[u8]) -> bool {
    class_of(key, Setting::Plain) == Class::Metadata
}

pub fn class_of(key: &[u8], setting: Setting) -> Class {
    classify(key, Value::Empty, setting)
}

pub fn classify(key: &[u8], value: Value<'_>, setting: Setting) -> Class {
    KeyClass::of(key).class(value, setting)
}

impl KeyClass {
    /// The value matters only where the key is a hint: a number under `input` is a count.
    #[inline]
    pub fn class(self, value: Value<'_>, setting: Setting) -> Class {
        let setting = match self.list {
            Some(KeyList::Content | KeyList::Messages) => return Class::Content,
            Some(KeyList::ErrorText) => return Class::ErrorText,
            Some(KeyList::Metadata) => return Class::Metadata,
            Some(KeyList::Outline) => return Class::Outline,
            Some(KeyList::Namespace | KeyList::Dump) => setting.max(Setting::GenAi),
            None if setting == Setting::Plain => return Class::Unknown,
            None => setting,
        };
        let in_dump = self.list == Some(KeyList::Dump) || setting == Setting::Payload;
        let is_figure = matches!(value, Value::Bool(_) | Value::Int(_) | Value::Double(_));
        match self.leaf {
            Some(Leaf::Metadata | Leaf::Outline) if in_dump => Class::Metadata,
            Some(Leaf::Error) if !is_figure => Class::ErrorText,
            Some(Leaf::Content) if !is_figure || setting == Setting::Payload => Class::Content,
            Some(Leaf::DumpedContent) if in_dump && !is_figure => Class::Content,
            _ if setting == Setting::Payload && !is_figure => Class::Content,
            _ => Class::Unknown,
        }
    }
}

impl Setting {
    pub fn of_scope(scope: &Scope<'_>) -> Self {
        let fits = |name: &&str| {
            name.strip_suffix('*').map_or(scope.name == *name, |start| scope.name.starts_with_str(start))
        };
        let is_genai = all_content_keys().flat_map(|own| own.model_scopes).any(fits);
        if is_genai { Self::GenAi } else { Self::Plain }
    }

    /// The setting of these attributes, within `self`.
    pub fn with(self, attributes: &Attributes<'_>, class_of: &mut impl ClassOf) -> Self {
        let mut is_genai = || attributes.entries().iter().any(|own| class_of(own).is_about_model);
        if self == Self::Plain && is_genai() { Self::GenAi } else { self }
    }

    pub fn of_span(self, span: &Span<'_>, class_of: &mut impl ClassOf) -> Self {
        let carries_content = PAYLOAD_SPANS.iter().any(|name| span.name == *name);
        if carries_content { Self::Payload } else { self.with(&span.attributes, class_of) }
    }

    /// The setting of a span's event, or of the body of a log record with this event name.
    pub fn of_event(self, name: &[u8]) -> Self {
        let carries_content = match name.strip_prefix(b"gen_ai.") {
            Some(rest) => rest.ends_with(b".message") || rest == b"choice" || rest.starts_with(b"content."),
            None => all_content_keys().flat_map(|own| own.events).any(|start| name.starts_with_str(start)),
        };
        match self {
            _ if carries_content => Self::Payload,
            Self::Plain if !KeyClass::of(name).is_about_model => Self::Plain,
            _ => Self::GenAi,
        }
    }
}

/// Parts the label of an event's name from the content that some libraries put after it.
pub fn content_in_event_name(name: &[u8]) -> Option<(&'static str, &[u8])> {
    let mut labels = all_content_keys().flat_map(|own| own.event_name_labels);
    labels.find_map(|label| Some((*label, name.strip_prefix(label.as_bytes())?)))
}

/// What a log record's attributes and its body hold.
pub struct LogParts {
    pub attributes: Setting,
    /// For the fields of a body that is a map.
    pub fields: Setting,
    /// For any other body.
    pub body: Class,
}

impl LogParts {
    pub fn of(record: &LogRecord<'_>, scope: Setting, class_of: &mut impl ClassOf) -> Self {
        let name = event_name(record);
        let event = scope.with(&record.attributes, class_of).of_event(name);
        let attributes = event.min(Setting::GenAi);
        let (fields, body) = if name.ends_with(b"exception") {
            (event, Class::ErrorText)
        } else if event == Setting::Payload || name.starts_with(b"gen_ai.") {
            (Setting::Payload, Class::Content)
        } else {
            (event, Class::Unknown)
        };
        Self { attributes, fields, body }
    }
}

/// Before log records had a field for it, the name was an attribute, which LiteLLM spells its own way.
fn event_name<'a>(record: &LogRecord<'a>) -> Text<'a> {
    if !record.event_name.is_empty() {
        return record.event_name;
    }
    ["event.name", "event_name"]
        .iter()
        .find_map(|key| record.attributes.get(key)?.as_text())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_narrowest_rule_decides() {
        for (key, class) in [
            ("gen_ai.prompt", Class::Content),
            ("gen_ai.prompt.12.tool_calls.0.arguments", Class::Content),
            ("gen_ai.prompt.0.role", Class::Outline),
            ("gen_ai.prompt.variable.role", Class::Content),
            ("gen_ai.prompt.name", Class::Metadata),
            ("gen_ai.completion.0.finish_reason", Class::Metadata),
            ("llm.token_count.prompt", Class::Metadata),
            ("llm.bedrock.system", Class::Content),
            ("llm.bedrock.model", Class::Metadata),
            ("llm.tenant", Class::Unknown),
            ("gen_ai.tool.3.description", Class::Content),
            ("gen_ai.tool.name", Class::Metadata),
            ("exception.message", Class::ErrorText),
            ("inputs", Class::Unknown),
            ("", Class::Unknown),
        ] {
            assert_eq!(class_of(key.as_bytes(), Setting::Plain), class, "{key}");
        }
    }

    #[test]
    fn a_common_word_is_content_only_beside_a_model_and_never_as_a_number() {
        assert_eq!(classify(b"rag.query", "why?".into(), Setting::GenAi), Class::Content);
        assert_eq!(classify(b"rag.query", "why?".into(), Setting::Plain), Class::Unknown);
        assert_eq!(classify(b"tokens.input", Value::Int(7), Setting::GenAi), Class::Unknown);
    }
}
