//! The findings, as `spansieve inspect` has them, and a summary of each trace.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::config::{PageConfig, ShownError};
use super::input::{KeptInput, batches};
use crate::inspect::analysis::{Analysis, Answers};
use crate::inspect::traces::Summary;
use crate::otlp::TraceId;
use crate::{ConfigError, Options};

#[derive(Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingsRequest {
    pub config: PageConfig,
    pub slow_seconds: f64,
    /// The attributes by which to group the cost.
    pub by: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingsAnswer<'a> {
    findings: Option<&'a Answers>,
    /// With an error in the config, the findings are those of no config.
    error: Option<ShownError>,
}

impl<'a> FindingsAnswer<'a> {
    pub fn new(inspected: Option<&'a Inspected>, error: Option<ConfigError>) -> Self {
        Self { findings: inspected.map(|inspected| &inspected.answers), error: error.map(Into::into) }
    }
}

pub struct Inspected {
    pub request: FindingsRequest,
    pub traces: BTreeMap<TraceId, Summary>,
    answers: Answers,
}

impl Inspected {
    /// Leaves the result in `latest`. An error leaves `latest` as it was.
    pub fn reuse_or_run<'l>(
        latest: &'l mut Option<Self>,
        request: FindingsRequest,
        host: &Options,
        input: &KeptInput,
    ) -> Result<&'l Self, ConfigError> {
        let inspected = match latest.take_if(|latest| latest.request == request) {
            Some(same) => same,
            None => Self::run(request, host, input)?,
        };
        Ok(latest.insert(inspected))
    }

    fn run(request: FindingsRequest, host: &Options, input: &KeptInput) -> Result<Self, ConfigError> {
        let options = request.config.options(host);
        let mut analysis = Analysis::new(&request.config.text, &options, request.slow_seconds)?;
        let mut traces = BTreeMap::new();
        let mut keep = |summary: Summary| drop(traces.insert(summary.trace_id, summary));
        for key in &request.by {
            analysis.group_by(key).map_err(|error| ConfigError::at(Default::default(), error))?;
        }
        batches(&input.requests).for_each(|batch| analysis.add(batch, &mut keep));
        let answers = analysis.finish(keep);
        Ok(Self { request, traces, answers })
    }
}
