//! Runs a config's processors over batches, and keeps the counts.

mod active_warnings;
mod clock;
mod counts;
mod journal;
mod outbox;
pub(crate) mod plan;
mod run;
mod stage;

use std::borrow::Cow;

use self::active_warnings::ActiveWarnings;
use self::clock::Clock;
use self::counts::PipelineCounts;
use self::journal::Journal;
pub use self::journal::{JournalChanges, JournalError};
use self::outbox::Outbox;
use self::plan::Plan;
use self::run::Run;
use self::stage::Phase;
pub(crate) use self::stage::Stage;
use crate::otlp::{Arena, Batch, MAX_BATCH_BYTES, Malformed, json};
use crate::processors::{Diagnosis, SavedState, Shared};
use crate::{ConfigError, Encoding, Options, Report, Signal, Timestamp, Warning};

/// A config's processors, running.
///
/// 1. Make one with [`new`](Self::new).
/// 2. Hand each OTLP request to [`process`](Self::process).
/// 3. On a live stream, call [`tick`](Self::tick) about once a second.
/// 4. Call [`drain`](Self::drain) at the end of the input, or at shutdown.
///
/// Each of these returns an [`Output`]: send its batches on, show its warnings, and while it has
/// [`more`](Output::more), call `tick` (or `drain`, when draining) again. After every call the counts
/// in the [`report`](Self::report) balance:
/// received + added = emitted + sampled out + filtered + failed + held, where only metrics are ever
/// added.
///
/// A host with storage can keep what waits across a restart: see [`sync_journal`](Self::sync_journal).
///
/// A live host passes its clock as `now`. A host that replays files passes none, and the clock then
/// follows each batch's median timestamp, so that a replay repeats exactly.
///
/// ```
/// use spansieve::{Encoding, Options, Pipeline, Signal};
///
/// let config = "processors: {tail_sampling: {policies: [{name: all, type: always_sample}]}}";
/// let mut pipeline = Pipeline::new(config, &Options::new(7))?;
///
/// let request = br#"{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "chat"}]}]}]}"#;
/// let output = pipeline.process(Signal::Traces, Encoding::Json, request, None)?;
/// assert!(output.batches.is_empty(), "the span waits for the rest of its trace");
///
/// assert_eq!(pipeline.drain(None).batches.len(), 1);
/// assert_eq!(pipeline.report().total("spans_emitted_total"), 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pipeline {
    plan: Plan,
    pub(crate) shared: Shared,
    clock: Clock,
    counts: PipelineCounts,
    active_warnings: ActiveWarnings,
    outbox: Outbox,
    journal: Option<Journal>,
    /// Nothing has come in since the last drain.
    drained: bool,
}

/// One OTLP export request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Request {
    pub signal: Signal,
    pub encoding: Encoding,
    pub payload: Vec<u8>,
}

/// What a call has made ready.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// Ready to send, in order.
    pub batches: Vec<Request>,
    /// New since the last call. A warning that stays active is repeated, ever more rarely.
    pub warnings: Vec<Warning>,
    /// A call returns about 16 MiB at most. This says that there is more.
    pub more: bool,
}

/// A refused batch. It has changed nothing but the count of refusals, and must not be sent on: that
/// would bypass redaction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct BatchError {
    /// `malformed`, `too_large`, `no_pipeline`, or `recovering` while the journal is being read.
    pub code: &'static str,
    /// What is wrong with it.
    pub message: String,
}

impl BatchError {
    pub(crate) fn unreadable(signal: Signal, error: &Malformed) -> Self {
        if error.is_past_limit() {
            return Self { code: "too_large", message: error.to_string() };
        }
        Self { code: "malformed", message: format!("not an OTLP {} request: {error}", signal.name()) }
    }
}

impl Pipeline {
    /// `config` is Collector YAML, whole or in part. An empty one gives `genai`, `genai_cost` and
    /// `genai_redact`.
    pub fn new(config: &str, options: &Options) -> Result<Self, ConfigError> {
        let mut pipeline = Self::with_plan(Plan::new(config, options)?, options);
        if options.journal {
            pipeline.journal = Some(Journal::new(&pipeline.stages(Signal::Traces))?);
            pipeline.shared.saved_decisions = Some(Vec::new());
            pipeline.shared.saved_state = SavedState::on();
        }
        Ok(pipeline)
    }

    pub(crate) fn with_plan(plan: Plan, options: &Options) -> Self {
        Self {
            plan,
            shared: Shared::new(options.seed),
            clock: Clock::default(),
            counts: PipelineCounts::default(),
            active_warnings: ActiveWarnings::default(),
            outbox: Outbox::new(options),
            journal: None,
            drained: false,
        }
    }

    /// The files that `config` names, such as a price table, for the host to read and pass to
    /// [`Options::set_file`]. In a [lenient](Options::set_lenient) load, a file that has been passed can
    /// name more.
    pub fn named_files(config: &str, options: &Options) -> Result<Vec<String>, ConfigError> {
        plan::load::named_files(config, options)
    }

    /// The names under `service.pipelines` in `config`, for [`Options::select_pipeline`].
    pub fn pipeline_names(config: &str, options: &Options) -> Result<Vec<String>, ConfigError> {
        plan::load::pipeline_names(config, options)
    }

    /// Takes one request in, and returns what is ready.
    pub fn process(
        &mut self,
        signal: Signal,
        encoding: Encoding,
        payload: &[u8],
        now: Option<Timestamp>,
    ) -> Result<Output, BatchError> {
        self.take_in(signal, encoding, payload, now).inspect_err(|_| self.counts.refused += 1)?;
        Ok(self.tick(None))
    }

    /// Returns what has become due without new input.
    pub fn tick(&mut self, now: Option<Timestamp>) -> Output {
        self.clock.read(now);
        self.release(Phase::Running);
        self.output(false)
    }

    /// Decides and releases everything that is held. The pipeline can take more input afterwards.
    pub fn drain(&mut self, now: Option<Timestamp>) -> Output {
        self.clock.read(now);
        self.release(Phase::Draining);
        self.drained = !self.outbox.is_full();
        self.output(self.drained)
    }

    /// Releases what is held and is not in the journal, such as derived metrics. A host with a journal calls
    /// this at shutdown, in place of [`drain`](Self::drain).
    pub fn suspend(&mut self, now: Option<Timestamp>) -> Output {
        self.clock.read(now);
        self.release(Phase::Stopping);
        self.output(false)
    }

    /// Moves the clock to `now`, and counts the step toward no wait. Call it when the host's clock has jumped,
    /// or after a time in which senders were turned away.
    pub fn set_clock(&mut self, now: Timestamp) {
        self.clock.set(now);
    }

    /// The figures so far, and the warnings that are active.
    pub fn report(&self) -> Report {
        let mut counters = self.counts.counters(|signal| self.held(signal));
        for stage in &self.plan.stages {
            stage.count(&mut counters);
        }
        self.shared.traces.count(&mut counters);
        counters.extend(self.journal.iter().flat_map(Journal::counters));
        Report { counters, warnings: self.active_warnings.without_quiet(self.diagnose(), &self.clock) }
    }

    /// The processors that a signal goes through, in order.
    pub(crate) fn stages(&self, signal: Signal) -> Vec<&Stage> {
        let chain = self.plan.chain(signal).unwrap_or_default();
        chain.iter().filter_map(|&index| self.plan.stages.get(index)).collect()
    }

    pub(crate) fn stages_mut(&mut self, signal: Signal) -> impl Iterator<Item = &mut Stage> {
        self.plan.stages_of(signal)
    }

    /// Replays a batch, and shows `read` what would leave, with its notes. Nothing is output.
    pub(crate) fn process_in_place(
        &mut self,
        batch: Batch<'_>,
        read: impl FnOnce(&mut Batch<'_>, &mut Shared, Timestamp),
    ) {
        self.drained = false;
        self.clock.follow(&batch);
        self.release(Phase::Running);
        let (arena, signal, now) = (Arena::default(), batch.signal(), self.clock.now());
        let (mut run, plan) = self.run(&arena, Phase::Running);
        let mut batch = run.apply(plan.stages_of(signal), batch);
        if let Some(batch) = &mut batch {
            read(batch, run.shared, now);
        }
        // It was never received, so it has no part in the counts.
        self.counts = PipelineCounts::default();
    }

    fn take_in(
        &mut self,
        signal: Signal,
        encoding: Encoding,
        payload: &[u8],
        now: Option<Timestamp>,
    ) -> Result<(), BatchError> {
        self.plan.chain(signal).map_err(|message| BatchError { code: "no_pipeline", message })?;
        if self.is_recovering() {
            let message = "the journal has not been read to its end yet".to_owned();
            return Err(BatchError { code: "recovering", message });
        }
        if payload.len() > MAX_BATCH_BYTES {
            let message = format!("the batch has {} bytes, which is over the limit of 64 MiB", payload.len());
            return Err(BatchError { code: "too_large", message });
        }
        let unreadable = |error| BatchError::unreadable(signal, &error);
        let protobuf = match encoding {
            Encoding::Protobuf => Cow::Borrowed(payload),
            Encoding::Json => Cow::Owned(json::to_protobuf(signal, payload).map_err(unreadable)?),
        };
        let arena = Arena::default();
        let batch = Batch::decode(signal, &protobuf).map_err(unreadable)?;

        self.drained = false;
        self.outbox.follow(encoding);
        match now {
            Some(_) => self.clock.read(now),
            None => self.clock.follow(&batch),
        }
        // What was due before this batch came is decided without it, however rarely the host ticks.
        self.release(Phase::Running);
        self.counts.receive(signal, batch.count(), protobuf.len());
        let (mut run, plan) = self.run(&arena, Phase::Running);
        run.through(plan.stages_of(signal), batch, protobuf.len());
        Ok(())
    }

    /// Asks each processor in turn for what is due, until there is none or the outbox is full.
    fn release(&mut self, phase: Phase) {
        if self.is_recovering() {
            return;
        }
        for signal in [Signal::Traces, Signal::Logs] {
            for position in 0..self.plan.chain(signal).map_or(0, <[_]>::len) {
                while !self.outbox.is_full() {
                    let arena = Arena::default();
                    let (mut run, plan) = self.run(&arena, phase);
                    if !run.release(plan.stages_of(signal).skip(position)) {
                        break;
                    }
                }
            }
        }
    }

    fn is_recovering(&self) -> bool {
        self.journal.as_ref().is_some_and(Journal::is_recovering)
    }

    fn run<'a, 'p>(&'p mut self, arena: &'a Arena, phase: Phase) -> (Run<'a, 'p>, &'p mut Plan) {
        let Self { plan, journal, shared, clock, counts, outbox, .. } = self;
        (Run { arena, shared, clock, counts, outbox, journal: journal.as_mut(), phase }, plan)
    }

    fn output(&mut self, at_end: bool) -> Output {
        let more = self.outbox.is_full();
        let batches = self.outbox.take(&mut self.counts);
        self.journal.iter_mut().for_each(|journal| journal.note_output(batches.len(), more));
        if cfg!(debug_assertions) {
            for signal in Signal::ALL {
                let (held, counts) = (self.held(signal), self.counts.of(signal));
                debug_assert!(counts.balance(held), "{}: {counts:?}, and {held} held", signal.name());
            }
        }
        let review = self.active_warnings.is_due(self.clock.now(), &self.counts) || at_end;
        let warnings = if review {
            self.active_warnings.review(self.diagnose(), &self.clock, &self.counts)
        } else {
            Vec::new()
        };
        Output { batches, warnings, more }
    }

    /// The items that wait in a processor or in the outbox.
    fn held(&self, signal: Signal) -> u64 {
        let stages = self.plan.stages.iter().filter(|_| signal == Signal::Traces);
        self.outbox.held(signal) + stages.map(Stage::held).sum::<u64>()
    }

    fn diagnose(&self) -> Vec<Warning> {
        let mut warnings = self.plan.warnings.clone();
        let (now, at_end) = (self.clock.now(), self.drained);
        let mut diagnosis = Diagnosis { warnings: &mut warnings, now, at_end };
        for stage in &self.plan.stages {
            stage.diagnose(&mut diagnosis);
        }
        self.shared.traces.diagnose(&mut warnings);
        self.journal.iter().for_each(|journal| journal.diagnose(&mut warnings));
        warnings
    }
}
