//! Strands Agents. It names itself as the provider. Older releases leave the cache out of the input count, which
//! their total shows.

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_chat, is_tool};
use crate::genai::keys::*;
use crate::genai::record::TranslatedItem;
use crate::genai::{read, words};

pub const DIALECT: Dialect = Dialect {
    scopes: &["strands", "strands-agents"],
    marks: &["gen_ai.event.start_time"],
    framework_names: &["strands-agents"],
    shared_rules: &[
        derive("session.id", CONVERSATION_ID, read::name),
        // Despite its name it is the client's figure, in milliseconds.
        derive("gen_ai.server.time_to_first_token", TIME_TO_FIRST_CHUNK, read::milliseconds),
    ],
    finish,
    content: CONTENT,
    ..Dialect::named("strands")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "gen_ai.tool.json_schema system_prompt tool.result",
    metadata: "gen_ai.event.start_time gen_ai.event.end_time gen_ai.tool.status gen_ai.agent.tools event_loop.",
    model_scopes: &["strands*"],
    loggers: &["strands.telemetry*"],
    events: &["strands.telemetry.", "memory.content", "memory.query", "memory.results"],
    ..ContentKeys::NONE
};

/// Unless it is told to use the newest conventions, these are only in the span's events.
fn finish(record: &mut TranslatedItem<'_, '_>) {
    let of_event = |name, key| record.span_event(name)?.get(key);
    let (from, to, value) = if is_tool(record) {
        let arguments = of_event("gen_ai.tool.message", "content");
        ("gen_ai.tool.message", TOOL_ARGUMENTS, arguments.and_then(|own| read::any(own, record.arena)))
    } else if is_chat(record) {
        let reason = of_event("gen_ai.choice", "finish_reason");
        ("gen_ai.choice", FINISH_REASONS, reason.and_then(|own| words::finish_reasons(own, record.arena)))
    } else {
        return;
    };
    if let Some(value) = value {
        record.fill(from, to, value);
    }
    record.retire_placeholder(TOOL_ARGUMENTS, "[REDACTED]");
}
