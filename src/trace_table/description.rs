//! What one span or log record says about a call, as hashes, so that the table holds no text.

use std::num::NonZeroU64;
use std::time::Duration;

use bstr::ByteSlice;

use crate::Timestamp;
use crate::genai::{CallAttributes, CallItem, Side, gives_choices_own_ids};
use crate::hash::{RandomState, short_hash};
use crate::otlp::{Share, SpanId, Text, TokenCounts, Value};

/// A shorter id may be a counter, or one of Ollama's thousand, and proves nothing alone.
const UNIQUE_ID_BYTES: usize = 16;

/// Some libraries round times to milliseconds, or read the clock a moment after the call.
const SPAN_SLACK: Duration = Duration::from_millis(5);

/// A log record is written after its call has ended.
const LOG_SLACK: Duration = Duration::from_secs(1);

pub const MAX_CLOCK_SKEW: Duration = Duration::from_secs(5);

slotmap::new_key_type! {
    pub struct CallId;
}

/// Who describes a call: one scope of one service on one signal, or all the instances of an engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Library {
    scope: u32,
    service: u32,
}

impl Library {
    pub fn of(item: &CallItem<'_, '_>, side: Side) -> Self {
        let source = item.source;
        let service = if side == Side::Engine { 0 } else { short_hash(source.service) };
        Self { scope: short_hash((source.scope, source.is_log, side)), service }
    }

    pub fn has_scope_of(self, other: Self) -> bool {
        self.scope == other.scope
    }
}

/// When something ran.
#[derive(Clone, Copy)]
pub struct TimeRange {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl TimeRange {
    pub fn is_within(self, outer: Self) -> bool {
        let slack = if self.start == self.end { LOG_SLACK } else { SPAN_SLACK };
        self.start.is_known() && outer.start <= self.start + SPAN_SLACK && self.end <= outer.end + slack
    }

    pub fn is_nested(self, other: Self) -> bool {
        self.is_within(other) || other.is_within(self)
    }

    /// The time between the two, which is zero if they touch or overlap.
    pub fn gap(self, other: Self) -> Duration {
        self.start.since(other.end).max(other.start.since(self.end))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start == other.start || (self.start < other.end && other.start < self.end)
    }
}

#[derive(Clone, Copy)]
pub struct Description {
    /// None for a log record.
    pub span_id: SpanId,
    pub parent_id: SpanId,
    pub start: Timestamp,
    pub end: Timestamp,
    pub tokens: TokenCounts,
    pub library: Library,
    /// The models that were asked for and that answered. 0 where there is none.
    models: [u32; 2],
    /// The keys of its ids in the index of calls.
    pub ids: [Option<NonZeroU64>; 2],
    /// What its id starts with, such as `chatcmpl`. Ids of one family that differ name different calls.
    id_family: u16,
    /// Shared by the stages of a request, or 0.
    pub group: u32,
    pub is_sum: bool,
    pub is_embeddings: bool,
    pub is_engine: bool,
    pub is_log: bool,
    pub failed: bool,
    /// Its request has other choices, under other ids.
    pub has_choices: bool,
    /// A span beneath it describes the same call.
    pub has_inner: bool,
    pub call: CallId,
    pub share: Share,
}

/// How far an id can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdKind {
    Unique,
    /// It holds only for a moment.
    Short,
    /// The id that the client was given, where the engine's has the number of a prompt after it.
    Prefix,
    /// Made up by a dialect, to pair one log record with one span.
    Pairing,
}

impl Description {
    /// With the kinds of its ids.
    #[inline(never)]
    pub fn of(
        item: &CallItem<'_, '_>,
        call: &CallAttributes<'_>,
        hasher: &RandomState,
    ) -> (Self, [IdKind; 2]) {
        let (tokens, identity, is_sum) = (call.usage.counts(), &call.identity, !call.is_model_call());
        let request_id = identity.request_id.and_then(Value::as_text).filter(|id| !id.is_empty());
        // An agent's span carries the id of its last call, if any, and the usage of all.
        let id = identity.response_id.or(request_id).filter(|_| !is_sum);
        let is_engine = call.side == Side::Engine;
        let unique = |id: &[u8], kind| (hasher.hash_one(id), kind);
        let first = match (id, identity.request_id) {
            (Some(id), _) if id.len() >= UNIQUE_ID_BYTES => Some(unique(id, IdKind::Unique)),
            (Some(id), _) if is_engine => Some((hasher.hash_one((item.place.trace_id, id)), IdKind::Unique)),
            (Some(id), _) => Some((hasher.hash_one((id, tokens)), IdKind::Short)),
            (None, Some(Value::Int(id))) if is_engine => {
                Some((hasher.hash_one((item.place.trace_id, id)), IdKind::Unique))
            }
            (None, _) => None,
        };
        let is_unique = |id: &&[u8]| id.len() >= UNIQUE_ID_BYTES && !is_sum;
        let other_id = request_id.filter(|own| Some(*own) != id).map(|own| &**own).filter(is_unique);
        let prefix = id.filter(|_| is_engine).and_then(|id| without_prompt_index(id)).filter(is_unique);
        let second = (identity.pairing_id.map(|id| unique(id, IdKind::Pairing)))
            .or_else(|| other_id.map(|id| unique(id, IdKind::Unique)))
            .or_else(|| prefix.map(|id| unique(id, IdKind::Prefix)));
        let description = Self {
            span_id: item.place.span_id,
            parent_id: item.place.parent_id,
            start: item.place.start,
            end: item.place.end,
            tokens,
            library: Library::of(item, call.side),
            models: [call.request_model, call.response_model].map(|model| model.map_or(0, model_hash)),
            ids: [first, second].map(|id| NonZeroU64::new(id?.0)),
            id_family: id.map_or(0, family),
            group: identity.request_group.map_or(0, |group| short_hash(group.to_json().to_string())),
            is_sum,
            is_embeddings: call.is_embeddings(),
            is_engine,
            is_log: item.source.is_log,
            failed: call.failed,
            has_choices: identity.has_choices
                && call.provider.is_some_and(|engine| gives_choices_own_ids(engine)),
            has_inner: false,
            call: CallId::default(),
            share: Share::default(),
        };
        (description, [first, second].map(|id| id.map_or(IdKind::Unique, |(_, kind)| kind)))
    }

    pub fn period(&self) -> TimeRange {
        TimeRange { start: self.start, end: self.end }
    }

    /// Whether it is the very same item again.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        let facts = |own: &Self| {
            (own.span_id, own.parent_id, own.start, own.tokens, own.ids, own.library, own.is_sum)
        };
        // Only its time tells one log record from the next.
        (!self.span_id.is_none() || (self.is_log && self.start.is_known())) && facts(self) == facts(other)
    }

    pub fn names_other_models(&self, other: &Self) -> bool {
        let is_shared = |model: &u32| *model != 0 && other.models.contains(model);
        self.models != [0; 2] && other.models != [0; 2] && !self.models.iter().any(is_shared)
    }

    /// Whether both have an id from the same issuer, and those differ.
    pub fn has_other_id(&self, other: &Self) -> bool {
        self.id_family != 0 && self.id_family == other.id_family && self.ids.first() != other.ids.first()
    }

    pub fn has_id(&self) -> bool {
        self.id_family != 0
    }
}

/// vLLM serves the prompts of the completion `cmpl-1f` as `cmpl-1f-0`, `cmpl-1f-1` and so on.
fn without_prompt_index(id: &[u8]) -> Option<&[u8]> {
    let digits = id.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    match id.get(..id.len() - digits)? {
        [prefix @ .., b'-' | b'_'] if (1..=4).contains(&digits) => Some(prefix),
        _ => None,
    }
}

fn family(id: Text<'_>) -> u16 {
    let letters = id.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let word = match id.split_at_checked(letters) {
        Some((word, [b'-' | b'_', ..])) if !word.iter().all(u8::is_ascii_hexdigit) => word,
        _ => &[],
    };
    word.iter().fold(1, |hash: u16, byte| hash.wrapping_mul(31).wrapping_add((*byte).into())).max(1)
}

/// `openai/gpt-4o` and `gpt-4o-2024-08-06` name one model, as do Bedrock's `us.meta.llama3-v1:0` and `llama3`.
fn model_hash(model: Text<'_>) -> u32 {
    let mut name = model.rsplit(|byte| *byte == b'/').next().unwrap_or(model);
    while let Some((_, rest)) =
        name.split_once_str(".").filter(|(word, _)| word.iter().all(u8::is_ascii_alphabetic))
    {
        name = rest;
    }
    if let [front @ .., b'-', b'v', b'0'..=b'9', b':', b'0'..=b'9'] = name {
        name = front;
    }
    let dated = name.iter().rev().take_while(|byte| byte.is_ascii_digit() || b"-@".contains(byte)).count();
    let date = name.get(name.len() - dated..).and_then(|end| end.find("-20").or_else(|| end.find("@20")));
    let name = date.and_then(|at| name.get(..name.len() - dated + at)).unwrap_or(name);
    short_hash(name.strip_suffix(b"-latest").unwrap_or(name))
}
