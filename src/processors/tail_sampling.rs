//! `tail_sampling`: holds each trace for a while, then keeps or discards it whole.
//!
//! A span is folded into its trace's summary as it arrives and stored as bytes, so a decision parses
//! nothing. `intake` takes spans in, `deciding` says when and how a trace's wait ends, and the [`Evaluator`]
//! asks the policies.

mod config;
mod conversations;
mod deciding;
mod decision;
mod diagnosis;
mod evaluator;
mod intake;
mod origin;
mod policy;
mod seen_attributes;
mod sketch;
mod slab;
mod store;
mod summary;
mod table;
mod timer;
mod trace;
mod wait_stats;

use std::collections::VecDeque;

use self::config::{DecisionWait, SamplerConfig};
use self::conversations::Conversations;
use self::decision::{Attribution, Decision};
use self::evaluator::Evaluator;
use self::policy::PolicyList;
use self::slab::Handle;
use self::store::{LeavingSpans, Release, SpanStore};
use self::table::HandleMap;
use self::timer::Timer;
use self::trace::{Trace, TraceStage};
use self::wait_stats::WaitStats;
use super::{Context, Diagnosis, Factory, Failure, Processor, SavedDecision, Setup, WaitingTraces};
use crate::config::Node;
use crate::hash::Seed;
use crate::otlp::{Batch, TraceId};
use crate::report::Counters;
use crate::{ConfigError, Signal, Timestamp};

pub const FACTORY: Factory =
    Factory { names: &["tail_sampling"], signals: &[Signal::Traces], samples: true, build };

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let (config, policies) = node.table(|table| {
        let config = SamplerConfig::read(table, setup)?;
        let policies = PolicyList::read(table.required("policies")?, &config, setup)?;
        Ok((config, policies))
    })?;
    let seed = setup.options.seed;
    Ok(Box::new(TailSampler {
        evaluator: Evaluator::new(setup.id, policies, &config, seed),
        traces: HandleMap::new(seed),
        timers: Timers {
            first_span: Timer::new(config.wait(DecisionWait::FirstSpan)),
            root: Timer::new(config.wait(DecisionWait::Root)),
            idle: Timer::new(config.wait(DecisionWait::Idle)),
            turn: Timer::new(config.longest_turn_wait()),
        },
        conversations: Conversations::new(config.conversation_idle(), config.remembered_decisions, seed),
        undecided: 0,
        decided: VecDeque::new(),
        leaving: VecDeque::new(),
        store: SpanStore::new(seed),
        stats: WaitStats::default(),
        config,
        seed,
    }))
}

struct TailSampler {
    config: SamplerConfig,
    evaluator: Evaluator,
    /// Undecided traces, and decided ones for their late spans.
    traces: HandleMap<TraceId, Trace>,
    timers: Timers,
    conversations: Conversations,
    undecided: usize,
    /// Oldest first.
    decided: VecDeque<Handle>,
    /// Kept, and still in the store.
    leaving: VecDeque<KeptTrace>,
    store: SpanStore,
    stats: WaitStats,
    seed: Seed,
}

struct Timers {
    first_span: Timer,
    root: Timer,
    idle: Timer,
    /// Bounds the wait for a conversation. The others stop when the policies vote.
    turn: Timer,
}

struct KeptTrace {
    id: TraceId,
    spans: LeavingSpans,
    decision: Decision,
    by: Option<Attribution>,
}

impl Processor for TailSampler {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        if self.evaluator.needs.calls {
            cx.classify(batch);
        }
        let Batch::Traces(groups) = batch else { return Ok(()) };
        self.evaluator.arrive(groups, cx.now);
        if self.config.holds_spans() {
            self.hold(groups, cx);
        } else {
            self.decide_in_place(groups, cx);
        }
        self.forget_old_decisions();
        Ok(())
    }

    fn release<'a>(&'a mut self, cx: &mut Context<'a, '_>) -> Option<Batch<'a>> {
        let mut release = Release::default();
        while !release.is_full() {
            let Some(kept) = self.leaving.front_mut() else {
                if self.decide_next_due(cx) {
                    continue;
                }
                break;
            };
            let mut stamp = self.evaluator.stamp(kept.decision, kept.by, cx.arena);
            self.store.take(&mut kept.spans, &mut release, cx.arena, |span| {
                span.trace_id = kept.id;
                stamp(span);
            });
            if kept.spans.is_empty() {
                self.leaving.pop_front();
            }
        }
        self.forget_old_decisions();
        release.into_batch()
    }

    fn held(&self) -> u64 {
        self.store.spans()
    }

    fn waiting_traces(&mut self) -> Option<&mut dyn WaitingTraces> {
        self.config.holds_spans().then_some(self)
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        diagnosis::diagnose(&self.evaluator, self.stats.cut, diagnosis);
        self.stats.diagnose(&self.evaluator.id, &self.config, diagnosis.warnings);
    }

    fn count(&self, counters: &mut Counters<'_>) {
        counters.add("traces_waiting", &[], self.undecided as u64);
        counters.add("traces_waiting_bytes", &[], self.store.waiting_bytes() as u64);
        self.stats.count(counters);
        self.evaluator.count(counters);
    }
}

impl WaitingTraces for TailSampler {
    fn oldest_arrival(&self) -> Option<Timestamp> {
        self.timers.turn.oldest().or(self.timers.first_span.oldest()).map(|(started, _)| started)
    }

    fn is_waiting(&self, id: TraceId) -> bool {
        let trace = self.traces.find(&id).and_then(|handle| self.traces.get(handle));
        trace.is_some_and(|(_, trace)| !matches!(trace.stage, TraceStage::Decided { .. }))
    }

    fn waiting_bytes(&self) -> usize {
        self.store.waiting_bytes()
    }

    fn restore(&mut self, saved: &SavedDecision, now: Timestamp) {
        let Some((decision, conversation)) = Decision::load(&saved.detail) else { return };
        if let Some(key) = conversation.filter(|_| self.config.keep_together.is_some()) {
            self.conversations.restore(key, now);
        }
        let stage = TraceStage::Decided { decision, by: None, was_cut: false };
        match self.traces.find(&saved.trace_id).and_then(|handle| self.traces.get_mut(handle)) {
            Some((_, Trace { stage: known @ TraceStage::Decided { .. }, .. })) => *known = stage,
            Some(_) => {}
            None => self.decided.push_back(self.traces.insert(saved.trace_id, Trace::new(stage, now))),
        }
    }
}

impl TailSampler {
    /// This is done only at the end of a call, so that a handle stays good throughout one.
    fn forget_old_decisions(&mut self) {
        while self.decided.len() > self.config.remembered_decisions
            && let Some(oldest) = self.decided.pop_front()
        {
            self.traces.remove(oldest);
            self.stats.forgotten += 1;
        }
    }
}
