use opentelemetry_proto::tonic::trace::v1::Span;
use serde_json::json;
use spansieve::{Encoding, Options, Signal};

use crate::build::{NOON, SECOND, span, traces};
use crate::run::{Run, run, vllm_traces};

const NOTHING: &str = "processors: {}";

#[test]
fn untouched_requests_come_out_byte_for_byte() {
    let requests = vllm_traces();
    let run = run(NOTHING, &requests);
    assert_eq!(run.batches, requests);
    assert_eq!((run.total("spans_received_total"), run.total("spans_emitted_total")), (799, 799));
}

#[test]
fn a_malformed_batch_is_refused_and_the_next_is_processed() {
    let good = traces(vec![span(1, &json!({"a": 1}))]);
    let mut run = Run::new(NOTHING, Options::new(1));
    for cut in 1..good.payload.len() {
        let error =
            run.pipeline.process(Signal::Traces, Encoding::Protobuf, &good.payload[..cut], None).unwrap_err();
        assert_eq!(error.code, "malformed");
    }
    run.send(&good, None);
    assert_eq!(run.total("spans_received_total"), 1);
    assert_eq!(run.batches, [good]);
}

#[test]
fn large_output_is_split_and_all_delivered() {
    let spans: Vec<_> = (0..150).map(|trace| span(trace, &json!({"prompt": "x".repeat(120_000)}))).collect();
    let run = run(NOTHING, &[traces(spans.clone())]);
    assert_eq!(run.batches.len(), 5);
    assert!(run.batches.iter().all(|batch| batch.payload.len() <= 4 << 20));
    assert!(run.spans() == spans);
}

#[test]
fn a_huge_resource_above_very_many_spans_is_refused() {
    let resource = (0..10_001).map(|number| (format!("k{number}"), json!(1))).collect();
    let request = crate::build::traces_from(&resource, vec![Default::default(); 10_000]);
    let mut pipeline = Run::new(NOTHING, Options::new(1)).pipeline;
    let error = pipeline.process(request.signal, request.encoding, &request.payload, None).unwrap_err();
    assert!(error.code == "too_large" && error.message.contains("100 million"), "{error}");
}

#[test]
fn options_do_not_print_secrets() {
    let printed = format!("{:?}", Options::new(1).set_env("HASH_KEY", "hunter2"));
    assert!(printed.contains("HASH_KEY") && !printed.contains("hunter2"), "{printed}");
}

#[test]
fn bytes_are_counted_in_and_out_with_what_redaction_and_sampling_saved() {
    let call = json!({"gen_ai.operation.name": "chat", "gen_ai.input.messages": "word ".repeat(1000)});
    let requests = [traces((0..200).map(|trace| span(trace, &call)).collect())];
    let sizes =
        |requests: &[spansieve::Request]| requests.iter().map(|own| own.payload.len() as u64).sum::<u64>();
    let redacted = sizes(&run("processors: {genai_redact: }", &requests).batches);
    for sampler in [
        "probabilistic_sampler: {sampling_percentage: 10}",
        "tail_sampling: {policies: [{name: p, type: probabilistic, probabilistic: {sampling_percentage: 10}}]}",
    ] {
        let run = run(&format!("processors: {{genai_redact: , {sampler}}}"), &requests);
        let [received, emitted, by_redaction, by_sampling] =
            ["received", "emitted", "redacted", "sampled_out"]
                .map(|name| run.total(&format!("spans_{name}_bytes_total")));
        assert_eq!((received, emitted), (sizes(&requests), sizes(&run.batches)));
        assert!(by_redaction.abs_diff(received - redacted) < received / 100, "{by_redaction}");
        assert!(by_sampling.abs_diff(redacted - emitted) < redacted / 3, "{by_sampling} of {redacted}");
    }
}

#[test]
fn a_warning_about_past_events_clears_on_a_live_stream_and_comes_back() {
    let config = r#"processors: {transform: {error_mode: propagate, trace_statements: ['set(span.attributes["x"], 1 / span.attributes["n"])']}}"#;
    let batch = |n: u8, minute: u64| {
        let end_time_unix_nano = NOON + minute * 60 * SECOND;
        traces(vec![Span { end_time_unix_nano, ..span(minute, &json!({"n": n})) }])
    };
    let batches: Vec<_> = (0..40).map(|minute| batch(u8::from(minute % 25 != 0), minute)).collect();
    let (mut live, mut active) = (Run::new(config, Options::new(1)), Vec::new());
    for (minute, batch) in (0..).zip(&batches) {
        live.send(batch, Some(NOON + minute * 60 * SECOND));
        active.extend(live.warnings().iter().filter(|own| own.code == "batch_failed").map(|_| minute));
    }
    assert_eq!(active, Vec::from_iter((0..10).chain(25..35)));
    assert_eq!(live.news.iter().filter(|own| own.severity == spansieve::Severity::Cleared).count(), 2);
    assert!(run(config, &batches).warning("batch_failed").message.contains("2 spans"));
}
