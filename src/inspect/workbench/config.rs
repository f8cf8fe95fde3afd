//! A config as the page holds it, and its errors as the page shows them.

use serde::{Deserialize, Serialize};

use crate::pipeline::plan::type_of;
use crate::{ConfigError, Options, Pipeline, Signal};

#[derive(Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PageConfig {
    pub text: String,
    /// The pipelines that the user has chosen. A name that the text does not have is ignored.
    pipelines: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PipelineChoice {
    signal: &'static str,
    names: Vec<String>,
    chosen: String,
}

impl PageConfig {
    /// The host's options, with the user's choices.
    pub fn options(&self, host: &Options) -> Options {
        let mut options = host.clone();
        options.pipelines = self.pipeline_choices(host).into_iter().map(|choice| choice.chosen).collect();
        options
    }

    /// Where a signal has several pipelines, the user's choice runs, or else the host's, or else the first.
    pub fn pipeline_choices(&self, host: &Options) -> Vec<PipelineChoice> {
        let all = Pipeline::pipeline_names(&self.text, host).unwrap_or_default();
        let choices = Signal::ALL.into_iter().filter_map(|signal| {
            let names: Vec<_> = all.iter().filter(|name| type_of(name) == signal.name()).cloned().collect();
            let mut wanted = self.pipelines.iter().chain(&host.pipelines).chain(&names);
            let chosen = wanted.find(|name| names.contains(name))?.clone();
            (names.len() > 1).then_some(PipelineChoice { signal: signal.name(), names, chosen })
        });
        choices.collect()
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ShownError {
    message: String,
    line: u32,
    column: u32,
}

impl From<ConfigError> for ShownError {
    fn from(ConfigError { message, line, column, .. }: ConfigError) -> Self {
        Self { message, line, column }
    }
}

/// An answer, or the error in the config that prevents it.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ConfigOutcome<T> {
    value: Option<T>,
    error: Option<ShownError>,
}

impl<T> From<Result<T, ConfigError>> for ConfigOutcome<T> {
    fn from(result: Result<T, ConfigError>) -> Self {
        match result {
            Ok(value) => Self { value: Some(value), error: None },
            Err(error) => Self { value: None, error: Some(error.into()) },
        }
    }
}
