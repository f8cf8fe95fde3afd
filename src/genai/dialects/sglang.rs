//! SGLang, whose keys are vLLM's or near misses that other dialects share.

use bstr::ByteSlice;

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, Engine, EngineMetricNames};
use crate::genai::keys::*;
use crate::genai::metric_names;
use crate::genai::record::TranslatedItem;
use crate::otlp::Value;

pub const DIALECT: Dialect = Dialect {
    scopes: &["sglang server"],
    marks: &["module"],
    finish,
    engine: Some(Engine { is_request, prefixes: &["sglang:", "sglang_"], choices_have_own_ids: true }),
    call_fields: &[("bootstrap_room", CallField::RequestGroup)],
    content: CONTENT,
    metrics: Some(EngineMetricNames {
        prefixes: &["sglang"],
        model_label: Some("model_name"),
        same_meaning: &[
            ("e2e_request_latency_seconds", metric_names::REQUEST_DURATION),
            ("time_to_first_token_seconds", metric_names::TIME_TO_FIRST_TOKEN),
            ("request_time_per_output_token_seconds", metric_names::TIME_PER_OUTPUT_TOKEN),
        ],
    }),
    ..Dialect::named("sglang")
};

const CONTENT: ContentKeys = ContentKeys { metadata: "rid engine_type bootstrap_room", ..ContentKeys::NONE };

/// The span is named `{role} Req {id}`. So are those of the module that moves the KV cache between workers.
fn is_request(span: &TranslatedItem<'_, '_>) -> bool {
    span.origin.span_name.contains_str("Req ")
        && span
            .text("module")
            .map_or(DIALECT.has_scope(span.origin.scope), |module| module == "sglang::request")
}

fn finish(span: &mut TranslatedItem<'_, '_>) {
    // The span does not say which endpoint was called. A request that generates nothing has no output count.
    span.offer(
        OPERATION,
        if span.has(INPUT_TOKENS) && !span.has(OUTPUT_TOKENS) { "embeddings" } else { "chat" }.into(),
    );
    if let Some(Value::Array(reasons)) = span.get(FINISH_REASONS)
        && reasons.iter().any(|reason| reason == "abort".into())
    {
        span.fill(FINISH_REASONS, ERROR_TYPE, "abort".into());
    }
}
