//! Policies that do not look at the spans.

use super::super::summary::Salt;
use super::{Candidate, Explain, Inquiry, MissCause, Policy, PolicyBuilder, Vote, Why};
use crate::ConfigError;
use crate::config::Node;
use crate::probability::Threshold;
use crate::processors::probabilistic_sampler::ENOUGH_EXPECTED;
use crate::wording::rounded;

struct Always;

pub fn always(node: &Node, _: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|_| Ok(Box::new(Always) as _))
}

impl Policy for Always {
    fn vote(&self, _: &Candidate<'_>) -> Vote {
        Vote::Always
    }
}

impl Explain for Always {
    fn explain(&self, _: &Inquiry<'_>) -> Why {
        Why::TooEarly
    }

    fn is_meant_to_match_all(&self) -> bool {
        true
    }
}

/// A share of the traces that arrive. Unless an earlier sampler has been at them, they are the ones that the
/// Collector keeps.
struct Probabilistic {
    percent: f64,
    share: Threshold,
    salt: Salt,
}

pub fn probabilistic(
    node: &Node,
    builder: &mut PolicyBuilder<'_, '_>,
) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|table| {
        let percent: f64 = table.or_default("sampling_percentage")?;
        let share = Threshold::of_probability((percent / 100.0).min(1.0), Threshold::FULL_PRECISION);
        let salt = Salt::new(table.or_default("hash_salt")?);
        builder.offer_salt(salt);
        Ok(Box::new(Probabilistic { percent, share: share.unwrap_or(Threshold::NEVER), salt }) as _)
    })
}

impl Policy for Probabilistic {
    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        match self.share {
            Threshold::ALWAYS => Vote::Always,
            Threshold::NEVER => Vote::Never,
            share if self.salt == trace.salt => Vote::by_chance(share, trace.draw),
            // A trace has one randomness, so no threshold can describe a second draw.
            share => Vote::unweighted(share.keeps(self.salt.randomness(trace.id, trace.whole.conversation))),
        }
    }
}

impl Explain for Probabilistic {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let expected = inquiry.traces as f64 * self.percent / 100.0;
        if self.percent <= 0.0 {
            Why::because(
                MissCause::NoBudget,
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
                MissCause::NoSuchValue,
                evidence,
                "give traces random ids; if another sampler stands before this one, change hash_salt",
            )
        }
    }

    fn is_meant_to_match_all(&self) -> bool {
        self.percent >= 100.0
    }
}
