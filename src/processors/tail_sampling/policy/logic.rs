//! `and`, `not` and `drop`. Each sub-policy is asked about the whole trace, so different spans may
//! satisfy them.

use super::super::seen_attributes::SeenAttributes;
use super::{
    Candidate, Explain, Inquiry, MissCause, MissReason, NamedPolicy, Policy, PolicyBuilder, Vote, Why,
};
use crate::ConfigError;
use crate::config::Node;
use crate::wording::{counted, quoted};

impl NamedPolicy {
    /// Why this sub-policy misses, in words that name it.
    pub(super) fn explain_within(&self, outer: &Inquiry<'_>) -> Why {
        let inquiry = Inquiry { seen: outer.seen, traces: self.misses, matched_before: self.matched > 0 };
        match self.policy.explain(&inquiry) {
            Why::Because(reason) => {
                let evidence = format!("sub-policy {} failed: {}", quoted(&self.name), reason.evidence);
                Why::Because(MissReason { evidence, ..reason })
            }
            other => other,
        }
    }
}

struct All {
    policies: Vec<NamedPolicy>,
    /// The last sub-policy that any trace has reached since all of them last matched.
    furthest: usize,
    is_drop: bool,
}

pub fn and(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    let mut policies = node.table(|table| builder.sub_policies(table, "and_sub_policy"))?;
    // A budget is shared among the traces that pass all the rest.
    policies.sort_by_key(|sub| sub.fills_budget);
    Ok(Box::new(All { policies, furthest: 0, is_drop: false }))
}

pub fn drop(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    if builder.enclosing().next().is_some() {
        return Err(node.error("a drop policy cannot stand inside another; use `not` here"));
    }
    let policies = node.table(|table| builder.sub_policies(table, "drop_sub_policy"))?;
    Ok(Box::new(All { policies, furthest: 0, is_drop: true }))
}

impl Policy for All {
    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        least_likely(&self.policies, trace)
    }

    /// Stops at the first miss, so that a limiter spends only on what passed the policies before it.
    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        let mut vote = Vote::Always;
        let miss = self.policies.iter_mut().position(|sub| {
            vote = vote.max(sub.decide(trace));
            !vote.keeps()
        });
        self.furthest = miss.map_or(0, |index| self.furthest.max(index));
        match miss.and_then(|index| self.policies.get(index + 1..)) {
            // It was not luck that decided, if a later one would have missed anyway.
            Some(later) if vote == Vote::Unlucky => vote.max(least_likely(later, trace)),
            _ => vote,
        }
    }

    fn preview(&mut self, trace: &Candidate<'_>, mut will_be_asked: bool) {
        for sub in &mut self.policies {
            sub.policy.preview(trace, will_be_asked);
            will_be_asked = will_be_asked && sub.policy.vote(trace).keeps();
        }
    }

    fn sub_policies(&self) -> &[NamedPolicy] {
        &self.policies
    }

    fn sub_policies_mut(&mut self) -> &mut [NamedPolicy] {
        &mut self.policies
    }
}

fn least_likely(policies: &[NamedPolicy], trace: &Candidate<'_>) -> Vote {
    policies.iter().map(|sub| sub.policy.vote(trace)).max().unwrap_or(Vote::Always)
}

impl Explain for All {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let Some(failed) = self.policies.get(self.furthest) else { return Why::TooEarly };
        match failed.explain_within(inquiry) {
            Why::SpansMatched if self.furthest > 0 => Why::because(
                MissCause::NoSuchValue,
                format!(
                    "sub-policy {} failed: it matches other traces, but none of the {} that passed those before it",
                    quoted(&failed.name),
                    counted(failed.misses, "trace"),
                ),
                "all sub-policies must match one trace; for either, list them as policies of their own",
            ),
            why => why,
        }
    }

    fn is_rare(&self, seen: &SeenAttributes) -> bool {
        let failed = self.policies.get(self.furthest);
        self.is_drop || failed.is_some_and(|sub| sub.expect_rare.unwrap_or_else(|| sub.policy.is_rare(seen)))
    }
}

struct Not(NamedPolicy);

pub fn not(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|table| Ok(Box::new(Not(builder.sub_policy(table.required("not_sub_policy")?)?)) as _))
}

impl Policy for Not {
    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        self.0.policy.vote(trace).negated()
    }

    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        self.0.decide(trace).negated()
    }

    fn sub_policies(&self) -> &[NamedPolicy] {
        std::slice::from_ref(&self.0)
    }

    fn sub_policies_mut(&mut self) -> &mut [NamedPolicy] {
        std::slice::from_mut(&mut self.0)
    }
}

impl Explain for Not {
    fn explain(&self, _: &Inquiry<'_>) -> Why {
        let name = quoted(&self.0.name);
        Why::because(
            MissCause::NoSuchValue,
            format!("sub-policy {name} matched every trace"),
            format!("narrow {name}"),
        )
    }
}
