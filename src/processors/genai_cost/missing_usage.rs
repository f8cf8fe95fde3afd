//! Calls whose counts of tokens are missing or cannot be read, which make every total too low.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::genai::{CallAttributes, CallItem, TracePlace, keys};
use crate::trace_table::{Call, CallId, Provisional, TraceTable, USUAL_DELAY};
use crate::wording::{counted, plain};
use crate::{Timestamp, Warning};

/// A response that runs in the background is fetched by its id, minutes later, with its counts.
const FETCH_DELAY: Duration = Duration::from_secs(3 * 60);

/// How many models or keys a warning names.
const MAX_NAMES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    NotReported,
    DroppedAttributes,
    Implausible,
    UnknownKeys,
    OneCount,
}

/// With the name of the model, or of the key.
type Suspect = (Gap, Option<String>);

pub struct MissingUsage {
    id: String,
    without_id: Provisional<Suspect>,
    with_id: Provisional<Suspect>,
    unread: Provisional<(TracePlace, Suspect)>,
    /// By [`Gap`]: the number of calls, and some names.
    gaps: [(u64, BTreeSet<String>); 5],
}

impl MissingUsage {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            without_id: Provisional::new(USUAL_DELAY),
            with_id: Provisional::new(FETCH_DELAY),
            unread: Provisional::new(USUAL_DELAY),
            gaps: Default::default(),
        }
    }

    pub fn add_call(&mut self, item: &CallItem<'_, '_>, call: &CallAttributes<'_>, now: Timestamp) {
        let (gap, name) = match call.unread_count {
            _ if call.has_usage() => (Gap::OneCount, call.model()),
            _ if call.has_implausible_count => (Gap::Implausible, call.model()),
            Some(key) => (Gap::UnknownKeys, Some(key)),
            None if item.has_dropped_attributes => (Gap::DroppedAttributes, call.model()),
            None => (Gap::NotReported, call.model()),
        };
        let may_be_fetched = call.identity.response_id.is_some() && call.finish_reasons.is_none();
        let queue = if may_be_fetched { &mut self.with_id } else { &mut self.without_id };
        queue.push(CallId::of(item.notes), (gap, name.map(plain)), now);
    }

    /// For an item that has counts, and is no call that we know. It may only repeat the calls of its trace.
    pub fn add_unread(&mut self, item: &CallItem<'_, '_>, call: &CallAttributes<'_>, now: Timestamp) {
        let gap = if call.has_implausible_count { Gap::Implausible } else { Gap::UnknownKeys };
        self.unread.push(None, (item.place, (gap, call.unread_count.map(plain))), now);
    }

    pub fn settle(&mut self, table: &TraceTable, now: Timestamp, draining: bool) {
        while let Some((id, suspect)) =
            (self.without_id.pop_due(now, draining)).or_else(|| self.with_id.pop_due(now, draining))
        {
            let is_filled = |call: &Call| match suspect.0 {
                Gap::OneCount => call.has_both_counts(),
                _ => call.has_usage(),
            };
            if !id.and_then(|id| table.calls.get(id)).is_some_and(|call| call.has_failed || is_filled(call)) {
                self.confirm(suspect);
            }
        }
        while let Some((_, (place, suspect))) = self.unread.pop_due(now, draining) {
            if !table.get(place.trace_id).is_some_and(|trace| trace.has_usage_during(place.start, place.end))
            {
                self.confirm(suspect);
            }
        }
    }

    fn confirm(&mut self, (gap, name): Suspect) {
        if let Some((calls, names)) = self.gaps.get_mut(gap as usize) {
            *calls += 1;
            names.extend(name.filter(|_| names.len() < MAX_NAMES));
        }
    }

    /// Those that have no count at all.
    pub fn calls(&self) -> u64 {
        self.gaps.iter().take(Gap::OneCount as usize).map(|(calls, _)| calls).sum()
    }

    pub fn diagnose(&self, other_calls: u64, warnings: &mut Vec<Warning>) {
        let mappings =
            format!("map them in genai, as in mappings: [{{from: KEY, to: {}}}]", keys::INPUT_TOKENS);
        let explanations = [
            (
                "",
                "succeeded but reported no tokens",
                "models",
                "ask for usage on streams (OpenAI: stream_options.include_usage), and read them to the end",
            ),
            (
                "dropped_attributes",
                "lost attributes in the SDK, and have no tokens (droppedAttributesCount is set)",
                "models",
                "raise the SDK's limit of 128 attributes a span, with OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
            ),
            (
                "implausible",
                "reported more tokens than any call can have",
                "models",
                "the counts are left out, under spansieve.implausible; look for an overflow in the sender",
            ),
            ("unknown_keys", "have counts under keys that no dialect reads", "keys", &mappings),
            (
                "one_count",
                "have only an input or only an output count that can be read",
                "models",
                "read streams to the end; if the other count has a key of its own, map it in genai",
            ),
        ];
        let all = counted(other_calls + self.calls(), "call");
        for ((calls, names), (cause, what, noun, help)) in self.gaps.iter().zip(explanations) {
            if *calls > 0 {
                let names = if names.is_empty() {
                    "not named".to_owned()
                } else {
                    Vec::from_iter(names.iter().cloned()).join(", ")
                };
                let subject =
                    if cause.is_empty() { self.id.clone() } else { format!("{}: {cause}", self.id) };
                let message = format!("{calls} of {all} {what}, so token totals and costs are too low");
                let warning = Warning::new("usage_missing", subject, message).cause(cause);
                warnings
                    .push(warning.evidence(format_args!("{noun}: {names}")).help(help).past_events(*calls));
            }
        }
    }
}
