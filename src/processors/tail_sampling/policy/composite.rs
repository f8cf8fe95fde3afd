//! `composite`: sub-policies in order, each with its share of a budget of spans per second.

use super::logic::{Children, forward_to_children};
use super::{Builder, Cause, Inquiry, Policy, Reason, Rule, Trace, Why};
use crate::ConfigError;
use crate::config::{Node, Table};
use crate::wording::{counted, quoted};

struct Composite {
    shares: Vec<Share>,
    spans_per_second: u64,
    second: u64,
    charged: Option<u16>,
}

pub struct Share {
    pub policy: Policy,
    pub kept: u64,
    spans_per_second: u64,
    spent: u64,
    smallest_refused: Option<u32>,
}

pub fn build(node: &Node, builder: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    node.table(|table| {
        let spans_per_second: u64 = table.required("max_total_spans_per_second")?;
        let policies = builder.sub_policies(table, "composite_sub_policy")?;
        let equal = spans_per_second / policies.len() as u64;
        let share =
            |policy| Share { policy, kept: 0, spans_per_second: equal, spent: 0, smallest_refused: None };
        let mut shares: Vec<_> = policies.into_iter().map(share).collect();
        for allocation in table.or_default::<Vec<&Node>>("rate_allocation")? {
            let (name, percent): (&Node, f64) =
                allocation.table(|table| Ok((table.required("policy")?, table.or_default("percent")?)))?;
            let index = position(&shares, name)?;
            if let Some(share) = shares.get_mut(index).filter(|_| percent > 0.0) {
                share.spans_per_second = (percent / 100.0 * spans_per_second as f64) as u64;
            }
        }
        put_in_order(&mut shares, table, builder)?;
        Ok(Box::new(Composite { shares, spans_per_second, second: 0, charged: None }) as _)
    })
}

fn position(shares: &[Share], name: &Node) -> Result<usize, ConfigError> {
    let names = || shares.iter().map(|share| share.policy.name.as_str());
    names().position(|own| name.text() == Ok(own)).ok_or_else(|| name.unknown("sub-policy", names()))
}

/// Those that `policy_order` does not name come last.
fn put_in_order(
    shares: &mut [Share],
    table: &mut Table<'_>,
    builder: &mut Builder<'_, '_>,
) -> Result<(), ConfigError> {
    let Some(order) = table.node("policy_order") else { return Ok(()) };
    order.items()?.iter().try_for_each(|name| position(shares, name).map(drop))?;
    let names: Vec<&str> = order.read()?;
    let rank = |share: &Share| names.iter().position(|name| *name == share.policy.name).unwrap_or(usize::MAX);
    if !shares.is_sorted_by_key(rank) {
        builder.setup.advise(
            order,
            crate::Warning::note(
                "collector_differs",
                "policy_order",
                "the stock Collector ignores policy_order, and goes by the order of composite_sub_policy",
            ),
        );
        shares.sort_by_key(rank);
    }
    Ok(())
}

impl Share {
    /// Why it kept nothing, if it did match.
    pub fn refusal(&self) -> Option<Reason> {
        let (name, smallest) = (quoted(&self.policy.name), self.smallest_refused?);
        let evidence = format!(
            "{name} matched {}, the smallest of {}; its share is {} a second",
            counted(self.policy.matched, "trace"),
            counted(smallest.into(), "span"),
            counted(self.spans_per_second, "span"),
        );
        Some(Reason::new(
            Cause::NoBudget,
            evidence,
            "raise max_total_spans_per_second, or its percent in rate_allocation",
        ))
    }
}

impl Children for Composite {
    fn children(&self) -> impl Iterator<Item = &Policy> {
        self.shares.iter().map(|share| &share.policy)
    }

    fn children_mut(&mut self) -> impl Iterator<Item = &mut Policy> {
        self.shares.iter_mut().map(|share| &mut share.policy)
    }
}

impl Rule for Composite {
    forward_to_children!();

    fn holds(&self, trace: &Trace<'_>) -> bool {
        self.children().any(|policy| policy.rule.holds(trace))
    }

    /// The first sub-policy that matches decides, whether or not it can pay.
    fn admits(&mut self, trace: &Trace<'_>) -> bool {
        let second = trace.due.0 / 1_000_000_000;
        if second > self.second {
            self.second = second;
            self.shares.iter_mut().for_each(|share| share.spent = 0);
        }
        let spans = trace.summary.spans;
        let total = self.shares.iter().map(|share| share.spent).sum::<u64>() + u64::from(spans);
        let first = self
            .shares
            .iter_mut()
            .enumerate()
            .find_map(|(index, share)| share.policy.admits(trace).then_some((index, share)));
        let Some((index, share)) = first else { return false };
        if share.spent + u64::from(spans) > share.spans_per_second || total > self.spans_per_second {
            share.smallest_refused =
                Some(share.smallest_refused.map_or(spans, |smallest| smallest.min(spans)));
            return false;
        }
        share.spent += u64::from(spans);
        share.kept += 1;
        self.charged = Some(index as u16);
        true
    }

    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        if let Some(refusal) = self.shares.iter().filter(|share| share.kept == 0).find_map(Share::refusal) {
            return Why::Because(refusal);
        }
        // One that has matched lately has only run out of budget, as it is meant to.
        let is_idle = |policy: &Policy| policy.misses >= inquiry.traces;
        let whys = self
            .children()
            .map(|policy| if is_idle(policy) { policy.explain_within(inquiry) } else { Why::TooEarly });
        whys.reduce(|first, next| if matches!(next, Why::Because(_)) { first } else { next })
            .unwrap_or(Why::TooEarly)
    }

    fn is_meant_to_match_all(&self) -> bool {
        self.children().any(|policy| policy.rule.is_meant_to_match_all())
    }

    fn shares(&self) -> &[Share] {
        &self.shares
    }

    fn charged(&self) -> Option<u16> {
        self.charged
    }
}
