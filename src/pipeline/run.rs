//! Takes a batch through processors, and counts what each one does to it.

use super::clock::Clock;
use super::counts::PipelineCounts;
use super::journal::Journal;
use super::outbox::Outbox;
use super::stage::{Losses, Phase, Stage};
use crate::Signal;
use crate::otlp::{Arena, Batch, MAX_BATCH_BYTES};
use crate::processors::{Context, Discarded, Shared};

/// One batch's way through the pipeline.
pub struct Run<'a, 'p> {
    pub arena: &'a Arena,
    pub shared: &'p mut Shared,
    pub clock: &'p Clock,
    pub counts: &'p mut PipelineCounts,
    pub outbox: &'p mut Outbox,
    pub journal: Option<&'p mut Journal>,
    pub phase: Phase,
}

impl<'a> Run<'a, '_> {
    /// Takes the batch through the stages, and puts what is left of it in the outbox.
    pub fn through(
        &mut self,
        stages: impl Iterator<Item = &'a mut Stage>,
        batch: Batch<'a>,
        source_bytes: usize,
    ) {
        let Some(mut batch) = self.apply(stages, batch) else { return };
        if let Batch::Metrics(metrics) = &mut batch {
            self.shared.source_metrics.note(metrics, self.clock.now());
        }
        let expected_bytes = if batch.count() > 0 { source_bytes } else { 0 };
        self.outbox.push(batch, expected_bytes);
    }

    /// None if a processor fails on the batch.
    pub fn apply(
        &mut self,
        stages: impl Iterator<Item = &'a mut Stage>,
        mut batch: Batch<'a>,
    ) -> Option<Batch<'a>> {
        let signal = batch.signal();
        let mut count = batch.count();
        for Stage { id, factory, holds_spans, reached, processor, losses, .. } in stages {
            if let Some(reached) = reached.as_mut().filter(|_| signal == Signal::Traces) {
                reached.extend(batch.clone().encode(0, MAX_BATCH_BYTES).into_iter().map(|part| part.bytes));
            }
            let records = if *holds_spans { self.write_down(id, &batch) } else { 0 };
            let mut cx = self.context();
            let result = processor.process(&mut batch, &mut cx);
            let Context { sampled_out, added, redacted_bytes, .. } = cx;
            self.collect_for_journal(id);
            let counts = self.counts.of(signal);
            if let Err(failure) = result {
                counts.failed += count;
                losses.failed += count;
                losses.last_failure = Some((signal, failure));
                return None;
            }
            let (before, after) = (count + added, batch.count());
            count = after;
            if let Some(journal) = self.journal.as_mut().filter(|_| after + sampled_out.items == 0) {
                journal.all_wait(records);
            }
            if factory.samples {
                self.count_sampled_out(signal, sampled_out, losses);
                continue;
            }
            let filtered = before.saturating_sub(after);
            counts.added += added + after.saturating_sub(before);
            counts.filtered += filtered;
            losses.remove(signal, filtered);
            counts.redacted_bytes += redacted_bytes;
        }
        Some(batch)
    }

    /// Takes what the first stage has due through the others, and says whether there was any.
    pub fn release(&mut self, mut stages: impl Iterator<Item = &'a mut Stage>) -> bool {
        let Some(Stage { id, processor, losses, .. }) = stages.next() else { return false };
        let mut cx = self.context();
        let batch = processor.release(&mut cx);
        let sampled_out = cx.sampled_out;
        self.collect_for_journal(id);
        self.count_sampled_out(Signal::Traces, sampled_out, losses);
        match batch {
            Some(batch @ Batch::Traces(_)) => self.through(stages, batch, 0),
            Some(derived) => {
                self.counts.of(derived.signal()).added += derived.count();
                self.outbox.push(derived, 0);
            }
            None => return false,
        }
        true
    }

    /// Gives a processor state that an earlier pipeline has saved.
    pub fn restore(&mut self, stage: &mut Stage, key: u128, bytes: &[u8]) {
        stage.processor.restore(key, bytes, &mut self.context());
        self.collect_for_journal(&stage.id);
    }

    /// Returns the number of records.
    fn write_down(&mut self, sampler: &str, batch: &Batch<'a>) -> usize {
        let (now, journaled_already) = match self.phase {
            Phase::Recovering { arrived, sampler } => (arrived, sampler),
            _ => (self.clock.now(), None),
        };
        match (&mut self.journal, batch) {
            (Some(journal), Batch::Traces(groups)) => journal.enter(sampler, journaled_already, groups, now),
            _ => 0,
        }
    }

    fn collect_for_journal(&mut self, processor: &str) {
        if let Some(journal) = &mut self.journal {
            journal.collect(processor, self.shared);
        }
    }

    fn context(&mut self) -> Context<'a, '_> {
        let mut cx = Context::new(self.arena, self.shared, self.clock.now());
        cx.wall_time = self.clock.wall_time();
        match self.phase {
            Phase::Running => {}
            Phase::Draining => cx.draining = true,
            Phase::Stopping => cx.stopping = true,
            Phase::Recovering { arrived, .. } => (cx.recovering, cx.now) = (true, arrived),
        }
        cx
    }

    fn count_sampled_out(&mut self, signal: Signal, discarded: Discarded, losses: &mut Losses) {
        let counts = self.counts.of(signal);
        counts.sampled_out += discarded.items;
        counts.sampled_out_bytes += discarded.bytes;
        losses.remove(signal, discarded.items);
    }
}
