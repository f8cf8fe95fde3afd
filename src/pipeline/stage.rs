//! Takes a batch through processors, and counts what each one does to it.

use super::clock::Clock;
use super::content_size::content_size;
use super::counts::PipelineCounts;
use super::outbox::Outbox;
use crate::declarations::Declarations;
use crate::otlp::{Arena, Batch};
use crate::processors::{Context, Diagnosis, Discarded, Factory, Failure, KeyReaders, Processor, Shared};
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

impl Losses {
    fn remove(&mut self, signal: Signal, count: u64) {
        if let Some(removed) = self.removed.get_mut(signal as usize) {
            *removed += count;
        }
    }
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

    pub fn learn_readers(&mut self, readers: KeyReaders) {
        self.processor.learn_readers(readers);
    }

    pub fn held(&self) -> u64 {
        self.processor.held()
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
            let warning = Warning::new("batch_failed", &self.id, message).evidence(reason).help(help);
            diagnosis.warnings.push(warning.past_events(self.losses.failed));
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
    pub draining: bool,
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
        for Stage { factory, processor, losses, .. } in stages {
            let size_before = factory.names.contains(&"genai_redact").then(|| content_size(&batch));
            let mut cx = self.context();
            let result = processor.process(&mut batch, &mut cx);
            let Context { sampled_out, added, .. } = cx;
            let counts = self.counts.of(signal);
            if let Err(failure) = result {
                counts.failed += count;
                losses.failed += count;
                losses.last_failure = Some((signal, failure));
                return None;
            }
            let (before, after) = (count + added, batch.count());
            count = after;
            if factory.samples {
                self.count_sampled_out(signal, sampled_out, losses);
                continue;
            }
            let filtered = before.saturating_sub(after);
            counts.added += added + after.saturating_sub(before);
            counts.filtered += filtered;
            losses.remove(signal, filtered);
            if let Some(size) = size_before {
                counts.redacted_bytes += size.saturating_sub(content_size(&batch)) as u64;
            }
        }
        Some(batch)
    }

    /// Takes what the first stage has due through the others, and says whether there was any.
    pub fn release(&mut self, mut stages: impl Iterator<Item = &'a mut Stage>) -> bool {
        let Some(Stage { processor, losses, .. }) = stages.next() else { return false };
        let mut cx = self.context();
        let batch = processor.release(&mut cx);
        let sampled_out = cx.sampled_out;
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

    fn context(&mut self) -> Context<'a, '_> {
        let (wall_time, draining) = (self.clock.wall_time(), self.draining);
        Context { wall_time, draining, ..Context::new(self.arena, self.shared, self.clock.now()) }
    }

    fn count_sampled_out(&mut self, signal: Signal, discarded: Discarded, losses: &mut Losses) {
        let counts = self.counts.of(signal);
        counts.sampled_out += discarded.items;
        counts.sampled_out_bytes += discarded.bytes;
        losses.remove(signal, discarded.items);
    }
}
