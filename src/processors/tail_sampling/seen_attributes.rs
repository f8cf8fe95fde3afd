//! What the stream looks like, for explaining a policy that finds nothing in it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::origin::SpanOrigin;
use crate::hash::{IndexMap, Seed};
use crate::otlp::{Attributes, Span};
use crate::wording::misspelt;

/// Every span is looked at to begin with, and then one in this many. It is prime, so that a stream with a
/// short pattern does not show the same span each time.
const FIRST_SPANS: u64 = 1000;
const EVERY: u64 = 61;

/// The table starts again after this many spans, so that a full table does not hide an upgrade.
const RENEW_AFTER: u64 = 1_000_000;

const MAX_KEYS: usize = 1000;
const MAX_KEY_LENGTH: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyPlace {
    /// Where attribute policies look.
    SpanOrResource,
    Event,
    Scope,
}

/// The last time that a key was seen.
struct Sighting {
    place: KeyPlace,
    type_name: &'static str,
    span: u64,
}

pub struct SeenAttributes {
    pub spans: u64,
    vllm_spans: u64,
    from_vllm: bool,
    keys: IndexMap<String, Sighting>,
    /// Comparing a key with all others is slow, so the answer stands until a new key is seen.
    nearest: RefCell<BTreeMap<String, Option<String>>>,
}

impl SeenAttributes {
    pub fn new(seed: Seed) -> Self {
        Self {
            spans: 0,
            vllm_spans: 0,
            from_vllm: false,
            keys: seed.index_map(),
            nearest: RefCell::default(),
        }
    }

    pub fn enter(&mut self, origin: &SpanOrigin<'_, '_>) {
        self.from_vllm = origin.resource.attributes.iter().any(|(key, _)| key.starts_with(b"vllm."));
    }

    pub fn observe(&mut self, span: &Span<'_>, origin: &SpanOrigin<'_, '_>) {
        self.spans += 1;
        self.vllm_spans += u64::from(self.from_vllm || span.name == "llm_request");
        let age = self.spans % RENEW_AFTER;
        if age == 0 {
            self.keys.clear();
        }
        if age < FIRST_SPANS || age.is_multiple_of(EVERY) {
            self.note(&span.attributes, KeyPlace::SpanOrResource);
            self.note(&origin.resource.attributes, KeyPlace::SpanOrResource);
            self.note(&origin.scope.attributes, KeyPlace::Scope);
            span.events.iter().for_each(|event| self.note(&event.attributes, KeyPlace::Event));
        }
    }

    fn note(&mut self, attributes: &Attributes<'_>, place: KeyPlace) {
        for (key, value) in attributes.iter().take(MAX_KEYS).filter(|(key, _)| key.len() <= MAX_KEY_LENGTH) {
            let Ok(key) = str::from_utf8(key) else { continue };
            let sighting = Sighting { place, type_name: value.type_name(), span: self.spans };
            if let Some(last) = self.keys.get_mut(key) {
                *last = sighting;
            } else if self.keys.len() < MAX_KEYS {
                self.keys.insert(key.to_owned(), sighting);
                self.nearest.get_mut().clear();
            }
        }
    }

    pub fn has_vllm(&self) -> bool {
        self.vllm_spans > 0
    }

    pub fn is_only_vllm(&self) -> bool {
        self.has_vllm() && self.vllm_spans == self.spans
    }

    pub fn place_of(&self, key: &str) -> Option<KeyPlace> {
        self.keys.get(key).map(|last| last.place)
    }

    pub fn type_of(&self, key: &str) -> Option<&'static str> {
        self.keys.get(key).map(|last| last.type_name)
    }

    /// Whether the key was in the later half of the last so many spans.
    pub fn has_seen_lately(&self, key: &str, spans: u64) -> bool {
        self.keys.get(key).is_some_and(|last| self.spans - last.span <= spans / 2 + EVERY)
    }

    /// Another key, seen where policies look, that `key` could be a mistake for.
    pub fn nearest(&self, key: &str) -> Option<String> {
        let others =
            self.keys.iter().filter(|(own, last)| last.place == KeyPlace::SpanOrResource && *own != key);
        let search = || misspelt(key, others.map(|(own, _)| own.as_str())).map(str::to_owned);
        self.nearest.try_borrow_mut().ok()?.entry(key.to_owned()).or_insert_with(search).clone()
    }
}
