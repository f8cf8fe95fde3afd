//! The `genai` processor, and the rule that counts each call once.

mod counting;
mod engines;
mod libraries;
mod recordings;
mod settings;

use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, TracesData};
use prost::Message;
use serde_json::Value;
use spansieve::{Request, Signal};

use crate::build::{protobuf, span};
use crate::run::{PASS_THROUGH, Run, object, run};

const GENAI: &str = "processors: {genai: , genai_redact: {mode: keep}}";
const NEWEST: &str = "processors: {genai: {conventions: genai-0.1}, genai_redact: {mode: keep}}";
const BOTH_NAMES: &str = "processors: {genai: {keep_originals: true}, genai_redact: {mode: keep}}";

fn in_scope(scope: &str, spans: Vec<Span>) -> Request {
    let scope = Some(InstrumentationScope { name: scope.to_owned(), ..Default::default() });
    let scope_spans = vec![ScopeSpans { scope, spans, ..Default::default() }];
    let data = TracesData { resource_spans: vec![ResourceSpans { scope_spans, ..Default::default() }] };
    protobuf(Signal::Traces, data.encode_to_vec())
}

fn named(name: &str, attributes: &Value) -> Span {
    Span { name: name.to_owned(), ..span(1, attributes) }
}

/// Runs `config`, and checks that running it again over the output changes nothing.
fn settled(config: &str, requests: &[Request]) -> Run {
    let first = run(config, requests);
    let second = run(config, &first.batches);
    for (first, second) in first.spans().iter().zip(second.spans()) {
        assert_eq!(object(&first.attributes), object(&second.attributes), "a second pass changed a span");
    }
    assert!(first.batches == second.batches, "a second pass changed the output");
    first
}

/// The attributes of one span after `config`.
fn translated(config: &str, scope: &str, span: Span) -> Value {
    object(&settled(config, &[in_scope(scope, vec![span])]).spans()[0].attributes)
}

fn parsed(json: &Value) -> Value {
    serde_json::from_str(json.as_str().unwrap_or_else(|| panic!("{json} is not text"))).unwrap()
}

/// Input and output tokens, summed as the manual tells a backend to.
fn totals(run: &Run) -> (u64, u64) {
    run.spans().iter().map(|span| object(&span.attributes)).fold((0, 0), |(input, output), span| {
        let tokens = |key| span[key].as_u64().unwrap_or(0);
        (input + tokens("gen_ai.usage.input_tokens"), output + tokens("gen_ai.usage.output_tokens"))
    })
}

/// The same spans in the same order, each in a request of its own.
fn one_span_a_batch(requests: &[Request]) -> Vec<Request> {
    let data = run(PASS_THROUGH, requests).decoded::<TracesData>(Signal::Traces);
    let mut single = Vec::new();
    for resource in data.iter().flat_map(|data| &data.resource_spans) {
        for scope in &resource.scope_spans {
            for span in &scope.spans {
                let scope_spans = vec![ScopeSpans { spans: vec![span.clone()], ..scope.clone() }];
                let resource_spans = vec![ResourceSpans { scope_spans, ..resource.clone() }];
                single.push(protobuf(Signal::Traces, TracesData { resource_spans }.encode_to_vec()));
            }
        }
    }
    single
}

/// Each resource's `service.name`, in order.
fn services(run: &Run) -> Vec<String> {
    let resources =
        run.decoded::<TracesData>(Signal::Traces).into_iter().flat_map(|data| data.resource_spans);
    let attributes = resources.map(|resource| object(&resource.resource.unwrap_or_default().attributes));
    attributes.map(|own| own["service.name"].as_str().unwrap_or_default().to_owned()).collect()
}
