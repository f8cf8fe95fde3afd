//! One module for each type of processor, and what they have in common.

mod attributes;
mod cumulative_to_delta;
mod filter;
mod genai;
mod genai_cost;
mod genai_metrics;
mod genai_redact;
mod metrics_transform;
mod probabilistic_sampler;
mod resource;
mod saved_state;
mod setup;
mod tail_sampling;
mod transform;
mod waiting_traces;

pub use genai_redact::{ContentAudit, KeyReaders};
pub use saved_state::SavedState;
pub use setup::Setup;
pub use waiting_traces::{SavedDecision, WaitingTraces};

use crate::config::{ConfigError, Node};
pub use crate::declarations::{Access, Key};
use crate::genai::content::ModelScopes;
use crate::genai::{KeyIndex, SourceMetrics};
use crate::hash::Seed;
use crate::otlp::{Arena, Batch, TraceId};
use crate::report::Counters;
use crate::trace_table::TraceTable;
use crate::{Signal, Timestamp, Warning};

/// Every type of processor that a config can name.
pub const FACTORIES: &[Factory] = &[
    // Ours.
    genai::FACTORY,
    genai_cost::FACTORY,
    genai_redact::FACTORY,
    genai_metrics::FACTORY,
    // The Collector's, for editing.
    attributes::FACTORY,
    cumulative_to_delta::FACTORY,
    filter::FACTORY,
    metrics_transform::FACTORY,
    resource::FACTORY,
    transform::FACTORY,
    // The Collector's, for sampling.
    probabilistic_sampler::FACTORY,
    tail_sampling::FACTORY,
];

pub struct Factory {
    /// The current name, then older spellings.
    pub names: &'static [&'static str],
    pub signals: &'static [Signal],
    /// Whether the items that it removes count as sampled out, and not as filtered.
    pub samples: bool,
    pub build: Build,
}

/// The node is null if the config gives no settings.
type Build = fn(&Node, &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError>;

/// One step of a pipeline. One instance serves all the signals whose pipelines list it.
///
/// A sampler counts what it discards and what it holds. What any other processor takes out of a batch
/// counts as filtered. So a processor cannot lose an item without the counts showing it.
pub trait Processor: Send {
    /// Edits the batch in place. `self` is borrowed for as long as the batch lives, so an edit can
    /// point at text in the config.
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure>;

    /// A batch that has become due, of a few MiB at most. It is called until it gives none. Spans go
    /// on through the later processors; metrics made from spans leave at once.
    fn release<'a>(&'a mut self, _cx: &mut Context<'a, '_>) -> Option<Batch<'a>> {
        None
    }

    /// Tells a redaction, before any data, which keys the rest of its pipeline needs.
    fn learn_readers(&mut self, _readers: KeyReaders) {}

    /// How many spans it holds now.
    fn held(&self) -> u64 {
        0
    }

    fn waiting_traces(&mut self) -> Option<&mut dyn WaitingTraces> {
        None
    }

    /// Takes back what a processor of this type has put in [`Shared::saved_state`] in an earlier pipeline.
    /// The key stays there until it is removed.
    fn restore(&mut self, _key: u128, _bytes: &[u8], _cx: &mut Context<'_, '_>) {}

    /// Adds the warnings that are active, a bounded number. The pipeline works out which are new and
    /// which have cleared, by their code and subject.
    fn diagnose(&self, _diagnosis: &mut Diagnosis<'_>) {}

    fn count(&self, _counters: &mut Counters<'_>) {}
}

/// Loses the whole batch, as `error_mode: propagate` asks. The text says why, without quoting content.
#[derive(Debug)]
pub struct Failure(pub String);

/// What a processor has to hand during one call.
pub struct Context<'a, 'p> {
    pub arena: &'a Arena,
    pub shared: &'p mut Shared,
    /// For measuring waits: it never goes backwards, even when the host's clock does.
    pub now: Timestamp,
    /// For stamping new data: the host's clock, or the replay's.
    pub wall_time: Timestamp,
    /// Everything is due.
    pub draining: bool,
    /// The host is about to stop. What the journal keeps goes on waiting, and all else is due.
    pub stopping: bool,
    /// The batch comes from the journal, and `now` is when it first came.
    pub recovering: bool,
    /// What a sampler has discarded in this call.
    pub sampled_out: Discarded,
    /// The data points that it has made in this call, so that they do not hide others that it removed.
    pub added: u64,
    /// How much smaller redaction has made the batch.
    pub redacted_bytes: u64,
}

impl<'a, 'p> Context<'a, 'p> {
    pub fn new(arena: &'a Arena, shared: &'p mut Shared, now: Timestamp) -> Self {
        let sampled_out = Discarded::default();
        Self {
            arena,
            shared,
            now,
            wall_time: now,
            draining: false,
            stopping: false,
            recovering: false,
            sampled_out,
            added: 0,
            redacted_bytes: 0,
        }
    }

    /// Writes in the notes of each item what it adds to totals, unless an earlier processor has.
    pub fn classify(&mut self, batch: &mut Batch<'_>) {
        self.shared.traces.classify(batch, &mut self.shared.keys, self.now);
    }
}

#[derive(Clone, Copy, Default)]
pub struct Discarded {
    pub items: u64,
    /// As protobuf.
    pub bytes: u64,
}

impl Discarded {
    pub fn add(&mut self, items: u64, bytes: u64) {
        self.items += items;
        self.bytes += bytes;
    }
}

pub struct Diagnosis<'p> {
    pub warnings: &'p mut Vec<Warning>,
    pub now: Timestamp,
    /// The input has ended, so there is no more evidence to wait for.
    pub at_end: bool,
}

/// State that the processors of one pipeline have in common.
pub struct Shared {
    pub keys: KeyIndex,
    pub traces: TraceTable,
    pub model_scopes: ModelScopes,
    pub source_metrics: SourceMetrics,
    /// Each tail sampling decision, if an inspection has asked for them.
    pub decisions: Option<Vec<PolicyMatches>>,
    /// Each decision as it is made, if there is a journal.
    pub saved_decisions: Option<Vec<SavedDecision>>,
    pub saved_state: SavedState,
}

impl Shared {
    pub fn new(seed: Seed) -> Self {
        Self {
            keys: KeyIndex::new(seed),
            traces: TraceTable::new(seed),
            model_scopes: ModelScopes::new(seed),
            source_metrics: SourceMetrics::default(),
            decisions: None,
            saved_decisions: None,
            saved_state: SavedState::default(),
        }
    }
}

pub struct PolicyMatches {
    pub trace_id: TraceId,
    /// The names of the policies that matched, shadow and `drop` policies too.
    pub matched: Vec<String>,
}
