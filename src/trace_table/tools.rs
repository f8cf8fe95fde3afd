//! Counts each tool call of a trace once, and how often the trace makes the same one.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use bstr::ByteSlice;

use super::description::{Library, TimeRange};
use crate::genai::short_tool_name;
use crate::hash::short_hash;
use crate::otlp::SpanId;

/// How many of a trace's latest tool spans a new one is compared with.
const MAX_COMPARED: usize = 256;

const MAX_NAME_BYTES: usize = 200;

#[derive(Default)]
pub struct ToolCalls {
    /// In the order of their arrival.
    spans: Vec<ToolSpan>,
    calls: Vec<ToolCall>,
    /// By where it was seen, the tool's short name, and the fingerprint.
    repeats: BTreeMap<(Witness, u32, NonZeroU64), RepeatedCall>,
}

#[derive(Clone, Copy)]
pub struct ToolSpan {
    pub span_id: SpanId,
    pub parent_id: SpanId,
    pub period: TimeRange,
    pub library: Library,
    /// A hash of the tool's short name.
    pub name: u32,
    /// A hash of the call's id, or 0.
    pub call_id: u32,
    pub fingerprint: Option<NonZeroU64>,
    pub call: usize,
}

struct ToolCall {
    name: u32,
    has_arguments: bool,
}

/// Where a tool call was seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    ToolSpan,
    /// A model's answer asked for it.
    Message,
}

/// One tool, called with the same arguments.
#[derive(Default)]
pub struct RepeatedCall {
    /// Empty until the call is repeated.
    pub tool: String,
    pub repeats: u32,
}

pub fn name_hash(name: &[u8]) -> u32 {
    short_hash(short_tool_name(name))
}

impl ToolCalls {
    pub(super) fn has_span(&self, id: SpanId) -> bool {
        !id.is_none() && self.latest().any(|span| span.span_id == id)
    }

    fn latest(&self) -> impl Iterator<Item = &ToolSpan> {
        self.spans.iter().rev().take(MAX_COMPARED)
    }

    /// The call that the span describes again: a library's, an MCP client's and the server's span are one.
    pub(super) fn find(&self, new: &ToolSpan, is_beneath: impl Fn(SpanId, SpanId) -> bool) -> Option<usize> {
        let differ = |a: u32, b: u32| a != 0 && b != 0 && a != b;
        let has_library = |call| self.latest().any(|span| span.call == call && span.library == new.library);
        let candidates = self.latest().filter(|old| old.name == new.name).filter_map(|old| {
            let is_related = is_beneath(new.parent_id, old.span_id) || is_beneath(old.parent_id, new.span_id);
            let is_recursion = || {
                old.library == new.library
                    && old.fingerprint.zip(new.fingerprint).is_some_and(|(a, b)| a != b)
            };
            let is_nested = new.period.is_nested(old.period);
            let is_twin = || is_nested && !differ(old.call_id, new.call_id) && !has_library(old.call);
            let has_same_id =
                is_nested && new.call_id != 0 && new.call_id == old.call_id && old.library != new.library;
            let distance = old.period.start.0.abs_diff(new.period.start.0);
            match (is_related && !is_recursion()) || has_same_id {
                true => Some((0, old.call)),
                false => is_twin().then_some((distance.saturating_add(1), old.call)),
            }
        });
        candidates.min().map(|(_, call)| call)
    }

    /// Says whether the span is the first of its call to have arguments.
    pub(super) fn add(&mut self, span: ToolSpan, call: Option<usize>) -> bool {
        let call = call.unwrap_or_else(|| {
            self.calls.push(ToolCall { name: span.name, has_arguments: false });
            self.calls.len() - 1
        });
        self.spans.push(ToolSpan { call, ..span });
        let call = self.calls.get_mut(call).filter(|_| span.fingerprint.is_some());
        call.is_some_and(|call| !std::mem::replace(&mut call.has_arguments, true))
    }

    /// Counts one more call. Says how often it has been made, and whether the other witness has told that already.
    pub(super) fn repeat(&mut self, witness: Witness, tool: &[u8], fingerprint: NonZeroU64) -> (u32, bool) {
        let name = name_hash(tool);
        let entry = self.repeats.entry((witness, name, fingerprint)).or_default();
        entry.repeats = entry.repeats.saturating_add(1);
        if entry.repeats == 2 {
            entry.tool = tool.get(..MAX_NAME_BYTES).unwrap_or(tool).to_str_lossy().into_owned();
        }
        // The two witnesses may spell the same arguments differently, so only their numbers are compared.
        let repeats = entry.repeats;
        let reached = |witness| {
            self.of_tool(witness, name).take(MAX_COMPARED).filter(|own| own.repeats >= repeats).count()
        };
        let other = if witness == Witness::Message { Witness::ToolSpan } else { Witness::Message };
        (repeats, reached(other) >= reached(witness).max(1))
    }

    fn of_tool(&self, witness: Witness, name: u32) -> impl Iterator<Item = &RepeatedCall> {
        self.repeats
            .range((witness, name, NonZeroU64::MIN)..=(witness, name, NonZeroU64::MAX))
            .map(|(_, own)| own)
    }

    /// The name of the tool in a repeated call.
    pub fn tool_of(&self, fingerprint: NonZeroU64) -> Option<&str> {
        let mut named = self
            .repeats
            .iter()
            .filter(|((.., own), _)| *own == fingerprint)
            .map(|(_, own)| own.tool.as_str());
        named.find(|tool| !tool.is_empty())
    }

    /// The calls that were made at least `min_repeats` times. For each tool, the witness that saw more counts.
    pub fn loops(&self, min_repeats: u32) -> impl Iterator<Item = &RepeatedCall> {
        let seen = |witness, name| self.of_tool(witness, name).map(|own| own.repeats).max();
        let best = move |name| match seen(Witness::ToolSpan, name) >= Some(min_repeats) {
            true => Witness::ToolSpan,
            false => Witness::Message,
        };
        let loops = self.repeats.iter().filter(move |(_, own)| own.repeats >= min_repeats);
        loops.filter(move |((witness, name, _), _)| *witness == best(*name)).map(|(_, own)| own)
    }

    pub fn count(&self) -> usize {
        self.calls.len()
    }

    /// The calls that could be part of a loop without anything showing it.
    pub fn count_without_arguments(&self) -> usize {
        let is_unknown = |call: &&ToolCall| {
            !call.has_arguments && self.of_tool(Witness::Message, call.name).next().is_none()
        };
        self.calls.iter().filter(is_unknown).count()
    }
}
