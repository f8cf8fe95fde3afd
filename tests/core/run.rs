//! Runs a config over requests, and reads what comes out with `opentelemetry-proto` as the decoder.

use std::path::PathBuf;

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData};
use opentelemetry_proto::tonic::metrics::v1::{Metric, MetricsData};
use opentelemetry_proto::tonic::trace::v1::{Span, TracesData};
use prost::Message;
use serde_json::{Value, json};
use spansieve::{Encoding, Options, Output, Pipeline, Report, Request, Severity, Signal, Timestamp, Warning};

/// A config that changes nothing.
pub const PASS_THROUGH: &str = "processors: {genai_redact: {mode: keep}}";

/// A file under `examples/`.
pub fn example(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("examples").join(path)
}

/// The lines of an OTLP/JSON file under `examples/recordings/`.
pub fn recording(signal: Signal, path: &str) -> Vec<Request> {
    let text = std::fs::read_to_string(example("recordings").join(path)).unwrap();
    text.lines().map(|line| Request { signal, encoding: Encoding::Json, payload: line.into() }).collect()
}

/// The vLLM recording's traces, as protobuf.
pub fn vllm_traces() -> Vec<Request> {
    let file = std::fs::read(example("recordings/vllm/traces.binpb")).unwrap();
    let (mut rest, mut requests) = (file.as_slice(), Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let (payload, after) = after.split_at(u32::from_be_bytes(*length) as usize);
        requests.push(crate::build::protobuf(Signal::Traces, payload.to_vec()));
        rest = after;
    }
    requests
}

pub fn config_error(config: &str) -> spansieve::ConfigError {
    Pipeline::new(config, &Options::new(1)).err().expect("the config should be refused")
}

/// Replays `requests` and drains.
pub fn run(config: &str, requests: &[Request]) -> Run {
    Run::new(config, Options::new(1)).replay(requests)
}

/// A pipeline, and all that it has returned.
pub struct Run {
    pub pipeline: Pipeline,
    pub batches: Vec<Request>,
    /// As they were announced, cleared ones too.
    pub news: Vec<Warning>,
}

impl Run {
    pub fn new(config: &str, mut options: Options) -> Self {
        let pipeline = Pipeline::new(config, options.set_output_encoding(Encoding::Protobuf));
        Self { pipeline: pipeline.unwrap_or_else(|error| panic!("{error}")), batches: vec![], news: vec![] }
    }

    pub fn replay(mut self, requests: &[Request]) -> Self {
        requests.iter().for_each(|request| self.send(request, None));
        self.drain();
        self
    }

    pub fn send(&mut self, request: &Request, now: Option<u64>) {
        let output =
            self.pipeline.process(request.signal, request.encoding, &request.payload, now.map(Timestamp));
        if self.collect(output.unwrap()) {
            self.tick(now);
        }
    }

    pub fn tick(&mut self, now: Option<u64>) {
        self.until_done(|pipeline| pipeline.tick(now.map(Timestamp)));
    }

    pub fn drain(&mut self) {
        self.until_done(|pipeline| pipeline.drain(None));
    }

    fn until_done(&mut self, call: impl Fn(&mut Pipeline) -> Output) {
        let mut more = true;
        while more {
            let output = call(&mut self.pipeline);
            more = self.collect(output);
        }
    }

    fn collect(&mut self, output: Output) -> bool {
        self.batches.extend(output.batches);
        self.news.extend(output.warnings);
        output.more
    }

    pub fn report(&self) -> Report {
        self.pipeline.report()
    }

    pub fn total(&self, counter: &str) -> u64 {
        self.report().total(counter) as u64
    }

    /// The warnings that stand, without the notes.
    pub fn warnings(&self) -> Vec<Warning> {
        self.report().warnings.into_iter().filter(|warning| warning.severity == Severity::Warning).collect()
    }

    /// The first standing warning or note with this code.
    pub fn warning(&self, code: &str) -> Warning {
        let standing = self.report().warnings;
        standing
            .iter()
            .find(|warning| warning.code == code)
            .unwrap_or_else(|| panic!("no {code} in {standing:#?}"))
            .clone()
    }

    pub fn decoded<M: Message + Default>(&self, signal: Signal) -> Vec<M> {
        let batches = self.batches.iter().filter(|batch| batch.signal == signal);
        batches.map(|batch| M::decode(batch.payload.as_slice()).unwrap()).collect()
    }

    pub fn spans(&self) -> Vec<Span> {
        let resources =
            self.decoded::<TracesData>(Signal::Traces).into_iter().flat_map(|data| data.resource_spans);
        resources.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans).collect()
    }

    pub fn metrics(&self) -> Vec<Metric> {
        let resources =
            self.decoded::<MetricsData>(Signal::Metrics).into_iter().flat_map(|data| data.resource_metrics);
        resources.flat_map(|resource| resource.scope_metrics).flat_map(|scope| scope.metrics).collect()
    }

    pub fn logs(&self) -> Vec<LogRecord> {
        let resources =
            self.decoded::<LogsData>(Signal::Logs).into_iter().flat_map(|data| data.resource_logs);
        resources.flat_map(|resource| resource.scope_logs).flat_map(|scope| scope.log_records).collect()
    }
}

/// Attributes as a JSON object, to index and compare.
pub fn object(attributes: &[KeyValue]) -> Value {
    attributes.iter().map(|pair| (pair.key.clone(), pair.value.as_ref().map_or(Value::Null, plain))).collect()
}

pub fn plain(value: &AnyValue) -> Value {
    use any_value::Value::*;
    match &value.value {
        Some(StringValue(text)) => json!(text),
        Some(BoolValue(bool)) => json!(bool),
        Some(IntValue(int)) => json!(int),
        Some(DoubleValue(double)) => json!(double),
        Some(BytesValue(bytes)) => json!(bytes),
        Some(ArrayValue(array)) => array.values.iter().map(plain).collect(),
        Some(KvlistValue(map)) => object(&map.values),
        _ => Value::Null,
    }
}
