//! Calls that were counted twice if they are one, where the rules cannot tell.

use super::call::{CallId, Calls};
use super::description::Description;
use crate::Warning;
use crate::hash::short_hash;
use crate::otlp::TraceId;
use crate::wording::counted;

/// How many recent calls are compared with those of other traces.
const RECENT_CALLS: usize = 1024;

/// How many of the calls are remembered, for the cost at stake.
const MAX_PRICED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RepeatCause {
    /// Two libraries describe a call at the same time, but not with equal counts.
    CountsDiffer,
    /// The span that links two descriptions came after both.
    LateParent,
    /// Two libraries describe a call alike, but in different traces and without a shared id.
    OtherTrace,
}

#[derive(Default)]
pub struct PossibleRepeats {
    /// By [`RepeatCause`].
    stakes: [Stake; 3],
    /// By a hash of the counts. A later call takes an earlier one's place.
    recent: Vec<Option<(TraceId, Description)>>,
    tool_calls_without_context: u64,
}

#[derive(Default)]
struct Stake {
    calls: u64,
    tokens: u64,
    dollars: f64,
    /// The pairs whose cost may not be known yet.
    unpriced: Vec<[CallId; 2]>,
}

impl PossibleRepeats {
    pub fn add(&mut self, cause: RepeatCause, pair: [CallId; 2], calls: &Calls) {
        if let Some(stake) = self.stakes.get_mut(cause as usize) {
            stake.calls += 1;
            stake.tokens += pair
                .map(|id| calls.get(id).map_or(0, |call| call.tokens.total()))
                .into_iter()
                .min()
                .unwrap_or(0);
            if stake.unpriced.len() == MAX_PRICED {
                stake.dollars += cost_at_stake(stake.unpriced.drain(..MAX_PRICED / 2), calls);
            }
            stake.unpriced.push(pair);
        }
    }

    /// Notes a new call, and whether another trace has one just like it.
    pub fn compare_across_traces(&mut self, trace_id: TraceId, new: &Description, calls: &Calls) {
        if self.recent.is_empty() {
            self.recent.resize(RECENT_CALLS, None);
        }
        let Some(slot) = self.recent.get_mut(short_hash(new.tokens) as usize % RECENT_CALLS) else { return };
        let twin = slot.take_if(|(trace, old)| {
            (old.tokens == new.tokens && old.library != new.library && *trace != trace_id)
                && !(new.has_id()
                    && old.has_id()
                    && (new.has_other_id(old) || new.is_engine == old.is_engine))
                && new.period().is_nested(old.period())
                && !new.names_other_models(old)
                && calls.get(old.call).is_some_and(|call| !call.has(new.library))
        });
        match twin {
            Some((_, old)) => self.add(RepeatCause::OtherTrace, [old.call, new.call], calls),
            None => *slot = Some((trace_id, *new)),
        }
    }

    /// Adds up the cost at stake while its calls are still known.
    pub fn settle_costs(&mut self, calls: &Calls) {
        for stake in self.stakes.iter_mut().filter(|stake| !stake.unpriced.is_empty()) {
            stake.dollars += cost_at_stake(stake.unpriced.drain(..), calls);
        }
    }

    pub fn add_tool_call_without_context(&mut self) {
        self.tool_calls_without_context += 1;
    }

    pub fn diagnose(&self, calls: &Calls, warnings: &mut Vec<Warning>) {
        let explanations = [
            (
                "counts_differ",
                "two libraries describe a call at the same time, but their counts or times differ",
                "record each call with one library, or have both record gen_ai.response.id",
            ),
            (
                "late_parent",
                "a span and one beneath it agree, but the span between them came after both",
                "have both record gen_ai.response.id",
            ),
            (
                "other_trace",
                "two libraries describe a call with equal counts at the same time, in different traces",
                "pass the trace context on (traceparent), or have both record the same response id",
            ),
        ];
        for (stake, (cause, why, help)) in
            self.stakes.iter().zip(explanations).filter(|(stake, _)| stake.calls > 0)
        {
            let dollars = stake.dollars + cost_at_stake(stake.unpriced.iter().copied(), calls);
            let cost = if dollars > 0.0 {
                format!(" and ${}", crate::wording::rounded(dollars))
            } else {
                String::new()
            };
            let message = format!(
                "{} may have been counted twice, with {}{cost} at stake",
                counted(stake.calls, "call"),
                counted(stake.tokens, "token")
            );
            let warning =
                Warning::new("possible_repeat", cause, message).cause(cause).evidence(why).help(help);
            warnings.push(warning.past_events(stake.calls));
        }
        if self.tool_calls_without_context > 0 {
            let calls = counted(self.tool_calls_without_context, "tool call");
            let note = Warning::note("possible_repeat", "tool calls", format!("{calls} reached an MCP server without trace context"))
                .cause("no_trace_context")
                .evidence("the server's spans are in other traces than the client's, so each such call counts once on each side")
                .help("use an MCP client that passes traceparent on in _meta");
            warnings.push(note.past_events(self.tool_calls_without_context));
        }
    }
}

/// Of two costs, the lower one at least was counted too much.
fn cost_at_stake(pairs: impl Iterator<Item = [CallId; 2]>, calls: &Calls) -> f64 {
    let cost = |id| calls.get(id).map_or(0.0, |call| call.cost);
    pairs.map(|[first, second]| cost(first).min(cost(second))).sum()
}
