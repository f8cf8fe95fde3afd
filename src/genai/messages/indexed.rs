//! Lists that a dialect spreads over keys with indexes in them, such as `gen_ai.prompt.2.content`.

use super::object::MAX_ITEMS;
use super::{Object, Piece, chat, part, tool_response};
use crate::genai::record::TranslatedItem;
use crate::genai::{keys, words};
use crate::otlp::{Arena, Value};

pub struct List {
    /// With a star where the item's index and the rest of each key begin.
    pub from: &'static str,
    pub to: &'static str,
    /// The rest of each key, with `#` for an index inside the item. Any other key stays as it is.
    pub fields: &'static [(&'static str, MessageField)],
}

/// What a key holds. A name is that of the field in the standard shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MessageField {
    /// Of the message, or of the tool's definition.
    Own(&'static str),
    /// A tool's whole definition, as JSON.
    Definition,
    Content,
    /// Content that may be a JSON list of the provider's blocks.
    Blocks,
    /// Of one of the message's parts.
    Part(&'static str),
    /// Of one of the message's tool calls.
    Call(&'static str),
}

struct Cell<'a> {
    item: u32,
    inner: u32,
    field: MessageField,
    text: &'a str,
    position: usize,
}

/// Gathers the keys of `list` under its standard key, in the order of their indexes.
pub fn gather(record: &mut TranslatedItem<'_, '_>, list: &List) {
    let prefix = list.from.trim_end_matches('*').as_bytes();
    let cells = record.attributes.iter().enumerate().filter_map(|(position, (key, value))| {
        // The dot and the digit rule most keys out, for less than comparing the prefix would cost.
        let (b'.', b'0'..=b'9') = (key.get(prefix.len().checked_sub(1)?)?, key.get(prefix.len())?) else {
            return None;
        };
        let (item, rest) = split_index(key.strip_prefix(prefix)?)?;
        let (inner, field) = list.field(rest.strip_prefix(b".")?)?;
        Some(Cell { item, inner, field, text: value.as_str()?, position })
    });
    let mut cells: Vec<_> = cells.collect();
    cells.sort_unstable_by_key(|cell| (cell.item, cell.inner, cell.position));
    if list.to == keys::OUTPUT_MESSAGES {
        fill_finish_reasons(record, list, &cells);
    }

    let items = cells.chunk_by(|a, b| a.item == b.item);
    let items = match list.to {
        _ if cells.is_empty() || cells.len() > 10 * MAX_ITEMS => None,
        keys::TOOL_DEFINITIONS => items.map(definition).collect(),
        // Roles alone are what is left when content is not recorded.
        _ if cells.iter().all(|cell| matches!(cell.field, MessageField::Own(_))) => None,
        keys::INPUT_MESSAGES => Some(items.map(|cells| message(cells, "user", record.arena)).collect()),
        _ => Some(items.map(|cells| message(cells, "assistant", record.arena)).collect()),
    };
    if items.is_some_and(|items| !record.has(list.to) && super::fill(record, list.from, list.to, items)) {
        record.carried.extend(cells.iter().map(|cell| cell.position));
    }
}

impl List {
    fn field(&self, rest: &[u8]) -> Option<(u32, MessageField)> {
        let Some(at) = rest.iter().position(u8::is_ascii_digit) else {
            return self.fields.iter().find(|(own, _)| own.as_bytes() == rest).map(|(_, field)| (0, *field));
        };
        let (before, rest) = rest.split_at_checked(at)?;
        let (inner, after) = split_index(rest)?;
        let fits = |own: &[u8]| {
            own.len() == before.len() + 1 + after.len() && own.ends_with(after) && own.starts_with(before)
        };
        self.fields.iter().find(|(own, _)| fits(own.as_bytes())).map(|(_, field)| (inner, *field))
    }
}

fn split_index(key: &[u8]) -> Option<(u32, &[u8])> {
    let (digits, rest) = key.split_at_checked(key.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
}

fn fill_finish_reasons<'a>(record: &mut TranslatedItem<'a, '_>, list: &List, cells: &[Cell<'a>]) {
    let reasons = cells.iter().filter(|cell| cell.field == MessageField::Own("finish_reason"));
    let mut reasons = reasons.map(|cell| words::finish_reason(Value::from(cell.text))).peekable();
    if reasons.peek().is_some() {
        record.fill(list.from, keys::FINISH_REASONS, record.arena.array(reasons));
    }
}

fn piece<'a>(name: &str, text: &'a str) -> Piece<'a> {
    if matches!(name, "arguments" | "parameters") { Piece::embedded(text) } else { Piece::Text(text) }
}

fn definition<'a>(cells: &[Cell<'a>]) -> Option<Object<'a>> {
    cells.iter().try_fold(Object::default().with("type", "function"), |tool, cell| match cell.field {
        MessageField::Own(name) => Some(tool.with(name, piece(name, cell.text))),
        _ => chat::tool_definition(cell.text),
    })
}

fn message<'a>(cells: &[Cell<'a>], usual_role: &'a str, arena: &'a Arena) -> Object<'a> {
    let mut message = Object::default().with("role", usual_role);
    for cell in cells {
        if let MessageField::Own(name) = cell.field {
            message.set(name, cell.text);
        }
    }
    let mut parts = Vec::new();
    for cell in cells.iter().filter(|cell| matches!(cell.field, MessageField::Content | MessageField::Blocks))
    {
        if message.word("role") == Some("tool") || message.get("tool_call_id").is_some() {
            parts.push(tool_response(message.take("tool_call_id"), cell.text.into()));
        } else {
            parts.extend(provider_blocks(cell, arena).unwrap_or_else(|| vec![part("text", cell.text)]));
        }
    }

    let mut calls = Vec::new();
    for cells in cells.chunk_by(|a, b| a.inner == b.inner) {
        parts.extend(inner(cells, "text", |field| {
            if let MessageField::Part(name) = field { Some(name) } else { None }
        }));
        calls.extend(inner(cells, "tool_call", |field| {
            if let MessageField::Call(name) = field { Some(name) } else { None }
        }));
    }
    // OpenInference lists Anthropic's tool calls among the parts as well.
    let listed: std::collections::BTreeSet<_> = parts.iter().filter_map(|part| part.word("id")).collect();
    parts.extend(calls.into_iter().filter(|call| call.word("id").is_none_or(|id| !listed.contains(id))));
    message.with("parts", Piece::List(parts))
}

/// A prompt can itself be a JSON list, so a block of a known kind must vouch for it.
fn provider_blocks<'a>(cell: &Cell<'a>, arena: &'a Arena) -> Option<Vec<Object<'a>>> {
    let blocks = (cell.field == MessageField::Blocks).then(|| chat::blocks(cell.text, arena))??;
    blocks.iter().filter_map(|block| block.word("type")).any(chat::is_known_kind).then_some(blocks)
}

/// The part made of those cells for which `name_of` gives a field's name.
fn inner<'a>(
    cells: &[Cell<'a>],
    usual_kind: &'a str,
    name_of: impl Fn(MessageField) -> Option<&'static str>,
) -> Option<Object<'a>> {
    let mut fields = cells.iter().filter_map(|cell| Some((name_of(cell.field)?, cell.text))).peekable();
    fields.peek()?;
    let start = Object::default().with("type", usual_kind);
    let part = fields.fold(start, |part, (name, text)| part.with(name, piece(name, text)));
    Some(match part.word("type") {
        Some("tool_use") => part.with("type", "tool_call"),
        _ if part.get("uri").is_some() => part.with("type", "uri").with("modality", "image"),
        _ => part,
    })
}
