//! Policies on how long and how large a trace is.

use super::evidence::Misses;
use super::{Builder, Cause, Inquiry, Rule, Summary, Trace, Why};
use crate::ConfigError;
use crate::config::Node;

/// A whole number that every trace has, between two bounds.
struct Shape {
    measure: &'static Measure,
    /// As configured. An upper bound of 0 is none.
    bounds: [u64; 2],
    misses: Misses,
}

struct Measure {
    of: fn(&Summary) -> u64,
    keys: [&'static str; 2],
    includes_lower_bound: bool,
    /// Completes "traces ... from 1 to 5 ...".
    wording: [&'static str; 2],
}

const LATENCY: Measure = Measure {
    of: |summary| summary.nanoseconds() / 1_000_000,
    keys: ["threshold_ms", "upper_threshold_ms"],
    includes_lower_bound: false,
    wording: ["took", "ms"],
};

const SPAN_COUNT: Measure = Measure {
    of: |summary| summary.spans.into(),
    keys: ["min_spans", "max_spans"],
    includes_lower_bound: true,
    wording: ["had", "spans"],
};

pub fn latency(node: &Node, builder: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    let shape = read(node, &LATENCY)?;
    if shape.bounds[1] > 0 {
        builder
            .differs(node, "it tests the upper bound after each span, so it also keeps some longer traces");
    }
    Ok(Box::new(shape))
}

pub fn span_count(node: &Node, builder: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    builder.needs_whole_traces(node, "span_count")?;
    Ok(Box::new(read(node, &SPAN_COUNT)?))
}

fn read(node: &Node, measure: &'static Measure) -> Result<Shape, ConfigError> {
    let [lower, upper] = measure.keys;
    match node.table(|table| Ok([table.or_default(lower)?, table.or_default(upper)?]))? {
        [least, most] if most > 0 && least > most => {
            Err(node.error(format_args!("{lower} is above {upper}, so nothing can match")))
        }
        bounds => Ok(Shape { measure, bounds, misses: Misses::default() }),
    }
}

impl Rule for Shape {
    fn holds(&self, trace: &Trace<'_>) -> bool {
        let (value, [least, most]) = ((self.measure.of)(trace.summary), self.bounds);
        (value > least || value == least && self.measure.includes_lower_bound) && (most == 0 || value <= most)
    }

    fn admits(&mut self, trace: &Trace<'_>) -> bool {
        self.misses.note(self.holds(trace), Some((self.measure.of)(trace.summary) as f64))
    }

    fn explain(&self, _: &Inquiry<'_>) -> Why {
        let (Measure { keys: [lower, upper], wording: [verb, unit], .. }, [least, most]) =
            (self.measure, self.bounds);
        let upper = if most > 0 { format!(" and {upper} is {most}") } else { String::new() };
        let evidence = match self.misses.range.get() {
            Some(_) => format!("traces {verb} {} {unit}; {lower} is {least}{upper}", self.misses.range),
            None => format!("no trace was in range; {lower} is {least}{upper}"),
        };
        let is_too_high = self.misses.range.get().is_some_and(|(_, longest)| longest <= least as f64);
        let help = self.misses.suggestion(lower).filter(|_| is_too_high);
        Why::because(
            Cause::OutOfRange,
            evidence,
            help.unwrap_or_else(|| "move the bounds into that range".to_owned()),
        )
    }
}
