//! `tail_sampling`: holds each trace for a while, then keeps or discards it whole.
//!
//! A span is folded into its trace's [`Summary`] as it arrives and stored as bytes, so a decision
//! parses nothing. The [`Judge`] decides, and is also what can say why nothing was kept.

mod judge;
mod policy;
mod pressure;
mod queue;
mod settings;
mod sketch;
mod store;
mod summary;
mod survey;
mod verdict;
mod watch;

use std::collections::VecDeque;

use self::judge::Judge;
use self::policy::Origin;
use self::pressure::{Limit, Pressure};
use self::queue::Queue;
use self::settings::Settings;
use self::store::{Chain, Release, Store};
use self::summary::Summary;
use self::verdict::{Fate, Verdict};
use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::config::Node;
use crate::hash::IndexMap;
use crate::otlp::{Batch, Groups, Span, TraceId};
use crate::report::Counters;
use crate::{ConfigError, Signal, Timestamp};

pub const FACTORY: Factory =
    Factory { names: &["tail_sampling"], signals: &[Signal::Traces], samples: true, build };

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let (settings, policies) = Settings::read(node, setup)?;
    let seed = setup.options.seed;
    Ok(Box::new(TailSampler {
        judge: Judge::new(setup.id, policies, &settings, seed),
        waiting: Queue::new(seed),
        hastened: VecDeque::new(),
        leaving: VecDeque::new(),
        remembered: Queue::new(seed),
        store: Store::new(seed),
        in_batch: seed.index_map(),
        pressure: Pressure::default(),
        settings,
    }))
}

struct TailSampler {
    settings: Settings,
    judge: Judge,
    /// In order of arrival, which is the order in which they fall due.
    waiting: Queue<Trace>,
    /// Traces whose root span has come, and the earlier time at which that makes them due.
    hastened: VecDeque<(Timestamp, TraceId)>,
    /// Kept, and still in the store.
    leaving: VecDeque<(TraceId, Chain, Verdict)>,
    remembered: Queue<Decided>,
    store: Store,
    /// The traces of the current batch, under `span-ingest`, until it has been judged.
    in_batch: IndexMap<TraceId, ()>,
    pressure: Pressure,
}

struct Trace {
    arrived: Timestamp,
    summary: Summary,
    spans: Chain,
}

struct Decided {
    arrived: Timestamp,
    summary: Summary,
    verdict: Verdict,
}

impl Processor for TailSampler {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        if self.settings.counts_calls {
            cx.classify(batch);
        }
        let Batch::Traces(groups) = batch else { return Ok(()) };
        if self.settings.decision_wait.is_zero() {
            self.judge_at_once(groups, cx);
        } else {
            self.hold(groups, cx);
        }
        Ok(())
    }

    fn release<'a>(&'a mut self, cx: &mut Context<'a, '_>) -> Option<Batch<'a>> {
        let mut release = Release::default();
        while !release.is_full() {
            let Some((id, chain, verdict)) = self.leaving.front_mut() else {
                let Some((id, due)) = self.next_due(cx) else { break };
                self.decide(id, due, cx);
                continue;
            };
            let tag = |span: &mut Span<'a>| self.judge.tag(span, *verdict, cx.arena);
            self.store.take(*id, chain, &mut release, cx.arena, tag);
            if chain.is_empty() {
                self.leaving.pop_front();
            }
        }
        release.into_batch()
    }

    fn held(&self) -> u64 {
        self.store.spans()
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        watch::diagnose(&self.judge, diagnosis);
        self.pressure.diagnose(&self.judge.id, &self.settings, diagnosis.warnings);
    }

    fn count(&self, counters: &mut Counters<'_>) {
        counters.add("traces_waiting", &[], self.waiting.len() as u64);
        counters.add("traces_waiting_bytes", &[], self.store.bytes() as u64);
        self.pressure.count(counters);
        self.judge.count(counters);
    }
}

impl TailSampler {
    /// Moves the batch's spans into the store. Late ones that are kept stay in the batch.
    fn hold<'a>(&mut self, groups: &mut Groups<'a, Span<'a>>, cx: &mut Context<'a, '_>) {
        self.for_each_origin(groups, |sampler, origin, spans| {
            sampler.waiting.expect(spans.iter().map(|span| span.trace_id));
            sampler.remembered.expect(spans.iter().map(|span| span.trace_id));
            spans.retain_mut(|span| sampler.take_in(span, origin, cx))
        });
        let traces: Vec<_> = self.in_batch.drain(..).map(|(id, _)| id).collect();
        for id in traces {
            self.judge_ingested(id, cx);
        }
    }

    fn for_each_origin<'a>(
        &mut self,
        groups: &mut Groups<'a, Span<'a>>,
        mut each: impl FnMut(&mut Self, &Origin<'a, '_>, &mut Vec<Span<'a>>),
    ) {
        for group in &mut groups.resources {
            let bytes = self.store.enter_resource(&group.shell());
            for scoped in &mut group.scopes {
                self.store.enter_scope(&scoped.shell());
                let origin = Origin { resource: &group.resource, scope: &scoped.scope, bytes };
                self.judge.enter(&origin);
                each(self, &origin, &mut scoped.items);
            }
        }
    }

    /// Says whether the span goes on now.
    fn take_in<'a>(
        &mut self,
        span: &mut Span<'a>,
        origin: &Origin<'a, '_>,
        cx: &mut Context<'a, '_>,
    ) -> bool {
        let id = span.trace_id;
        let trace = match self.waiting.get_mut(id) {
            Some(trace) => trace,
            None if self.remembered.get_mut(id).is_some() => return self.take_late(span, origin, cx),
            None => {
                while self.waiting.is_full(self.settings.num_traces) {
                    self.decide_early(Limit::Traces, cx);
                }
                self.waiting
                    .push(id, Trace { arrived: cx.now, summary: Summary::default(), spans: Chain::default() })
            }
        };
        // Policies come first, since they can leave notes on the span.
        self.judge.see(span, origin, &mut trace.summary, cx.now);
        trace.summary.grow(self.store.append(&mut trace.spans, span));

        if let Some(wait) = self.settings.wait_after_root
            && span.parent_span_id.is_none()
            && cx.now + wait < trace.arrived + self.settings.decision_wait
        {
            self.hastened.push_back((cx.now + wait, id));
        }
        if self.settings.judges_batches {
            self.in_batch.entry(id).or_default();
        }
        if trace.summary.bytes > self.settings.max_trace_bytes {
            self.pressure.too_large += 1;
            self.settle(id, cx, |judge, _| judge.discard(Fate::Vetoed));
        }
        while self.store.is_over(self.settings.max_waiting_bytes) && self.decide_early(Limit::Bytes, cx) {}
        false
    }

    fn take_late<'a>(
        &mut self,
        span: &mut Span<'a>,
        origin: &Origin<'a, '_>,
        cx: &mut Context<'a, '_>,
    ) -> bool {
        let Some(trace) = self.remembered.get_mut(span.trace_id) else { return false };
        let mut own = Summary::default();
        self.judge.see(span, origin, &mut own, cx.now);
        own.grow(self.store.measure(span));
        let due = cx.now + self.settings.decision_wait;
        let verdict = self.judge.judge_late(span.trace_id, &own, &mut trace.summary, trace.verdict, due);
        self.pressure.late(cx.now.since(trace.arrived), trace.verdict.fate, verdict.fate);
        self.judge.tag(span, verdict, cx.arena);
        if !self.judge.passes(verdict) {
            cx.sampled_out.add(1, own.bytes.into());
        }
        self.judge.passes(verdict)
    }

    fn next_due(&mut self, cx: &Context<'_, '_>) -> Option<(TraceId, Timestamp)> {
        while self.hastened.pop_front_if(|(_, id)| self.waiting.get_mut(*id).is_none()).is_some() {}
        let oldest =
            self.waiting.oldest().map(|(id, trace)| (trace.arrived + self.settings.decision_wait, id));
        let (due, id) = oldest.into_iter().chain(self.hastened.front().copied()).min()?;
        (cx.draining || due <= cx.now).then_some((id, due))
    }

    /// Budgets are charged at `due`, and not when the host gets round to asking. So a replay spends
    /// them as the live stream did, and a drain does not spend them all in one instant.
    fn decide(&mut self, id: TraceId, due: Timestamp, cx: &mut Context<'_, '_>) {
        let judged_already = self.settings.judges_batches && !self.in_batch.contains_key(&id);
        self.settle(id, cx, |judge, summary| match judged_already {
            true => judge.expire(),
            false => judge.judge(id, summary, due),
        });
    }

    /// Says whether there was a trace to decide.
    fn decide_early(&mut self, limit: Limit, cx: &mut Context<'_, '_>) -> bool {
        let Some((id, trace)) = self.waiting.oldest() else { return false };
        self.pressure.decided_early(limit, cx.now.since(trace.arrived));
        self.decide(id, trace.arrived + self.settings.decision_wait, cx);
        true
    }

    /// Under `span-ingest`, a batch that settles its trace does so at once, and any other is forgotten.
    fn judge_ingested(&mut self, id: TraceId, cx: &mut Context<'_, '_>) {
        let Some(trace) = self.waiting.get_mut(id) else { return };
        if self.judge.would_settle(id, &trace.summary) {
            let now = cx.now;
            self.settle(id, cx, |judge, summary| judge.judge(id, summary, now));
        } else {
            trace.summary.forget_matches();
        }
    }

    /// Takes a trace out of waiting, and acts on the verdict.
    fn settle(
        &mut self,
        id: TraceId,
        cx: &mut Context<'_, '_>,
        judge: impl FnOnce(&mut Judge, &Summary) -> Verdict,
    ) {
        let Some(Trace { arrived, summary, spans }) = self.waiting.remove(id) else { return };
        let verdict = judge(&mut self.judge, &summary);
        self.store.stop_waiting(&spans);
        if self.judge.passes(verdict) {
            self.leaving.push_back((id, spans, verdict));
        } else {
            cx.sampled_out.add(self.store.discard(spans), summary.bytes.into());
        }
        self.remember(id, Decided { arrived, summary, verdict }, cx);
    }

    fn remember(&mut self, id: TraceId, mut trace: Decided, cx: &mut Context<'_, '_>) {
        self.judge.record(id, &trace.summary, trace.verdict, cx.shared);
        if self.remembered.len() >= self.settings.remembered_decisions
            && let Some((oldest, _)) = self.remembered.oldest()
        {
            self.remembered.remove(oldest);
            self.pressure.forgotten += 1;
        }
        trace.summary.forget_tallies();
        self.remembered.push(id, trace);
    }

    /// With no wait, each batch is judged in place, so that one request in is one request out.
    fn judge_at_once<'a>(&mut self, groups: &mut Groups<'a, Span<'a>>, cx: &mut Context<'a, '_>) {
        let mut traces = IndexMap::<_, (Summary, Verdict)>::with_hasher(self.in_batch.hasher().clone());
        self.for_each_origin(groups, |sampler, origin, spans| {
            for span in spans {
                let (summary, _) = traces.entry(span.trace_id).or_default();
                sampler.judge.see(span, origin, summary, cx.now);
                summary.grow(sampler.store.measure(span));
            }
        });
        for (&id, (summary, verdict)) in &mut traces {
            *verdict = self.judge_part(id, std::mem::take(summary), cx);
        }
        groups.for_each_scope(|_, _, spans| {
            spans.retain_mut(|span| {
                let verdict = traces.get(&span.trace_id).map(|(_, verdict)| *verdict).unwrap_or_default();
                self.judge.tag(span, verdict, cx.arena);
                if !self.judge.passes(verdict) {
                    cx.sampled_out.add(1, self.store.measure(span) as u64);
                }
                self.judge.passes(verdict)
            });
        });
    }

    /// Once one part of a trace is kept, so are the parts after it.
    fn judge_part(&mut self, id: TraceId, summary: Summary, cx: &mut Context<'_, '_>) -> Verdict {
        if let Some(trace) = self.remembered.get_mut(id) {
            let verdict = self.judge.judge_late(id, &summary, &mut trace.summary, trace.verdict, cx.now);
            self.judge.record_part(id, &summary, trace.verdict, verdict, cx.shared);
            trace.verdict = verdict;
            return verdict;
        }
        let verdict = if summary.bytes > self.settings.max_trace_bytes {
            self.pressure.too_large += 1;
            self.judge.discard(Fate::Vetoed)
        } else {
            self.judge.judge(id, &summary, cx.now)
        };
        self.remember(id, Decided { arrived: cx.now, summary, verdict }, cx);
        verdict
    }
}
