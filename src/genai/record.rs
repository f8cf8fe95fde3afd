//! A span, an event or a log record while it is being translated.

use super::conventions::Conventions;
use super::keys;
use super::read::token_count;
use crate::Timestamp;
use crate::hash::IndexMap;
use crate::otlp::{Arena, Attributes, Event, Text, Value};

/// How often each key was made from each other.
pub type Conversions = IndexMap<(&'static str, &'static str), u64>;

/// The item that attributes come from. A field that does not apply to it is empty.
#[derive(Clone, Copy, Default)]
pub struct ItemContext<'a, 'r> {
    pub scope: Text<'a>,
    pub span_name: Text<'a>,
    pub span_events: &'r [Event<'a>],
    /// Of a log record.
    pub event_name: Text<'a>,
    pub start_time: Timestamp,
    pub failed: bool,
}

/// What a dialect knows about how its counts relate.
#[derive(Clone, Copy, Default)]
pub struct CountLayout {
    /// The input count leaves out cached tokens.
    pub excludes_cache: bool,
    /// The output count leaves out reasoning tokens.
    pub excludes_reasoning: bool,
    /// The library's own sum of all tokens.
    pub total: Option<u64>,
}

/// Attributes are added and replaced, but none is removed until the end, so positions hold throughout.
pub struct TranslatedItem<'a, 'r> {
    pub attributes: &'r mut Attributes<'a>,
    pub origin: ItemContext<'a, 'r>,
    pub arena: &'a Arena,
    pub conventions: Conventions,
    pub counts: CountLayout,
    /// The positions of attributes whose whole meaning now stands under standard keys.
    pub carried: &'r mut Vec<usize>,
    pub conversions: &'r mut Conversions,
}

/// What became of a value that was offered for a standard key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    Taken,
    AlreadyThere,
    /// The key has another value, which wins.
    Refused,
}

impl<'a> TranslatedItem<'a, '_> {
    #[inline]
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        self.attributes.get(key).filter(|value| !matches!(value, Value::Empty))
    }

    #[inline]
    pub fn text(&self, key: &str) -> Option<Text<'a>> {
        self.get(key)?.as_text()
    }

    #[inline]
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    #[inline]
    pub fn is(&self, key: &str, word: &str) -> bool {
        self.text(key).is_some_and(|own| own == word)
    }

    /// As a boolean or as text.
    pub fn is_false(&self, key: &str) -> bool {
        self.get(key) == Some(Value::Bool(false)) || self.is(key, "false")
    }

    #[inline]
    pub fn count(&self, key: &str) -> Option<u64> {
        token_count(self.get(key)?)
    }

    /// The attribute comes first, since Rust's `tracing` puts a source location in the log record's own field.
    pub fn event_name(&self) -> Option<Text<'a>> {
        self.text("event.name").or(Some(self.origin.event_name)).filter(|name| !name.is_empty())
    }

    /// The attributes of the span's first event with this name.
    pub fn span_event(&self, name: &str) -> Option<&Attributes<'a>> {
        self.origin.span_events.iter().find(|event| event.name == name).map(|event| &event.attributes)
    }

    pub fn is_operation(&self, operation: &str) -> bool {
        self.is(keys::OPERATION, operation)
    }

    pub fn offer(&mut self, key: &'static str, value: Value<'a>) -> Offer {
        let value = self.conventions.value(key, value);
        match self.attributes.get(key) {
            None => self.attributes.push(key, value),
            Some(Value::Empty) => self.attributes.set(key, value),
            Some(own) => return if own == value { Offer::AlreadyThere } else { Offer::Refused },
        }
        Offer::Taken
    }

    /// Gives `to` a value, found in `from`, unless it has one. Says whether it has this value now.
    pub fn fill(&mut self, from: &'static str, to: &'static str, value: Value<'a>) -> bool {
        let to = self.conventions.key(to);
        let offer = self.offer(to, value);
        if offer == Offer::Taken {
            *self.conversions.entry((from, to)).or_default() += 1;
        }
        offer != Offer::Refused
    }

    pub fn fill_count(&mut self, from: &'static str, to: &'static str, count: Option<u64>) {
        if let Some(count) = count.and_then(|count| count.try_into().ok()) {
            self.fill(from, to, Value::Int(count));
        }
    }

    /// For a library that names a tool or an agent only in its span's name.
    pub fn offer_span_name(&mut self, key: &'static str) {
        if !self.origin.span_name.is_empty() {
            self.offer(key, Value::Str(self.origin.span_name));
        }
    }

    /// Makes an id for the call from its counts as they were sent, and from `context`, such as its session.
    pub fn fill_call_id(&mut self, context: &str) {
        if let (Some(input), Some(output)) = (self.count(keys::INPUT_TOKENS), self.count(keys::OUTPUT_TOKENS))
        {
            self.offer(keys::CALL_ID, self.arena.string(format!("{context}/{input}/{output}")));
        }
    }

    /// Marks the item as failed. The type of its error is the first of these keys' values.
    pub fn fail(&mut self, type_keys: &[&str]) {
        let name = type_keys.iter().find_map(|key| match self.get(key)? {
            Value::Int(code) => Some(self.arena.string(code.to_string())),
            value => value.as_text().filter(|name| !name.is_empty() && *name != "undefined").map(Value::Str),
        });
        self.offer(keys::ERROR_TYPE, name.unwrap_or(keys::OTHER_ERROR.into()));
    }

    pub fn replace(&mut self, from: &'static str, to: &'static str, value: Value<'a>) {
        if self.get(to) != Some(value) {
            self.attributes.set(to, value);
            *self.conversions.entry((from, to)).or_default() += 1;
        }
    }

    /// Has `key` removed at the end, unless originals are kept.
    pub fn retire(&mut self, key: &str) {
        self.carried.extend(self.attributes.iter().position(|(own, _)| own == key));
    }

    /// For a word that a library sends where it has no value, and that would make different things look equal.
    pub fn retire_placeholder(&mut self, key: &str, placeholder: &str) {
        if self.is(key, placeholder) {
            self.retire(key);
        }
    }
}
