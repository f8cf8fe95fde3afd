//! The standard words for providers, operations and finish reasons. All three lists are open, so a word
//! that is not here passes as it is.

use super::read;
use crate::otlp::{Arena, Value};

/// Each standard name, and its other spellings. Case does not matter.
type Synonyms = [(&'static str, &'static [&'static str])];

const PROVIDERS: &Synonyms = &[
    ("openai", &["text-completion-openai"]),
    ("anthropic", &[]),
    (
        "aws.bedrock",
        &[
            "aws",
            "bedrock",
            "amazon-bedrock",
            "amazon_bedrock",
            "aws_bedrock",
            "awsbedrock",
            "anthropic-bedrock",
            "bedrock_converse",
        ],
    ),
    ("azure.ai.inference", &["az.ai.inference", "azure_ai", "azure_ai_inference"]),
    ("azure.ai.openai", &["az.ai.openai", "azure", "azure_openai", "azure-openai"]),
    ("cohere", &["cohere_chat"]),
    ("deepseek", &[]),
    ("gcp.gemini", &["gemini", "google-gla", "googleai", "google.generative-ai"]),
    ("gcp.gen_ai", &["google", "google_genai"]),
    (
        "gcp.vertex_ai",
        &[
            "vertex_ai",
            "vertexai",
            "vertex",
            "vertex_ai_beta",
            "google-vertex",
            "google.vertex",
            "google.vertex.ai",
            "google_vertexai",
        ],
    ),
    ("groq", &[]),
    ("ibm.watsonx.ai", &["watsonx", "ibm.watson.ai"]),
    ("mistral", &["mistral_ai", "mistralai"]),
    ("moonshot_ai", &["moonshot", "moonshotai"]),
    ("ollama", &["ollama_chat"]),
    ("perplexity", &[]),
    ("x_ai", &["xai", "x-ai"]),
    ("vllm", &["hosted_vllm"]),
];

const OPERATIONS: &Synonyms = &[
    ("chat", &["responses", "aresponses", "acompletion", "anthropic_messages"]),
    ("embeddings", &["embedding", "aembedding", "embed"]),
    ("text_completion", &["atext_completion"]),
];

const FINISH_REASONS: &Synonyms = &[
    ("stop", &["end_turn", "stop_sequence", "eos_token", "completed", "complete"]),
    ("length", &["max_tokens", "max_output_tokens", "model_length"]),
    ("tool_call", &["tool_calls", "tool_use", "tool-calls", "function_call"]),
    ("content_filter", &["content-filter", "content_filtered", "safety", "guardrail_intervened"]),
    ("error", &[]),
];

fn standard(word: &[u8], synonyms: &Synonyms) -> Option<&'static str> {
    let is_word = |own: &&str| own.as_bytes().eq_ignore_ascii_case(word);
    synonyms.iter().find(|(name, others)| is_word(name) || others.iter().any(is_word)).map(|(name, _)| *name)
}

fn fold<'a>(value: Value<'a>, synonyms: &Synonyms) -> Option<Value<'a>> {
    let word = value.as_text().filter(|word| !word.is_empty())?;
    Some(standard(word, synonyms).map_or(value, Value::from))
}

pub fn known_provider(name: &[u8]) -> Option<&'static str> {
    standard(name, PROVIDERS)
}

pub fn provider<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    fold(value, PROVIDERS)
}

pub fn operation<'a>(value: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    fold(value, OPERATIONS)
}

pub fn finish_reason(reason: Value<'_>) -> Value<'_> {
    fold(reason, FINISH_REASONS).unwrap_or(reason)
}

pub fn finish_reasons<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let Value::Array(reasons) = read::strings(value, arena)? else { return None };
    let is_standard = reasons.iter().all(|reason| finish_reason(reason) == reason);
    Some(if is_standard { Value::Array(reasons) } else { arena.array(reasons.iter().map(finish_reason)) })
}

pub fn service_tier(tier: &str) -> Option<&'static str> {
    ["default", "standard", "flex", "priority", "batch", "scale"].into_iter().find(|own| *own == tier)
}

pub fn output_type<'a>(format: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    read::word(format, &[("text", "text"), ("json_object", "json"), ("json_schema", "json")])
}
