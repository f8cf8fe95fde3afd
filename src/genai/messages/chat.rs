//! Messages as JSON in the shapes of OpenAI's and Anthropic's APIs and of the AI SDK. Fields and parts
//! that we do not know are kept, which the conventions allow.

use super::{Object, Piece, part, tool_response};
use crate::otlp::Arena;

/// A kind of part, its standard name, and its fields with theirs.
type PartType = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const TEXT: &[(&str, &str)] = &[("text", "content")];

const KINDS: [PartType; 10] = [
    ("text", "text", TEXT),
    ("input_text", "text", TEXT),
    ("output_text", "text", TEXT),
    ("reasoning", "reasoning", TEXT),
    ("thinking", "reasoning", &[("thinking", "content")]),
    ("function", "tool_call", &[]),
    ("tool_use", "tool_call", &[("input", "arguments")]),
    (
        "tool-call",
        "tool_call",
        &[("toolCallId", "id"), ("toolName", "name"), ("input", "arguments"), ("args", "arguments")],
    ),
    ("tool_result", "tool_call_response", &[("tool_use_id", "id"), ("content", "response")]),
    (
        "tool-result",
        "tool_call_response",
        &[("toolCallId", "id"), ("output", "response"), ("result", "response")],
    ),
];

pub fn messages<'a>(json: &'a str, arena: &'a Arena) -> Option<Vec<Object<'a>>> {
    Object::parse_list(json)?.into_iter().map(|one| message(one, arena)).collect()
}

pub fn message<'a>(mut message: Object<'a>, arena: &'a Arena) -> Option<Object<'a>> {
    let is_from_tool = message.word("role")? == "tool";
    if message.get("parts").is_some() {
        return Some(message);
    }
    let content = message.take("content");
    let mut parts = match (content.as_ref().and_then(|content| blocks(content.json()?, arena)), content) {
        (_, Some(content)) if message.get("tool_call_id").is_some() => {
            vec![tool_response(message.take("tool_call_id"), content)]
        }
        (Some(parts), _) => parts,
        (None, Some(content)) if is_from_tool => vec![tool_response(None, content)],
        (None, Some(content)) if content.json()?.starts_with('"') => vec![part("text", content)],
        (None, Some(_)) => return None,
        (None, None) => Vec::new(),
    };
    if let Some(calls) = message.take("tool_calls") {
        parts.extend(tool_calls(calls.json()?, "function", arena)?);
    }
    Some(message.with("parts", Piece::List(parts)))
}

/// A message's content, if it is a list of typed blocks.
pub fn blocks<'a>(json: &'a str, arena: &'a Arena) -> Option<Vec<Object<'a>>> {
    Object::parse_list(json)?.into_iter().map(|one| block(one, arena)).collect()
}

/// A list of calls, which all have the shape of blocks of this `kind`.
pub fn tool_calls<'a>(json: &'a str, kind: &'a str, arena: &'a Arena) -> Option<Vec<Object<'a>>> {
    Object::parse_list(json)?.into_iter().map(|call| block(call.with("type", kind), arena)).collect()
}

pub fn is_known_kind(kind: &str) -> bool {
    KINDS.iter().any(|(own, standard, _)| *own == kind || *standard == kind)
}

fn block<'a>(mut block: Object<'a>, arena: &'a Arena) -> Option<Object<'a>> {
    let kind = block.word("type")?;
    let Some((_, standard, fields)) = KINDS.iter().find(|(own, ..)| *own == kind) else { return Some(block) };
    block.set("type", *standard);
    fields.iter().for_each(|(from, to)| block.rename(from, to));
    block.flatten("function");
    // Arguments come as an object, or as a string that holds one.
    let quoted =
        block.get("arguments").and_then(|arguments| serde_json::from_str::<String>(arguments.json()?).ok());
    if let Some(arguments) = quoted.and_then(|text| arena.string(text).as_str()) {
        block.set("arguments", Piece::embedded(arguments));
    }
    Some(block)
}

pub fn tool_definition(json: &str) -> Option<Object<'_>> {
    let mut tool = Object::parse(json)?;
    tool.flatten("function");
    tool.rename("input_schema", "parameters");
    tool.rename("inputSchema", "parameters");
    Some(if tool.get("type").is_some() { tool } else { tool.with("type", "function") })
}
