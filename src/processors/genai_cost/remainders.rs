//! Tokens that were left out as a repeat, though the spans that they repeat do not add up to them.

use crate::genai::CallItem;
use crate::otlp::TraceId;
use crate::trace_table::{CallId, Provisional, TraceTable, USUAL_DELAY};
use crate::wording::counted;
use crate::{Timestamp, Warning};

pub struct Remainders {
    repeats: Provisional<TraceId>,
    of_sums: Remainder,
    of_parts: Remainder,
}

#[derive(Default)]
struct Remainder {
    spans: u64,
    tokens: u64,
}

impl Remainders {
    pub fn new() -> Self {
        Self {
            repeats: Provisional::new(USUAL_DELAY),
            of_sums: Remainder::default(),
            of_parts: Remainder::default(),
        }
    }

    /// For an item whose tokens are not counted.
    pub fn add(&mut self, item: &CallItem<'_, '_>, table: &TraceTable, now: Timestamp) {
        let id = CallId::of(item.notes).filter(|_| !item.notes.resent && !item.notes.share.was_marked);
        let call = id.and_then(|id| table.calls.get(id));
        if call.is_some_and(|call| call.is_sum_of_counted() || call.sum().is_some()) {
            self.repeats.push(id, item.place.trace_id, now);
        }
    }

    pub fn settle(&mut self, table: &TraceTable, now: Timestamp, draining: bool) {
        while let Some((Some(id), trace_id)) = self.repeats.pop_due(now, draining) {
            let (remainder, tokens) = match table.calls.get(id).is_some_and(|call| call.is_sum_of_counted()) {
                true => (&mut self.of_sums, table.remainder_of_sum(trace_id, id)),
                false => (&mut self.of_parts, table.stray_part(id)),
            };
            remainder.spans += u64::from(tokens.is_some());
            remainder.tokens += tokens.unwrap_or_default().total();
        }
    }

    pub fn diagnose(&self, id: &str, warnings: &mut Vec<Warning>) {
        let explanations = [
            (
                &self.of_sums,
                "fewer_calls",
                "an agent's sum is larger than the calls beneath it, and only those are counted",
                "instrument every client that the agent calls, and send all of a trace to one instance",
            ),
            (
                &self.of_parts,
                "smaller_call",
                "a smaller call came after the call above it, and was taken for one of its requests",
                "record gen_ai.response.id, which tells calls apart",
            ),
        ];
        for (&Remainder { spans, tokens }, cause, why, help) in
            explanations.into_iter().filter(|own| own.0.spans > 0)
        {
            let message = format!(
                "totals may be too low by {}, on {}",
                counted(tokens, "token"),
                counted(spans, "span")
            );
            let warning = Warning::new("usage_missing", format!("{id}: {cause}"), message).cause(cause);
            warnings.push(warning.evidence(why).help(help).past_events(spans));
        }
    }
}
