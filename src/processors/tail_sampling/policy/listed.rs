//! A policy of the sampler's own list, as opposed to a sub-policy.

use super::{Candidate, NamedPolicy, Slot, Vote};
use crate::report::Counters;

/// What a match does to the trace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Keep,
    Drop,
}

pub struct ListedPolicy {
    pub named: NamedPolicy,
    pub effect: Effect,
    /// Its matches are counted, and decide nothing.
    pub shadow: bool,
    pub last_vote: Vote,
    /// Marks a trace in which it has kept a late span, so that the trace is counted once.
    pub late_match: Slot,
    /// How many of its matches were dropped, and the policy that dropped the last.
    pub overruled: Option<(u64, u16)>,
    /// Traces that it did not match and others kept.
    pub outvoted: u64,
    /// Kept traces whose probability it made unknown.
    pub unweighted: u64,
    kept_alone: u64,
    kept_bytes: u64,
}

impl ListedPolicy {
    pub(super) fn new(named: NamedPolicy, effect: Effect, shadow: bool, late_match: Slot) -> Self {
        let last_vote = Vote::Never;
        Self {
            named,
            effect,
            shadow,
            last_vote,
            late_match,
            overruled: None,
            outvoted: 0,
            unweighted: 0,
            kept_alone: 0,
            kept_bytes: 0,
        }
    }

    pub fn decides(&self, effect: Effect) -> bool {
        self.effect == effect && !self.shadow
    }

    /// Counts a trace that the policy at `dropped_by` has dropped. That is never a match.
    pub fn overrule(&mut self, trace: &Candidate<'_>, dropped_by: u16) -> Vote {
        if self.named.policy.vote(trace).keeps() {
            self.overruled = Some((self.overruled.map_or(1, |(count, _)| count + 1), dropped_by));
        }
        self.named.evaluated += 1;
        Vote::Never
    }

    /// Counts its last vote. `keepers` is the number of policies that kept the trace, this one included.
    pub fn credit(&mut self, trace: &Candidate<'_>, keepers: usize, is_unweighted: bool) {
        let matched = self.last_vote.keeps();
        if self.effect == Effect::Keep && matched {
            let is_new = !trace.whole.was_hit(self.late_match);
            self.kept_alone += u64::from(is_new && keepers == usize::from(!self.shadow));
            self.kept_bytes += u64::from(trace.size.bytes);
        }
        self.outvoted += u64::from(!matched && keepers > 0);
        let without_weight = if self.effect == Effect::Keep { Vote::Unweighted } else { Vote::Unlucky };
        self.unweighted += u64::from(is_unweighted && !self.shadow && self.last_vote == without_weight);
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        let name = self.named.name.as_str();
        let labels = &[("policy", name)];
        counters.add("policy_evaluated_total", labels, self.named.evaluated);
        counters.add("policy_matched_total", labels, self.named.matched);
        counters.add("policy_kept_alone_total", labels, self.kept_alone);
        counters.add("policy_kept_bytes_total", labels, self.kept_bytes);
        counters.add("policy_shadow", labels, self.shadow.into());
        counters.add("policy_drops", labels, (self.effect == Effect::Drop).into());
        self.named.for_each(&mut |policy| policy.count(name, counters));
    }
}
