//! Answers what is slow, what it costs and what sampling would lose.
//!
//! [`Inspection`] streams input of any length in bounded memory. [`Workbench`] keeps its input, so that
//! a page can try one config after another. Both answer in JSON, which `docs/inspector.md` describes.

mod analysis;
mod answers;
mod first_token;
mod headlines;
mod histograms;
mod loops;
mod names;
mod outline;
mod replay;
mod soundness;
mod spend;
mod startup;
mod traces;
mod tree;
mod usage;
mod values;
mod workbench;

use std::borrow::Cow;

use serde_json::json;

use self::analysis::Analysis;
pub use self::analysis::ContentKeyError;
use self::replay::Replay;
#[doc(hidden)]
pub use self::workbench::Workbench;
use crate::otlp::{Batch, json};
use crate::{BatchError, ConfigError, Encoding, Options, Report, Request, Warning};

/// One pass over some telemetry.
///
/// ```
/// use spansieve::inspect::Inspection;
/// use spansieve::{Encoding, Options, Request, Signal};
///
/// let payload = br#"{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "llm_request", "attributes": [
///     {"key": "gen_ai.latency.time_to_first_token", "value": {"doubleValue": 4.5}}]}]}]}]}"#;
/// let mut inspection = Inspection::new(None, &Options::new(7), 1.0)?;
/// inspection.add(&Request { signal: Signal::Traces, encoding: Encoding::Json, payload: payload.into() })?;
///
/// let findings: serde_json::Value = serde_json::from_str(&inspection.finish().json)?;
/// assert_eq!(findings["first_token"]["slow"]["count"], 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Inspection {
    analysis: Analysis,
    replay: Option<Replay>,
}

/// What an [`Inspection`] has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Findings {
    /// All of it, as `spansieve inspect --json` writes it.
    pub json: String,
    /// What is amiss in the telemetry, and in this look at it.
    pub warnings: Vec<Warning>,
    /// What the config would do, if one was given.
    pub config: Option<Report>,
}

impl Inspection {
    /// A first token is slow after more than `slow_seconds`. A `config` is run over the input, and its
    /// prices and mappings hold for the findings, which always cover all of the input.
    pub fn new(config: Option<&str>, options: &Options, slow_seconds: f64) -> Result<Self, ConfigError> {
        Ok(Self {
            replay: config.map(|config| Replay::new(config, options)).transpose()?,
            analysis: Analysis::new(config.unwrap_or_default(), options, slow_seconds)?,
        })
    }

    /// Adds usage by the values of this attribute to the findings. A call that lacks it takes the value of
    /// its nearest ancestor. Call this before the first [`add`](Self::add).
    pub fn group_by(&mut self, key: &str) -> Result<(), ContentKeyError> {
        self.analysis.group_by(key)
    }

    /// Takes one request in. One that is refused changes nothing.
    pub fn add(&mut self, request: &Request) -> Result<(), BatchError> {
        let protobuf = protobuf_of(request)?;
        let batch = Batch::decode(request.signal, &protobuf);
        self.analysis.add(batch.map_err(|error| BatchError::unreadable(request.signal, &error))?, drop);
        if let Some(replay) = &mut self.replay {
            replay.process(request.signal, &protobuf, drop);
        }
        Ok(())
    }

    /// Ends the input.
    pub fn finish(self) -> Findings {
        let answers = self.analysis.finish(drop);
        let config = self.replay.map(|mut replay| replay.finish(drop));
        let mut all = json!(answers);
        if let Some(fields) = all.as_object_mut() {
            fields.insert("config".to_owned(), config.as_ref().map(Report::to_value).into());
        }
        Findings { json: format!("{all:#}"), warnings: answers.warnings, config }
    }
}

fn protobuf_of(request: &Request) -> Result<Cow<'_, [u8]>, BatchError> {
    match request.encoding {
        Encoding::Protobuf => Ok(Cow::Borrowed(&request.payload)),
        Encoding::Json => json::to_protobuf(request.signal, &request.payload)
            .map(Cow::Owned)
            .map_err(|error| BatchError::unreadable(request.signal, &error)),
    }
}
