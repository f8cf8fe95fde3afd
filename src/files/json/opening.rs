//! Tells what an object is from its first keys, before its end is known.

use crate::Signal;
use crate::otlp::json::{Cursor, signal_of};

/// Enough for an indent, a span's name and the key after it.
pub const OPENING_BYTES: usize = 512;

/// The ways in which a record opens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    /// An OTLP request, or an answer of Jaeger's API.
    Whole,
    /// What the Python SDK's console exporters print.
    Console,
    /// One resource of an OTLP request.
    Resource,
    JaegerTrace,
}

impl Opening {
    pub fn of(text: &[u8]) -> Option<Self> {
        let text = text.get(..OPENING_BYTES).unwrap_or(text);
        let mut json = Cursor::new(text);
        text.starts_with(b"{").then(|| json.eat(b'{'))?;
        let first_key = json.key(&mut true).ok()??;
        let mut then = |second: &[u8]| {
            matches!(json.string(), Ok(Some(_)))
                && json.key(&mut false).ok().flatten().as_deref() == Some(second)
        };
        match &*first_key {
            // A name or a body may be too long to see past. Objects inside a record are indented further.
            b"name" | b"body" if is_indented_once(text) => Some(Self::Console),
            b"name" => then(b"context").then_some(Self::Console),
            b"traceID" => then(b"spans").then_some(Self::JaegerTrace),
            b"body" => then(b"severity_number").then_some(Self::Console),
            b"resource" => Some(Self::Resource),
            b"data" => Envelope::of(text).map(|_| Self::Whole),
            _ if has_python_attributes(text) => Some(Self::Console),
            [b'r' | b'R' | b'b' | b't', ..] => signal_of(text).map(|_| Self::Whole),
            _ => None,
        }
    }

    /// Whether it also opens objects that are inside a larger record.
    pub fn is_element(self) -> bool {
        matches!(self, Self::Resource | Self::JaegerTrace)
    }

    /// Whether `text` starts the next record, in a file whose latest one had the opening `previous`.
    pub fn follows(previous: Option<Self>, text: &[u8]) -> bool {
        Self::of(text).is_some_and(|opening| !opening.is_element() || Some(opening) == previous)
    }
}

pub fn starts_record(text: &[u8]) -> bool {
    Opening::of(text).is_some()
}

/// Whether the first key starts a line, after the four spaces that Python indents by.
fn is_indented_once(text: &[u8]) -> bool {
    let before_key = text.split(|&byte| byte == b'"').next().unwrap_or_default();
    matches!(before_key.strip_suffix(b"    "), Some([.., b'\n' | b'\r']))
}

/// Python prints metrics under OTLP's keys, but with attributes as an object instead of a list.
pub fn has_python_attributes(text: &[u8]) -> bool {
    let mut json = Cursor::new(text);
    enter(&mut json, b"resource_metrics")
        && json.eat(b'[')
        && enter(&mut json, b"resource")
        && enter(&mut json, b"attributes")
        && json.eat(b'{')
}

/// Passes over an object's brace and first key, if that is `key`.
fn enter(json: &mut Cursor<'_>, key: &[u8]) -> bool {
    json.eat(b'{') && json.key(&mut true).ok().flatten().as_deref() == Some(key)
}

/// An object that starts with a list, whose elements can be read one at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Envelope {
    pub elements: Elements,
    /// How many objects are open around the list.
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Elements {
    Resources(Signal),
    JaegerTraces,
}

impl Envelope {
    /// With the length of the text before the first element.
    pub fn of(text: &[u8]) -> Option<(Self, usize)> {
        let (head, list) = text.split_at_checked(memchr::memchr(b'[', text)? + 1)?;
        let is_trace = |key: &[u8]| enter(&mut Cursor::new(list), key);
        let elements = if enter(&mut Cursor::new(head), b"data") {
            (is_trace(b"traceID") || is_trace(b"processes")).then_some(Elements::JaegerTraces)?
        } else {
            Elements::Resources(signal_of(head).filter(|_| !has_python_attributes(text))?)
        };
        let count = |brace| memchr::memchr_iter(brace, head).count();
        Some((Self { elements, depth: count(b'{').checked_sub(count(b'}'))? }, head.len()))
    }
}
