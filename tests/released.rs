//! A program as it was written against the last release. Do not adapt it: if it no longer compiles or passes, the
//! promise of compatibility is broken. `collector/e2e/released` checks the configs, commands and files.

use std::error::Error;

use spansieve::files::{self, ReadError, Record};
use spansieve::inspect::{Findings, Inspection};
use spansieve::{
    BatchError, ConfigError, Encoding, Options, Output, Pipeline, Report, Request, Severity, Signal,
    Timestamp, Warning,
};

const FILE: &[u8] = br#"{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "llm_request", "attributes": [
    {"key": "gen_ai.latency.time_to_first_token", "value": {"doubleValue": 4.5}}]}]}]}]}"#;

const CONFIG: &str = "
processors:
  genai:
  genai_cost: {prices_file: prices.json}
  tail_sampling:
    decision_wait: ${env:WAIT}
    policies:
      - {name: all, type: always_sample}
      - {name: none, type: string_attribute, string_attribute: {key: absent, values: [x]}}
service:
  pipelines:
    traces/llm: {processors: [genai, genai_cost, tail_sampling]}
    traces/other: {processors: []}
";

fn the_request() -> Request {
    let records: Result<Vec<Record>, ReadError> = files::read([("a.json".to_owned(), FILE)]).collect();
    let record = records.unwrap().remove(0);
    assert!(record.place.to_string().starts_with("a.json"));
    record.request
}

#[test]
fn a_host_runs_a_pipeline() -> Result<(), Box<dyn Error>> {
    let mut options = Options::new(7);
    options.set_env("WAIT", "30s").select_pipeline("traces/llm").set_can_hold(true);
    options.set_max_batch_bytes(1 << 20).set_output_encoding(Encoding::Protobuf);
    let config: String = files::config_text(CONFIG.as_bytes());
    for name in Pipeline::named_files(&config, &options)? {
        options.set_file(name, b"[]".to_vec());
    }
    let mut pipeline = Pipeline::new(&config, &options)?;

    let Request { signal, encoding, payload } = the_request();
    let now = Some(Timestamp(1_000_000_000));
    assert!(pipeline.process(signal, encoding, &payload, now)?.batches.is_empty());
    assert!(pipeline.tick(now).batches.is_empty());
    let Output { batches, warnings, more, .. } = pipeline.drain(now);
    assert_eq!(
        (batches.len(), batches[0].signal, batches[0].encoding),
        (1, Signal::Traces, Encoding::Protobuf)
    );
    assert!(!more);

    let zero_kept = warnings.iter().find(|warning| warning.code == "zero_kept").unwrap();
    let Warning { severity, subject, cause, message, .. } = zero_kept;
    assert_eq!((severity, &subject[..], &cause[..]), (&Severity::Warning, "none", "key_never_seen"));
    assert!(message.contains("none"));

    let report: Report = pipeline.report();
    assert_eq!(report.total("spans_emitted_total"), 1.0);
    let mut matches = report.counters.iter().filter(|counter| counter.name == "policy_matched_total");
    assert_eq!(matches.find(|counter| counter.label("policy") == Some("all")).unwrap().value, 1.0);
    assert!(report.warnings.contains(zero_kept));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&report.to_json())?["traces"]["kept"], 1);
    Ok(())
}

#[test]
fn a_host_reads_errors() {
    let options = Options::new(7);
    let error = Pipeline::new("processors:\n  nothing:\n", &options).err().unwrap();
    let ConfigError { message, path, line, column, .. } = error;
    assert!(message.contains("nothing") && path.starts_with("processors"));
    assert_eq!((line, column), (2, 3));

    let refused = Pipeline::new("", &options).unwrap().process(Signal::Logs, Encoding::Json, b"{", None);
    let BatchError { code, message, .. } = refused.unwrap_err();
    assert!(code == "malformed" && !message.is_empty());

    let ReadError { code, place, message, .. } =
        files::read([("empty".to_owned(), &b""[..])]).find_map(Result::err).unwrap();
    assert!(code == "no_data" && place.to_string() == "empty" && !message.is_empty());
}

#[test]
fn a_program_inspects_a_request() -> Result<(), Box<dyn Error>> {
    let mut inspection = Inspection::new(Some("processors: {genai: }"), &Options::new(7), 1.0)?;
    inspection.add(&the_request())?;
    let Findings { json, warnings, config, .. } = inspection.finish();
    let findings: serde_json::Value = serde_json::from_str(&json)?;
    assert_eq!(findings["first_token"]["slow"]["count"], 1);
    assert_eq!(findings["warnings"].as_array().map(Vec::len), Some(warnings.len()));
    assert_eq!(config.unwrap().total("spans_received_total"), 1.0);
    Ok(())
}
