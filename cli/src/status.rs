//! How a command ends.

use std::io;
use std::process::ExitCode;

use spansieve::{Severity, Warning};

use crate::terminal;

pub const HELP: &str = "Exit status: 0 done, 1 some input could not be read or processed, or the output \
                        could not be written, 2 bad usage or config, 3 warnings under --strict.";

/// The exit status. Scripts depend on these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    /// Some input could not be read or processed, or the output could not be written.
    Incomplete = 1,
    BadUsage = 2,
    Warned = 3,
}

impl Status {
    /// `lost` counts the files, records and items that could not be read or processed.
    pub(crate) fn of(lost: u64, strict: bool, warnings: &[Warning]) -> Self {
        if lost > 0 {
            Self::Incomplete
        } else if strict && warnings.iter().any(|warning| warning.severity == Severity::Warning) {
            Self::Warned
        } else {
            Self::Done
        }
    }
}

/// An error in what was asked for, found before any work was done.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadUsage(pub String);

/// An error in a config, drawn with its line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadConfig(pub String);

/// The reader has seen enough, as `head` does. That is no failure.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Shows the error that a command ended with, if any.
pub fn exit(result: anyhow::Result<Status>) -> ExitCode {
    let status = result.unwrap_or_else(|error| {
        if let Some(BadConfig(drawing)) = error.downcast_ref() {
            terminal::say(drawing);
            return Status::BadUsage;
        }
        if is_closed_pipe(&error) {
            return Status::Done;
        }
        terminal::print_error(format_args!("{error:#}"));
        if error.is::<BadUsage>() { Status::BadUsage } else { Status::Incomplete }
    });
    ExitCode::from(status as u8)
}
