//! LlamaIndex, as OpenInference records it. A span is named `Class.method`, and gets its kind from the class, so
//! every helper of a model's class looks like a call.

use crate::genai::dialect::{ContentKeys, Dialect};
use crate::genai::keys::*;
use crate::genai::record::TranslatedItem;
use crate::otlp::Value;

const KIND: &str = "openinference.span.kind";

pub const DIALECT: Dialect = Dialect {
    scopes: &["openinference.instrumentation.llama_index"],
    framework_names: &["llamaindex", "llama_index"],
    prepare: name_operation,
    content: CONTENT,
    ..Dialect::named("llamaindex")
};

const CONTENT: ContentKeys = ContentKeys {
    model_scopes: &["llama_index*", "llamaindex*", "opentelemetry.instrumentation.llamaindex"],
    ..ContentKeys::NONE
};

fn name_operation(record: &mut TranslatedItem<'_, '_>) {
    let name = Value::Str(record.origin.span_name).as_str();
    let Some((class, method)) = name.and_then(|name| name.rsplit_once('.')) else { return };
    let Some(kind) = record.get(KIND).and_then(Value::as_str) else { return };
    // A private method does the work of the public one above it. A mock calls no model.
    let is_own_step = !method.starts_with('_') && !class.starts_with("Mock");
    let is_helper = match kind {
        "LLM" => !(is_own_step && (method.ends_with("chat") || method.ends_with("complete"))),
        "EMBEDDING" => !(is_own_step && method.contains("embedding") && !method.contains("agg_")),
        "RETRIEVER" => !is_own_step,
        _ => false,
    };
    if is_helper && !record.has("llm.token_count.prompt") {
        record.fill(KIND, OPERATION, "chain".into());
    } else if kind == "CHAIN" && method == "run" && class.ends_with("Agent") {
        record.fill(KIND, OPERATION, "invoke_agent".into());
    }
}
