//! Whether an item is about a model, and so what a key such as `inputs` means on it.

use bstr::ByteSlice;

use super::Class;
use super::conversation::{find_conversations, is_role};
use super::form::looks_like_content;
use super::hint::{CallPart, Hint, NameWords};
use super::literal::Parts;
use super::table::{KeyClass, all_content_keys};
use crate::otlp::{Attribute, Attributes, LogRecord, Span, Text, Value};

/// The least severity number of an error.
const SEVERITY_ERROR: i32 = 17;

/// Looks an attribute's key up: in the pipeline's index of keys, where there is one.
pub trait ClassOf: FnMut(&Attribute<'_>) -> KeyClass {}

impl<F: FnMut(&Attribute<'_>) -> KeyClass> ClassOf for F {}

/// Where an attribute stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    /// Nothing says that the item has to do with a model.
    Plain,
    /// A message, or a request with messages, in an item that is otherwise plain.
    Conversation,
    GenAi,
    /// The item exists to carry content, so that is what an unknown key holds.
    Payload,
}

/// How far a sign of a model reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    #[default]
    None,
    /// An application may have set it on a span of its own, as it does an agent's name.
    Item,
    /// Other items of the same service and scope are about a model too.
    Scope,
}

/// What is known of an instrumentation scope, which for logs is the logger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ScopeKind {
    Plain,
    /// It has sent an item about a model, but names no library.
    NearModel,
    Library,
    /// A dialect says that the bodies of its log records are content.
    ContentLogger,
}

impl ScopeKind {
    /// What the dialects say of it.
    pub fn of(scope: &[u8]) -> Self {
        let fits = |name: &&str| {
            let Some(start) = name.strip_suffix('*') else { return scope == name.as_bytes() };
            // `dynamo*` stands for `dynamo.llm` and `Dynamo`, and not for `dynamodb`.
            scope.split_at_checked(start.len()).is_some_and(|(front, rest)| {
                front.eq_ignore_ascii_case(start.as_bytes())
                    && (start.ends_with('.') || !rest.first().is_some_and(u8::is_ascii_lowercase))
            })
        };
        if all_content_keys().flat_map(|own| own.loggers).any(fits) {
            Self::ContentLogger
        } else if all_content_keys().flat_map(|own| own.model_scopes).any(fits) {
            Self::Library
        } else {
            Self::Plain
        }
    }
}

impl Sign {
    pub fn of_keys(attributes: &Attributes<'_>, class_of: &mut impl ClassOf) -> Self {
        let (mut strongest, mut has_model, mut has_prompt) = (Self::None, false, false);
        for attribute in attributes.entries() {
            let class = class_of(attribute);
            match class.call_part {
                _ if class.sign == Self::Scope => return Self::Scope,
                Some(CallPart::Usage) if holds_token_counts(attribute.value()) => return Self::Scope,
                Some(CallPart::Model) => has_model = true,
                Some(CallPart::Prompt) => has_prompt = true,
                _ => {}
            }
            strongest = strongest.max(class.sign);
        }
        if has_model && has_prompt { Self::Item } else { strongest }
    }

    pub fn of_span(span: &Span<'_>, class_of: &mut impl ClassOf) -> Self {
        let mut strongest = Self::of_attributes(&span.attributes, class_of);
        for event in &span.events {
            if strongest < Self::Scope {
                let own = Self::of_attributes(&event.attributes, class_of);
                strongest = strongest.max(own).max(KeyClass::sign_of(event.name));
            }
        }
        strongest
    }

    /// A conversation marks the scope of an event, and not that of an application's log line.
    pub fn of_log(record: &LogRecord<'_>, class_of: &mut impl ClassOf) -> Self {
        let name = event_name(record);
        let by_keys = Self::of_keys(&record.attributes, class_of).max(KeyClass::sign_of(name));
        let body = record.body.get();
        let by_fields = match body {
            Value::Map(map) if by_keys < Self::Scope => Self::of_keys(&map.iter().collect(), class_of),
            _ => Self::None,
        };
        match by_keys.max(by_fields) {
            Self::Scope => Self::Scope,
            _ if !has_conversation(&record.attributes, class_of) => {
                let is_event = !name.is_empty() && holds_conversation(body);
                if is_event { Self::Scope } else { by_keys.max(by_fields) }
            }
            _ if name.is_empty() => Self::Item,
            _ => Self::Scope,
        }
    }

    pub fn of_metric_name(name: &[u8]) -> Self {
        KeyClass::sign_of(name)
    }

    fn of_attributes(attributes: &Attributes<'_>, class_of: &mut impl ClassOf) -> Self {
        match Self::of_keys(attributes, class_of) {
            Self::Scope => Self::Scope,
            _ if has_conversation(attributes, class_of) => Self::Scope,
            sign => sign,
        }
    }
}

fn holds_token_counts(value: Value<'_>) -> bool {
    match value {
        Value::Map(map) => map.iter().any(|(field, _)| NameWords::of(field).is_model_data()),
        Value::Str(text) => Parts::new(text).any(|part| NameWords::of(part.field).is_model_data()),
        _ => false,
    }
}

fn has_conversation(attributes: &Attributes<'_>, class_of: &mut impl ClassOf) -> bool {
    attributes.entries().iter().any(|own| holds_conversation(own.value())) || is_message(attributes, class_of)
}

fn holds_conversation(value: Value<'_>) -> bool {
    match value {
        Value::Str(text) => !find_conversations(text).is_empty(),
        Value::Array(array) => array.iter().any(holds_conversation),
        Value::Map(map) => is_message_map(value) || map.iter().any(|(_, inner)| holds_conversation(inner)),
        _ => false,
    }
}

/// Whether a role and a content stand side by side, as `role` and `content`, or as `turns.0.role` and
/// `turns.0.content`.
fn is_message(attributes: &Attributes<'_>, class_of: &mut impl ClassOf) -> bool {
    let is_turn = |own: &&Attribute<'_>| {
        class_of(own).hint == Hint::Role && own.value().as_text().is_some_and(|text| is_role(text))
    };
    // A user's role may come before a message's, but a sender cannot make this search long.
    let roles = attributes.entries().iter().filter(is_turn).take(4);
    let mut prefixes = roles.filter_map(|role| role.key().strip_suffix(b"role"));
    prefixes.any(|prefix| {
        attributes.iter().any(|(key, _)| key.strip_prefix(prefix).is_some_and(is_content_field))
    })
}

fn is_message_map(value: Value<'_>) -> bool {
    let Value::Map(map) = value else { return false };
    map.get("role").and_then(Value::as_text).is_some_and(|text| is_role(text))
        && map.iter().any(|(field, _)| is_content_field(field))
}

fn is_content_field(field: &[u8]) -> bool {
    matches!(
        field.split(|&byte| byte == b'.').next(),
        Some(b"content" | b"contents" | b"parts" | b"tool_calls")
    )
}

impl Setting {
    pub fn of_item(scope: ScopeKind, sign: Sign) -> Self {
        if scope > ScopeKind::Plain || sign > Sign::None { Self::GenAi } else { Self::Plain }
    }

    /// The setting of the fields of a map that stands in `self`.
    pub fn of_fields(self, fields: &Attributes<'_>, class_of: &mut impl ClassOf) -> Self {
        let is_messages = |value| matches!(value, Value::Array(array) if array.iter().any(is_message_map));
        match self {
            Self::GenAi | Self::Payload => self,
            _ if Sign::of_keys(fields, class_of) > Sign::None => Self::GenAi,
            _ if is_message(fields, class_of) || fields.iter().any(|(_, value)| is_messages(value)) => {
                Self::Conversation
            }
            _ => self,
        }
    }

    pub fn of_span(self, name: &[u8]) -> Self {
        let mut payload_spans = super::table::PAYLOAD_SPANS.iter();
        if payload_spans.any(|own| name == own.as_bytes()) { Self::Payload } else { self }
    }

    /// The setting of a span's event, or of the body of a log record with this event name.
    pub fn of_event(self, name: &[u8]) -> Self {
        let carries_content = match name.strip_prefix(b"gen_ai.") {
            Some(rest) => rest.ends_with(b".message") || rest == b"choice" || rest.starts_with(b"content."),
            None => all_content_keys().flat_map(|own| own.events).any(|start| name.starts_with_str(start)),
        };
        if carries_content { Self::Payload } else { self.min(Self::GenAi) }
    }
}

/// Parts the label of an event's name from the content that some libraries put after it.
pub fn content_in_event_name(name: &[u8]) -> Option<(&'static str, &[u8])> {
    let mut labels = all_content_keys().flat_map(|own| own.event_name_labels);
    labels.find_map(|label| Some((*label, name.strip_prefix(label.as_bytes())?)))
}

/// What a log record's body is, unless it has fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Whole(Class),
    /// A library's own words, which may go on to quote content.
    LibraryLine {
        is_error: bool,
    },
}

/// What a log record's attributes and its body hold.
pub struct LogParts {
    pub attributes: Setting,
    /// For the fields of a body that has them.
    pub fields: Setting,
    pub body: BodyKind,
}

impl LogParts {
    pub fn of(record: &LogRecord<'_>, scope: ScopeKind, sign: Sign) -> Self {
        let (name, body) = (event_name(record), record.body.get());
        let event = Setting::of_item(scope, sign).of_event(name);
        let attributes = event.min(Setting::GenAi);
        let is_content = event == Setting::Payload || name.starts_with(b"gen_ai.");
        let is_line = name.is_empty() && (record.severity_number > 0 || !record.severity_text.is_empty());
        let is_error = record.severity_number >= SEVERITY_ERROR
            || record.severity_text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"err"));
        let is_name = |text: Text<'_>| !name.is_empty() && text.ends_with(name) && super::is_token(text);
        let (fields, body) = match scope {
            _ if name.ends_with(b"exception") => (event, BodyKind::Whole(Class::ErrorText)),
            _ if body.as_text().is_some_and(is_name) => (event, BodyKind::Whole(Class::Other)),
            ScopeKind::ContentLogger => (Setting::Payload, BodyKind::Whole(Class::Content)),
            _ if is_content => (Setting::Payload, BodyKind::Whole(Class::Content)),
            // An event's body is a value like any other.
            _ if !is_line && (sign == Sign::Scope || !name.is_empty() && event > Setting::Plain) => {
                let is_free = looks_like_content(body, Hint::Nothing);
                (event, BodyKind::Whole(if is_free { Class::FreeText } else { Class::Other }))
            }
            _ if scope == ScopeKind::Library || sign == Sign::Scope => {
                (event, BodyKind::LibraryLine { is_error })
            }
            // An application's own line.
            _ => (Setting::Plain, BodyKind::Whole(Class::Other)),
        };
        Self { attributes, fields, body }
    }
}

/// Before log records had a field for it, the name was an attribute, which LiteLLM spells its own way.
/// Rust's `tracing` fills the field with `event` and a place in the source.
fn event_name<'a>(record: &LogRecord<'a>) -> Text<'a> {
    if !record.event_name.is_empty() && !record.event_name.starts_with(b"event ") {
        return record.event_name;
    }
    let mut keys = ["event.name", "event_name"].iter();
    keys.find_map(|key| record.attributes.get(key)?.as_text()).unwrap_or_default()
}
