//! What the inspector page works on: input that is kept, and the questions that the page asks of it.
//!
//! An answer depends on the input and on the question alone, and each question names its config. The
//! latest runs are kept only to save time, so no answer can belong to another config.

mod config;
mod counters;
mod fields;
mod findings;
mod header;
mod input;
mod query;
mod question;
mod retention;
mod review;
mod search;
#[cfg(all(test, feature = "typescript"))]
mod shapes;
mod sheet;
mod trial;
mod waterfall;

use std::io::Read;

use serde::ser::Error;
use serde_json::to_vec;

use self::config::{ConfigOutcome, PageConfig};
use self::findings::{FindingsAnswer, FindingsRequest, Inspected};
use self::input::KeptInput;
use self::question::Question;
use self::retention::TraceRetention;
use self::trial::{ConfigRun, ConfigTrial};
use crate::{BatchError, ConfigError, Options, Request, files};

/// Serves the inspector page alone, and may change with it. `inspector/src/shapes.ts` has its questions
/// and answers.
pub struct Workbench {
    options: Options,
    input: KeptInput,
    inspected: Option<Inspected>,
    trial: Option<ConfigTrial>,
}

impl Workbench {
    /// With no input yet. Configs are read as `check` reads them.
    pub fn new(mut options: Options) -> Self {
        options.set_lenient(true);
        Self { options, input: KeptInput::default(), inspected: None, trial: None }
    }

    /// Keeps one request, unless it is malformed.
    pub fn add(&mut self, request: &Request) -> Result<(), BatchError> {
        (self.inspected, self.trial) = (None, None);
        self.input.add(request)
    }

    /// Keeps the requests in some named files, and says in JSON what could not be read.
    pub fn read(&mut self, files: Vec<(String, impl Read)>) -> serde_json::Result<Vec<u8>> {
        (self.inspected, self.trial) = (None, None);
        to_vec(&self.input.read(files))
    }

    /// Answers a question in JSON. The answer is JSON too, or JSON lines if the output is asked for.
    pub fn answer(&mut self, question: &[u8]) -> serde_json::Result<Vec<u8>> {
        match serde_json::from_slice(question)? {
            Question::Contents => to_vec(&self.input.contents()),
            Question::Findings(request) => to_vec(&self.findings(request)),
            Question::Pipelines { config } => to_vec(&config.pipeline_choices(&self.options)),
            Question::Review { config } => {
                to_vec(&ConfigOutcome::from(review::of(&config, &self.options, &self.input)))
            }
            Question::Retention { config, slow_seconds } => to_vec(&ConfigOutcome::from(
                self.run(&config).map(|run| TraceRetention::of(run, slow_seconds)),
            )),
            Question::Search { config, search } => {
                to_vec(&ConfigOutcome::from(self.run(&config).map(|run| search.find(run))))
            }
            Question::Trace { config, request } => {
                let seed = self.options.seed;
                to_vec(&ConfigOutcome::from(self.run(&config).map(|run| request.waterfall(run, seed))))
            }
            Question::Output { config } => {
                let trial = ConfigTrial::reuse_or_run(&mut self.trial, &config, &self.options, &self.input);
                trial.map_err(Error::custom)?.output_lines().map_err(Error::custom)
            }
            Question::Text { bytes } => to_vec(&files::config_text(&bytes)),
            Question::Traceparent { header, seed } => to_vec(&header::check(&header, seed.into())),
        }
    }

    /// A config with an error does not hide the findings: they are then those of no config.
    fn findings(&mut self, request: FindingsRequest) -> FindingsAnswer<'_> {
        let Self { options, input, inspected, .. } = self;
        let without_config = FindingsRequest { config: PageConfig::default(), ..request.clone() };
        let error = Inspected::reuse_or_run(inspected, request, options, input).err();
        if error.is_some() {
            Inspected::reuse_or_run(inspected, without_config, options, input).ok();
        }
        FindingsAnswer::new(inspected.as_ref(), error)
    }

    fn run(&mut self, config: &PageConfig) -> Result<ConfigRun<'_>, ConfigError> {
        let Self { options, input, inspected, trial } = self;
        let trial = ConfigTrial::reuse_or_run(trial, config, options, input)?;
        // The traces do not depend on the rest of the request, so that is left as the page last had it.
        let latest = inspected.as_ref().map(|inspected| inspected.request.clone());
        let request = FindingsRequest { config: config.clone(), ..latest.unwrap_or_default() };
        let traces = &Inspected::reuse_or_run(inspected, request, options, input)?.traces;
        Ok(ConfigRun { input, traces, trial })
    }
}
