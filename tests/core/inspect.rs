//! The findings, against the figures that were computed from the recordings by other means.

mod histograms;
mod traces;
mod workbench;

use serde_json::Value;
use spansieve::inspect::Inspection;
use spansieve::{Options, Request};

use crate::run::example;

fn inspect_with(config: Option<&str>, slow_seconds: f64, requests: &[Request]) -> Value {
    let mut inspection = Inspection::new(config, &Options::new(1), slow_seconds).unwrap();
    requests.iter().for_each(|request| inspection.add(request).unwrap());
    serde_json::from_str(&inspection.finish().json).unwrap()
}

fn inspect(requests: &[Request]) -> Value {
    inspect_with(None, 1.0, requests)
}

fn recorded(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(example("recordings").join(path)).unwrap()).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn sum(rows: &Value, field: &str) -> f64 {
    list(rows).iter().filter_map(|row| row[field].as_f64()).sum()
}

#[track_caller]
fn assert_close(found: &Value, expected: impl Into<Value>) {
    let expected = expected.into();
    let gap = found.as_f64().zip(expected.as_f64()).map(|(found, expected)| (found - expected).abs());
    assert!(gap.map_or(*found == expected, |gap| gap < 1e-6), "{found} is not {expected}");
}
