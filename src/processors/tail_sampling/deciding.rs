//! Ends a trace's wait: on time, at a limit, or with its conversation.

use std::mem::{replace, take};
use std::num::NonZeroU64;

use super::conversations::Conversation;
use super::decision::{Attribution, Decision, Evaluation, Vote};
use super::policy::{Budget, Candidate, Occasion, TraceSize};
use super::slab::Handle;
use super::summary::TraceSummary;
use super::trace::{Trace, TraceStage};
use super::wait_stats::Limit;
use super::{KeptTrace, TailSampler};
use crate::Timestamp;
use crate::otlp::TraceId;
use crate::probability::Weight;
use crate::processors::{Context, SavedDecision};

/// What falls due. Of several at the same time, a trace comes before its conversation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Trace(Handle),
    /// A turn that has waited as long as it may for its conversation.
    Turn(Handle),
    Conversation(Handle),
}

impl TailSampler {
    fn next_due(&self) -> Option<(Timestamp, Due)> {
        let timers = &self.timers;
        let mut next = None;
        let mut offer = |due: Option<(Timestamp, Handle)>, kind: fn(Handle) -> Due| {
            if let Some((at, handle)) = due.filter(|(at, _)| next.is_none_or(|(soonest, _)| *at < soonest)) {
                next = Some((at, kind(handle)));
            }
        };
        offer(timers.first_span.next_due(), Due::Trace);
        offer(timers.root.next_due(), Due::Trace);
        offer(timers.idle.next_due(), Due::Trace);
        offer(timers.turn.next_due(), Due::Turn);
        offer(self.conversations.active().next_due(), Due::Conversation);
        next
    }

    /// Says whether anything was due.
    ///
    /// Budgets are charged at the time when a trace fell due, and not when the host gets round to asking. So a
    /// replay spends them as the live stream did, and a drain does not spend them all in one instant.
    pub(super) fn decide_next_due(&mut self, cx: &mut Context<'_, '_>) -> bool {
        let Some((at, due)) = self.next_due().filter(|(at, _)| cx.draining || *at <= cx.now) else {
            return false;
        };
        self.end_wait(due, at, cx);
        true
    }

    /// Makes room, at the cost of what is due soonest. Says whether there was anything to decide.
    pub(super) fn decide_early(&mut self, limit: Limit, cx: &mut Context<'_, '_>) -> bool {
        let Some((at, due)) = self.next_due() else { return false };
        self.end_wait_early(due, at, limit, cx);
        true
    }

    /// A conversation can outlast its turns, so conversations have a limit too.
    pub(super) fn limit_conversations(&mut self, cx: &mut Context<'_, '_>) {
        let active = self.conversations.active();
        if let Some((at, handle)) = active.next_due().filter(|_| active.len() > self.config.num_traces) {
            self.end_wait_early(Due::Conversation(handle), at, Limit::Traces, cx);
        }
    }

    fn end_wait_early(&mut self, due: Due, at: Timestamp, limit: Limit, cx: &mut Context<'_, '_>) {
        let trace = match due {
            Due::Trace(trace) | Due::Turn(trace) => Some(trace),
            Due::Conversation(handle) => {
                self.conversations.get_mut(handle).and_then(|own| own.turns.first().copied())
            }
        };
        let first_span =
            trace.and_then(|trace| self.traces.get(trace)).map(|(_, trace)| trace.arrivals.first);
        let before = self.undecided;
        self.end_wait(due, cx.now, cx);
        if let Some(first_span) = first_span.filter(|_| self.undecided < before) {
            let traces = (before - self.undecided) as u64;
            self.stats.decided_early(traces, limit, cx.now.since(first_span), at.since(first_span));
        }
    }

    fn end_wait(&mut self, due: Due, at: Timestamp, cx: &mut Context<'_, '_>) {
        match due {
            Due::Trace(handle) => self.evaluate(handle, at, cx),
            Due::Turn(handle) => {
                self.timers.turn.stop(handle);
                if let Some(key) = self.traces.get(handle).and_then(|(_, trace)| trace.summary.conversation) {
                    let conversation = self.conversations.open(key, cx.now);
                    self.decide_turns(conversation, cx);
                    self.conversations.get_mut(conversation).into_iter().for_each(Conversation::vote_anew);
                }
            }
            Due::Conversation(handle) => {
                self.decide_turns(handle, cx);
                self.conversations.close(handle, cx.now);
            }
        }
    }

    /// Asks the policies about a waiting trace. It is then decided, or waits for its conversation.
    pub(super) fn evaluate(&mut self, handle: Handle, at: Timestamp, cx: &mut Context<'_, '_>) {
        self.stop_waits(handle);
        let Some((&id, trace)) = self.traces.get_mut(handle) else { return };
        let TraceStage::Waiting(held) = &mut trace.stage else { return };
        let mut candidate =
            Candidate::new(id, handle, &trace.summary, self.evaluator.salt, Occasion::Due, at);
        let conversation = trace.summary.conversation.map(|key| self.conversations.open(key, cx.now));
        if let Some(others) = conversation.and_then(|handle| self.conversations.get_mut(handle)) {
            candidate.cost = candidate.size + others.unkept;
            if others.vote == Vote::Unweighted {
                candidate.budget = Budget::Owed;
            }
        }
        let evaluation = self.evaluator.evaluate(&candidate, cx.shared);
        let (size, draw) = (candidate.size, candidate.draw);
        match conversation.filter(|_| !evaluation.is_dropped) {
            Some(conversation) => {
                trace.stage = TraceStage::Evaluated { held: take(held), kept_by: evaluation.by };
                self.conversations.get_mut(conversation).into_iter().for_each(|own| own.turns.push(handle));
                self.join(conversation, evaluation, size, at, cx);
            }
            None => {
                let decision =
                    if evaluation.is_dropped { Decision::Dropped } else { evaluation.vote.decision(|| draw) };
                let spans = if decision.is_sampled() { size.spans } else { 0 };
                self.evaluator.spend(spans, evaluation.vote, evaluation.by, at);
                self.finish(handle, decision, evaluation.by, None, cx);
            }
        }
    }

    /// For a turn that has got another span while it waits for its conversation. None of it is lost yet.
    pub(super) fn evaluate_again(
        &mut self,
        handle: Handle,
        earlier: &TraceSummary,
        cx: &mut Context<'_, '_>,
    ) {
        let Some((&id, Trace { stage: TraceStage::Evaluated { kept_by, .. }, summary, .. })) =
            self.traces.get_mut(handle)
        else {
            return;
        };
        let size = TraceSize { spans: 1, bytes: summary.bytes - earlier.bytes };
        let whole = Candidate::new(id, handle, summary, self.evaluator.salt, Occasion::Late, cx.now);
        let evaluation =
            self.evaluator.evaluate_more(&Candidate { size, ..whole }, earlier, kept_by.is_some(), cx.shared);
        *kept_by = kept_by.iter().copied().chain(evaluation.by).min_by_key(|by| by.policy);
        match earlier.conversation.filter(|_| !evaluation.is_dropped) {
            Some(key) => {
                let conversation = self.conversations.open(key, cx.now);
                self.join(conversation, evaluation, size, cx.now, cx);
            }
            None => self.drop_trace(handle, evaluation.by, cx),
        }
    }

    /// Decides spans that come after their trace was decided.
    pub(super) fn decide_late_part(
        &mut self,
        handle: Handle,
        part: &TraceSummary,
        cx: &mut Context<'_, '_>,
    ) -> Option<(Decision, Option<Attribution>)> {
        let (&id, trace) = self.traces.get_mut(handle)?;
        let TraceStage::Decided { decision, by, .. } = &mut trace.stage else { return None };
        let before = *decision;
        if before == Decision::Dropped {
            return Some((before, *by));
        }
        let whole = trace.summary.joined(part);
        let size = TraceSize::of(part);
        let candidate = Candidate::new(id, handle, &whole, self.evaluator.salt, Occasion::Late, cx.now);
        let candidate = Candidate { summary: part, size, cost: size, ..candidate };
        let evaluation =
            self.evaluator.evaluate_more(&candidate, &trace.summary, before.is_sampled(), cx.shared);
        let outcome = match before {
            Decision::NotSampled if evaluation.is_dropped => (Decision::Dropped, evaluation.by),
            Decision::NotSampled if evaluation.vote.keeps() => {
                (Decision::Sampled(Weight::Unknown), evaluation.by)
            }
            _ => (before, *by),
        };
        let spans = if outcome.0.is_sampled() { size.spans } else { 0 };
        self.evaluator.spend(spans, evaluation.vote, evaluation.by, cx.now);

        let kept_conversation = whole.conversation.filter(|_| evaluation.vote == Vote::Always);
        // A span that is kept alone leaves its trace as it was, so that the next one can be too. With no wait
        // it is the usual way to keep a trace, and the later parts follow it.
        if outcome.0 == before {
            trace.summary = whole;
        } else if outcome.0 == Decision::Dropped || !self.config.holds_spans() {
            (*decision, *by) = outcome;
            trace.summary = whole;
            self.evaluator.record(&trace.summary, Some(before), outcome.0);
        } else {
            self.evaluator.mark_late_matches(&mut trace.summary);
        }
        let remembered = *decision;
        if remembered != before || kept_conversation.is_some() {
            self.save(id, remembered, kept_conversation, cx);
        }
        if let Some(key) = kept_conversation {
            let conversation = self.conversations.open(key, cx.now);
            self.join(conversation, evaluation, TraceSize::default(), cx.now, cx);
        }
        Some(outcome)
    }

    /// Adds a vote to a conversation's. A certain keep cannot get any better, so nothing waits after that.
    fn join(
        &mut self,
        handle: Handle,
        evaluation: Evaluation,
        size: TraceSize,
        at: Timestamp,
        cx: &mut Context<'_, '_>,
    ) {
        let Some(conversation) = self.conversations.get_mut(handle) else { return };
        let spans = conversation.join(evaluation, size);
        self.evaluator.spend(spans, conversation.vote, conversation.by, at);
        if conversation.vote == Vote::Always {
            self.decide_turns(handle, cx);
        }
    }

    /// Gives the turns that wait for a conversation the best vote that any of its turns has had.
    fn decide_turns(&mut self, handle: Handle, cx: &mut Context<'_, '_>) {
        let Some(conversation) = self.conversations.get_mut(handle) else { return };
        let (vote, turns) = (conversation.vote, take(&mut conversation.turns));
        conversation.unkept = TraceSize::default();
        for turn in turns {
            let Some((id, Trace { stage: TraceStage::Evaluated { kept_by, .. }, summary, .. })) =
                self.traces.get(turn)
            else {
                continue;
            };
            let by = vote.keeps().then(|| kept_by.unwrap_or(Attribution::CONVERSATION));
            self.evaluator.kept_together += u64::from(by == Some(Attribution::CONVERSATION));
            let decision = vote.decision(|| summary.draw(*id, self.evaluator.salt));
            let kept_conversation = summary.conversation.filter(|_| vote == Vote::Always);
            self.finish(turn, decision, by, kept_conversation, cx);
        }
    }

    pub(super) fn drop_if_too_large(&mut self, handle: Handle, cx: &mut Context<'_, '_>) {
        let Some((&id, trace)) = self.traces.get_mut(handle) else { return };
        if trace.summary.bytes > self.config.max_trace_bytes && trace.stage.held_mut().is_some() {
            self.stats.too_large += 1;
            let candidate =
                Candidate::new(id, handle, &trace.summary, self.evaluator.salt, Occasion::Due, cx.now);
            self.evaluator.preview(&candidate, false);
            self.drop_trace(handle, None, cx);
        }
    }

    fn drop_trace(&mut self, handle: Handle, by: Option<Attribution>, cx: &mut Context<'_, '_>) {
        if let Some(key) = self.traces.get(handle).and_then(|(_, trace)| trace.summary.conversation) {
            let conversation = self.conversations.open(key, cx.now);
            self.conversations
                .get_mut(conversation)
                .into_iter()
                .for_each(|own| own.turns.retain(|turn| *turn != handle));
        }
        self.stop_waits(handle);
        self.finish(handle, Decision::Dropped, by, None, cx);
    }

    fn stop_waits(&mut self, handle: Handle) {
        self.timers.first_span.stop(handle);
        self.timers.root.stop(handle);
        self.timers.idle.stop(handle);
    }

    /// Acts on an undecided trace's decision, and remembers it.
    fn finish(
        &mut self,
        handle: Handle,
        decision: Decision,
        by: Option<Attribution>,
        kept_conversation: Option<NonZeroU64>,
        cx: &mut Context<'_, '_>,
    ) {
        let Some((&id, trace)) = self.traces.get_mut(handle) else { return };
        let mut stage = replace(&mut trace.stage, TraceStage::Decided { decision, by, was_cut: false });
        let Some(held) = stage.held_mut().map(take) else { return };
        self.evaluator.record(&trace.summary, None, decision);
        self.timers.turn.stop(handle);
        self.undecided -= 1;
        self.decided.push_back(handle);
        self.save(id, decision, kept_conversation, cx);

        let spans = self.store.stop_waiting(held.stored);
        if !self.evaluator.lets_through(decision) {
            cx.sampled_out.add(self.store.discard(spans), held.bytes.into());
        } else if !spans.is_empty() {
            self.leaving.push_back(KeptTrace { id, spans, decision, by });
        }
    }

    fn save(
        &self,
        trace_id: TraceId,
        decision: Decision,
        kept_conversation: Option<NonZeroU64>,
        cx: &mut Context<'_, '_>,
    ) {
        if let Some(saved) = cx.shared.saved_decisions.as_mut().filter(|_| self.config.holds_spans()) {
            let (spans_leave, detail) =
                (self.evaluator.lets_through(decision), decision.save(kept_conversation));
            saved.push(SavedDecision { trace_id, spans_leave, detail });
        }
    }
}
