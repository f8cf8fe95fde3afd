//! Policies that keep traces for as long as a token bucket lasts.

use super::evidence::Range;
use super::{Budget, Candidate, Explain, Inquiry, MissCause, Policy, PolicyBuilder, TraceSize, Vote, Why};
use crate::config::Node;
use crate::{ConfigError, Timestamp};

struct Bucket {
    rate_key: &'static str,
    cost: fn(TraceSize) -> u32,
    per_second: f64,
    capacity: f64,
    tokens: f64,
    filled_at: Timestamp,
    /// The costs of the traces refused since the last that was not.
    refused: Range,
}

pub fn spans(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    read(node, builder, "spans_per_second", |size| size.spans)
}

pub fn bytes(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    read(node, builder, "bytes_per_second", |size| size.bytes)
}

fn read(
    node: &Node,
    builder: &PolicyBuilder<'_, '_>,
    rate_key: &'static str,
    cost: fn(TraceSize) -> u32,
) -> Result<Box<dyn Policy>, ConfigError> {
    if builder.config.decides_at_match {
        return Err(node.error("a limiter cannot be used with sampling_strategy: span-ingest"));
    }
    node.table(|table| {
        let per_second = table.required::<u64>(rate_key)? as f64;
        let capacity = table
            .optional::<u64>("burst_capacity")?
            .filter(|&burst| burst > 0)
            .map_or(2.0 * per_second, |burst| burst as f64);
        let (filled_at, refused) = Default::default();
        Ok(Box::new(Bucket { rate_key, cost, per_second, capacity, tokens: capacity, filled_at, refused })
            as _)
    })
}

impl Policy for Bucket {
    fn vote(&self, _: &Candidate<'_>) -> Vote {
        Vote::Unweighted
    }

    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        if trace.budget == Budget::Spare {
            return self.vote(trace);
        }
        let earned = trace.at.since(self.filled_at).as_secs_f64() * self.per_second;
        self.tokens = self.capacity.min(self.tokens + earned);
        self.filled_at = self.filled_at.max(trace.at);
        let cost = f64::from((self.cost)(trace.cost));
        let affordable = cost <= self.tokens || trace.budget == Budget::Owed;
        if affordable {
            self.tokens -= cost;
            self.refused = Range::default();
        } else {
            self.refused.add(cost);
        }
        Vote::unweighted(affordable)
    }
}

impl Explain for Bucket {
    fn explain(&self, _: &Inquiry<'_>) -> Why {
        let Self { rate_key, per_second, capacity, refused, .. } = self;
        match refused.get() {
            // Running dry is what a limiter is for.
            Some((least, most)) if least > *capacity || *per_second == 0.0 => Why::because(
                MissCause::NoBudget,
                format!(
                    "traces cost {refused}; {rate_key} is {per_second}, and burst_capacity is {capacity}"
                ),
                format!(
                    "a trace must fit in the burst: raise {rate_key}, or burst_capacity to at least {most}"
                ),
            ),
            _ => Why::TooEarly,
        }
    }

    fn is_meant_to_match_all(&self) -> bool {
        true
    }
}
