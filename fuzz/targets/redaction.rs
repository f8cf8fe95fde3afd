//! Any text as a value, a name, an error and a log line, near a model and far from one.

#![no_main]

use serde_json::{Value, json};
use spansieve::{Encoding, Signal};

const CONFIGS: [&str; 3] = [
    "processors: {genai_redact: }",
    "processors: {genai_redact: {mode: truncate, max_length: 5}}",
    "processors: {genai_redact: {mode: mask}}",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let value = json!({"stringValue": text});
    let attributes =
        json!(["note", "exception.stacktrace", text].map(|key| json!({"key": key, "value": value})));
    let in_scopes = |field: &str, item: Value| {
        ["shop", "agno"].map(|name| json!({"scope": {"name": name}, field: [&item]}))
    };
    let spans = in_scopes("spans", json!({"name": text, "attributes": attributes}));
    let records = in_scopes("logRecords", json!({"body": value}));
    let requests = [
        (Signal::Traces, json!({"resourceSpans": [{"scopeSpans": spans}]}).to_string()),
        (Signal::Logs, json!({"resourceLogs": [{"scopeLogs": records}]}).to_string()),
    ];
    let requests = requests.iter().map(|(signal, payload)| (*signal, Encoding::Json, payload.as_bytes()));
    spansieve_fuzz::replay::requests(CONFIGS[text.len() % CONFIGS.len()], requests);
});
