use std::collections::BTreeMap;

use super::super::slab::Handle;
use super::StoredRecord;
use super::dictionary::Dictionary;
use crate::otlp::wire::Reader;
use crate::otlp::{Arena, Attributes, Batch, Groups, Limits, Message, Notes, Span};

/// About how much one released batch holds: small enough to stay in the processor's cache.
const RELEASE_BYTES: usize = 1 << 20;

/// About what a span takes besides its bytes. Not `size_of`, which differs between targets while batches must not.
const SPAN_BYTES: usize = 256;

/// A batch of kept spans in the making, each under its own resource and scope again.
///
/// Nothing is added to the dictionary during a release, so a handle means one thing throughout.
#[derive(Default)]
pub struct Release<'a> {
    groups: Groups<'a, Span<'a>>,
    resources: BTreeMap<Handle, usize>,
    scopes: BTreeMap<(usize, Handle), usize>,
    keys: BTreeMap<Handle, &'a [u8]>,
    bytes: usize,
}

impl<'a> Release<'a> {
    pub fn is_full(&self) -> bool {
        self.bytes >= RELEASE_BYTES
    }

    pub fn into_batch(self) -> Option<Batch<'a>> {
        (!self.groups.resources.is_empty()).then_some(Batch::Traces(self.groups))
    }

    pub(super) fn add(
        &mut self,
        record: &StoredRecord<'_>,
        dictionary: &Dictionary,
        arena: &'a Arena,
    ) -> Option<&mut Span<'a>> {
        let Self { groups, bytes, .. } = self;
        let mut copy = |handle| {
            let shared = arena.bytes(dictionary.get(handle).unwrap_or_default());
            *bytes += shared.len();
            shared
        };
        let resources = &mut groups.resources;
        let index = *self
            .resources
            .entry(record.resource)
            .or_insert_with(|| decode(resources, copy(record.resource)));
        let scopes = &mut resources.get_mut(index)?.scopes;
        let index =
            *self.scopes.entry((index, record.scope)).or_insert_with(|| decode(scopes, copy(record.scope)));
        let keys = *self.keys.entry(record.keys).or_insert_with(|| copy(record.keys));
        *bytes += keys.len() + record.body.len() + SPAN_BYTES;

        let body = arena.bytes(record.body);
        let mut values = Reader::new(body);
        let tag = values.tag().ok()??;
        let notes = values.bytes(tag).and_then(Notes::load).ok()?;
        let attributes = Attributes::unpack(keys, &mut values)?;
        let span = scopes.get_mut(index)?.items.push_mut(Span { attributes, notes, ..Span::default() });
        span.merge(body.get(values.position()..)?, &mut Limits::trusted()).ok()?;
        Some(span)
    }
}

/// Decodes a stored message onto the end of `list`, and returns its index.
fn decode<'a, M: Message<'a>>(list: &mut Vec<M>, stored: &'a [u8]) -> usize {
    // We encoded it ourselves, and no limit applies, so this cannot fail.
    list.push(M::decode(stored, &mut Limits::trusted()).unwrap_or_default());
    list.len() - 1
}
