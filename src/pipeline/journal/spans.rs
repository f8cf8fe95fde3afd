//! Spans as they enter a sampler, in records of a few disk pages.
//!
//! A record is flat: a header, and then resources, scopes and spans, each of which stands under the
//! resource and the scope before it. So spans can be taken out of it without decoding them.

use super::record::{self, Unreadable};
use crate::Timestamp;
use crate::otlp::wire::{Reader, Writer};
use crate::otlp::{Groups, Limits, Malformed, Message, Notes, ResourceGroup, ScopeGroup, Span, TraceId};

/// A B-tree writes a new record's neighbours again, so large records would be written several times.
const RECORD_BYTES: usize = 15 << 10;

const ARRIVED: u32 = 1;
const DECISIONS_BEFORE: u32 = 2;
const SAMPLER: u32 = 3;
const NEXT_PROCESSOR: u32 = 4;
const IS_REDACTED: u32 = 5;
const RESOURCE: u32 = 6;
const SCOPE: u32 = 7;
/// Of the span after it.
const NOTES: u32 = 8;
const SPAN: u32 = 9;

#[derive(Clone, Copy, Default)]
pub struct SpansHeader<'r> {
    pub arrived: Timestamp,
    /// How many decisions had been made. An earlier one cannot be about these spans.
    pub decisions_before: u64,
    pub sampler: &'r [u8],
    /// The id of the processor after the sampler, where the spans go on if the sampler is gone.
    pub next_processor: &'r [u8],
    /// No prompt is left in them.
    pub is_redacted: bool,
}

impl<'r> SpansHeader<'r> {
    fn begin_record(&self) -> Vec<u8> {
        let mut out = record::begin(RECORD_BYTES + RECORD_BYTES / 4);
        out.put_fixed64(ARRIVED, self.arrived.0);
        out.put_varint(DECISIONS_BEFORE, self.decisions_before);
        out.put_bytes(SAMPLER, self.sampler);
        out.put_bytes(NEXT_PROCESSOR, self.next_processor);
        out.put_varint(IS_REDACTED, self.is_redacted.into());
        out
    }

    pub fn decode(fields: &'r [u8]) -> Result<Self, Unreadable> {
        let (mut header, mut reader) = (Self::default(), Reader::new(fields));
        while let Some(tag) = reader.tag()? {
            match tag.number() {
                ARRIVED => header.arrived = Timestamp(reader.fixed64(tag)?),
                DECISIONS_BEFORE => header.decisions_before = reader.varint(tag)?,
                SAMPLER => header.sampler = reader.bytes(tag)?,
                NEXT_PROCESSOR => header.next_processor = reader.bytes(tag)?,
                IS_REDACTED => header.is_redacted = reader.varint(tag)? != 0,
                RESOURCE => break,
                _ => drop(reader.skip(tag)?),
            }
        }
        Ok(header)
    }
}

pub fn encode<'a>(header: &SpansHeader<'_>, groups: &Groups<'a, Span<'a>>) -> Vec<Vec<u8>> {
    let mut records: Vec<Vec<u8>> = Vec::new();
    let (mut resource, mut scope) = (Vec::new(), Vec::new());
    for group in &groups.resources {
        resource.clear();
        group.shell().put(RESOURCE, &mut resource);
        let mut unwritten_resource = resource.as_slice();
        for scoped in &group.scopes {
            scope.clear();
            scoped.shell().put(SCOPE, &mut scope);
            let mut unwritten_scope = scope.as_slice();
            // Each record repeats both, which must not multiply a large one.
            let limit = RECORD_BYTES.max(8 * (resource.len() + scope.len()));
            for span in &scoped.items {
                let out = match records.last_mut() {
                    Some(open) if open.len() < limit => open,
                    _ => {
                        (unwritten_resource, unwritten_scope) = (&resource, &scope);
                        records.push_mut(header.begin_record())
                    }
                };
                out.extend_from_slice(std::mem::take(&mut unwritten_resource));
                out.extend_from_slice(std::mem::take(&mut unwritten_scope));
                out.put_message::<1>(NOTES, |out| span.notes.save(out));
                span.put(SPAN, out);
            }
        }
    }
    records
}

pub fn decode(fields: &[u8]) -> Result<Groups<'_, Span<'_>>, Unreadable> {
    let (mut groups, mut reader) = (Groups::<Span<'_>>::default(), Reader::new(fields));
    let (limits, mut notes) = (&mut Limits::for_input(fields.len()), Notes::default());
    while let Some(tag) = reader.tag()? {
        let scopes = groups.resources.last_mut().map(|group| &mut group.scopes);
        match (tag.number(), scopes) {
            (RESOURCE, _) => groups.resources.push(ResourceGroup::decode(reader.bytes(tag)?, limits)?),
            (SCOPE, Some(scopes)) => scopes.push(ScopeGroup::decode(reader.bytes(tag)?, limits)?),
            (NOTES, _) => notes = Notes::load(reader.bytes(tag)?)?,
            (SPAN, Some(scopes)) => {
                let span =
                    Span { notes: std::mem::take(&mut notes), ..Span::decode(reader.bytes(tag)?, limits)? };
                scopes.last_mut().ok_or(Unreadable::Damaged)?.items.push(span);
            }
            (SCOPE | SPAN, None) => return Err(Unreadable::Damaged),
            _ => drop(reader.skip(tag)?),
        }
    }
    Ok(groups)
}

pub enum Retained {
    All,
    Some(Vec<u8>),
    None,
}

/// A record with only the spans of the traces that are still needed.
pub fn retain(fields: &[u8], mut is_needed: impl FnMut(TraceId) -> bool) -> Result<Retained, Malformed> {
    let (mut out, mut reader) = (record::begin(fields.len() + 16), Reader::new(fields));
    // The latest resource, scope and notes, until a span needs them.
    let mut unwritten: [&[u8]; 3] = [&[]; 3];
    let (mut kept, mut removed) = (false, false);
    while let Some(tag) = reader.tag()? {
        let is_needed = tag.number() == SPAN && is_needed(trace_id(reader.clone().bytes(tag)?)?);
        let field = reader.skip(tag)?;
        match tag.number() {
            RESOURCE => unwritten = [field, &[], &[]],
            SCOPE => unwritten[1] = field,
            NOTES => unwritten[2] = field,
            SPAN if is_needed => {
                std::mem::take(&mut unwritten).into_iter().for_each(|above| out.extend_from_slice(above));
                out.extend_from_slice(field);
                kept = true;
            }
            SPAN => removed = true,
            _ => out.extend_from_slice(field),
        }
    }
    Ok(match (kept, removed) {
        (false, _) => Retained::None,
        (true, false) => Retained::All,
        (true, true) => Retained::Some(out),
    })
}

/// The id is a span's first field, unless it has none.
fn trace_id(span: &[u8]) -> Result<TraceId, Malformed> {
    let mut reader = Reader::new(span);
    let Some(tag) = reader.tag()?.filter(|tag| tag.number() == 1) else { return Ok(TraceId::default()) };
    Ok(TraceId(reader.bytes(tag)?.as_array().copied().unwrap_or_default()))
}
