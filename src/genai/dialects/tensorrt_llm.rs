//! TensorRT-LLM. Its span has vLLM's name and keys, so only the scope tells them apart.

use super::{Dialect, Engine};
use crate::genai::keys::*;
use crate::genai::record::Record;
use crate::otlp::Value;

pub const DIALECT: Dialect = Dialect {
    scopes: &["trt.llm"],
    finish,
    engine: Some(Engine {
        is_request: |span| span.origin.span_name == "llm_request",
        prefixes: &["trtllm_"],
    }),
    ..Dialect::named("tensorrt_llm")
};

/// A time that was not measured is sent as -1, which would pass for a very quick one.
fn finish(span: &mut Record<'_, '_>) {
    for key in [ENGINE_DURATION, TIME_TO_FIRST_TOKEN, TIME_IN_QUEUE] {
        if span.get(key).and_then(Value::as_number) == Some(-1.0) {
            span.retire(key);
        }
    }
}
