//! Drives a pipeline, and checks after every call that its counts add up.

use spansieve::{Encoding, Options, Pipeline, Report, Signal, Timestamp};

const SAMPLES: [(Signal, &[u8]); 3] = [
    (Signal::Traces, include_bytes!("../seeds/json/traces.json")),
    (Signal::Metrics, include_bytes!("../seeds/json/metrics.json")),
    (Signal::Logs, include_bytes!("../seeds/json/logs.json")),
];

/// If `config` loads, runs it on a request of each signal.
pub fn samples(config: &str) {
    requests(config, SAMPLES.into_iter().map(|(signal, json)| (signal, Encoding::Json, json)));
}

pub fn requests<'a>(config: &str, requests: impl Iterator<Item = (Signal, Encoding, &'a [u8])>) {
    let mut pipeline = match Pipeline::new(config, &Options::new(1)) {
        Ok(pipeline) => pipeline,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    for (signal, encoding, payload) in requests {
        // Some calls bring a clock, which may jump anywhere.
        let now = (payload.len() % 4 == 0).then(|| Timestamp(u64::MAX >> (payload.len() / 4 % 64)));
        let _ = pipeline.process(signal, encoding, payload, now);
        assert_balanced(&pipeline.report(), false);
    }
    while pipeline.drain(None).more {}
    assert_balanced(&pipeline.report(), true);
}

pub fn assert_balanced(report: &Report, drained: bool) {
    for items in ["spans", "data_points", "log_records"] {
        let total = |column: &str| report.total(&format!("{items}_{column}"));
        let gone = ["emitted_total", "sampled_out_total", "filtered_total", "failed_total"].map(total);
        let held = total("held");
        assert_eq!(
            total("received_total") + total("added_total"),
            gone.iter().sum::<f64>() + held,
            "{items}"
        );
        assert!(held == 0.0 || (held > 0.0 && !drained), "{held} {items} are held");
    }
}
