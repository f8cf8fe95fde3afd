//! The `-o` file, and the live pipeline in front of it.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use spansieve::{Output, Pipeline, Request, Severity, Timestamp, Warning};

use crate::config::Config;
use crate::data::{DataFormat, DataWriter};
use crate::output::Destination;
use crate::status::{BadUsage, Status};
use crate::summary;
use crate::terminal::counted;

pub struct Recording {
    pipeline: Pipeline,
    data: DataWriter,
    /// The wall clock may jump, so it is read once.
    started: (Duration, Instant),
    /// Requests that the pipeline refused, by the last reason.
    left_out: Option<(u64, String)>,
}

impl Recording {
    pub fn new(path: &Path, format: DataFormat, config: &Config) -> Result<Self> {
        let mut options = config.options();
        options.set_output_encoding(format.encoding());
        let pipeline = Pipeline::new(&config.text, &options).map_err(|error| config.error(error))?;
        let destination = Destination::create(path, &config.paths)?;
        if destination.is_stdout {
            return Err(
                BadUsage("the findings go to standard output, so -o must name a file".to_owned()).into()
            );
        }
        let started = (SystemTime::now().duration_since(UNIX_EPOCH)?, Instant::now());
        Ok(Self { pipeline, data: DataWriter::new(destination), started, left_out: None })
    }

    /// Returns what there is to tell the user, as does [`tick`](Self::tick).
    pub fn add(&mut self, request: &Request) -> Result<Vec<Warning>> {
        match self.pipeline.process(request.signal, request.encoding, &request.payload, self.now()) {
            Ok(output) => self.write(output, Pipeline::tick),
            Err(error) => {
                let count = self.left_out.take().map_or(1, |(count, _)| count + 1);
                let warning = (count == 1).then(|| left_out(count, &error.message));
                self.left_out = Some((count, error.message));
                Ok(Vec::from_iter(warning))
            }
        }
    }

    pub fn tick(&mut self) -> Result<Vec<Warning>> {
        let output = self.pipeline.tick(self.now());
        self.write(output, Pipeline::tick)
    }

    /// Completes the file, and returns a summary of it.
    pub fn finish(mut self) -> Result<(String, Status)> {
        let output = self.pipeline.drain(self.now());
        self.write(output, Pipeline::drain)?;
        let mut report = self.pipeline.report();
        let lost = summary::failed_items(&report) + self.left_out.as_ref().map_or(0, |(count, _)| *count);
        report.warnings.extend(self.left_out.map(|(count, reason)| left_out(count, &reason)));
        let has_no_input = report.total("batches_accepted_total") == 0.0;
        let headline = self.data.finish(&report, lost > 0 || has_no_input)?;
        Ok((format!("{headline}\n\n{}", summary::render_briefly(&report)), Status::of(lost, false, &[])))
    }

    fn now(&self) -> Option<Timestamp> {
        Some(Timestamp(0) + self.started.0 + self.started.1.elapsed())
    }

    fn write(
        &mut self,
        mut output: Output,
        more: fn(&mut Pipeline, Option<Timestamp>) -> Output,
    ) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        loop {
            self.data.write(output.batches)?;
            warnings.extend(output.warnings.into_iter().filter(|warning| warning.severity != Severity::Note));
            if !output.more {
                return Ok(warnings);
            }
            let now = self.now();
            output = more(&mut self.pipeline, now);
        }
    }
}

fn left_out(count: u64, reason: &str) -> Warning {
    let requests = counted(count as f64, "request", "requests");
    Warning::new(
        "not_recorded",
        "-o",
        format!("the -o file lacks {requests}, which the findings include\n{reason}"),
    )
}
