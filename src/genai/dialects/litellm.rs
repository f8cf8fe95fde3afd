//! LiteLLM, as a library or a proxy. It also writes OpenLLMetry's keys.

use super::{Dialect, rename};
use crate::genai::call_attributes::ESTIMATED_INPUT_TOKENS;
use crate::genai::keys::*;
use crate::genai::messages::indexed::{self, Field, List};
use crate::genai::record::Record;
use crate::genai::{read, words};

pub const DIALECT: Dialect = Dialect {
    scopes: &["litellm"],
    marks: &["litellm.call_id", ESTIMATED_INPUT_TOKENS],
    rules: &[rename("litellm.request.streaming", STREAM, read::flag)],
    // `completion` is the name of its function for chat.
    shared_rules: &[rename("llm.request.type", OPERATION, |kind, arena| {
        read::word(kind, &[("completion", "chat")]).or_else(|| words::operation(kind, arena))
    })],
    finish,
    ..Dialect::named("litellm")
};

const TOOLS: List = List {
    from: "gen_ai.tool.*",
    to: TOOL_DEFINITIONS,
    fields: &[
        ("name", Field::Own("name")),
        ("description", Field::Own("description")),
        ("parameters", Field::Own("parameters")),
    ],
};

fn finish(record: &mut Record<'_, '_>) {
    indexed::gather(record, &TOOLS);
    // No provider billed this guess for a failed call. It stays under LiteLLM's own key.
    let estimate = record.get(ESTIMATED_INPUT_TOKENS);
    if record.origin.failed && estimate.is_some() && estimate == record.get(INPUT_TOKENS) {
        record.retire(INPUT_TOKENS);
    }
}
