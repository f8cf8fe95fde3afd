//! Where a pipeline runs: linked in, or inside the component.

use anyhow::Result;
use spansieve::{ConfigError, Encoding, Options, Output, Pipeline, Report, Request};

/// A [`ConfigError`] from any host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigProblem {
    pub message: String,
    pub path: String,
    pub line: u32,
    pub column: u32,
}

impl From<ConfigError> for ConfigProblem {
    fn from(ConfigError { message, path, line, column, .. }: ConfigError) -> Self {
        Self { message, path, line, column }
    }
}

/// What goes into the core's [`Options`], in a form that any host can read.
#[derive(Clone, Default)]
pub struct HostOptions {
    pub seed: u64,
    pub env: Vec<(String, String)>,
    pub pipelines: Vec<String>,
    pub files: Vec<(String, Vec<u8>)>,
    pub output_encoding: Option<Encoding>,
}

impl HostOptions {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::new(self.seed);
        for (name, value) in &self.env {
            options.set_env(name, value);
        }
        for name in &self.pipelines {
            options.select_pipeline(name);
        }
        for (name, contents) in &self.files {
            options.set_file(name, contents.clone());
        }
        if let Some(encoding) = self.output_encoding {
            options.set_output_encoding(encoding);
        }
        options
    }
}

/// Makes pipelines. An outer error, here and in [`Running`], means that the host itself has failed.
pub trait Host {
    type Pipeline: Running;

    fn named_files(
        &mut self,
        config: &str,
        settings: &HostOptions,
    ) -> Result<Result<Vec<String>, ConfigProblem>>;
    fn create(
        &mut self,
        config: &str,
        settings: &HostOptions,
    ) -> Result<Result<Self::Pipeline, ConfigProblem>>;
}

/// A [`Pipeline`] that is replaying files, and so takes its time from the data.
pub trait Running {
    /// The inner error says why the request was refused.
    fn process(&mut self, request: &Request) -> Result<Result<Output, String>>;
    fn tick(&mut self) -> Result<Output>;
    fn drain(&mut self) -> Result<Output>;
    fn report(&mut self) -> Result<Report>;

    /// Processes `request`, and hands all that is then ready to `send`.
    fn feed(
        &mut self,
        request: &Request,
        mut send: impl FnMut(Vec<Request>) -> Result<()>,
    ) -> Result<Result<(), String>> {
        let mut output = match self.process(request)? {
            Ok(output) => output,
            Err(refusal) => return Ok(Err(refusal)),
        };
        while output.more {
            send(output.batches)?;
            output = self.tick()?;
        }
        send(output.batches).map(Ok)
    }

    /// Hands all that is still held to `send`.
    fn finish(&mut self, mut send: impl FnMut(Vec<Request>) -> Result<()>) -> Result<()> {
        loop {
            let Output { batches, more, .. } = self.drain()?;
            send(batches)?;
            if !more {
                return Ok(());
            }
        }
    }
}

/// The core, linked into this program.
pub struct Native;

impl Host for Native {
    type Pipeline = Pipeline;

    fn named_files(
        &mut self,
        config: &str,
        settings: &HostOptions,
    ) -> Result<Result<Vec<String>, ConfigProblem>> {
        Ok(Pipeline::named_files(config, &settings.options()).map_err(ConfigProblem::from))
    }

    fn create(&mut self, config: &str, settings: &HostOptions) -> Result<Result<Pipeline, ConfigProblem>> {
        Ok(Pipeline::new(config, &settings.options()).map_err(ConfigProblem::from))
    }
}

impl Running for Pipeline {
    fn process(&mut self, request: &Request) -> Result<Result<Output, String>> {
        let output = Pipeline::process(self, request.signal, request.encoding, &request.payload, None);
        Ok(output.map_err(|error| error.message))
    }

    fn tick(&mut self) -> Result<Output> {
        Ok(Pipeline::tick(self, None))
    }

    fn drain(&mut self) -> Result<Output> {
        Ok(Pipeline::drain(self, None))
    }

    fn report(&mut self) -> Result<Report> {
        Ok(Pipeline::report(self))
    }
}
