//! What the inspector page works on: input that is kept, and the latest trial of a config.

mod search;
mod sheet;
mod trial;
mod waterfall;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use self::search::Search;
use self::trial::Trial;
use super::analysis::Analysis;
use super::protobuf_of;
use super::traces::Summary;
use crate::otlp::{Batch, Groups, Span, TraceId, json};
use crate::{BatchError, ConfigError, Encoding, Options, Request, Signal};

/// Serves `plugins/browser` alone, and may change with it. `inspector/src/shapes.ts` has its answers.
pub struct Workbench {
    options: Options,
    /// As protobuf, and known to decode.
    input: Vec<Request>,
    /// As of the latest inspection.
    traces: BTreeMap<TraceId, Summary>,
    trial: Trial,
}

impl Workbench {
    /// With no input yet.
    pub fn new(options: Options) -> Self {
        Self { options, input: Vec::new(), traces: BTreeMap::new(), trial: Trial::default() }
    }

    /// Keeps one request, unless it is malformed.
    pub fn add(&mut self, request: &Request) -> Result<(), BatchError> {
        let (signal, mut payload) = (request.signal, protobuf_of(request)?.into_owned());
        Batch::decode(signal, &payload).map_err(|error| BatchError::unreadable(signal, &error))?;
        payload.shrink_to_fit();
        self.input.push(Request { signal, encoding: Encoding::Protobuf, payload });
        Ok(())
    }

    /// The findings. The other questions are about the traces that this has found.
    pub fn inspect(&mut self, config: &str, slow_seconds: f64) -> Result<Value, ConfigError> {
        let mut analysis = Analysis::new(config, &self.options, slow_seconds)?;
        for request in &self.input {
            Batch::decode(request.signal, &request.payload).into_iter().for_each(|batch| analysis.add(batch));
        }
        self.traces.clear();
        Ok(json!(analysis.finish(|summary| drop(self.traces.insert(summary.trace_id, summary)))))
    }

    /// What `config` keeps. The questions below are answered as of the last config that was sound.
    pub fn try_config(&mut self, config: &str, slow_seconds: f64) -> Result<Value, ConfigError> {
        self.trial = Trial::run(config, &self.options, &self.input)?;
        Ok(self.trial.overview(self.traces.values().collect(), slow_seconds))
    }

    /// The traces that a search, given as JSON, finds.
    pub fn search(&self, search: &str) -> serde_json::Result<Value> {
        Ok(serde_json::from_str::<Search>(search)?.run(self))
    }

    /// One trace's spans, before and after. None if there is no such trace.
    pub fn trace(&self, id: &str) -> Option<Value> {
        let summary = self.traces.get(&TraceId(hex::FromHex::from_hex(id).ok()?))?;
        Some(json!(waterfall::of(summary, self)))
    }

    /// The processed data, as `spansieve process` writes it.
    pub fn output(&self) -> Vec<u8> {
        let mut lines = Vec::new();
        for request in &self.trial.output {
            lines.extend(json::from_protobuf(request.signal, &request.payload));
            lines.push(b'\n');
        }
        lines
    }
}

fn spans_in(request: &Request) -> Option<Groups<'_, Span<'_>>> {
    match (request.signal == Signal::Traces).then(|| Batch::decode(request.signal, &request.payload))? {
        Ok(Batch::Traces(groups)) => Some(groups),
        _ => None,
    }
}
