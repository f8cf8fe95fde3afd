//! GitHub Copilot, in VS Code and as a command. Its spans and its event for a call follow the conventions.

use crate::genai::dialect::{ContentKeys, Dialect, derive};
use crate::genai::keys::*;
use crate::genai::read;
use crate::genai::record::TranslatedItem;

pub const DIALECT: Dialect = Dialect {
    scopes: &["copilot-chat", "github.copilot"],
    // In VS Code the scope is the service's name, which users may change.
    marks: &["turn.index"],
    rules: &[derive("copilot_chat.time_to_first_token", TIME_TO_FIRST_CHUNK, read::milliseconds)],
    finish,
    content: CONTENT,
    ..Dialect::named("copilot")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        copilot_chat.user_request copilot_chat.reasoning_content copilot_chat.prompt_context
        copilot_chat.prompt_instructions copilot_chat.markdown_content copilot_chat.hook_input
        copilot_chat.hook_output copilot_chat.file.relative_path github.copilot.tool.parameters.command
        github.copilot.tool.parameters.file_path",
    model_keys: "copilot_chat.",
    model_scopes: &["copilot-chat", "github.copilot*"],
    ..ContentKeys::NONE
};

/// The event for a turn has the counts of that turn's call.
fn finish(record: &mut TranslatedItem<'_, '_>) {
    if record.event_name().is_some_and(|name| name == "copilot_chat.agent.turn") {
        record.offer(REPEAT, "all".into());
    }
}
