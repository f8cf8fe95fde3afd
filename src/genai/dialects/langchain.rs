//! LangChain and LangGraph, as OpenInference records them. `langsmith` has their own tracing.

use crate::genai::dialect::{ContentKeys, Dialect};
use crate::genai::keys::*;
use crate::genai::messages::Object;
use crate::genai::record::TranslatedItem;
use crate::otlp::Value;

const METADATA: &str = "metadata";

pub const DIALECT: Dialect = Dialect {
    scopes: &["openinference.instrumentation.langchain", "@arizeai/openinference-instrumentation-langchain"],
    framework_names: &["langchain", "langgraph"],
    finish,
    content: CONTENT,
    ..Dialect::named("langchain")
};

const CONTENT: ContentKeys = ContentKeys {
    model_scopes: &["langchain*", "langgraph*", "opentelemetry.instrumentation.langchain"],
    ..ContentKeys::NONE
};

/// An agent is a chain with the agent's name. Each of its steps has that name in its metadata too.
fn finish(record: &mut TranslatedItem<'_, '_>) {
    let metadata = record.get(METADATA).and_then(Value::as_str).and_then(Object::parse);
    let Some(agent) = metadata.and_then(|metadata| metadata.word("lc_agent_name")) else { return };
    if record.origin.span_name == agent {
        record.fill(METADATA, OPERATION, "invoke_agent".into());
        record.fill(METADATA, AGENT_NAME, agent.into());
    }
}
