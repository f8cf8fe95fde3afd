//! The pipeline of one worker thread, and what it tells Envoy's log and stats.

use std::time::SystemTime;

use spansieve::{Output, Pipeline, Severity, Timestamp};

use crate::export::Export;
use crate::refusal::Refusal;
use crate::stats::Stats;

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
    pub fn new(pipeline: Pipeline) -> Self {
        let mut stats = Stats::default();
        stats.publish(&pipeline.report().counters);
        stats.add("requests_refused_total", &[], 0);
        stats.add("warnings_total", &["zero_kept"], 0);
        Self { pipeline, stats, failed: [0.0; 3], has_traffic: false, has_logged_refusal: false }
    }

    /// The body to send upstream in place of `body`.
    pub fn rewrite(&mut self, export: Export, body: &[u8], now: SystemTime) -> Result<Vec<u8>, Refusal> {
        self.has_traffic = true;
        let request = export.unwrap(body)?;
        let mut output =
            self.pipeline.process(export.signal, export.transport.encoding(), &request, timestamp(now))?;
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
            log::warn!("refused a request: {}", refusal.message);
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
