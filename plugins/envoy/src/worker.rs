//! The pipeline of one worker thread, and what it tells Envoy's log and stats.

use std::time::SystemTime;

use spansieve::{Options, Output, Pipeline, Severity, Timestamp};

use crate::export::Export;
use crate::refusal::Refusal;
use crate::stats::Stats;
use crate::wasi;

/// Chooses among several `service.pipelines`: names with commas between them.
const PIPELINE_VARIABLE: &str = "SPANSIEVE_PIPELINE";

/// More than any request can grow to, since it must leave in one piece.
const NEVER_SPLIT: usize = 1 << 30;

pub struct Worker {
    pipeline: Pipeline,
    stats: Stats,
    /// By signal.
    failed: [f64; 3],
    /// Envoy also starts copies that never see a request. They keep quiet.
    has_traffic: bool,
    /// A sender that is refused once is refused again and again, so one refusal a tick is logged.
    has_logged_refusal: bool,
}

impl Worker {
    pub fn new(config: &[u8]) -> Result<Self, String> {
        let config = str::from_utf8(config).map_err(|error| format!("the config is not text: {error}"))?;
        let mut options = Options::new(wasi::seed().ok_or("the host gave no random seed")?);
        options.set_can_hold(false).set_max_batch_bytes(NEVER_SPLIT);
        for (name, value) in wasi::environment().ok_or("the host gave no environment")? {
            if name == PIPELINE_VARIABLE {
                for pipeline in value.split(',') {
                    options.select_pipeline(pipeline.trim());
                }
            }
            options.set_env(name, value);
        }
        let bad_config = |error| format!("bad config: {error}");
        if let Some(file) = Pipeline::named_files(config, &options).map_err(bad_config)?.first() {
            return Err(format!("the config names the file {file:?}, and an Envoy filter cannot read files"));
        }
        let pipeline = Pipeline::new(config, &options).map_err(bad_config)?;

        let mut stats = Stats::default();
        stats.publish(&pipeline.report().counters);
        stats.add("requests_refused_total", &[], 0);
        stats.add("warnings_total", &["zero_kept"], 0);
        Ok(Self { pipeline, stats, failed: [0.0; 3], has_traffic: false, has_logged_refusal: false })
    }

    /// The body to send upstream in place of `body`.
    pub fn rewrite(&mut self, export: Export, body: &[u8], now: SystemTime) -> Result<Vec<u8>, Refusal> {
        self.has_traffic = true;
        let request = export.unwrap(body)?;
        let mut output = self.pipeline.process(export.signal, export.encoding(), &request, timestamp(now))?;
        let mut requests = Vec::new();
        loop {
            self.log(&output);
            requests.extend(output.batches.into_iter().map(|batch| batch.payload));
            if !output.more {
                if requests.is_empty() && self.has_newly_failed() {
                    return Err(Refusal::malformed(
                        "a processor failed on this request; the warning batch_failed says why",
                    ));
                }
                return export.wrap(requests);
            }
            output = self.pipeline.tick(None);
        }
    }

    /// Tells a request that a processor lost from one of which nothing was to be kept.
    fn has_newly_failed(&mut self) -> bool {
        let report = self.pipeline.report();
        let failed = ["spans", "data_points", "log_records"]
            .map(|items| report.total(&format!("{items}_failed_total")));
        std::mem::replace(&mut self.failed, failed) != failed
    }

    pub fn note_refusal(&mut self, refusal: &Refusal) {
        self.stats.add("requests_refused_total", &[], 1);
        if !std::mem::replace(&mut self.has_logged_refusal, true) {
            log::warn!("refused an OTLP request: {}", refusal.message);
        }
    }

    /// Nothing is held, so a tick brings only warnings.
    pub fn tick(&mut self, now: SystemTime) {
        self.has_logged_refusal = false;
        if self.has_traffic {
            let output = self.pipeline.tick(timestamp(now));
            self.log(&output);
            self.stats.publish(&self.pipeline.report().counters);
        }
    }

    fn log(&mut self, output: &Output) {
        for warning in &output.warnings {
            let line = warning.to_string().replace("\n  ", " | ");
            if warning.severity == Severity::Warning {
                self.stats.add("warnings_total", &[&warning.code], 1);
                log::warn!("{line}");
            } else {
                log::info!("{line}");
            }
        }
    }
}

fn timestamp(now: SystemTime) -> Option<Timestamp> {
    let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Some(Timestamp(since_epoch.as_nanos() as u64))
}
