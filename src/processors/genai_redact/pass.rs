//! Judges and treats the values of one batch.

use std::ops::Range;

use super::mask::Masks;
use super::removals::{Removals, ValueOrigin};
use super::settings::{RedactSettings, Treatment, Treatments};
use super::values;
use crate::Timestamp;
use crate::genai::content::{self, Class, ClassOf, KeyClass, Setting};
use crate::otlp::{Arena, Array, Attribute, Attributes, Map, Revision, Text, TraceId, Value};
use crate::processors::{Context, Shared};

pub struct RedactPass<'a, 'p> {
    pub settings: &'a RedactSettings,
    pub removals: &'a mut Removals,
    pub shared: &'p mut Shared,
    pub arena: &'a Arena,
    pub now: Timestamp,
    /// Those of the item in hand.
    pub rules: Treatments,
    /// That of the span in hand. In a trace about a model, any error may quote a prompt.
    pub trace_id: Option<TraceId>,
    /// What would be removed from the attributes in hand is hashed, if there is a key for that.
    pub prefers_hashes: bool,
    /// As protobuf. A replacement may be longer than its value.
    pub saved_bytes: i64,
}

impl<'a, 'p> RedactPass<'a, 'p> {
    pub fn new(
        settings: &'a RedactSettings,
        removals: &'a mut Removals,
        cx: &'p mut Context<'a, '_>,
    ) -> Self {
        let (arena, now, rules) = (cx.arena, cx.now, settings.rules);
        Self {
            settings,
            removals,
            shared: cx.shared,
            arena,
            now,
            rules,
            trace_id: None,
            prefers_hashes: false,
            saved_bytes: 0,
        }
    }

    pub fn class_of(&mut self) -> impl ClassOf {
        |attribute: &Attribute<'_>| self.shared.keys.info(attribute).content
    }

    pub fn attributes(&mut self, attributes: &mut Attributes<'a>, setting: Setting) {
        attributes.revise(|attribute| {
            let named = self.shared.keys.info(attribute).content;
            match attribute.value() {
                // Most attributes are these.
                value @ (Value::Int(_) | Value::Double(_) | Value::Bool(_))
                    if named.class(value, setting) == Class::Metadata
                        && !self.settings.own_keys.is_content(attribute.key()) =>
                {
                    Revision::Keep
                }
                value => self.attribute(attribute.key(), named, value, setting),
            }
        });
    }

    fn attribute(
        &mut self,
        key: Text<'a>,
        named: KeyClass,
        value: Value<'a>,
        setting: Setting,
    ) -> Revision<'a> {
        let RedactSettings { own_keys, dimensions, .. } = self.settings;
        if own_keys.keeps(key) {
            return Revision::Keep;
        }
        let is_listed = own_keys.is_content(key);
        let is_known = is_listed || named.is_known_content();
        let class = match named.class(value, setting) {
            Class::Credential => Class::Credential,
            _ if is_listed => Class::Content,
            Class::Other if named.is_error_message(value) && self.is_near_model() => Class::ErrorText,
            Class::Content | Class::FreeText if !is_known && dimensions.iter().any(|own| key == own) => {
                Class::Other
            }
            class => class,
        };
        if class == Class::Other {
            self.removals.audit_spared(named, value, setting);
        }
        // A harmless name does not vouch for the fields under it.
        let looks_inside = class == Class::Metadata || class == Class::Other && !self.rules.strict;
        match value {
            Value::Map(map) if looks_inside => self.fields(map, setting),
            Value::Array(array) if looks_inside && array.nests() => self.elements(key, named, array, setting),
            _ => {
                let treatment = match self.treatment(class, setting) {
                    Treatment::Mask(Masks::ForText) if named.is_id() => Treatment::Mask(Masks::ForIds),
                    treatment => treatment,
                };
                let origin = if is_known { ValueOrigin::KnownKey(key) } else { ValueOrigin::UnknownKey(key) };
                self.treat(origin, class, value, treatment)
            }
        }
    }

    #[inline]
    pub fn treatment(&self, class: Class, setting: Setting) -> Treatment {
        let is_quoting = class == Class::ErrorText && setting < Setting::GenAi && self.is_near_model();
        match self.rules.of(class, if is_quoting { Setting::GenAi } else { setting }) {
            Treatment::Remove if self.prefers_hashes && self.settings.hasher.is_some() => Treatment::Hash,
            treatment => treatment,
        }
    }

    fn is_near_model(&self) -> bool {
        self.trace_id.is_some_and(|id| self.shared.traces.is_about_model(id))
    }

    /// The fields of a map are judged as attributes are.
    pub fn fields(&mut self, map: Map<'a>, setting: Setting) -> Revision<'a> {
        let mut fields: Attributes<'a> = map.iter().collect();
        let before = self.removals.changes();
        let setting = setting.of_fields(&fields, &mut self.class_of());
        self.attributes(&mut fields, setting);
        self.outcome(before, fields.is_empty(), |arena| arena.map(fields.iter()))
    }

    /// Each element of an array is judged as if it were the key's only value.
    pub fn elements(
        &mut self,
        key: Text<'a>,
        named: KeyClass,
        array: Array<'a>,
        setting: Setting,
    ) -> Revision<'a> {
        let before = self.removals.changes();
        let revised = array.iter().filter_map(|element| match self.attribute(key, named, element, setting) {
            Revision::Keep => Some(element),
            Revision::Remove => None,
            Revision::Replace(value) => Some(value),
        });
        let elements: Vec<_> = revised.collect();
        self.outcome(before, elements.is_empty(), |arena| arena.array(elements))
    }

    /// For a map or an array whose parts have been judged.
    fn outcome(
        &self,
        before: u64,
        is_empty: bool,
        build: impl FnOnce(&'a Arena) -> Value<'a>,
    ) -> Revision<'a> {
        if self.removals.changes() == before {
            Revision::Keep
        } else if is_empty {
            Revision::Remove
        } else {
            Revision::Replace(build(self.arena))
        }
    }

    /// For text that is no attribute, such as a status message. What is removed becomes empty.
    pub fn text(
        &mut self,
        part: &'static str,
        class: Class,
        text: Text<'a>,
        treatment: Treatment,
    ) -> Text<'a> {
        if text.is_empty() {
            return text;
        }
        match self.treat(ValueOrigin::Part(part), class, Value::Str(text), treatment) {
            Revision::Keep => text,
            Revision::Remove => Text::default(),
            Revision::Replace(value) => value.as_text().unwrap_or_default(),
        }
    }

    #[inline]
    pub fn treat(
        &mut self,
        origin: ValueOrigin<'_>,
        class: Class,
        value: Value<'a>,
        treatment: Treatment,
    ) -> Revision<'a> {
        match (treatment, value) {
            (Treatment::Keep, _) => Revision::Keep,
            (Treatment::Mask(masks), Value::Str(text)) if self.settings.masker.skips(text, masks) => {
                Revision::Keep
            }
            _ => self.change(origin, class, value, treatment),
        }
    }

    #[inline(never)]
    fn change(
        &mut self,
        origin: ValueOrigin<'_>,
        class: Class,
        value: Value<'a>,
        treatment: Treatment,
    ) -> Revision<'a> {
        let key = match origin {
            ValueOrigin::KnownKey(key) | ValueOrigin::UnknownKey(key) => key,
            ValueOrigin::Part(_) => b"",
        };
        let revision = self.revision(key, value, treatment);
        let (count, size_left) = match revision {
            Revision::Keep => return revision,
            Revision::Remove => (&mut self.removals.removed, 0),
            Revision::Replace(new) => (&mut self.removals.rewritten, key.len() + new.size()),
        };
        *count += 1;
        self.saved_bytes += (key.len() + value.size()) as i64 - size_left as i64;
        match (treatment, class) {
            // The value stays, but for a credential, an address or a conversation in it.
            (Treatment::Mask(_), Class::Metadata | Class::Other | Class::ErrorText) => {
                self.removals.add(origin, Class::Credential);
            }
            (Treatment::Mask(_), _) => {}
            _ if value == Value::Empty || value.as_text().is_some_and(|text| content::is_blank(text)) => {}
            _ => self.removals.add(origin, class),
        }
        revision
    }

    fn revision(&self, key: &[u8], value: Value<'a>, treatment: Treatment) -> Revision<'a> {
        let RedactSettings { masker, hasher, max_length, .. } = self.settings;
        let masked =
            |value, masks| values::masked(value, masks, &|text| masker.mask(text, masks), self.arena);
        let replacement = match (treatment, hasher) {
            (Treatment::Keep, _) => None,
            (Treatment::Remove, _) | (Treatment::Hash, None) => return Revision::Remove,
            (Treatment::Hash, Some(hasher)) => Some(values::hashed(value, hasher, self.arena)),
            (Treatment::Mask(masks), _) => {
                values::masked(value, masks, &|text| self.scrubbed(text, masks), self.arena)
            }
            // A cut through an address or a key would leave a part that no pattern finds.
            (Treatment::Truncate, _) => {
                let masked = masked(value, Masks::ForContent);
                values::truncated(key, masked.unwrap_or(value), *max_length, self.arena).or(masked)
            }
            (Treatment::Frames, _) => match value {
                Value::Str(text) => {
                    let frames = content::without_message(text);
                    match masker.mask(&frames, Masks::ForIds).unwrap_or(frames) {
                        frames if frames == **text => None,
                        frames if frames.is_empty() => return Revision::Remove,
                        frames => Some(self.arena.string(frames)),
                    }
                }
                Value::Empty | Value::Bool(_) | Value::Int(_) | Value::Double(_) => None,
                _ => return Revision::Remove,
            },
        };
        replacement.map_or(Revision::Keep, Revision::Replace)
    }

    /// Masks a text, and treats the conversations in it as content. None if it stays as it is.
    fn scrubbed(&self, text: &[u8], masks: Masks) -> Option<Vec<u8>> {
        let conversations =
            if self.rules.shows_content() { Vec::new() } else { content::find_conversations(text) };
        let replace = |range: Range<usize>| {
            let mut new = self.passage(text.get(range.clone()).unwrap_or_default(), self.rules.content);
            // The value of a field in JSON, which must stay JSON.
            if let Some([.., b'"', b':'] | [.., b'"', b':', b' ']) = text.get(..range.start) {
                new = serde_json::Value::from(String::from_utf8_lossy(&new)).to_string().into();
            }
            (range, new)
        };
        let rest = content::replace(text, conversations.into_iter().map(replace).collect());
        self.settings.masker.mask(rest.as_deref().unwrap_or(text), masks).or(rest)
    }

    /// What stands in place of a passage of a longer text.
    pub fn passage(&self, passage: &[u8], treatment: Treatment) -> Vec<u8> {
        if treatment == Treatment::Remove {
            return content::REMOVED.into();
        }
        match self.revision(b"", self.arena.string(passage), treatment) {
            Revision::Keep => passage.to_vec(),
            Revision::Replace(Value::Str(text)) => text.to_vec(),
            _ => content::REMOVED.into(),
        }
    }
}
