//! Takes a batch through processors, and counts what each one does to it.

use super::clock::Clock;
use super::content_check::ContentCheck;
use super::counts::PipelineCounts;
use super::outbox::Outbox;
use crate::declarations::Declarations;
use crate::otlp::{Arena, Batch};
use crate::processors::{Context, Diagnosis, Factory, Failure, Processor, Shared};
use crate::report::Counters;
use crate::wording::{counted, quoted};
use crate::{Counter, Signal, Warning};

/// A processor in its place.
pub struct Stage {
    pub id: String,
    pub factory: &'static Factory,
    pub declarations: Declarations,
    processor: Box<dyn Processor>,
    losses: Losses,
}

#[derive(Default)]
struct Losses {
    /// By signal.
    removed: [u64; 3],
    failed: u64,
    last_failure: Option<(Signal, Failure)>,
}

impl Stage {
    pub fn new(
        id: &str,
        factory: &'static Factory,
        declarations: Declarations,
        processor: Box<dyn Processor>,
    ) -> Self {
        Self { id: id.to_owned(), factory, declarations, processor, losses: Losses::default() }
    }

    pub fn watch(&mut self, batch: &Batch<'_>) {
        if let Batch::Metrics(metrics) = batch {
            self.processor.watch_metrics(metrics);
        }
    }

    pub fn processor_mut(&mut self) -> &mut dyn Processor {
        &mut *self.processor
    }

    pub fn count(&self, rows: &mut Vec<Counter>) {
        let mut counters = Counters { rows, processor: &self.id };
        for (signal, removed) in
            Signal::ALL.into_iter().zip(self.losses.removed).filter(|(_, removed)| *removed > 0)
        {
            counters.add("items_removed_total", &[("signal", signal.name())], removed);
        }
        for rules in
            self.declarations.rules.chunk_by(|a, b| (a.noun, a.position.line) == (b.noun, b.position.line))
        {
            let Some(rule) = rules.first() else { continue };
            let (name, line) =
                (format!("{}s_applied_total", rule.noun), format!("line {}", rule.position.line));
            counters.add(&name, &[("at", &line)], rules.iter().map(|rule| rule.fired.times()).sum());
        }
        self.processor.count(&mut counters);
    }

    pub fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        if let Some((signal, Failure(reason))) = &self.losses.last_failure {
            let lost = counted(self.losses.failed, signal.item());
            let message = format!("{} failed, and lost whole batches: {lost} so far", quoted(&self.id));
            let help = "short of a limit, error_mode: ignore skips what fails, and keeps the batch";
            diagnosis
                .warnings
                .push(Warning::new("batch_failed", &self.id, message).evidence(reason).help(help));
        }
        self.processor.diagnose(diagnosis);
    }
}

/// One batch's way through the pipeline.
pub struct Run<'a, 'p> {
    pub arena: &'a Arena,
    pub shared: &'p mut Shared,
    pub clock: &'p Clock,
    pub counts: &'p mut PipelineCounts,
    pub outbox: &'p mut Outbox,
    pub content_checks: &'p mut [ContentCheck],
    pub draining: bool,
}

impl<'a> Run<'a, '_> {
    /// Takes the batch through the stages, and puts what is left of it in the outbox.
    pub fn through(
        &mut self,
        stages: impl Iterator<Item = &'a mut Stage>,
        mut batch: Batch<'a>,
        source_bytes: usize,
    ) {
        let signal = batch.signal();
        let mut count = batch.count();
        for Stage { factory, processor, losses, .. } in stages {
            let mut cx = self.context();
            let result = processor.process(&mut batch, &mut cx);
            let Context { newly_held, added, .. } = cx;
            if let Err(failure) = result {
                self.counts.of(signal).failed += count;
                losses.failed += count;
                losses.last_failure = Some((signal, failure));
                return;
            }
            self.counts.of(signal).added += added;
            let before = added + std::mem::replace(&mut count, batch.count());
            self.count(signal, factory, losses, before as i64 - count as i64, newly_held);
        }
        self.content_checks.iter_mut().for_each(|check| check.look_at(&batch));
        self.outbox.push(batch, if count > 0 { source_bytes } else { 0 }, self.counts);
    }

    /// Takes what the first stage has due through the others, and says whether there was any.
    pub fn release(&mut self, mut stages: impl Iterator<Item = &'a mut Stage>) -> bool {
        let Some(Stage { factory, processor, losses, .. }) = stages.next() else { return false };
        let mut cx = self.context();
        let batch = processor.release(&mut cx);
        let newly_held = cx.newly_held;
        let (signal, count) =
            batch.as_ref().map_or((Signal::Traces, 0), |batch| (batch.signal(), batch.count()));
        self.count(signal, factory, losses, -(count as i64), newly_held);
        match batch {
            Some(batch @ Batch::Traces(_)) => self.through(stages, batch, 0),
            Some(derived) => self.outbox.push(derived, 0, self.counts),
            None => return false,
        }
        true
    }

    fn context(&mut self) -> Context<'a, '_> {
        let (now, wall_time) = (self.clock.now(), self.clock.wall_time());
        Context {
            arena: self.arena,
            shared: self.shared,
            now,
            wall_time,
            draining: self.draining,
            newly_held: 0,
            added: 0,
        }
    }

    /// Of the items `taken` from the stream, those that the stage does not hold are gone.
    fn count(&mut self, signal: Signal, factory: &Factory, losses: &mut Losses, taken: i64, newly_held: i64) {
        let counts = self.counts.of(signal);
        counts.held += newly_held;
        let Ok(gone) = u64::try_from(taken - newly_held) else {
            counts.added += taken.abs_diff(newly_held);
            return;
        };
        *(if factory.samples { &mut counts.sampled_out } else { &mut counts.filtered }) += gone;
        if let Some(removed) = losses.removed.get_mut(signal as usize) {
            *removed += gone;
        }
    }
}
