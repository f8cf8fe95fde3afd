//! Policies on what a trace's model and tool calls add up to.

use super::evidence::{Misses, missing_key};
use super::{
    Candidate, Explain, Inquiry, MissCause, Policy, PolicyBuilder, SeenAttributes, Slot, SpanOrigin,
    TraceSummary, Vote, Why,
};
use crate::ConfigError;
use crate::config::Node;
use crate::genai::{cost_of, keys};
use crate::otlp::Span;
use crate::wording::rounded;

/// Any one of its bounds is reached.
struct UsagePolicy(Vec<UsageBound>);

struct UsageBound {
    measure: &'static UsageMeasure,
    least: f64,
    slot: Slot,
    misses: Misses,
}

struct UsageMeasure {
    key: &'static str,
    unit: &'static str,
    /// What a span adds, with each call counted once.
    of: fn(&Span<'_>) -> Option<f64>,
    absent: fn(&SeenAttributes) -> Why,
}

const MEASURES: [UsageMeasure; 2] = [
    UsageMeasure {
        key: "min_tokens",
        unit: "tokens",
        of: |span| span.notes.tokens().map(|tokens| tokens as f64),
        absent: |seen| missing_key(keys::INPUT_TOKENS, seen, false),
    },
    UsageMeasure {
        key: "min_cost",
        unit: "USD",
        of: cost_of,
        absent: |seen| match seen.has_vllm() {
            true => Why::because(
                MissCause::KeyNeverSeen,
                "no span had a cost; vLLM's spans name no model",
                "set `model` in a genai processor and its price in genai_cost, both before the sampler",
            ),
            false => Why::because(
                MissCause::KeyNeverSeen,
                "no span had a cost",
                "put genai and genai_cost before the sampler",
            ),
        },
    },
];

pub fn usage(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    builder.needs_whole_traces(node, "genai_usage")?;
    builder.needs.calls = true;
    node.table(|table| {
        let mut totals = Vec::new();
        for measure in &MEASURES {
            if let Some(least) = table.optional(measure.key)? {
                totals.push(UsageBound { measure, least, slot: builder.slot(), misses: Misses::default() });
            }
        }
        if totals.is_empty() {
            Err(table.missing("min_tokens"))
        } else {
            Ok(Box::new(UsagePolicy(totals)) as _)
        }
    })
}

impl Policy for UsagePolicy {
    fn observe(&mut self, span: &Span<'_>, _: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        for UsageBound { measure, least, slot, .. } in &self.0 {
            if (measure.of)(span)
                .is_some_and(|more| summary.fold(*slot, more, |sum, more| sum + more) >= *least)
            {
                summary.hit(*slot);
            }
        }
    }

    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        Vote::certain(self.0.iter().any(|total| trace.summary.was_hit(total.slot)))
    }

    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        let vote = self.vote(trace);
        for total in &mut self.0 {
            total.misses.note(vote.keeps(), trace.summary.number(total.slot));
        }
        vote
    }
}

impl Explain for UsagePolicy {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let Some(total) = self.0.iter().find(|total| total.misses.range.get().is_some()) else {
            return self.0.first().map_or(Why::TooEarly, |total| (total.measure.absent)(inquiry.seen));
        };
        let UsageMeasure { key, unit, .. } = total.measure;
        let evidence =
            format!("traces came to {} {unit}; {key} is {}", total.misses.range, rounded(total.least));
        Why::because(
            MissCause::OutOfRange,
            evidence,
            total.misses.suggestion(key).unwrap_or_else(|| format!("lower {key}")),
        )
    }
}

/// The same tool with the same arguments. It compares fingerprints, so it works after redaction.
struct ToolLoopPolicy {
    repeats: u32,
    slot: Slot,
    most_repeats: u32,
}

pub fn tool_loop(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    builder.needs_whole_traces(node, "tool_loop")?;
    builder.needs.calls = true;
    match node.table(|table| table.or("min_repeats", crate::genai::LOOP_REPEATS))? {
        ..2 => Err(node.error("min_repeats must be 2 or more")),
        repeats => Ok(Box::new(ToolLoopPolicy { repeats, slot: builder.slot(), most_repeats: 0 })),
    }
}

impl Policy for ToolLoopPolicy {
    fn observe(&mut self, span: &Span<'_>, _: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        let repeats = span.notes.tool_repeats;
        self.most_repeats = self.most_repeats.max(repeats);
        if repeats >= self.repeats {
            summary.hit(self.slot);
        }
    }

    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        Vote::certain(trace.summary.was_hit(self.slot))
    }
}

impl Explain for ToolLoopPolicy {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        match self.most_repeats {
            0 => Why::because(
                MissCause::KeyNeverSeen,
                "no tool span had its arguments",
                "have the library record tool arguments; genai_redact can still remove them before the sampler",
            ),
            most if most < self.repeats => Why::because(
                MissCause::OutOfRange,
                format!("no trace made one call more than {most} times; min_repeats is {}", self.repeats),
                "that is what healthy agents do",
            ),
            // Loops that have stopped are good news.
            _ if inquiry.matched_before => Why::TooEarly,
            _ => Why::SpansMatched,
        }
    }

    fn is_rare(&self, _: &SeenAttributes) -> bool {
        self.most_repeats > 0
    }
}
