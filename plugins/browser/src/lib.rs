//! The core for the inspector page. Answers cross as JSON text, which JavaScript parses faster than
//! objects can be built call by call.

#![cfg(any(target_family = "wasm", clippy))]

mod source;

use serde_json::{Value, json};
use spansieve::{ConfigError, Options, TraceParent, files, inspect};
use wasm_bindgen::prelude::*;

use self::source::{Reader, Source};

/// A file of the wrong kind can have a bad record on each of a million lines.
const MAX_PROBLEMS_SHOWN: usize = 8;

#[wasm_bindgen]
pub struct Workbench(inspect::Workbench);

#[wasm_bindgen]
impl Workbench {
    #[wasm_bindgen(constructor)]
    pub fn new(seed: u64) -> Self {
        Self(inspect::Workbench::new(Options::new(seed)))
    }

    /// Reads the files, merged by time, and says what could not be read.
    pub fn read(&mut self, sources: Vec<Source>) -> String {
        let (mut requests, mut problems, mut problem_count) = (0, Vec::new(), 0);
        for record in files::read(sources.into_iter().map(|source| (source.name(), Reader::new(source)))) {
            let added = record.map_err(|error| error.to_string()).and_then(|record| {
                self.0.add(&record.request).map_err(|error| format!("{}: {error}", record.place))
            });
            match added {
                Ok(()) => requests += 1,
                Err(problem) => {
                    problem_count += 1;
                    problems.extend((problem_count <= MAX_PROBLEMS_SHOWN).then_some(problem));
                }
            }
        }
        json!({"requests": requests, "problems": problems, "problem_count": problem_count}).to_string()
    }

    pub fn inspect(&mut self, config: &str, slow_seconds: f64) -> String {
        outcome(self.0.inspect(config, slow_seconds))
    }

    pub fn try_config(&mut self, config: &str, slow_seconds: f64) -> String {
        outcome(self.0.try_config(config, slow_seconds))
    }

    pub fn search(&self, search: &str) -> Result<String, JsError> {
        Ok(self.0.search(search)?.to_string())
    }

    pub fn trace(&self, id: &str) -> String {
        self.0.trace(id).unwrap_or_default().to_string()
    }

    pub fn output(&self) -> Vec<u8> {
        self.0.output()
    }
}

#[wasm_bindgen]
pub fn config_text(file: &[u8]) -> String {
    files::config_text(file)
}

#[wasm_bindgen]
pub fn check_traceparent(header: &str, seed: u64) -> String {
    let verdict = match TraceParent::parse(header) {
        Ok(parent) => json!({
            "valid": true,
            "version": parent.version,
            "trace_id": parent.trace_id_hex(),
            "parent_id": parent.parent_id_hex(),
            "sampled": parent.is_sampled(),
            "child": parent.child(seed).to_string(),
        }),
        Err(error) => json!({"valid": false, "rule": error.rule, "message": error.message}),
    };
    verdict.to_string()
}

fn outcome(result: Result<Value, ConfigError>) -> String {
    match result {
        Ok(value) => format!(r#"{{"value":{value}}}"#),
        Err(ConfigError { message, line, column, .. }) => {
            json!({"error": {"message": message, "line": line, "column": column}}).to_string()
        }
    }
}
