//! What the core tells its user.

use std::fmt;

use crate::config::Position;

/// How much a [`Warning`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth knowing; nothing is wrong.
    Note,
    /// Data is being lost or misread, or soon will be.
    Warning,
    /// The earlier warning with this code and subject no longer holds.
    Cleared,
}

/// Says what happened, why, and what to do. It never quotes prompt content.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Warning {
    /// How much it matters.
    pub severity: Severity,
    /// What kind of thing happened, such as `zero_kept`.
    pub code: String,
    /// What it happened to, such as a policy's name.
    pub subject: String,
    /// Why, such as `out_of_range`. Empty where the code says it all.
    pub cause: String,
    /// One line for what happened, then lines of evidence, then a line that starts with `help: `.
    pub message: String,
    /// The part of the config that it is about, for `check`.
    #[serde(skip)]
    pub(crate) position: Option<Position>,
    /// See [`past_events`](Self::past_events). The pipeline takes it off.
    #[serde(skip)]
    pub(crate) events: Option<u64>,
}

impl Warning {
    /// A warning whose `message` says what happened.
    pub fn new(code: impl Into<String>, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            code: code.into(),
            subject: subject.into(),
            cause: String::new(),
            message: message.into(),
            position: None,
            events: None,
        }
    }

    pub(crate) fn note(code: &str, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Note, ..Self::new(code, subject, message) }
    }

    pub(crate) fn at(self, position: Position) -> Self {
        Self { position: Some(position), ..self }
    }

    /// Marks a warning as being about events that have happened, `total` of them so far. On a live stream it
    /// clears once that total has stopped growing for a while.
    pub(crate) fn past_events(self, total: u64) -> Self {
        Self { events: Some(total), ..self }
    }

    pub(crate) fn cause(self, cause: &str) -> Self {
        Self { cause: cause.to_owned(), ..self }
    }

    pub(crate) fn evidence(self, line: impl fmt::Display) -> Self {
        Self { message: format!("{}\n{line}", self.message), ..self }
    }

    pub(crate) fn help(self, advice: impl fmt::Display) -> Self {
        self.evidence(format_args!("help: {advice}"))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Cleared => "cleared",
        };
        write!(f, "{severity}[{}]: {}", self.code, self.message.replace('\n', "\n  "))
    }
}
