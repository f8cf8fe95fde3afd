//! Microsoft Agent Framework, which follows the conventions but passes on Gemini's output count.

use crate::genai::counts::is_gemini;
use crate::genai::dialect::{ContentKeys, Dialect};
use crate::genai::keys::*;
use crate::genai::record::TranslatedItem;

pub const DIALECT: Dialect = Dialect {
    scopes: &["agent_framework", "Microsoft.Agents.AI", "Experimental.Microsoft.Agents.AI"],
    framework_names: &["microsoft.agent_framework", "microsoft.agent_framework.harness"],
    finish,
    content: CONTENT,
    ..Dialect::named("agent_framework")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "workflow.definition workflow_builder.description",
    error_text: "build.error.message",
    metadata: "
        workflow.id executor.id executor.type edge_group. message.source_id message.target_id message.type
        message.payload_type message.destination_executor_id agent_framework.function.name",
    model_scopes: &["agent_framework*", "Microsoft.Agents.AI*", "Experimental.Microsoft.Agents.AI*"],
    loggers: &["agent_framework*"],
    ..ContentKeys::NONE
};

fn finish(record: &mut TranslatedItem<'_, '_>) {
    // An agent's span has the model, but no provider. Behind OpenAI's API, the output includes reasoning.
    record.counts.excludes_reasoning |= is_gemini(record) && !record.is(PROVIDER, "openai");
    for key in [PROVIDER, REQUEST_MODEL, SERVER_ADDRESS, TOOL_CALL_ID] {
        record.retire_placeholder(key, "unknown");
    }
}
