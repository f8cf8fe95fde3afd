//! TensorRT-LLM. Its span has vLLM's name and keys, so only the scope tells them apart.

use crate::genai::dialect::{ContentKeys, Dialect, Engine, EngineMetricNames};
use crate::genai::keys::*;
use crate::genai::metric_names;
use crate::genai::record::TranslatedItem;
use crate::otlp::Value;

pub const DIALECT: Dialect = Dialect {
    scopes: &["trt.llm"],
    finish,
    engine: Some(Engine {
        is_request: |span| span.origin.span_name == "llm_request",
        prefixes: &["trtllm_"],
        choices_have_own_ids: false,
    }),
    content: CONTENT,
    metrics: Some(EngineMetricNames {
        prefixes: &["trtllm"],
        model_label: Some("model_name"),
        same_meaning: &[
            ("e2e_request_latency_seconds", metric_names::REQUEST_DURATION),
            ("time_to_first_token_seconds", metric_names::TIME_TO_FIRST_TOKEN),
        ],
    }),
    ..Dialect::named("tensorrt_llm")
};

const CONTENT: ContentKeys = ContentKeys { metadata: "engine_type finish_reason", ..ContentKeys::NONE };

/// A time that was not measured is sent as -1, which would pass for a very quick one.
fn finish(span: &mut TranslatedItem<'_, '_>) {
    for key in [ENGINE_DURATION, TIME_TO_FIRST_TOKEN, TIME_IN_QUEUE] {
        if span.get(key).and_then(Value::as_number) == Some(-1.0) {
            span.retire(key);
        }
    }
}
