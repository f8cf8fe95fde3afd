//! Looks at some of what leaves a pipeline that has no `genai_redact`, since a config of the user's own
//! replaces the default one, and deleting a key or two misses most content.

use std::collections::BTreeSet;

use super::plan::Plan;
use crate::genai::content::{self, Class, LogParts, Setting};
use crate::otlp::{Attributes, Batch, Groups, Item, LogRecord, Span, Value};
use crate::wording::{counted, plain};
use crate::{Signal, Warning};

/// All of the first items are looked at, so that a short trial shows the warning.
const FIRST_ITEMS: u64 = 1000;

/// After them, one in so many. A prime does not fall into step with traces of one shape.
const STRIDE: usize = 101;

const MOST_KEYS: usize = 24;

pub struct ContentCheck {
    signal: Signal,
    looked_at: u64,
    with_content: u64,
    /// How many items to pass before the next look.
    skip: usize,
    keys: BTreeSet<String>,
}

impl ContentCheck {
    /// Whatever content `genai_redact` lets through, it was told to.
    pub fn where_needed(plan: &Plan) -> Vec<Self> {
        let is_redacted = |signal| {
            let mut stages =
                plan.chain(signal).unwrap_or_default().iter().filter_map(|&index| plan.stages.get(index));
            stages.any(|stage| stage.kind.names.contains(&"genai_redact"))
        };
        let signals = [Signal::Traces, Signal::Logs].into_iter().filter(|&signal| !is_redacted(signal));
        signals
            .map(|signal| Self { signal, looked_at: 0, with_content: 0, skip: 0, keys: BTreeSet::new() })
            .collect()
    }

    pub fn look_at(&mut self, batch: &Batch<'_>) {
        match batch {
            Batch::Traces(groups) if self.signal == Signal::Traces => self.groups(groups, Self::span),
            Batch::Logs(groups) if self.signal == Signal::Logs => self.groups(groups, Self::log),
            _ => {}
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        let keys: Vec<_> = self.keys.iter().map(String::as_str).collect();
        let more = if keys.len() == MOST_KEYS { ", and perhaps more" } else { "" };
        let (signal, looked_at) = (self.signal.name(), counted(self.looked_at, self.signal.item()));
        let warning = Warning::new(
            "content_passed",
            signal,
            format!("prompts or other content leave the {signal} pipeline"),
        )
        .evidence(format_args!(
            "{} of {looked_at} checked had some, in: {}{more}",
            self.with_content,
            keys.join(", ")
        ))
        .help("add the processor genai_redact; if keeping content is meant, add it with mode: keep");
        (self.with_content > 0).then_some(warning)
    }

    fn groups<'a, T: Item<'a>>(
        &mut self,
        groups: &Groups<'a, T>,
        has_content: fn(&mut Self, &T, Setting) -> bool,
    ) {
        for group in groups.resources.iter().flat_map(|group| &group.scopes) {
            while let Some(item) = group.items.get(self.skip) {
                self.with_content += u64::from(has_content(self, item, Setting::of_scope(&group.scope)));
                self.looked_at += 1;
                self.skip += if self.looked_at < FIRST_ITEMS { 1 } else { STRIDE };
            }
            self.skip -= group.items.len();
        }
    }

    fn span(&mut self, span: &Span<'_>, scope: Setting) -> bool {
        let setting = scope.of_span(span);
        span.events.iter().fold(self.attributes(&span.attributes, setting), |found, event| {
            let in_name = content::content_in_event_name(event.name).is_some() && self.note(b"event names");
            found | in_name | self.attributes(&event.attributes, setting.of_event(event.name))
        })
    }

    fn log(&mut self, record: &LogRecord<'_>, scope: Setting) -> bool {
        let parts = LogParts::of(record, scope);
        let in_body = match record.body.get() {
            Value::Map(map) => map.iter().any(|(key, value)| holds_content(key, value, parts.fields)),
            body => parts.body == Class::Content && !is_blank(body),
        };
        (in_body && self.note(b"the body")) | self.attributes(&record.attributes, parts.attributes)
    }

    fn attributes(&mut self, attributes: &Attributes<'_>, setting: Setting) -> bool {
        let content = attributes.iter().filter(|(key, value)| holds_content(key, *value, setting));
        content.fold(false, |_, (key, _)| self.note(key))
    }

    /// Flattened lists are noted once, as `gen_ai.prompt.*`. Always true.
    fn note(&mut self, key: &[u8]) -> bool {
        if self.keys.len() < MOST_KEYS {
            let index = key.windows(2).position(|pair| matches!(pair, [b'.', b'0'..=b'9']));
            let list = index.and_then(|dot| key.get(..dot));
            self.keys.insert(list.map_or_else(|| plain(key), |list| plain(list) + ".*"));
        }
        true
    }
}

fn holds_content(key: &[u8], value: Value<'_>, setting: Setting) -> bool {
    !is_blank(value) && content::classify(key, value, setting) == Class::Content
}

/// OpenInference can be told to hide content, and then writes a marker in its place.
fn is_blank(value: Value<'_>) -> bool {
    value == Value::Empty || value.as_text().is_some_and(|text| text.is_empty() || text == "__REDACTED__")
}
