//! Counts what redaction has changed, and tells the user what they may not have expected. It keeps keys, and
//! never a value.

use std::collections::BTreeMap;

use crate::Warning;
use crate::config::Position;
use crate::genai::content::{self, Class, KeyClass, Setting};
use crate::otlp::Value;
use crate::wording::{counted, plain, quoted};

const MAX_KEYS: usize = 1000;
const MAX_KEYS_SHOWN: usize = 24;
const MAX_KEY_BYTES: usize = 120;

/// Where a value stood.
#[derive(Clone, Copy)]
pub enum ValueOrigin<'k> {
    /// Under a key that a dialect or the config lists.
    KnownKey(&'k [u8]),
    UnknownKey(&'k [u8]),
    /// Such as a span's name.
    Part(&'static str),
}

#[derive(Default)]
pub struct Removals {
    pub removed: u64,
    pub rewritten: u64,
    /// Values that were content or credentials, and values that were errors' messages.
    pub contents: u64,
    pub error_messages: u64,
    /// Values that stayed only because their items show no sign of a model. Only an audit counts them.
    pub spared: u64,
    /// Spans, log records, metrics and resources.
    pub items_with_content: u64,
    pub items_spared: u64,
    /// By key or part. Only an audit wants those that are known to hold content.
    pub places: BTreeMap<Vec<u8>, u64>,
    pub is_audit: bool,
    read_keys: Vec<ReadKey>,
}

/// A key that a later rule reads.
struct ReadKey {
    key: String,
    position: Position,
    losses: u64,
}

impl Removals {
    pub fn changes(&self) -> u64 {
        self.removed + self.rewritten
    }

    /// Counts an item, given `contents` and `spared` as they were before it.
    #[inline]
    pub fn count_item(&mut self, (contents, spared): (u64, u64)) {
        self.items_with_content += u64::from(self.contents > contents);
        self.items_spared += u64::from(self.spared > spared);
    }

    /// Notes a value that is kept, and would be content near a model.
    #[inline]
    pub fn audit_spared(&mut self, named: KeyClass, value: Value<'_>, setting: Setting) {
        if self.is_audit && setting < Setting::GenAi {
            self.spared +=
                u64::from(matches!(named.class(value, Setting::GenAi), Class::Content | Class::FreeText));
        }
    }

    pub fn watch(&mut self, keys: Vec<(String, Position)>) {
        for (key, position) in keys {
            if self.read_keys.iter().all(|read| read.key != key) {
                self.read_keys.push(ReadKey { key, position, losses: 0 });
            }
        }
    }

    /// Notes a value that has gone, in whole or in part.
    pub fn add(&mut self, origin: ValueOrigin<'_>, class: Class) {
        if let ValueOrigin::KnownKey(key) | ValueOrigin::UnknownKey(key) = origin
            && let Some(read) = self.read_keys.iter_mut().find(|read| read.key.as_bytes() == key)
        {
            read.losses += 1;
        }
        self.error_messages += u64::from(class == Class::ErrorText);
        if !matches!(class, Class::Content | Class::FreeText | Class::Credential) {
            return;
        }
        self.contents += 1;
        match origin {
            ValueOrigin::UnknownKey(key) if class != Class::Credential => self.add_key(key),
            _ if !self.is_audit => {}
            ValueOrigin::KnownKey(key) | ValueOrigin::UnknownKey(key) => self.add_key(key),
            ValueOrigin::Part(part) => self.add_place(part.as_bytes()),
        }
    }

    /// A flattened list is named once, as `gen_ai.prompt.*`. A field's name may itself be data.
    fn add_key(&mut self, key: &[u8]) {
        let index = key.windows(2).position(|pair| matches!(pair, [b'.', b'0'..=b'9']));
        match index.and_then(|dot| key.get(..dot)) {
            _ if key.len() > MAX_KEY_BYTES || !content::is_token(key) => {
                self.add_place(b"(keys that are text)")
            }
            Some(list) => self.add_place(&[list, b".*"].concat()),
            None => self.add_place(key),
        }
    }

    fn add_place(&mut self, place: &[u8]) {
        if let Some(count) = self.places.get_mut(place) {
            *count += 1;
        } else if self.places.len() < MAX_KEYS {
            *self.places.entry(content::safe_label(place).into_owned()).or_default() += 1;
        }
    }

    pub fn diagnose(&self, id: &str, warnings: &mut Vec<Warning>) {
        warnings.extend(self.unknown_content(id));
        for ReadKey { key, position, losses } in self.read_keys.iter().filter(|read| read.losses > 0) {
            let message = format!("a rule reads {}, but {} has redacted it first", quoted(key), quoted(id));
            let warning = Warning::new("key_redacted", plain(key), message)
                .evidence(format_args!("the rule on line {} missed {}", position.line, counted(*losses, "value")))
                .help("if its values may leave, list it in keep_keys of genai_redact; or list genai_redact after the rule");
            warnings.push(warning.at(*position).past_events(*losses));
        }
    }

    fn unknown_content(&self, id: &str) -> Option<Warning> {
        let mut keys: Vec<_> = self.places.iter().collect();
        keys.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let values = counted(keys.iter().map(|(_, count)| **count).reduce(|a, b| a + b)?, "value");
        let shown: Vec<_> = keys.iter().take(MAX_KEYS_SHOWN).map(|(key, _)| plain(key)).collect();
        let more = if keys.len() > MAX_KEYS_SHOWN { ", and more" } else { "" };
        let message = format!("{} took {values} under keys that it does not know for content", quoted(id));
        let note = Warning::note("unknown_content", id, message)
            .evidence(format_args!("the keys: {}{more}", shown.join(", ")))
            .help("to keep one, list it in keep_keys of genai_redact");
        Some(note)
    }
}
