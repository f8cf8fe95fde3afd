//! Sampling policies. A type of policy is a [`Policy`], in the file of its family, and a row of [`TYPES`].

mod adaptive;
mod attribute;
mod budget;
mod builder;
mod candidate;
mod chance;
mod composite;
mod condition;
mod evidence;
mod genai;
mod group_by;
mod listed;
mod logic;
mod reason;
mod shape;
mod slowest;
mod span_field;

use self::builder::PolicyBuilder;
pub use self::builder::{Needs, PolicyList};
pub use self::candidate::{Budget, Candidate, Occasion, Spending, TraceSize};
pub use self::listed::{Effect, ListedPolicy};
pub use self::reason::{Inquiry, MissCause, MissReason, Why};
use super::decision::Vote;
pub use super::origin::SpanOrigin;
use super::seen_attributes::SeenAttributes;
use super::summary::{Slot, TraceSummary};
use crate::config::Node;
use crate::otlp::{Groups, Span};
use crate::report::Counters;
use crate::{ConfigError, Timestamp, Warning};

type BuildPolicy = fn(&Node, &mut PolicyBuilder<'_, '_>) -> Result<Box<dyn Policy>, ConfigError>;

/// A policy's settings stand under the name of its type.
const TYPES: &[(&str, BuildPolicy)] = &[
    ("always_sample", chance::always),
    ("probabilistic", chance::probabilistic),
    ("adaptive", adaptive::build),
    ("latency", shape::latency),
    ("span_count", shape::span_count),
    ("slowest", slowest::build),
    ("numeric_attribute", attribute::numeric),
    ("string_attribute", attribute::string),
    ("boolean_attribute", attribute::boolean),
    ("status_code", span_field::status_code),
    ("trace_state", span_field::trace_state),
    ("trace_flags", span_field::trace_flags),
    ("ottl_condition", condition::build),
    ("genai_usage", genai::usage),
    ("tool_loop", genai::tool_loop),
    ("rate_limiting", budget::spans),
    ("bytes_limiting", budget::bytes),
    ("composite", composite::build),
    ("and", logic::and),
    ("not", logic::not),
    ("drop", logic::drop),
];

/// What a policy tests. It need not know the sampler's mode, because these hold in all of them:
///
/// 1. It [observes](Self::observe) each span once, and notes what matters in the trace's summary.
/// 2. It may be asked for its [`vote`](Self::vote) at any time, and any number of times.
/// 3. It is asked to [`decide`](Self::decide) once for a trace, unless another policy has made that needless.
///    It is asked again only for a later span that has turned its vote into a keep.
///
/// Unless a policy says otherwise, each call is passed on to its sub-policies.
pub trait Policy: Explain + Send {
    /// The spans that come next are this batch's.
    fn arrive(&mut self, batch: &Groups<'_, Span<'_>>, now: Timestamp) {
        self.sub_policies_mut().iter_mut().for_each(|sub| sub.policy.arrive(batch, now));
    }

    /// The spans that come next have this resource and scope.
    fn enter(&mut self, origin: &SpanOrigin<'_, '_>) {
        self.sub_policies_mut().iter_mut().for_each(|sub| sub.policy.enter(origin));
    }

    fn observe(&mut self, span: &Span<'_>, origin: &SpanOrigin<'_, '_>, summary: &mut TraceSummary) {
        self.sub_policies_mut().iter_mut().for_each(|sub| sub.policy.observe(span, origin, summary));
    }

    /// Its answer if no budget runs out.
    fn vote(&self, trace: &Candidate<'_>) -> Vote;

    /// The answer that counts. It may spend budget and gather evidence.
    fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        self.vote(trace)
    }

    /// Whether it will be asked about this waiting trace, as that now stands. See [`Needs::previews`].
    fn preview(&mut self, trace: &Candidate<'_>, will_be_asked: bool) {
        self.sub_policies_mut().iter_mut().for_each(|sub| sub.policy.preview(trace, will_be_asked));
    }

    /// What all the policies together have just kept. See [`Needs::spending`].
    fn spent(&mut self, spending: Spending) {
        self.sub_policies_mut().iter_mut().for_each(|sub| sub.policy.spent(spending));
    }

    fn sub_policies(&self) -> &[NamedPolicy] {
        &[]
    }

    fn sub_policies_mut(&mut self) -> &mut [NamedPolicy] {
        &mut []
    }

    /// Which sub-policy's budget paid for the last trace that it kept.
    fn charged(&self) -> Option<u16> {
        None
    }
}

/// What a policy tells the user. None of it affects a decision.
pub trait Explain {
    /// Why no trace has matched, ever or since the last that did.
    fn explain(&self, inquiry: &Inquiry<'_>) -> Why;

    /// Adds warnings about anything else. `name` is that of the policy in the sampler's own list.
    fn diagnose(&self, _name: &str, _seen: &SeenAttributes, _warnings: &mut Vec<Warning>) {}

    fn count(&self, _name: &str, _counters: &mut Counters<'_>) {}

    /// Whether no match is what healthy traffic gives.
    fn is_rare(&self, _seen: &SeenAttributes) -> bool {
        false
    }

    fn is_meant_to_match_all(&self) -> bool {
        false
    }

    fn is_inverted(&self) -> bool {
        false
    }

    /// The sub-policies that have a budget and have kept nothing, each with the reason if that is the budget.
    fn starved(&self) -> Vec<(&NamedPolicy, Option<MissReason>)> {
        Vec::new()
    }
}

/// A policy with its name, and how often it has matched.
pub struct NamedPolicy {
    pub name: String,
    pub policy: Box<dyn Policy>,
    pub expect_rare: Option<bool>,
    pub evaluated: u64,
    pub matched: u64,
    /// Since the last match.
    pub misses: u64,
    /// The longest run of misses that ended in a match.
    pub most_misses: u64,
    /// Whether it is, or holds, an `adaptive` policy.
    fills_budget: bool,
}

impl NamedPolicy {
    pub fn decide(&mut self, trace: &Candidate<'_>) -> Vote {
        let vote = self.policy.decide(trace);
        self.evaluated += 1;
        if vote.keeps() {
            self.count_match();
        } else {
            self.misses += 1;
        }
        vote
    }

    /// For a trace that is already counted as evaluated.
    pub fn count_match(&mut self) {
        self.matched = self.evaluated.min(self.matched + 1);
        self.most_misses = self.most_misses.max(std::mem::take(&mut self.misses));
    }

    /// This policy and all that are inside it.
    pub fn for_each(&self, each: &mut impl FnMut(&dyn Policy)) {
        each(&*self.policy);
        self.policy.sub_policies().iter().for_each(|sub| sub.for_each(each));
    }
}
