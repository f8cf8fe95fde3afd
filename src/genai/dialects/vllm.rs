//! vLLM. Its token counts have the conventions' old names, and its spans name no model.

use crate::genai::dialect::{ContentKeys, Dialect, Engine, EngineMetricNames, derive};
use crate::genai::keys::*;
use crate::genai::metric_names;
use crate::genai::record::TranslatedItem;
use crate::otlp::{Arena, Value};

pub const DIALECT: Dialect = Dialect {
    scopes: &["vllm"],
    marks: &[
        ENGINE_DURATION,
        TIME_TO_FIRST_TOKEN,
        TIME_IN_QUEUE,
        TIME_IN_PREFILL,
        "gen_ai.usage.prompt_tokens",
    ],
    rules: &[derive(REQUEST_ID, OPERATION, operation)],
    engine: Some(Engine {
        is_request,
        prefixes: &["vllm.", "vllm:", "vllm_", "ray_vllm"],
        choices_have_own_ids: false,
    }),
    content: CONTENT,
    metrics: Some(EngineMetricNames {
        // Ray Serve exposes the same metrics under a prefix of its own.
        prefixes: &["vllm", "ray_vllm"],
        model_label: Some("model_name"),
        // `inter_token_latency_seconds` has a point for each token, so long answers weigh more in it.
        same_meaning: &[
            ("e2e_request_latency_seconds", metric_names::REQUEST_DURATION),
            ("time_to_first_token_seconds", metric_names::TIME_TO_FIRST_TOKEN),
            ("request_time_per_output_token_seconds", metric_names::TIME_PER_OUTPUT_TOKEN),
        ],
    }),
    ..Dialect::named("vllm")
};

const CONTENT: ContentKeys = ContentKeys {
    metadata: "
        vllm.instrumenting_module_name vllm.process_id vllm.process_kind vllm.process_name engine
        finished_reason handler method status",
    ..ContentKeys::NONE
};

/// An application may give its own span this name, but then it names a provider and has no engine's timings.
fn is_request(span: &TranslatedItem<'_, '_>) -> bool {
    let provider = || span.text(PROVIDER).or_else(|| span.text(SYSTEM));
    span.origin.span_name == "llm_request"
        && (span.has(TIME_TO_FIRST_TOKEN) || provider().is_none_or(|provider| provider == DIALECT.name))
}

/// Each endpoint gives its requests' ids a prefix.
fn operation<'a>(request_id: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    const ENDPOINTS: [(&str, &str); 4] =
        [("chatcmpl-", "chat"), ("cmpl-", "text_completion"), ("resp_", "chat"), ("embd-", "embeddings")];
    let id = request_id.as_text()?;
    ENDPOINTS
        .iter()
        .find(|(prefix, _)| id.starts_with(prefix.as_bytes()))
        .map(|(_, operation)| (*operation).into())
}
