//! Where every span, data point and log record went.

use crate::{Counter, Signal};

#[derive(Default)]
pub struct PipelineCounts {
    traces: SignalCounts,
    metrics: SignalCounts,
    logs: SignalCounts,
    /// Batches.
    pub accepted: u64,
    pub refused: u64,
}

#[derive(Debug, Default)]
pub struct SignalCounts {
    received: u64,
    /// Made by a processor: copies of metrics, and metrics derived from spans.
    pub added: u64,
    pub emitted: u64,
    pub sampled_out: u64,
    pub filtered: u64,
    pub failed: u64,
    /// Sizes are as protobuf, whatever the encoding was.
    received_bytes: u64,
    pub emitted_bytes: u64,
    pub redacted_bytes: u64,
    pub sampled_out_bytes: u64,
}

impl SignalCounts {
    /// Whether every item is accounted for, when `held` are waiting in a processor or in the outbox.
    pub fn balance(&self, held: u64) -> bool {
        self.received + self.added == self.emitted + self.sampled_out + self.filtered + self.failed + held
    }
}

impl PipelineCounts {
    pub fn of(&mut self, signal: Signal) -> &mut SignalCounts {
        match signal {
            Signal::Traces => &mut self.traces,
            Signal::Metrics => &mut self.metrics,
            Signal::Logs => &mut self.logs,
        }
    }

    pub fn receive(&mut self, signal: Signal, count: u64, bytes: usize) {
        self.accepted += 1;
        self.of(signal).received += count;
        self.of(signal).received_bytes += bytes as u64;
    }

    /// Spans from the journal. They came in no batch of this pipeline's.
    pub fn receive_again(&mut self, count: u64, bytes: usize) {
        self.traces.received += count;
        self.traces.received_bytes += bytes as u64;
    }

    pub fn received(&self) -> u64 {
        self.traces.received + self.metrics.received + self.logs.received
    }

    pub fn failed(&self) -> u64 {
        self.traces.failed + self.metrics.failed + self.logs.failed
    }

    pub fn counters(&self, held: impl Fn(Signal) -> u64) -> Vec<Counter> {
        let mut rows = Vec::new();
        let mut add = |name: String, value: f64| rows.push(Counter { name, labels: Vec::new(), value });
        for (signal, items, counts) in [
            (Signal::Traces, "spans", &self.traces),
            (Signal::Metrics, "data_points", &self.metrics),
            (Signal::Logs, "log_records", &self.logs),
        ] {
            add(format!("{items}_received_total"), counts.received as f64);
            if items == "data_points" {
                add(format!("{items}_added_total"), counts.added as f64);
            }
            add(format!("{items}_emitted_total"), counts.emitted as f64);
            add(format!("{items}_sampled_out_total"), counts.sampled_out as f64);
            add(format!("{items}_filtered_total"), counts.filtered as f64);
            add(format!("{items}_failed_total"), counts.failed as f64);
            add(format!("{items}_held"), held(signal) as f64);
            add(format!("{items}_received_bytes_total"), counts.received_bytes as f64);
            add(format!("{items}_emitted_bytes_total"), counts.emitted_bytes as f64);
            add(format!("{items}_redacted_bytes_total"), counts.redacted_bytes as f64);
            add(format!("{items}_sampled_out_bytes_total"), counts.sampled_out_bytes as f64);
        }
        add("batches_accepted_total".to_owned(), self.accepted as f64);
        add("batches_refused_total".to_owned(), self.refused as f64);
        rows
    }
}
