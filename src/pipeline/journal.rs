//! Writes down what waits, so that another pipeline can take over from this one at any moment.
//!
//! The journal is a set of records under numbered keys. The host stores them and knows nothing of what
//! they hold. They depend on no config, seed or build, since the next pipeline may have others.

mod decisions;
mod head;
mod placement;
mod record;
mod recovery;
mod retention;
mod spans;
mod state;

use std::collections::VecDeque;
use std::time::Duration;

use self::decisions::DecisionLog;
use self::head::Head;
use self::placement::JournaledSampler;
use self::record::{RecordKind, Records};
use self::recovery::Recovery;
use self::retention::{Retention, StoredSpans};
use self::spans::SpansHeader;
use self::state::{StateLog, StateRecord};
use super::Stage;
use super::plan::Plan;
use crate::otlp::{Groups, Span};
use crate::processors::Shared;
use crate::wording::counted;
use crate::{ConfigError, Counter, Pipeline, Signal, Timestamp, Warning};

/// While something waits, the head keeps up with the clock this closely.
const CLOCK_PRECISION: Duration = Duration::from_millis(500);

/// What the host must do to bring the stored journal up to date.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct JournalChanges {
    /// The size of all records, after these changes.
    pub bytes: u64,
    /// Keys, and the bytes to store under them.
    pub writes: Vec<(u64, Vec<u8>)>,
    /// Keys whose records are no longer needed.
    pub deletes: Vec<u64>,
    /// Keys whose records, where they exist, must go to [`Pipeline::load_record`] in this order, before
    /// the next call of [`Pipeline::sync_journal`].
    pub reads: Vec<u64>,
}

/// A journal that this pipeline cannot take over. It has not been changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// A later release has written it.
    #[error(
        "the journal has version {0}, and this release reads version {own}; it is left as it is: run the \
         release that wrote it until it has drained",
        own = record::VERSION
    )]
    LaterVersion(u8),
    /// Its spans have nowhere to go.
    #[error("spans wait in the journal, and the config has no traces pipeline for them")]
    NoTracesPipeline,
}

pub(super) struct Journal {
    samplers: Vec<JournaledSampler>,
    /// Some until the records of the earlier pipeline have been read.
    recovery: Option<Recovery>,
    records: Records,
    head: Head,
    decisions: DecisionLog,
    state: StateLog,
    retention: Retention,
    /// Spans that have entered a sampler since the last sync.
    entered: Vec<Entered>,
    checkpoints: VecDeque<Checkpoint>,
    batches_returned: u64,
    /// Every span that has been decided has also been returned.
    is_settled: bool,
    recovered_spans: u64,
    damaged_records: u64,
}

struct Entered {
    key: u64,
    record: Vec<u8>,
    /// Otherwise the record may have late spans, which the sampler has dealt with at once.
    all_wait: bool,
}

/// What is done with once the first `batches` of the output have been delivered.
struct Checkpoint {
    batches: u64,
    decisions: u64,
    first_waiting: u64,
    removed_state: Vec<u64>,
}

impl Journal {
    pub fn new(traces_stages: &[&Stage]) -> Result<Self, ConfigError> {
        Ok(Self {
            samplers: placement::journaled_samplers(traces_stages)?,
            recovery: Some(Recovery::new()),
            records: Records::default(),
            head: Head::default(),
            decisions: DecisionLog::default(),
            state: StateLog::default(),
            retention: Retention::default(),
            entered: Vec::new(),
            checkpoints: VecDeque::new(),
            batches_returned: 0,
            is_settled: false,
            recovered_spans: 0,
            damaged_records: 0,
        })
    }

    pub fn is_recovering(&self) -> bool {
        self.recovery.is_some()
    }

    /// Writes down spans that are about to enter a sampler, unless that is the one at the place `except`.
    /// Returns the number of records.
    pub fn enter<'a>(
        &mut self,
        id: &str,
        except: Option<usize>,
        groups: &Groups<'a, Span<'a>>,
        arrived: Timestamp,
    ) -> usize {
        let Some(sampler) = self.samplers.iter().find(|own| own.id == id && Some(own.position) != except)
        else {
            return 0;
        };
        let header = SpansHeader {
            arrived,
            decisions_before: self.decisions.made,
            sampler: id.as_bytes(),
            next_processor: sampler.next_processor.as_bytes(),
            is_redacted: sampler.is_redacted,
        };
        let stored =
            StoredSpans { arrived, decisions_before: header.decisions_before, position: sampler.position };
        let before = self.entered.len();
        for record in spans::encode(&header, groups) {
            let key = self.records.new_key(RecordKind::Spans);
            self.retention.add(key, stored);
            self.entered.push(Entered { key, record, all_wait: false });
        }
        self.entered.len() - before
    }

    /// The sampler has taken all the spans of the latest records, which need no checking then.
    pub fn all_wait(&mut self, records: usize) {
        self.entered.iter_mut().rev().take(records).for_each(|entered| entered.all_wait = true);
    }

    /// Takes over the decisions and the state that a processor has just left in `shared`.
    pub fn collect(&mut self, processor: &str, shared: &mut Shared) {
        for decision in shared.saved_decisions.iter_mut().flat_map(|decisions| decisions.drain(..)) {
            self.decisions.add(processor, &decision, &mut self.records);
        }
        for (key, bytes) in shared.saved_state.take_changes() {
            match bytes {
                Some(bytes) => {
                    self.state.put(&StateRecord { processor, key, bytes: &bytes }, &mut self.records)
                }
                None => self.state.remove(processor, key),
            }
        }
    }

    pub fn note_output(&mut self, batches: usize, more: bool) {
        self.batches_returned += batches as u64;
        self.is_settled = !more && !self.is_recovering();
    }

    fn sync(&mut self, delivered: u64, now: Timestamp, plan: &mut Plan) -> JournalChanges {
        let written_bytes = self.write_entered(plan);
        self.decisions.write(&mut self.records);
        let (mut oldest_arrival, mut waiting_bytes) = (None, 0);
        for sampler in plan.stages.iter_mut().filter_map(|stage| stage.waiting_traces()) {
            oldest_arrival = oldest_arrival.into_iter().chain(sampler.oldest_arrival()).min();
            waiting_bytes += sampler.waiting_bytes() as u64;
        }
        if self.is_settled {
            self.add_checkpoint(oldest_arrival);
        }
        self.confirm(delivered);
        self.decisions.trim(&mut self.records, || self.retention.oldest_decision_needed());
        self.write_head(now);

        // While many traces leave at once, as in a drain, whole records are about to go.
        let reads = match self.is_settled {
            true => self.retention.next_to_compact(waiting_bytes, written_bytes, &self.records),
            false => Vec::new(),
        };
        let mut changes = JournalChanges { bytes: self.bytes(), reads, ..JournalChanges::default() };
        for (key, bytes) in self.records.take_changes() {
            match bytes {
                Some(bytes) => changes.writes.push((key, bytes)),
                None => changes.deletes.push(key),
            }
        }
        changes
    }

    fn write_entered(&mut self, plan: &mut Plan) -> u64 {
        let mut bytes = 0;
        for Entered { key, record, all_wait } in self.entered.drain(..) {
            bytes += record.len() as u64;
            let fields = record::fields(&record);
            if all_wait || self.retention.compact((key, fields), &mut self.decisions, plan, &mut self.records)
            {
                self.records.write(key, record);
            }
        }
        bytes
    }

    fn add_checkpoint(&mut self, oldest_arrival: Option<Timestamp>) {
        let batches = self.batches_returned;
        let replaced = self.checkpoints.pop_back_if(|last| last.batches == batches);
        let mut removed_state = replaced.map(|last| last.removed_state).unwrap_or_default();
        removed_state.append(&mut self.state.removed);
        let first_waiting = self.retention.first_waiting(oldest_arrival, &self.records);
        self.checkpoints.push_back(Checkpoint {
            batches,
            decisions: self.decisions.made,
            first_waiting,
            removed_state,
        });
    }

    fn confirm(&mut self, delivered: u64) {
        while let Some(reached) = self.checkpoints.pop_front_if(|checkpoint| checkpoint.batches <= delivered)
        {
            self.decisions.confirm(reached.decisions);
            self.retention.delete_before(reached.first_waiting, &mut self.records);
            reached.removed_state.into_iter().for_each(|key| self.records.delete(key));
        }
    }

    /// A pipeline in which nothing happens and nothing waits writes nothing.
    fn write_head(&mut self, now: Timestamp) {
        let waits = self.records.bytes(RecordKind::Spans) + self.records.bytes(RecordKind::State) > 0;
        let is_behind = waits && now.since(self.head.now) >= CLOCK_PRECISION;
        if is_behind
            || self.records.has_changes()
            || self.head.decisions_delivered != self.decisions.delivered
        {
            self.head = Head {
                now,
                decisions_made: self.decisions.made,
                decisions_delivered: self.decisions.delivered,
                ranges: RecordKind::ALL.into_iter().skip(1).map(|kind| self.records.range(kind)).collect(),
            };
            head::KEYS.into_iter().for_each(|key| self.records.write(key, self.head.encode()));
        }
    }

    fn bytes(&self) -> u64 {
        RecordKind::ALL.into_iter().map(|kind| self.records.bytes(kind)).sum()
    }

    pub fn counters(&self) -> [Counter; 3] {
        let figures = [
            ("journal_bytes", self.bytes()),
            ("journal_records_damaged_total", self.damaged_records),
            ("spans_recovered_total", self.recovered_spans),
        ];
        figures.map(|(name, value)| Counter {
            name: name.to_owned(),
            labels: Vec::new(),
            value: value as f64,
        })
    }

    pub fn diagnose(&self, warnings: &mut Vec<Warning>) {
        if self.recovered_spans > 0 {
            let message = format!("took over {} from the journal", counted(self.recovered_spans, "span"));
            warnings.push(Warning::note("journal_recovered", "journal", message));
        }
        if self.damaged_records > 0 {
            let message =
                format!("skipped {} of the journal", counted(self.damaged_records, "damaged record"));
            let warning = Warning::new("journal_damaged", "journal", message)
                .evidence("the spans in them are lost")
                .help("check the disk; if the machine failed, fsync: true in file_storage prevents this");
            warnings.push(warning.past_events(self.damaged_records));
        }
    }
}

impl Pipeline {
    /// Whether the config has a sampler in which spans wait. Without a journal, a crash loses them.
    pub fn holds_spans(&self) -> bool {
        self.stages(Signal::Traces).iter().any(|stage| stage.holds_spans)
    }

    /// Returns how the stored journal must change. It needs [`Options::set_journal`](crate::Options::set_journal).
    ///
    /// - At the start, call it until it asks for no [`reads`](JournalChanges::reads). The pipeline has then
    ///   taken over what the last one left.
    /// - Call it after each later call that gives output, and store the changes together, before you send that
    ///   output. Answer a sender once the changes are stored and the output has been delivered.
    ///
    /// `delivered` counts the batches that this pipeline has returned, from its first on, up to the first one
    /// that a crash could still lose.
    ///
    /// ```
    /// use std::collections::HashMap;
    ///
    /// use spansieve::{Encoding, JournalError, Options, Pipeline, Signal};
    ///
    /// fn sync(pipeline: &mut Pipeline, disk: &mut HashMap<u64, Vec<u8>>) -> Result<(), JournalError> {
    ///     loop {
    ///         let changes = pipeline.sync_journal(0)?;
    ///         disk.extend(changes.writes);
    ///         disk.retain(|key, _| !changes.deletes.contains(key));
    ///         if changes.reads.is_empty() {
    ///             return Ok(());
    ///         }
    ///         for (key, bytes) in changes.reads.iter().filter_map(|key| disk.get_key_value(key)) {
    ///             pipeline.load_record(*key, bytes);
    ///         }
    ///     }
    /// }
    ///
    /// let config = "processors: {tail_sampling: {policies: [{name: all, type: always_sample}]}}";
    /// let mut disk = HashMap::new();
    /// let mut first = Pipeline::new(config, Options::new(7).set_journal(true))?;
    /// sync(&mut first, &mut disk)?;
    /// let request = br#"{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "chat"}]}]}]}"#;
    /// first.process(Signal::Traces, Encoding::Json, request, None)?;
    /// sync(&mut first, &mut disk)?;
    ///
    /// let mut second = Pipeline::new(config, Options::new(8).set_journal(true))?;
    /// sync(&mut second, &mut disk)?;
    /// assert_eq!(second.drain(None).batches.len(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sync_journal(&mut self, delivered: u64) -> Result<JournalChanges, JournalError> {
        let reads = self.next_to_recover()?;
        Ok(match &mut self.journal {
            Some(journal) if reads.is_empty() => journal.sync(delivered, self.clock.now(), &mut self.plan),
            _ => JournalChanges { reads, ..JournalChanges::default() },
        })
    }

    /// Supplies a record that [`sync_journal`](Self::sync_journal) has asked for.
    pub fn load_record(&mut self, key: u64, bytes: &[u8]) {
        match &mut self.journal {
            Some(journal) if journal.is_recovering() => self.recover_record(key, bytes),
            // A record that is damaged stays. Its spans are still in memory, and a recovery would count it.
            Some(Journal { retention, decisions, records, .. }) => {
                if let Ok(fields) = record::open(key, bytes) {
                    retention.compact((key, fields), decisions, &mut self.plan, records);
                }
            }
            None => {}
        }
    }
}
