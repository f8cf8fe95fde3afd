//! Microsoft Agent Framework, which follows the conventions but passes on Gemini's output count.

use crate::genai::counts::is_gemini;
use crate::genai::dialect::{ContentKeys, Dialect};
use crate::genai::keys::*;
use crate::genai::record::Record;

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

fn finish(record: &mut Record<'_, '_>) {
    record.counts.excludes_reasoning |= record.is(PROVIDER, "gcp.gemini") && is_gemini(record);
    for key in [PROVIDER, REQUEST_MODEL, SERVER_ADDRESS, TOOL_CALL_ID] {
        record.retire_placeholder(key, "unknown");
    }
}
