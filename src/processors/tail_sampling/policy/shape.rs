//! Policies on how long and how large a trace is.

use super::evidence::Misses;
use super::{Candidate, Explain, Inquiry, MissCause, Policy, PolicyBuilder, TraceSummary, Vote, Why};
use crate::ConfigError;
use crate::config::Node;

/// A whole number that every trace has, between two bounds.
struct ShapePolicy {
    measure: &'static ShapeMeasure,
    /// As configured. An upper bound of 0 is none.
    bounds: [u64; 2],
    misses: Misses,
}

struct ShapeMeasure {
    of: fn(&TraceSummary) -> u64,
    keys: [&'static str; 2],
    includes_lower_bound: bool,
    /// Completes "traces ... from 1 to 5 ...".
    wording: [&'static str; 2],
}

const LATENCY: ShapeMeasure = ShapeMeasure {
    of: |summary| summary.nanoseconds() / 1_000_000,
    keys: ["threshold_ms", "upper_threshold_ms"],
    includes_lower_bound: false,
    wording: ["took", "ms"],
};

const SPAN_COUNT: ShapeMeasure = ShapeMeasure {
    of: |summary| summary.spans.into(),
    keys: ["min_spans", "max_spans"],
    includes_lower_bound: true,
    wording: ["had", "spans"],
};

pub fn latency(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    let shape = read(node, &LATENCY)?;
    if shape.bounds[1] > 0 {
        builder
            .differs(node, "it tests the upper bound after each span, so it also keeps some longer traces");
    }
    Ok(Box::new(shape))
}

pub fn span_count(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    builder.needs_whole_traces(node, "span_count")?;
    Ok(Box::new(read(node, &SPAN_COUNT)?))
}

fn read(node: &Node, measure: &'static ShapeMeasure) -> Result<ShapePolicy, ConfigError> {
    let [lower, upper] = measure.keys;
    match node.table(|table| Ok([table.or_default(lower)?, table.or_default(upper)?]))? {
        [least, most] if most > 0 && least > most => {
            Err(node.error(format_args!("{lower} is above {upper}, so nothing can match")))
        }
        bounds => Ok(ShapePolicy {
            measure,
            bounds,
            misses: Misses::of_whole_numbers(measure.includes_lower_bound),
        }),
    }
}

impl Policy for ShapePolicy {
    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        let (value, [least, most]) = ((self.measure.of)(trace.summary), self.bounds);
        let is_enough = value > least || value == least && self.measure.includes_lower_bound;
        Vote::certain(is_enough && (most == 0 || value <= most))
    }

    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        let vote = self.vote(trace);
        self.misses.note(vote.keeps(), Some((self.measure.of)(trace.summary) as f64));
        vote
    }
}

impl Explain for ShapePolicy {
    fn explain(&self, _: &Inquiry<'_>) -> Why {
        let (ShapeMeasure { keys: [lower, upper], wording: [verb, unit], .. }, [least, most]) =
            (self.measure, self.bounds);
        let upper = if most > 0 { format!(" and {upper} is {most}") } else { String::new() };
        let evidence = match self.misses.range.get() {
            Some(_) => format!("traces {verb} {} {unit}; {lower} is {least}{upper}", self.misses.range),
            None => format!("no trace was in range; {lower} is {least}{upper}"),
        };
        let is_too_high = self.misses.range.get().is_some_and(|(_, longest)| longest <= least as f64);
        let help = self.misses.suggestion(lower).filter(|_| is_too_high);
        Why::because(
            MissCause::OutOfRange,
            evidence,
            help.unwrap_or_else(|| "move the bounds into that range".to_owned()),
        )
    }
}
