//! A policy that votes: one of the sampler's own list, as opposed to a sub-policy.

use std::collections::BTreeSet;

use super::super::settings::Settings;
use super::super::verdict::{Fate, Verdict};
use super::{Builder, Policy, Trace};
use crate::ConfigError;
use crate::config::Node;
use crate::processors::Setup;
use crate::report::Counters;
use crate::wording::quoted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Keep,
    Drop,
}

pub struct TopPolicy {
    pub policy: Policy,
    pub role: Role,
    /// It is counted, and its vote is not.
    pub shadow: bool,
    /// How many of its matches were vetoed, and the policy that vetoed the last.
    pub overruled: Option<(u64, u16)>,
    /// Traces that it did not match and others kept.
    pub outvoted: u64,
    kept_alone: u64,
    kept_bytes: u64,
}

pub fn read_all(
    list: &Node,
    settings: &mut Settings,
    setup: &mut Setup<'_>,
) -> Result<Vec<TopPolicy>, ConfigError> {
    let mut builder = Builder {
        setup,
        settings,
        name: String::new(),
        slots: 0,
        policies: 0,
        depth: 0,
        counts_calls: false,
    };
    let mut names = BTreeSet::new();
    let read = |node: &Node| {
        node.table(|table| {
            let name: &Node = table.required("name")?;
            if !names.insert(name.text()?.to_owned()) {
                return Err(name.error(format_args!("another policy is named {}", quoted(name.text()?))));
            }
            let role = if table.optional("type")? == Some("drop") { Role::Drop } else { Role::Keep };
            let (shadow, policy) = (table.or_default("shadow")?, builder.policy(table)?);
            Ok(TopPolicy { policy, role, shadow, overruled: None, outvoted: 0, kept_alone: 0, kept_bytes: 0 })
        })
    };
    let policies = list.items()?.iter().map(read).collect();
    settings.counts_calls = builder.counts_calls;
    policies
}

impl TopPolicy {
    pub fn decides(&self, role: Role) -> bool {
        self.role == role && !self.shadow
    }

    /// The verdict once this policy, at `index`, has matched.
    pub fn vote(&self, index: usize, so_far: Verdict) -> Verdict {
        if self.shadow || so_far.fate != Fate::NotKept {
            return so_far;
        }
        let fate = if self.role == Role::Keep { Fate::Kept } else { Fate::Vetoed };
        Verdict { fate, policy: Some(index as u16), sub_policy: self.policy.rule.charged() }
    }

    /// Scores a trace that the policy at `veto` has dropped. That is never a match.
    pub fn overrule(&mut self, trace: &Trace<'_>, veto: u16) -> bool {
        if self.policy.rule.holds(trace) {
            self.overruled = Some((self.overruled.map_or(1, |(count, _)| count + 1), veto));
        }
        self.policy.evaluated += 1;
        false
    }

    /// `keepers` is the number of policies whose vote kept the trace, this one included.
    pub fn credit(&mut self, matched: bool, keepers: usize, bytes: u32) {
        if self.role == Role::Keep && matched {
            self.kept_alone += u64::from(keepers == usize::from(!self.shadow));
            self.kept_bytes += u64::from(bytes);
        }
        self.outvoted += u64::from(!matched && keepers > 0);
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        let labels = &[("policy", self.policy.name.as_str())];
        counters.add("policy_evaluated_total", labels, self.policy.evaluated);
        counters.add("policy_matched_total", labels, self.policy.matched);
        counters.add("policy_kept_alone_total", labels, self.kept_alone);
        counters.add("policy_kept_bytes_total", labels, self.kept_bytes);
        counters.add("policy_shadow", labels, self.shadow.into());
        counters.add("policy_drops", labels, (self.role == Role::Drop).into());
    }
}
