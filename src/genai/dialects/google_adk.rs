//! Google's Agent Development Kit.

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::read;
use crate::genai::record::TranslatedItem;

pub const DIALECT: Dialect = Dialect {
    scopes: &["gcp.vertex.agent"],
    framework_names: &["gcp.vertex.agent"],
    prepare: correct_operation,
    rules: &[
        derive("gcp.vertex.agent.session_id", CONVERSATION_ID, read::name),
        rename("gcp.vertex.agent.tool_call_args", TOOL_ARGUMENTS, read::unless_hidden).when(is_tool),
        rename("gcp.vertex.agent.tool_response", TOOL_RESULT, read::unless_hidden).when(is_tool),
    ],
    finish: |record| record.retire_placeholder(TOOL_CALL_ID, "<not specified>"),
    content: CONTENT,
    ..Dialect::named("google_adk")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        gcp.vertex.agent.llm_request gcp.vertex.agent.llm_response gcp.vertex.agent.tool_call_args
        gcp.vertex.agent.tool_response gcp.vertex.agent.data adk.experimental.grounding.web_search_queries
        adk.experimental.grounding.source_uris http.request.body.content http.response.body.content",
    metadata: "gcp.vertex.agent.event_id gcp.vertex.agent.invocation_id gcp.vertex.agent.session_id",
    model_scopes: &["gcp.vertex.agent*", "google_adk*"],
    loggers: &["gcp.vertex.agent*", "google_adk*"],
    events: &["adk.experimental.mcp."],
    ..ContentKeys::NONE
};

fn correct_operation(record: &mut TranslatedItem<'_, '_>) {
    if record.origin.span_name == "call_llm" && record.has(REQUEST_MODEL) {
        record.offer(OPERATION, "generate_content".into());
    } else if record.is(TOOL_NAME, "(merged tools)") {
        // It collects the results of parallel calls, each of which has a span of its own.
        record.replace(TOOL_NAME, OPERATION, "merge_tool_results".into());
    }
}
