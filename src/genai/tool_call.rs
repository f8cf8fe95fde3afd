//! Tells whether two tool spans, in any dialect, made the same call.

use std::num::NonZeroU64;

use serde_json::Value as Json;

use super::{Recent, keys};
use crate::hash::Seed;
use crate::otlp::{Span, SpanId, Text, Value};

/// How often one trace must make the same call for that to be a loop, unless a config says otherwise.
pub const LOOP_REPEATS: u32 = 3;

/// Longer arguments are compared byte for byte, since a tree of them would take too much memory.
const MAX_PARSED_BYTES: usize = 256 << 10;

/// Keys whose value says what kind of span this is, the most telling first, and their word for a tool.
const KINDS: [(&str, &str); 5] = [
    (keys::OPERATION, "execute_tool"),
    ("openinference.span.kind", "TOOL"),
    ("traceloop.span.kind", "tool"),
    ("ai.operationId", "ai.toolCall"),
    ("langfuse.observation.type", "tool"),
];

const NAMES: [&str; 4] = [keys::TOOL_NAME, "tool.name", "ai.toolCall.name", "traceloop.entity.name"];

const ARGUMENTS: [&str; 9] = [
    keys::TOOL_ARGUMENTS,
    "input.value",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "tool_arguments",
    "gen_ai.tool.args",
    "gen_ai.tool.input",
];

/// The tool that this span ran, if it is a tool span.
pub fn tool_name<'a>(span: &Span<'a>) -> Option<Text<'a>> {
    let get = |key| span.attributes.get(key).and_then(Value::as_text);
    let is_tool = KINDS.iter().find_map(|(key, tool)| Some(get(*key)?.eq_ignore_ascii_case(tool.as_bytes())));
    let is_tool = is_tool.unwrap_or_else(|| span.attributes.contains(keys::TOOL_NAME));
    is_tool.then(|| NAMES.into_iter().find_map(get).unwrap_or(span.name))
}

/// The fingerprint of a tool span's name and arguments, which is made once and kept in its notes.
/// There is none if the arguments were not recorded: such calls cannot be told apart.
pub fn tool_call(span: &mut Span<'_>) -> Option<NonZeroU64> {
    if span.notes.tool_call.is_none() {
        span.notes.tool_call = fingerprint(span);
    }
    span.notes.tool_call
}

fn fingerprint(span: &Span<'_>) -> Option<NonZeroU64> {
    let name = tool_name(span)?;
    let hasher = Seed::default().hasher();
    let of_json = |arguments: &Json| {
        // OpenLLMetry wraps a LangChain tool's input with metadata that differs at each step.
        hasher.hash_one((name, arguments.get("input_str").unwrap_or(arguments)))
    };
    let hash = match ARGUMENTS.into_iter().find_map(|key| span.attributes.get(key))? {
        Value::Empty => return None,
        // What OpenInference sends when it is told to hide inputs.
        Value::Str(text) if text == "__REDACTED__" => return None,
        Value::Str(text) => {
            let parsed = (text.len() <= MAX_PARSED_BYTES).then(|| serde_json::from_slice(text).ok());
            parsed.flatten().map_or_else(|| hasher.hash_one((name, text)), |json| of_json(&json))
        }
        // A JSON object's hash does not depend on the order of its keys.
        structured => of_json(&structured.to_json()),
    };
    NonZeroU64::new(hash | 1)
}

/// Counts each tool call once, though its span is sent again or two libraries each wrap it in one.
pub struct ToolCalls {
    hasher: ahash::RandomState,
    seen: Recent<()>,
}

impl ToolCalls {
    pub fn new(seed: Seed) -> Self {
        Self { hasher: seed.hasher(), seen: Recent::new(seed) }
    }

    /// The span's fingerprint, if it stands for one more call.
    pub fn further(&mut self, span: &mut Span<'_>) -> Option<NonZeroU64> {
        let call = tool_call(span)?;
        let key = |id: SpanId, is_beneath: bool| {
            (!id.is_none()).then(|| self.hasher.hash_one((span.trace_id, id, call, is_beneath)))
        };
        let (own, parent) = (span.span_id, span.parent_span_id);
        let witnesses = [key(own, false), key(parent, false), key(own, true)];
        let is_new = witnesses.into_iter().flatten().all(|key| self.seen.get(key).is_none());
        for key in [key(own, false), key(parent, true)].into_iter().flatten() {
            self.seen.insert(key, ());
        }
        is_new.then_some(call)
    }
}
