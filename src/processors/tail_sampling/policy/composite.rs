//! `composite`: sub-policies in order, each with its share of a budget of spans per second.

use super::{
    Budget, Candidate, Explain, Inquiry, MissCause, MissReason, NamedPolicy, Policy, PolicyBuilder, Vote, Why,
};
use crate::config::{Node, Table};
use crate::wording::{counted, quoted};
use crate::{ConfigError, Warning};

struct Composite {
    policies: Vec<NamedPolicy>,
    /// One for each of them.
    allocations: Vec<Allocation>,
    spans_per_second: u64,
    /// In this second.
    spent: u64,
    second: u64,
    charged: Option<u16>,
}

#[derive(Clone, Default)]
struct Allocation {
    spans_per_second: u64,
    spent: u64,
    kept: u64,
    smallest_refused: Option<u64>,
}

pub fn build(node: &Node, builder: &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError> {
    node.table(|table| {
        let spans_per_second: u64 = table.required("max_total_spans_per_second")?;
        let mut policies = builder.sub_policies(table, "composite_sub_policy")?;
        put_in_order(&mut policies, table, builder)?;
        let equal = Allocation {
            spans_per_second: spans_per_second / policies.len() as u64,
            ..Allocation::default()
        };
        let mut allocations = vec![equal; policies.len()];
        for node in table.or_default::<Vec<&Node>>("rate_allocation")? {
            let (name, percent): (&Node, f64) =
                node.table(|table| Ok((table.required("policy")?, table.or_default("percent")?)))?;
            if let Some(allocation) =
                allocations.get_mut(position(&policies, name)?).filter(|_| percent > 0.0)
            {
                allocation.spans_per_second = (percent / 100.0 * spans_per_second as f64) as u64;
            }
        }
        Ok(
            Box::new(Composite {
                policies,
                allocations,
                spans_per_second,
                spent: 0,
                second: 0,
                charged: None,
            }) as _,
        )
    })
}

fn position(policies: &[NamedPolicy], name: &Node) -> Result<usize, ConfigError> {
    let names = || policies.iter().map(|sub| sub.name.as_str());
    names().position(|own| name.text() == Ok(own)).ok_or_else(|| name.unknown("sub-policy", names()))
}

/// Those that `policy_order` does not name come last.
fn put_in_order(
    policies: &mut [NamedPolicy],
    table: &mut Table<'_>,
    builder: &mut PolicyBuilder<'_, '_>,
) -> Result<(), ConfigError> {
    let Some(order) = table.node("policy_order") else { return Ok(()) };
    order.items()?.iter().try_for_each(|name| position(policies, name).map(drop))?;
    let names: Vec<&str> = order.read()?;
    let rank = |sub: &NamedPolicy| names.iter().position(|name| *name == sub.name).unwrap_or(usize::MAX);
    if !policies.is_sorted_by_key(rank) {
        let message =
            "the stock Collector ignores policy_order, and goes by the order of composite_sub_policy";
        builder.setup.advise(order, Warning::note("collector_differs", "policy_order", message));
        policies.sort_by_key(rank);
    }
    Ok(())
}

impl Allocation {
    /// Why its sub-policy kept nothing, if that did match.
    fn refusal(&self, sub: &NamedPolicy) -> Option<MissReason> {
        let evidence = format!(
            "{} matched {}, the smallest of {}; its share is {} a second",
            quoted(&sub.name),
            counted(sub.matched, "trace"),
            counted(self.smallest_refused?, "span"),
            counted(self.spans_per_second, "span"),
        );
        let help = "raise max_total_spans_per_second, or its percent in rate_allocation";
        Some(MissReason::new(MissCause::NoBudget, evidence, help))
    }
}

impl Policy for Composite {
    fn vote(&self, trace: &Candidate<'_>) -> Vote {
        let best = self.policies.iter().map(|sub| sub.policy.vote(trace)).min();
        best.unwrap_or_default().max(Vote::Unweighted)
    }

    /// The first sub-policy that matches decides, whether or not it can pay.
    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        if trace.budget == Budget::Spare {
            return self.vote(trace);
        }
        let second = trace.at.0 / 1_000_000_000;
        if second > self.second {
            (self.second, self.spent) = (second, 0);
            self.allocations.iter_mut().for_each(|allocation| allocation.spent = 0);
        }
        let mut best = Vote::Never;
        let first = self.policies.iter_mut().position(|sub| {
            best = best.min(sub.decide(trace));
            best.keeps()
        });
        let Some(allocation) = first.and_then(|index| self.allocations.get_mut(index)) else { return best };
        let spans = u64::from(trace.cost.spans);
        let fits = allocation.spent + spans <= allocation.spans_per_second
            && self.spent + spans <= self.spans_per_second;
        if !fits && trace.budget != Budget::Owed {
            allocation.smallest_refused =
                Some(allocation.smallest_refused.map_or(spans, |own| own.min(spans)));
            return Vote::Unlucky;
        }
        allocation.spent += spans;
        allocation.kept += 1;
        self.spent += spans;
        self.charged = first.map(|index| index as u16);
        Vote::Unweighted
    }

    fn preview(&mut self, trace: &Candidate<'_>, mut will_be_asked: bool) {
        for sub in &mut self.policies {
            sub.policy.preview(trace, will_be_asked);
            will_be_asked = will_be_asked && !sub.policy.vote(trace).keeps();
        }
    }

    fn sub_policies(&self) -> &[NamedPolicy] {
        &self.policies
    }

    fn sub_policies_mut(&mut self) -> &mut [NamedPolicy] {
        &mut self.policies
    }

    fn charged(&self) -> Option<u16> {
        self.charged
    }
}

impl Explain for Composite {
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        if let Some(refusal) = self.starved().into_iter().find_map(|(_, refusal)| refusal) {
            return Why::Because(refusal);
        }
        // One that has matched lately has only run out of budget, as it is meant to.
        let is_idle = |sub: &NamedPolicy| sub.misses >= inquiry.traces;
        let whys = self
            .policies
            .iter()
            .map(|sub| if is_idle(sub) { sub.explain_within(inquiry) } else { Why::TooEarly });
        whys.reduce(|first, next| if matches!(next, Why::Because(_)) { first } else { next })
            .unwrap_or(Why::TooEarly)
    }

    fn is_meant_to_match_all(&self) -> bool {
        self.policies.iter().any(|sub| sub.policy.is_meant_to_match_all())
    }

    fn starved(&self) -> Vec<(&NamedPolicy, Option<MissReason>)> {
        let starved =
            self.policies.iter().zip(&self.allocations).filter(|(_, allocation)| allocation.kept == 0);
        starved.map(|(sub, allocation)| (sub, allocation.refusal(sub))).collect()
    }
}
