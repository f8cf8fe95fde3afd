//! `and`, `not` and `drop`. Each sub-policy is asked about the whole trace, so different spans may
//! satisfy them.

use super::super::survey::Survey;
use super::{Builder, Cause, Inquiry, Policy, Reason, Rule, Trace, Why};
use crate::ConfigError;
use crate::config::Node;
use crate::wording::{counted, quoted};

/// A rule made of other policies.
pub trait Children {
    fn children(&self) -> impl Iterator<Item = &Policy>;
    fn children_mut(&mut self) -> impl Iterator<Item = &mut Policy>;
}

/// The methods of [`Rule`] that only pass the call on to each of a rule's [`Children`].
macro_rules! forward_to_children {
    () => {
        fn enter(&mut self, origin: &super::Origin<'_, '_>) {
            self.children_mut().for_each(|policy| policy.rule.enter(origin));
        }

        fn see(
            &mut self,
            span: &mut $crate::otlp::Span<'_>,
            origin: &super::Origin<'_, '_>,
            summary: &mut super::Summary,
        ) {
            self.children_mut().for_each(|policy| policy.rule.see(span, origin, summary));
        }

        fn diagnose(&self, name: &str, survey: &super::Survey, warnings: &mut Vec<$crate::Warning>) {
            self.children().for_each(|policy| policy.rule.diagnose(name, survey, warnings));
        }
    };
}
pub(super) use forward_to_children;

impl Policy {
    /// Why this sub-policy misses, in words that name it.
    pub(super) fn explain_within(&self, outer: &Inquiry<'_>) -> Why {
        let inquiry = Inquiry { survey: outer.survey, traces: self.misses, matched_before: self.matched > 0 };
        match self.rule.explain(&inquiry) {
            Why::Because(reason) => {
                let evidence = format!("sub-policy {} failed: {}", quoted(&self.name), reason.evidence);
                Why::Because(Reason { evidence, ..reason })
            }
            other => other,
        }
    }
}

struct All {
    policies: Vec<Policy>,
    /// The last sub-policy that any trace has reached since all of them last matched.
    furthest: usize,
    is_drop: bool,
}

pub fn and(node: &Node, builder: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    let policies = node.table(|table| builder.sub_policies(table, "and_sub_policy"))?;
    Ok(Box::new(All { policies, furthest: 0, is_drop: false }))
}

pub fn drop(node: &Node, builder: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    if builder.depth > 0 {
        return Err(node.error("a drop policy cannot stand inside another; use `not` here"));
    }
    let policies = node.table(|table| builder.sub_policies(table, "drop_sub_policy"))?;
    Ok(Box::new(All { policies, furthest: 0, is_drop: true }))
}

impl Children for All {
    fn children(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter()
    }

    fn children_mut(&mut self) -> impl Iterator<Item = &mut Policy> {
        self.policies.iter_mut()
    }
}

impl Rule for All {
    forward_to_children!();

    fn holds(&self, trace: &Trace<'_>) -> bool {
        self.children().all(|policy| policy.rule.holds(trace))
    }

    /// Stops at the first miss, so that a limiter spends only on what passed the policies before it.
    fn admits(&mut self, trace: &Trace<'_>) -> bool {
        let miss = self.policies.iter_mut().position(|policy| !policy.admits(trace));
        self.furthest = miss.map_or(0, |index| self.furthest.max(index));
        miss.is_none()
    }

    fn explain(&self, inquiry: &Inquiry<'_>) -> Why {
        let Some(failed) = self.policies.get(self.furthest) else { return Why::TooEarly };
        match failed.explain_within(inquiry) {
            Why::SpansMatched if self.furthest > 0 => Why::because(
                Cause::NoSuchValue,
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

    fn is_rare(&self, survey: &Survey) -> bool {
        let failed = self.policies.get(self.furthest);
        self.is_drop
            || failed.is_some_and(|policy| policy.expect_rare.unwrap_or_else(|| policy.rule.is_rare(survey)))
    }
}

struct Not(Policy);

pub fn not(node: &Node, builder: &mut Builder<'_, '_>) -> Result<Box<dyn Rule>, ConfigError> {
    node.table(|table| Ok(Box::new(Not(builder.sub_policy(table.required("not_sub_policy")?)?)) as _))
}

impl Children for Not {
    fn children(&self) -> impl Iterator<Item = &Policy> {
        std::iter::once(&self.0)
    }

    fn children_mut(&mut self) -> impl Iterator<Item = &mut Policy> {
        std::iter::once(&mut self.0)
    }
}

impl Rule for Not {
    forward_to_children!();

    fn holds(&self, trace: &Trace<'_>) -> bool {
        !self.0.rule.holds(trace)
    }

    fn admits(&mut self, trace: &Trace<'_>) -> bool {
        !self.0.admits(trace)
    }

    fn explain(&self, _: &Inquiry<'_>) -> Why {
        let name = quoted(&self.0.name);
        Why::because(
            Cause::NoSuchValue,
            format!("sub-policy {name} matched every trace"),
            format!("narrow {name}"),
        )
    }
}
