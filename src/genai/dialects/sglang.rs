//! SGLang, whose keys are vLLM's or near misses that other dialects share.

use bstr::ByteSlice;

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, Engine, EngineMetricNames};
use crate::genai::metric_names;
use crate::genai::record::Record;

pub const DIALECT: Dialect = Dialect {
    scopes: &["sglang server"],
    marks: &["module"],
    engine: Some(Engine { is_request, prefixes: &["sglang:", "sglang_"] }),
    call_fields: &[("bootstrap_room", CallField::RequestGroup)],
    content: CONTENT,
    metrics: Some(EngineMetricNames {
        prefix: "sglang",
        model_label: Some("model_name"),
        same_meaning: &[
            ("e2e_request_latency_seconds", metric_names::REQUEST_DURATION),
            ("time_to_first_token_seconds", metric_names::TIME_TO_FIRST_TOKEN),
            ("request_time_per_output_token_seconds", metric_names::TIME_PER_OUTPUT_TOKEN),
        ],
    }),
    ..Dialect::named("sglang")
};

const CONTENT: ContentKeys = ContentKeys { metadata: "rid engine_type", ..ContentKeys::NONE };

/// The span is named `{role} Req {id}`.
fn is_request(span: &Record<'_, '_>) -> bool {
    span.origin.span_name.contains_str("Req ")
        && (DIALECT.has_scope(span.origin.scope) || span.is("module", "sglang::request"))
}
