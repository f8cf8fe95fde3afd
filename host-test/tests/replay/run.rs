//! Runs the component, and reads what comes out.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;
use spansieve::{Encoding, Report, Request, Warning, files};
use spansieve_cli::{Host, HostOptions, Native, Running};
use spansieve_host::{Component, Instance};

pub fn path(in_repository: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(in_repository)
}

/// The component is compiled once, for all the tests.
pub fn instance() -> Instance {
    static COMPONENT: LazyLock<Component> = LazyLock::new(|| {
        Component::load(&path("dist/spansieve.wasm"), &wasmtime::Config::new())
            .expect("`make test` builds it")
    });
    COMPONENT.instantiate().unwrap()
}

pub fn recording(name: &str) -> Vec<Request> {
    let file = File::open(path("examples/recordings").join(name)).unwrap();
    files::read([(name.to_owned(), file)]).map(|record| record.unwrap().request).collect()
}

pub fn vllm_traces() -> Vec<Request> {
    recording("vllm/traces.jsonl")
}

pub fn example_config(name: &str) -> String {
    fs::read_to_string(path("examples/configs").join(name)).unwrap()
}

/// A tail sampler with these policies, which waits long enough for every recorded trace.
pub fn sampler(policies: &str) -> String {
    format!("processors: {{tail_sampling: {{decision_wait: 90s, policies: [{policies}]}}}}")
}

pub fn first_token_policy(min_value: u32) -> String {
    let attribute = format!("{{key: gen_ai.latency.time_to_first_token, min_value: {min_value}}}");
    format!("{{name: slow-start, type: numeric_attribute, numeric_attribute: {attribute}}}")
}

#[derive(PartialEq)]
pub struct Replay {
    pub batches: Vec<Request>,
    pub report: Report,
}

/// Through the component, with JSON out. Every replay is also held to what the native build gives.
pub fn replay(config: &str, input: &[Request]) -> Replay {
    replay_as(Encoding::Json, config, input)
}

pub fn replay_as(encoding: Encoding, config: &str, input: &[Request]) -> Replay {
    let settings = |seed| HostOptions { seed, output_encoding: Some(encoding), ..HostOptions::default() };
    let in_wasm = replay_on(&mut instance(), config, &settings(1), input);
    let native = replay_on(&mut Native, config, &settings(2), input);
    assert!(in_wasm.batches == native.batches, "the component's bytes differ from the native build's");
    assert_eq!(in_wasm.report.to_json(), native.report.to_json());
    in_wasm
}

pub fn replay_on(host: &mut impl Host, config: &str, settings: &HostOptions, input: &[Request]) -> Replay {
    let mut pipeline = host.create(config, settings).unwrap().unwrap();
    let mut batches = Vec::new();
    let mut keep = |ready| {
        batches.extend(ready);
        Ok(())
    };
    for request in input {
        pipeline.feed(request, &mut keep).unwrap().unwrap();
    }
    pipeline.finish(keep).unwrap();
    Replay { batches, report: pipeline.report().unwrap() }
}

impl Replay {
    pub fn text(&self) -> String {
        self.batches.iter().map(|batch| str::from_utf8(&batch.payload).unwrap()).collect()
    }

    /// Each span, with its resource added as the field `resource`.
    pub fn spans(&self) -> Vec<Value> {
        self.items(["resourceSpans", "scopeSpans", "spans"])
    }

    pub fn metrics(&self) -> Vec<Value> {
        self.items(["resourceMetrics", "scopeMetrics", "metrics"])
    }

    pub fn trace_ids(&self) -> BTreeSet<String> {
        self.spans().iter().map(|span| span["traceId"].as_str().unwrap().to_owned()).collect()
    }

    pub fn warning(&self, code: &str) -> Option<&Warning> {
        self.report.warnings.iter().find(|warning| warning.code == code)
    }

    fn items(&self, [resources, scopes, items]: [&str; 3]) -> Vec<Value> {
        let mut found = Vec::new();
        for batch in &self.batches {
            let request: Value = serde_json::from_slice(&batch.payload).unwrap();
            for group in list(&request[resources]) {
                for mut item in list(&group[scopes]).flat_map(|scope| list(&scope[items])).cloned() {
                    item["resource"] = group["resource"].clone();
                    found.push(item);
                }
            }
        }
        found
    }
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The value inside an attribute's `stringValue`, `intValue` or the like.
pub fn attribute<'v>(owner: &'v Value, key: &str) -> Option<&'v Value> {
    list(&owner["attributes"]).find(|pair| pair["key"] == key)?["value"].as_object()?.values().next()
}

pub fn integer(owner: &Value, key: &str) -> Option<u64> {
    attribute(owner, key)?.as_str()?.parse().ok()
}
