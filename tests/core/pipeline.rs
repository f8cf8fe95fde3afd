use serde_json::json;
use spansieve::{Encoding, Options, Signal};

use crate::build::{span, traces};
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
