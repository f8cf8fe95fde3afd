//! Takes a batch's spans in: into a waiting trace, or past one that is decided.

use super::TailSampler;
use super::decision::{Attribution, Decision};
use super::policy::{Candidate, Occasion, SpanOrigin};
use super::slab::Handle;
use super::summary::TraceSummary;
use super::trace::{HeldSpans, Trace, TraceStage};
use super::wait_stats::Limit;
use crate::hash::IndexMap;
use crate::otlp::{Groups, Span, TraceId};
use crate::processors::Context;

impl TailSampler {
    /// Moves the batch's spans into the store. Late ones that are kept stay in the batch.
    pub(super) fn hold<'a>(&mut self, groups: &mut Groups<'a, Span<'a>>, cx: &mut Context<'a, '_>) {
        let looks_at_changes = self.config.decides_at_match || self.evaluator.needs.previews;
        let mut changed = self.seed.index_map();
        self.for_each_origin(groups, |sampler, origin, spans| {
            sampler.traces.expect(spans.iter().map(|span| span.trace_id));
            let mut last = None;
            spans.retain_mut(|span| {
                let id = span.trace_id;
                let handle = match last {
                    Some((own, handle)) if own == id => handle,
                    _ => last.insert((id, sampler.enter_trace(id, cx))).1,
                };
                if looks_at_changes {
                    changed.insert(handle, ());
                }
                sampler.take_in(handle, span, origin, cx)
            });
        });
        for handle in changed.into_keys() {
            if self.preview(handle, cx) {
                self.evaluate(handle, cx.now, cx);
            }
        }
    }

    /// With no wait, each batch is decided as it stands, so that one request in is one request out.
    pub(super) fn decide_in_place<'a>(
        &mut self,
        groups: &mut Groups<'a, Span<'a>>,
        cx: &mut Context<'a, '_>,
    ) {
        let mut parts: IndexMap<Handle, TraceSummary> = self.seed.index_map();
        self.for_each_origin(groups, |sampler, origin, spans| {
            for span in spans {
                let handle = sampler.enter_trace(span.trace_id, cx);
                let part = parts.entry(handle).or_default();
                sampler.evaluator.observe(span, origin, part, cx.now);
                part.grow(sampler.store.measure(span));
            }
        });
        for (handle, part) in parts {
            let Some((_, trace)) = self.traces.get_mut(handle) else { continue };
            if matches!(trace.stage, TraceStage::Decided { .. }) {
                self.decide_late_part(handle, &part, cx);
            } else {
                trace.summary = part;
                self.drop_if_too_large(handle, cx);
                self.preview(handle, cx);
            }
        }
        while self.decide_next_due(cx) {}
        self.for_each_group(groups, |sampler, origin, spans| {
            spans.retain_mut(|span| {
                let trace = sampler.traces.find(&span.trace_id).and_then(|handle| sampler.traces.get(handle));
                match trace.map(|(_, trace)| &trace.stage) {
                    Some(&TraceStage::Decided { decision, by, .. }) => {
                        sampler.pass(span, origin, decision, by, cx)
                    }
                    _ => true,
                }
            });
        });
    }

    /// As [`for_each_group`](Self::for_each_group), and tells the policies of each group.
    fn for_each_origin<'a>(
        &mut self,
        groups: &mut Groups<'a, Span<'a>>,
        mut each: impl FnMut(&mut Self, &SpanOrigin<'a, '_>, &mut Vec<Span<'a>>),
    ) {
        self.for_each_group(groups, |sampler, origin, spans| {
            sampler.evaluator.enter(origin);
            each(sampler, origin, spans);
        });
    }

    fn for_each_group<'a>(
        &mut self,
        groups: &mut Groups<'a, Span<'a>>,
        mut each: impl FnMut(&mut Self, &SpanOrigin<'a, '_>, &mut Vec<Span<'a>>),
    ) {
        for group in &mut groups.resources {
            let bytes = self.store.enter_resource(&group.shell());
            let spans = group.scopes.iter().map(|scoped| scoped.items.len()).sum::<usize>();
            for scoped in group.scopes.iter_mut().filter(|scoped| !scoped.items.is_empty()) {
                let bytes_a_span =
                    bytes / spans + self.store.enter_scope(&scoped.shell()) / scoped.items.len();
                let origin =
                    SpanOrigin { resource: &group.resource, scope: &scoped.scope, bytes, bytes_a_span };
                each(self, &origin, &mut scoped.items);
            }
        }
    }

    /// Finds the trace, or starts its wait.
    fn enter_trace(&mut self, id: TraceId, cx: &mut Context<'_, '_>) -> Handle {
        if let Some(handle) = self.traces.find(&id) {
            return handle;
        }
        while self.config.holds_spans()
            && self.undecided >= self.config.num_traces
            && self.decide_early(Limit::Traces, cx)
        {}
        let handle = self.traces.insert(id, Trace::new(TraceStage::Waiting(HeldSpans::default()), cx.now));
        self.undecided += 1;
        self.timers.first_span.start(handle, cx.now);
        self.timers.turn.start(handle, cx.now);
        handle
    }

    /// Says whether the span goes on now.
    fn take_in<'a>(
        &mut self,
        handle: Handle,
        span: &mut Span<'a>,
        origin: &SpanOrigin<'a, '_>,
        cx: &mut Context<'a, '_>,
    ) -> bool {
        let Some((_, trace)) = self.traces.get_mut(handle) else { return true };
        let earlier = matches!(trace.stage, TraceStage::Evaluated { .. }).then(|| trace.summary.clone());
        let Some(held) = trace.stage.held_mut() else { return self.take_late(handle, span, origin, cx) };
        let is_first_root = trace.arrivals.add(span.parent_span_id.is_none(), cx.now);
        self.evaluator.observe(span, origin, &mut trace.summary, cx.now);
        let bytes = self.store.append(&mut held.stored, span);
        held.bytes = held.bytes.saturating_add((bytes + origin.bytes_a_span) as u32);
        trace.summary.grow(bytes);

        if let Some(earlier) = &earlier {
            // It waits in one conversation's list, and so stays in that one.
            trace.summary.conversation = earlier.conversation;
        } else {
            self.timers.idle.start(handle, cx.now);
            if is_first_root {
                self.timers.root.start(handle, cx.now);
            }
        }
        let is_too_large = trace.summary.bytes > self.config.max_trace_bytes;
        if let Some(key) = trace.summary.conversation {
            self.conversations.touch(key, cx.now);
            self.limit_conversations(cx);
        }
        if is_too_large {
            self.drop_if_too_large(handle, cx);
        } else if let Some(earlier) = earlier {
            self.evaluate_again(handle, &earlier, cx);
        }
        while self.store.waiting_bytes() > self.config.max_waiting_bytes
            && self.decide_early(Limit::Bytes, cx)
        {}
        false
    }

    fn take_late<'a>(
        &mut self,
        handle: Handle,
        span: &mut Span<'a>,
        origin: &SpanOrigin<'a, '_>,
        cx: &mut Context<'a, '_>,
    ) -> bool {
        let mut part = TraceSummary::default();
        self.evaluator.observe(span, origin, &mut part, cx.now);
        part.grow(self.store.measure(span));
        let Some((decision, by)) = self.decide_late_part(handle, &part, cx) else { return true };
        if let Some((
            _,
            Trace { stage: TraceStage::Decided { decision: of_trace, was_cut, .. }, arrivals, .. },
        )) = self.traces.get_mut(handle)
        {
            // Under `span-ingest` a kept trace is meant to go on as it comes.
            let is_expected = cx.recovering || self.config.decides_at_match && of_trace.is_sampled();
            if !is_expected {
                self.stats.cut +=
                    u64::from(*of_trace == Decision::NotSampled && !std::mem::replace(was_cut, true));
                let is_kept_alone = decision.is_sampled() && !of_trace.is_sampled();
                self.stats.late_span(is_kept_alone, arrivals, &self.config, cx.now);
            }
            arrivals.add(part.has_root, cx.now);
        }
        self.pass(span, origin, decision, by, cx)
    }

    /// Acts on the decision for a span that is still in its batch, and says whether it stays there.
    fn pass<'a>(
        &mut self,
        span: &mut Span<'a>,
        origin: &SpanOrigin<'a, '_>,
        decision: Decision,
        by: Option<Attribution>,
        cx: &mut Context<'a, '_>,
    ) -> bool {
        let stays = self.evaluator.lets_through(decision);
        if stays {
            self.evaluator.stamp(decision, by, cx.arena)(span);
        } else {
            cx.sampled_out.add(1, (self.store.measure(span) + origin.bytes_a_span) as u64);
        }
        stays
    }

    /// Shows the policies a waiting trace that has changed, and says whether to decide it at once.
    fn preview(&mut self, handle: Handle, cx: &Context<'_, '_>) -> bool {
        let Some((id, Trace { stage: TraceStage::Waiting(_), summary, .. })) = self.traces.get(handle) else {
            return false;
        };
        let trace = Candidate::new(*id, handle, summary, self.evaluator.salt, Occasion::Waiting, cx.now);
        self.evaluator.preview(&trace, true);
        self.config.decides_at_match && self.evaluator.is_settled(&trace)
    }
}
