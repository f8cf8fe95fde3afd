//! vLLM. Its token counts have the conventions' old names, and its spans name no model.

use super::{Dialect, Engine, derive};
use crate::genai::keys::*;
use crate::otlp::{Arena, Value};

pub const DIALECT: Dialect = Dialect {
    scopes: &["vllm"],
    marks: &[ENGINE_DURATION, TIME_TO_FIRST_TOKEN, TIME_IN_QUEUE, TIME_IN_PREFILL, TIME_IN_DECODE],
    rules: &[derive(REQUEST_ID, OPERATION, operation)],
    engine: Some(Engine {
        is_request: |span| span.origin.span_name == "llm_request",
        prefixes: &["vllm.", "vllm:", "vllm_"],
    }),
    ..Dialect::named("vllm")
};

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
