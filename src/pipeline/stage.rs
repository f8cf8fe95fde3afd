//! A processor in its place in a pipeline, with what it has removed and lost.

use crate::declarations::Declarations;
use crate::processors::{Diagnosis, Factory, Failure, KeyReaders, Processor, WaitingTraces};
use crate::report::Counters;
use crate::wording::{counted, quoted};
use crate::{Counter, Signal, Timestamp, Warning};

pub struct Stage {
    pub id: String,
    pub factory: &'static Factory,
    pub declarations: Declarations,
    /// Spans wait in it until their trace is decided.
    pub holds_spans: bool,
    /// The spans that have reached it, as protobuf. They are kept only if the inspector asks.
    pub reached: Option<Vec<Vec<u8>>>,
    pub(super) processor: Box<dyn Processor>,
    pub(super) losses: Losses,
}

#[derive(Default)]
pub(super) struct Losses {
    /// By signal.
    removed: [u64; 3],
    pub failed: u64,
    pub last_failure: Option<(Signal, Failure)>,
}

impl Losses {
    pub fn remove(&mut self, signal: Signal, count: u64) {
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
        mut processor: Box<dyn Processor>,
    ) -> Self {
        let holds_spans = processor.waiting_traces().is_some();
        Self {
            id: id.to_owned(),
            factory,
            declarations,
            holds_spans,
            reached: None,
            processor,
            losses: Losses::default(),
        }
    }

    pub fn learn_readers(&mut self, readers: KeyReaders) {
        self.processor.learn_readers(readers);
    }

    pub fn held(&self) -> u64 {
        self.processor.held()
    }

    pub fn waiting_traces(&mut self) -> Option<&mut dyn WaitingTraces> {
        self.processor.waiting_traces()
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Running,
    /// Everything is due.
    Draining,
    /// What the journal does not keep is due.
    Stopping,
    /// The batch comes from the journal, where it waited for the sampler that is now at this place.
    Recovering {
        arrived: Timestamp,
        sampler: Option<usize>,
    },
}
