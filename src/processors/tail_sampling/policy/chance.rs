//! Policies that do not look at the spans.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::{Builder, Cause, Inquiry, Rule, Trace, Why};
use crate::ConfigError;
use crate::config::Node;
use crate::processors::probabilistic_sampler::ENOUGH_EXPECTED;
use crate::wording::rounded;

struct Always;

pub fn always(node: &Node, _: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    node.table(|_| Ok(Box::new(Always) as _))
}

impl Rule for Always {
    fn holds(&self, _: &Trace<'_>) -> bool {
        true
    }

    fn explain(&self, _: &Inquiry<'_>) -> Why {
        Why::TooEarly
    }

    fn is_meant_to_match_all(&self) -> bool {
        true
    }
}

/// The Collector's hash, so that both keep the same traces.
struct Probabilistic {
    percent: f64,
    /// FNV-1a's state after the salt.
    salted: u64,
    threshold: u64,
}

pub fn probabilistic(node: &Node, _: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    node.table(|table| {
        let percent: f64 = table.or_default("sampling_percentage")?;
        let salt = table
            .optional("hash_salt")?
            .filter(|salt: &&str| !salt.is_empty())
            .unwrap_or("default-hash-seed");
        let mut hasher = FnvHasher::default();
        hasher.write(salt.as_bytes());
        let threshold =
            ((percent / 100.0 * 2_f64.powi(64)) as u64).saturating_sub(u64::from(percent < 100.0));
        Ok(Box::new(Probabilistic { percent, salted: hasher.finish(), threshold }) as _)
    })
}

impl Rule for Probabilistic {
    fn holds(&self, trace: &Trace<'_>) -> bool {
        let mut hasher = FnvHasher::with_key(self.salted);
        hasher.write(&trace.id.0);
        hasher.finish() <= self.threshold && self.percent > 0.0
    }

    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let expected = inquiry.traces as f64 * self.percent / 100.0;
        if self.percent <= 0.0 {
            Why::because(
                Cause::NoBudget,
                "sampling_percentage is 0",
                "set it above 0; 10 means one trace in ten",
            )
        } else if expected < ENOUGH_EXPECTED {
            Why::TooEarly
        } else {
            let evidence = format!(
                "at {}%, about {expected:.0} were expected, so the trace ids are not random",
                rounded(self.percent)
            );
            Why::because(
                Cause::NoSuchValue,
                evidence,
                "give traces random ids; if another sampler stands before this one, change hash_salt",
            )
        }
    }

    fn is_meant_to_match_all(&self) -> bool {
        self.percent >= 100.0
    }
}
