//! Combines the policies' votes, in every mode, and counts what each policy does.

use std::num::NonZeroU64;

use super::config::SamplerConfig;
use super::conversations::conversation_of;
use super::decision::{Attribution, Decision, Evaluation, Vote};
use super::policy::{Budget, Candidate, Effect, ListedPolicy, Needs, PolicyList, SpanOrigin, Spending};
use super::seen_attributes::SeenAttributes;
use super::sketch::Sketch;
use super::summary::{Salt, TraceSummary};
use crate::Timestamp;
use crate::hash::Seed;
use crate::otlp::{Arena, Groups, Span, Value};
use crate::probability::Weight;
use crate::processors::{PolicyMatches, Shared};
use crate::report::Counters;

/// The share of traces whose survival the report follows.
const SLOWEST_SHARE: f64 = 0.05;

pub struct Evaluator {
    pub id: String,
    pub policies: Vec<ListedPolicy>,
    pub needs: Needs,
    pub salt: Salt,
    pub seen: SeenAttributes,
    pub first_arrival: Option<Timestamp>,
    pub decided: u64,
    pub kept: u64,
    pub dropped: u64,
    /// Kept only because another turn of their conversation was.
    pub kept_together: u64,
    evaluated_bytes: u64,
    durations: Sketch,
    kept_durations: Sketch,
    /// Counts the groups of spans that share a resource and a scope.
    group: u32,
    keep_together: Option<String>,
    /// Of the current resource.
    conversation: Option<NonZeroU64>,
    first_match: bool,
    pub dry_run: bool,
    record_policy: bool,
}

impl Evaluator {
    pub fn new(id: &str, list: PolicyList, config: &SamplerConfig, seed: Seed) -> Self {
        Self {
            id: id.to_owned(),
            policies: list.policies,
            needs: list.needs,
            salt: list.salt,
            seen: SeenAttributes::new(seed),
            first_arrival: None,
            decided: 0,
            kept: 0,
            dropped: 0,
            kept_together: 0,
            evaluated_bytes: 0,
            durations: Sketch::default(),
            kept_durations: Sketch::default(),
            group: 0,
            keep_together: config.keep_together.clone(),
            conversation: None,
            first_match: config.first_match,
            dry_run: config.dry_run,
            record_policy: config.record_policy,
        }
    }

    pub fn arrive(&mut self, batch: &Groups<'_, Span<'_>>, now: Timestamp) {
        self.policies.iter_mut().for_each(|listed| listed.named.policy.arrive(batch, now));
    }

    pub fn enter(&mut self, origin: &SpanOrigin<'_, '_>) {
        self.group = self.group.wrapping_add(1);
        self.seen.enter(origin);
        let value = self.keep_together.as_ref().and_then(|key| origin.resource.attributes.get(key));
        self.conversation = value.and_then(conversation_of);
        self.policies.iter_mut().for_each(|listed| listed.named.policy.enter(origin));
    }

    pub fn observe(
        &mut self,
        span: &Span<'_>,
        origin: &SpanOrigin<'_, '_>,
        summary: &mut TraceSummary,
        now: Timestamp,
    ) {
        self.first_arrival.get_or_insert(now);
        self.seen.observe(span, origin);
        summary.add(span, self.group, origin.bytes);
        // A sub-agent can have a conversation of its own, so the root's value wins.
        if let Some(key) = &self.keep_together
            && (summary.conversation.is_none() || span.parent_span_id.is_none())
        {
            let own = span.attributes.get(key).and_then(conversation_of);
            summary.conversation = own.or(summary.conversation).or(self.conversation);
        }
        self.policies.iter_mut().for_each(|listed| listed.named.policy.observe(span, origin, summary));
    }

    /// Tells the policies about a trace that has changed and goes on waiting, or else has stopped waiting.
    pub fn preview(&mut self, trace: &Candidate<'_>, is_waiting: bool) {
        if self.needs.previews {
            let will_be_asked = is_waiting && !self.votes(Effect::Drop, trace).any(Vote::keeps);
            self.policies.iter_mut().for_each(|listed| listed.named.policy.preview(trace, will_be_asked));
        }
    }

    /// Whether the trace is dropped, or kept for certain, on the spans that have come. Chance has to wait: a
    /// later span can still make the keep certain, and the weight would then be wrong.
    pub fn is_settled(&self, trace: &Candidate<'_>) -> bool {
        self.votes(Effect::Drop, trace).any(Vote::keeps)
            || self.votes(Effect::Keep, trace).any(|vote| vote == Vote::Always)
    }

    fn votes(&self, effect: Effect, trace: &Candidate<'_>) -> impl Iterator<Item = Vote> {
        self.policies
            .iter()
            .filter(move |listed| listed.decides(effect))
            .map(|listed| listed.named.policy.vote(trace))
    }

    /// `drop` policies come first, and their match is final. Otherwise the most likely keep counts.
    pub fn evaluate(&mut self, trace: &Candidate<'_>, shared: &mut Shared) -> Evaluation {
        self.preview(trace, false);
        let first_match = self.first_match;
        let evaluation = self.combine(|listed, so_far| match so_far.by {
            Some(by) if so_far.is_dropped && listed.effect == Effect::Keep => {
                listed.overrule(trace, by.policy)
            }
            // It spends no budget, and still votes, since it may have a lower threshold.
            _ if first_match && so_far.vote.keeps() => {
                listed.named.decide(&Candidate { budget: Budget::Spare, ..*trace })
            }
            _ => listed.named.decide(trace),
        });
        self.credit(trace, evaluation, false, shared);
        evaluation
    }

    /// For spans that come after the policies have voted: the votes that are new.
    ///
    /// They must make the whole trace match for the first time. Otherwise a span would slip past a negation
    /// that its trace failed, or retry a budget that refused it. `part` is what would be kept, and it must
    /// match too.
    pub fn evaluate_more(
        &mut self,
        part: &Candidate<'_>,
        earlier: &TraceSummary,
        was_kept: bool,
        shared: &mut Shared,
    ) -> Evaluation {
        let [earlier, whole] =
            [earlier, part.whole].map(|summary| Candidate { summary, whole: summary, ..*part });
        let evaluation = self.combine(|listed, so_far| {
            let policy = &mut listed.named.policy;
            let vote = match policy.vote(&whole) {
                vote if so_far.is_dropped || !vote.keeps() || policy.vote(&earlier).keeps() => Vote::Never,
                _ if listed.effect == Effect::Keep && !was_kept => policy.decide(part),
                vote => vote,
            };
            if vote.keeps() && !part.whole.was_hit(listed.late_match) {
                listed.named.count_match();
            }
            vote
        });
        self.credit(part, evaluation, was_kept, shared);
        evaluation
    }

    /// Notes which policies have just kept a late span of this trace.
    pub fn mark_late_matches(&self, summary: &mut TraceSummary) {
        self.policies
            .iter()
            .filter(|listed| listed.last_vote.keeps())
            .for_each(|listed| summary.hit(listed.late_match));
    }

    fn combine(&mut self, mut ask: impl FnMut(&mut ListedPolicy, Evaluation) -> Vote) -> Evaluation {
        let mut evaluation = Evaluation::default();
        let mut escaped_by_chance = false;
        for effect in [Effect::Drop, Effect::Keep] {
            for (index, listed) in
                self.policies.iter_mut().enumerate().filter(|(_, own)| own.effect == effect)
            {
                let vote = ask(listed, evaluation);
                listed.last_vote = vote;
                if listed.shadow {
                    continue;
                }
                if vote.keeps() && evaluation.by.is_none() {
                    let sub_policy = listed.named.policy.charged();
                    evaluation.by = Some(Attribution { policy: index as u16, sub_policy });
                }
                if effect == Effect::Keep {
                    evaluation.vote = evaluation.vote.min(vote);
                } else {
                    evaluation.is_dropped |= vote.keeps();
                    escaped_by_chance |= vote == Vote::Unlucky;
                }
            }
        }
        if escaped_by_chance {
            evaluation.vote = evaluation.vote.max(Vote::Unweighted);
        }
        evaluation
    }

    fn credit(&mut self, trace: &Candidate<'_>, evaluation: Evaluation, was_kept: bool, shared: &mut Shared) {
        self.evaluated_bytes += u64::from(trace.size.bytes);
        let matches = || self.policies.iter().filter(|listed| listed.last_vote.keeps());
        let keepers = matches().filter(|listed| listed.decides(Effect::Keep)).count() + usize::from(was_kept);
        if let Some(decisions) = &mut shared.decisions {
            let matched = matches().map(|listed| listed.named.name.clone()).collect();
            decisions.push(PolicyMatches { trace_id: trace.id, matched });
        }
        let is_unweighted = evaluation.vote == Vote::Unweighted && !was_kept;
        self.policies.iter_mut().for_each(|listed| listed.credit(trace, keepers, is_unweighted));
    }

    /// Tells the policies what came of the votes just given.
    pub fn spend(&mut self, spans: u32, vote: Vote, by: Option<Attribution>, at: Timestamp) {
        if self.needs.spending {
            for (index, listed) in (0..).zip(&mut self.policies) {
                let is_own = by.is_some_and(|by| by.policy == index);
                listed.named.policy.spent(Spending { spans, is_certain: vote == Vote::Always, is_own, at });
            }
        }
    }

    /// Counts a trace's decision. It has had one `before` if a later part of it has changed that.
    pub fn record(&mut self, summary: &TraceSummary, before: Option<Decision>, decision: Decision) {
        if before.is_none() {
            self.decided += 1;
            self.durations.add(summary.seconds());
        }
        self.dropped += u64::from(decision == Decision::Dropped);
        if decision.is_sampled() {
            self.kept += 1;
            self.kept_durations.add(summary.seconds());
        }
    }

    pub fn lets_through(&self, decision: Decision) -> bool {
        decision.is_sampled() || self.dry_run
    }

    /// Gives a function that writes the decision on the trace's spans.
    pub fn stamp<'a>(
        &self,
        decision: Decision,
        by: Option<Attribution>,
        arena: &'a Arena,
    ) -> impl FnMut(&mut Span<'a>) {
        // The spans of a trace mostly have the same trace state, so it is rewritten once.
        let mut last = None;
        move |span| {
            if self.dry_run {
                span.attributes.set("tailsampling.decision", Value::from(decision.name()));
            } else if let Decision::Sampled(weight) = decision
                && weight != Weight::AsItCame
            {
                let old = span.trace_state;
                let rewritten = || (old, weight.write_into(old).map_or(old, |new| arena.text(new)));
                span.trace_state =
                    last.insert(last.filter(|(own, _)| *own == old).unwrap_or_else(rewritten)).1;
            }
            if let Some(by) = by.filter(|_| self.dry_run || self.record_policy) {
                let named = self.policies.get(usize::from(by.policy)).map(|listed| &listed.named);
                let name = named.map_or("keep_together", |named| &named.name);
                span.attributes.set("tailsampling.policy", arena.string(name));
                let sub_policies = named.map_or(&[][..], |named| named.policy.sub_policies());
                if let Some(sub) = by.sub_policy.and_then(|index| sub_policies.get(usize::from(index))) {
                    span.attributes.set("tailsampling.composite_policy", arena.string(&sub.name));
                }
            }
        }
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        counters.add("traces_decided_total", &[], self.decided);
        counters.add("traces_kept_total", &[], self.kept);
        counters.add("traces_kept_together_total", &[], self.kept_together);
        counters.add("traces_vetoed_total", &[], self.dropped);
        counters.add("traces_decided_bytes_total", &[], self.evaluated_bytes);
        let slowest = (self.durations.total() * SLOWEST_SHARE).round();
        counters.add_real("traces_slowest", &[], slowest);
        counters.add_real(
            "traces_slowest_kept",
            &[],
            self.durations.largest_in(slowest, &self.kept_durations).round(),
        );
        counters.add("sampler_dry_run", &[], self.dry_run.into());
        self.policies.iter().for_each(|listed| listed.count(counters));
    }
}
