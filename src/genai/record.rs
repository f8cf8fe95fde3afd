//! A span, an event or a log record while it is being translated.

use super::conventions::Conventions;
use super::keys;
use super::read::token_count;
use crate::Timestamp;
use crate::hash::IndexMap;
use crate::otlp::{Arena, Attributes, Text, Value};

/// How often each key was made from each other.
pub type Conversions = IndexMap<(&'static str, &'static str), u64>;

/// Where attributes come from. An event or a log record has only a scope.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub scope: Text<'a>,
    pub span_name: Text<'a>,
    pub start_time: Timestamp,
    pub failed: bool,
}

/// Attributes are added and replaced, but none is removed until the end, so positions hold throughout.
pub struct Record<'a, 'r> {
    pub attributes: &'r mut Attributes<'a>,
    pub origin: Origin<'a>,
    pub arena: &'a Arena,
    pub conventions: Conventions,
    /// The dialect knows that its input count leaves out cached tokens.
    pub excludes_cache: bool,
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

impl<'a> Record<'a, '_> {
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        self.attributes.get(key).filter(|value| !matches!(value, Value::Empty))
    }

    pub fn text(&self, key: &str) -> Option<Text<'a>> {
        self.get(key)?.as_text()
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn is(&self, key: &str, word: &str) -> bool {
        self.text(key).is_some_and(|own| own == word)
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

    /// Adds cached tokens to an input count that leaves them out, and says whether it did. The count as it
    /// was sent stays beside it, which is also how a later pass knows to leave it alone.
    pub fn include_cache(&mut self) -> bool {
        let tokens = |key| self.get(key).and_then(token_count);
        let written = tokens(self.conventions.key(keys::CACHE_WRITE_TOKENS));
        let cached = tokens(keys::CACHE_READ_TOKENS).unwrap_or(0).saturating_add(written.unwrap_or(0));
        let input = if cached > 0 { tokens(keys::INPUT_TOKENS) } else { None };
        let Some(input) = input.filter(|input| self.excludes_cache || cached > *input) else { return false };
        let (Ok(total), Ok(input)) = (input.saturating_add(cached).try_into(), input.try_into()) else {
            return false;
        };
        let is_first_time = self.attributes.insert(keys::UNCACHED_INPUT_TOKENS, Value::Int(input));
        if is_first_time {
            self.attributes.set(keys::INPUT_TOKENS, Value::Int(total));
        }
        is_first_time
    }
}
