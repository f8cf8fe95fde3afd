//! NVIDIA Dynamo's frontend, which sends numbers as strings and times in milliseconds.

use crate::genai::dialect::{ContentKeys, Dialect, Engine, EngineMetricNames, derive, rename};
use crate::genai::keys::*;
use crate::genai::metric_names;
use crate::genai::read;
use crate::genai::record::TranslatedItem;
use crate::otlp::{Arena, Value};

pub const DIALECT: Dialect = Dialect {
    scopes: &["dynamo"],
    marks: &["request_id"],
    shared_rules: &[
        derive("uri", OPERATION, operation),
        derive("request_id", REQUEST_ID, read::name),
        rename("model", REQUEST_MODEL, read::name),
        rename("input_tokens", INPUT_TOKENS, read::count),
        rename("output_tokens", OUTPUT_TOKENS, read::count),
        rename("ttft_ms", TIME_TO_FIRST_TOKEN, read::milliseconds),
    ],
    engine: Some(Engine { is_request, prefixes: &["dynamo_"], choices_have_own_ids: false }),
    content: CONTENT,
    metrics: Some(EngineMetricNames {
        prefixes: &["dynamo_frontend"],
        model_label: Some("model"),
        same_meaning: &[
            ("request_duration_seconds", metric_names::REQUEST_DURATION),
            ("time_to_first_token_seconds", metric_names::TIME_TO_FIRST_TOKEN),
        ],
    }),
    ..Dialect::named("dynamo")
};

const CONTENT: ContentKeys = ContentKeys {
    metadata: "request_id x_request_id model request.outcome input_tokens output_tokens ttft_ms avg_itl_ms",
    model_scopes: &["dynamo*"],
    ..ContentKeys::NONE
};

/// Health checks have the same span, without a model.
fn is_request(span: &TranslatedItem<'_, '_>) -> bool {
    let has_model = span.has("model") || span.is(PROVIDER, DIALECT.name);
    span.origin.span_name == "http-request" && has_model && span.has("request_id")
}

fn operation<'a>(uri: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    const ENDPOINTS: [(&str, &str); 5] = [
        ("/chat/completions", "chat"),
        ("/completions", "text_completion"),
        ("/responses", "chat"),
        ("/messages", "chat"),
        ("/embeddings", "embeddings"),
    ];
    let path = uri.as_str()?.split('?').next()?;
    ENDPOINTS.iter().find(|(end, _)| path.ends_with(end)).map(|(_, operation)| (*operation).into())
}
