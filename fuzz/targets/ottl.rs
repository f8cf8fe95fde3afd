//! Lines of OTTL, the first of which names the context: as statements, and as a filter's conditions.

#![no_main]

use serde_json::json;
use spansieve_fuzz::replay;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.lines();
    let context = lines.next().unwrap_or_default();
    let statements: Vec<_> = lines.collect();
    let (statements_key, signal) = match context {
        "metric" | "datapoint" => ("metric_statements", "metrics"),
        "log" => ("log_statements", "logs"),
        _ => ("trace_statements", "traces"),
    };
    let group = if context.is_empty() {
        json!(statements)
    } else {
        json!([{"context": context, "statements": statements}])
    };
    replay::samples(
        &json!({"processors": {"transform": {"error_mode": "ignore", statements_key: group}}}).to_string(),
    );

    let conditions: Vec<_> =
        statements.iter().filter_map(|line| Some(line.split_once(" where ")?.1)).collect();
    let context = if context == "log" { "log_record" } else { context };
    replay::samples(&json!({"processors": {"filter": {signal: {context: conditions}}}}).to_string());
});
