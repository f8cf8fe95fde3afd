//! Microsoft's Semantic Kernel, for Python and .NET. The former sends some values as Python prints them.

use crate::genai::dialect::{ContentKeys, Dialect, normalize, rename};
use crate::genai::keys::*;
use crate::genai::{read, words};
use crate::otlp::{Arena, Value};

pub const DIALECT: Dialect = Dialect {
    scopes: &["semantic_kernel", "Microsoft.SemanticKernel"],
    framework_names: &["semantic_kernel"],
    rules: &[
        rename("gen_ai.response.prompt_tokens", INPUT_TOKENS, read::count),
        rename("gen_ai.response.completion_tokens", OUTPUT_TOKENS, read::count),
    ],
    shared_rules: &[
        normalize(OPERATION, |operation, _| read::word(operation, OPERATIONS)),
        normalize(ERROR_TYPE, class_name),
        rename("gen_ai.response.finish_reason", FINISH_REASONS, finish_reasons),
    ],
    content: CONTENT,
    ..Dialect::named("semantic_kernel")
};

const CONTENT: ContentKeys = ContentKeys {
    metadata: "sk.available_functions CHAT_MESSAGE_INDEX",
    model_scopes: &["semantic_kernel*", "Microsoft.SemanticKernel*"],
    loggers: &["semantic_kernel.utils.telemetry*"],
    ..ContentKeys::NONE
};

const OPERATIONS: &[(&str, &str)] = &[
    ("chat.completions", "chat"),
    ("chat.streaming_completions", "chat"),
    ("text.completions", "text_completion"),
    ("text.streaming_completions", "text_completion"),
    ("text_completions", "text_completion"),
];

/// From `<class 'package.Error'>`.
fn class_name<'a>(class: Value<'a>, _: &'a Arena) -> Option<Value<'a>> {
    class.as_str()?.strip_prefix("<class '")?.strip_suffix("'>").map(Value::from)
}

/// From `FinishReason.STOP,FinishReason.LENGTH`, with one for each choice.
fn finish_reasons<'a>(reasons: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let reasons = reasons.as_str().filter(|reasons| !reasons.starts_with('['))?.split(',');
    let names = reasons.map(|reason| reason.trim().trim_start_matches("FinishReason."));
    Some(arena.array(names.filter(|name| *name != "None").map(|name| words::finish_reason(name.into()))))
}
