//! The JSON transcoder.

use spansieve::Signal;

use crate::run::{recording, run, vllm_traces};

const NOTHING: &str = "processors: {}";

#[test]
fn the_recording_as_json_gives_the_bytes_of_its_protobuf() {
    assert!(run(NOTHING, &recording(Signal::Traces, "vllm/traces.jsonl")).batches == vllm_traces());
}
