//! Between the WIT's types and the core's, so that one driver serves native and Wasm pipelines.

use spansieve::{Counter, Encoding, Output, Report, Request, Severity, Signal, Warning};
use spansieve_cli::ConfigProblem;

use crate::wit;

impl From<Encoding> for wit::Encoding {
    fn from(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Protobuf => Self::Protobuf,
            Encoding::Json => Self::Json,
        }
    }
}

impl<'r> From<&'r Request> for wit::BatchParam<'r> {
    fn from(request: &'r Request) -> Self {
        let signal = match request.signal {
            Signal::Traces => wit::Signal::Traces,
            Signal::Metrics => wit::Signal::Metrics,
            Signal::Logs => wit::Signal::Logs,
        };
        Self { signal, encoding: request.encoding.into(), payload: &request.payload }
    }
}

impl From<wit::BatchResult> for Request {
    fn from(batch: wit::BatchResult) -> Self {
        let signal = match batch.signal {
            wit::Signal::Traces => Signal::Traces,
            wit::Signal::Metrics => Signal::Metrics,
            wit::Signal::Logs => Signal::Logs,
        };
        let encoding = match batch.encoding {
            wit::Encoding::Protobuf => Encoding::Protobuf,
            wit::Encoding::Json => Encoding::Json,
        };
        Self { signal, encoding, payload: batch.payload }
    }
}

impl From<wit::Warning> for Warning {
    fn from(wit::Warning { severity, code, subject, cause, message }: wit::Warning) -> Self {
        let mut warning = Self::new(code, subject, message);
        warning.cause = cause;
        warning.severity = match severity {
            wit::Severity::Note => Severity::Note,
            wit::Severity::Warning => Severity::Warning,
            wit::Severity::Cleared => Severity::Cleared,
        };
        warning
    }
}

impl From<wit::Output> for Output {
    fn from(wit::Output { batches, warnings, more }: wit::Output) -> Self {
        Self { batches: each_into(batches), warnings: each_into(warnings), more }
    }
}

impl From<wit::Counter> for Counter {
    fn from(wit::Counter { name, labels, value }: wit::Counter) -> Self {
        Self { name, labels, value }
    }
}

impl From<wit::Report> for Report {
    fn from(wit::Report { counters, warnings }: wit::Report) -> Self {
        Self { counters: each_into(counters), warnings: each_into(warnings) }
    }
}

impl From<wit::ConfigError> for ConfigProblem {
    fn from(wit::ConfigError { message, path, line, column }: wit::ConfigError) -> Self {
        Self { message, path, line, column }
    }
}

fn each_into<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}
