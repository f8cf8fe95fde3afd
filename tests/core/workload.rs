//! The one workload of `examples/recordings/sdks`, as each set-up recorded it.

use serde_json::Value;
use spansieve::{Request, Signal};

use crate::run::{example, recording};

pub struct SetUp {
    pub name: String,
    /// Its part of `truth.json`.
    pub truth: Value,
}

pub fn truth() -> Value {
    serde_json::from_slice(&std::fs::read(example("recordings/sdks/truth.json")).unwrap()).unwrap()
}

pub fn set_ups() -> Vec<SetUp> {
    let Value::Object(dialects) = truth()["dialects"].take() else { panic!("truth.json lists no set-ups") };
    assert_eq!(dialects.len(), 13);
    dialects.into_iter().map(|(name, truth)| SetUp { name, truth }).collect()
}

impl SetUp {
    pub fn calls(&self) -> &[Value] {
        self.truth["calls"].as_array().unwrap()
    }

    pub fn carries_all_usage(&self) -> bool {
        self.carries("input_tokens")
    }

    /// Whether this count is stated by every call for which it is not 0.
    pub fn carries(&self, count: &str) -> bool {
        let mut served = self.calls().iter().filter(|call| call["truth"][count].as_u64() > Some(0));
        served.all(|call| call["carried"].as_array().unwrap().contains(&count.into()))
    }

    /// Nothing for a signal that the library does not send.
    pub fn requests(&self, signal: Signal) -> Vec<Request> {
        let path = format!("sdks/{}/{}.jsonl", self.name, signal.name());
        if example("recordings").join(&path).exists() { recording(signal, &path) } else { Vec::new() }
    }

    pub fn all_requests(&self) -> Vec<Request> {
        [Signal::Traces, Signal::Logs, Signal::Metrics].map(|signal| self.requests(signal)).concat()
    }
}
