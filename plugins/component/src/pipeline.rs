//! The `pipeline` interface: each function and type is the core's of the same name.

use std::cell::RefCell;

use ::spansieve::{
    BatchError, ConfigError, Counter, Encoding, JournalChanges, Options, Output, Pipeline, Request, Severity,
    Signal, Timestamp, Warning, files,
};

use crate::exports::spansieve::processor::pipeline as wit;
use crate::{ALLOCATOR, Component};

impl wit::Guest for Component {
    type Options = RefCell<Options>;
    type Processor = RefCell<Pipeline>;

    fn named_files(config: String, options: wit::OptionsBorrow<'_>) -> Result<Vec<String>, wit::ConfigError> {
        Ok(Pipeline::named_files(&config, &options.get::<Self::Options>().borrow())?)
    }

    fn create(config: String, options: wit::OptionsBorrow<'_>) -> Result<wit::Processor, wit::ConfigError> {
        let pipeline = Pipeline::new(&config, &options.get::<Self::Options>().borrow())?;
        Ok(wit::Processor::new(RefCell::new(pipeline)))
    }

    fn config_text(bytes: Vec<u8>) -> String {
        files::config_text(&bytes)
    }

    fn memory_in_use() -> u64 {
        ALLOCATOR.allocated() as u64
    }
}

impl wit::GuestOptions for RefCell<Options> {
    fn new(seed: u64) -> Self {
        Options::new(seed).into()
    }

    fn set_env(&self, name: String, value: String) {
        self.borrow_mut().set_env(name, value);
    }

    fn select_pipeline(&self, name: String) {
        self.borrow_mut().select_pipeline(name);
    }

    fn set_file(&self, name: String, contents: Vec<u8>) {
        self.borrow_mut().set_file(name, contents);
    }

    fn set_can_hold(&self, can_hold: bool) {
        self.borrow_mut().set_can_hold(can_hold);
    }

    fn set_max_batch_bytes(&self, bytes: u32) {
        self.borrow_mut().set_max_batch_bytes(bytes as usize);
    }

    fn set_output_encoding(&self, encoding: wit::Encoding) {
        self.borrow_mut().set_output_encoding(encoding.into());
    }

    fn set_instance_id(&self, id: String) {
        self.borrow_mut().set_instance_id(id);
    }

    fn set_journal(&self, journal: bool) {
        self.borrow_mut().set_journal(journal);
    }
}

impl wit::GuestProcessor for RefCell<Pipeline> {
    fn process(&self, batch: wit::Batch, now: Option<u64>) -> Result<wit::Output, wit::BatchError> {
        let wit::Batch { signal, encoding, payload } = batch;
        Ok(self.borrow_mut().process(signal.into(), encoding.into(), &payload, now.map(Timestamp))?.into())
    }

    fn tick(&self, now: Option<u64>) -> wit::Output {
        self.borrow_mut().tick(now.map(Timestamp)).into()
    }

    fn drain(&self, now: Option<u64>) -> wit::Output {
        self.borrow_mut().drain(now.map(Timestamp)).into()
    }

    fn suspend(&self, now: Option<u64>) -> wit::Output {
        self.borrow_mut().suspend(now.map(Timestamp)).into()
    }

    fn set_clock(&self, now: u64) {
        self.borrow_mut().set_clock(Timestamp(now));
    }

    fn report(&self) -> wit::Report {
        let report = self.borrow().report();
        wit::Report { counters: each_into(report.counters), warnings: each_into(report.warnings) }
    }

    fn holds_spans(&self) -> bool {
        self.borrow().holds_spans()
    }

    fn sync_journal(&self, delivered: u64) -> Result<wit::JournalChanges, String> {
        Ok(self.borrow_mut().sync_journal(delivered).map_err(|error| error.to_string())?.into())
    }

    fn load_record(&self, record: wit::JournalRecord) {
        self.borrow_mut().load_record(record.key, &record.bytes);
    }
}

fn each_into<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

impl From<wit::Signal> for Signal {
    fn from(signal: wit::Signal) -> Self {
        match signal {
            wit::Signal::Traces => Self::Traces,
            wit::Signal::Metrics => Self::Metrics,
            wit::Signal::Logs => Self::Logs,
        }
    }
}

impl From<wit::Encoding> for Encoding {
    fn from(encoding: wit::Encoding) -> Self {
        match encoding {
            wit::Encoding::Protobuf => Self::Protobuf,
            wit::Encoding::Json => Self::Json,
        }
    }
}

impl From<Request> for wit::Batch {
    fn from(Request { signal, encoding, payload }: Request) -> Self {
        let signal = match signal {
            Signal::Traces => wit::Signal::Traces,
            Signal::Metrics => wit::Signal::Metrics,
            Signal::Logs => wit::Signal::Logs,
        };
        let encoding = match encoding {
            Encoding::Protobuf => wit::Encoding::Protobuf,
            Encoding::Json => wit::Encoding::Json,
        };
        Self { signal, encoding, payload }
    }
}

impl From<Output> for wit::Output {
    fn from(Output { batches, warnings, more }: Output) -> Self {
        Self { batches: each_into(batches), warnings: each_into(warnings), more }
    }
}

impl From<JournalChanges> for wit::JournalChanges {
    fn from(JournalChanges { bytes, writes, deletes, reads, .. }: JournalChanges) -> Self {
        let writes = writes.into_iter().map(|(key, bytes)| wit::JournalRecord { key, bytes }).collect();
        Self { bytes, writes, deletes, reads }
    }
}

impl From<Warning> for wit::Warning {
    fn from(Warning { severity, code, subject, cause, message, .. }: Warning) -> Self {
        let severity = match severity {
            Severity::Note => wit::Severity::Note,
            Severity::Warning => wit::Severity::Warning,
            Severity::Cleared => wit::Severity::Cleared,
        };
        Self { severity, code, subject, cause, message }
    }
}

impl From<Counter> for wit::Counter {
    fn from(Counter { name, labels, value }: Counter) -> Self {
        Self { name, labels, value }
    }
}

impl From<ConfigError> for wit::ConfigError {
    fn from(ConfigError { message, path, line, column, .. }: ConfigError) -> Self {
        Self { message, path, line, column }
    }
}

impl From<BatchError> for wit::BatchError {
    fn from(BatchError { code, message, .. }: BatchError) -> Self {
        Self { code: code.to_owned(), message }
    }
}
