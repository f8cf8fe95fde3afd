//! Waiting spans, as bytes.
//!
//! Each trace has a buffer of its own, which is freed when the trace is decided. So a long run holds on to
//! nothing but its own spans. Resources, scopes and lists of attribute keys are most of a span's size, and
//! repeat, so they are kept once, in a dictionary.

mod dictionary;
mod release;

use std::mem::take;

use self::dictionary::Dictionary;
pub use self::release::Release;
use super::slab::Handle;
use crate::hash::Seed;
use crate::otlp::wire::{Reader, Writer};
use crate::otlp::{Arena, Attributes, Message, ResourceGroup, ScopeGroup, Span};

/// What a stored span lacks of its protobuf: its trace id, and its own tag and length.
const LEFT_OUT_BYTES: usize = 18 + 3;

const GUESSES: usize = 251;

pub struct SpanStore {
    dictionary: Dictionary,
    /// Of the spans that are arriving.
    resource: Handle,
    scope: Handle,
    /// The key list that was last seen with each digest of keys.
    guesses: Vec<Handle>,
    scratch: Vec<u8>,
    spans: u64,
    /// As protobuf, of the spans whose trace is undecided.
    waiting_bytes: usize,
}

/// One trace's spans, in order of arrival.
#[derive(Default)]
pub struct StoredSpans {
    /// For each span: the handles of its resource, scope and keys, and the length of its body. The body has
    /// its notes, its attributes' values, and its other fields as protobuf.
    records: Vec<u8>,
    protobuf_bytes: usize,
}

/// The spans of a decided trace, on their way out of the store.
pub struct LeavingSpans {
    records: Vec<u8>,
    taken: usize,
}

struct StoredRecord<'s> {
    resource: Handle,
    scope: Handle,
    keys: Handle,
    body: &'s [u8],
}

impl LeavingSpans {
    pub fn is_empty(&self) -> bool {
        self.taken >= self.records.len()
    }

    fn next(&mut self) -> Option<StoredRecord<'_>> {
        let start = std::mem::replace(&mut self.taken, self.records.len());
        let mut reader = Reader::new(self.records.get(start..).filter(|rest| !rest.is_empty())?);
        let mut handle = || reader.bare_varint().ok().map(|number| Handle(number as u32));
        let (resource, scope, keys) = (handle()?, handle()?, handle()?);
        let body = reader.bare_bytes().ok()?;
        self.taken = start + reader.position();
        Some(StoredRecord { resource, scope, keys, body })
    }
}

impl SpanStore {
    pub fn new(seed: Seed) -> Self {
        let mut dictionary = Dictionary::new(seed);
        let (resource, scope) = (dictionary.add(&[]), dictionary.add(&[]));
        let guesses = vec![Handle::default(); GUESSES];
        Self { dictionary, resource, scope, guesses, scratch: Vec::new(), spans: 0, waiting_bytes: 0 }
    }

    pub fn spans(&self) -> u64 {
        self.spans
    }

    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes + self.dictionary.bytes()
    }

    /// The size of a span as protobuf.
    pub fn measure(&mut self, span: &Span<'_>) -> usize {
        self.scratch.clear();
        span.put(1, &mut self.scratch);
        self.scratch.len()
    }

    /// The next spans are of this resource. Returns its size.
    pub fn enter_resource<'a>(&mut self, shell: &ResourceGroup<'a, Span<'a>>) -> usize {
        self.resource = self.replace(self.resource, shell);
        self.scratch.len()
    }

    /// The next spans are of this scope. Returns its size.
    pub fn enter_scope<'a>(&mut self, shell: &ScopeGroup<'a, Span<'a>>) -> usize {
        self.scope = self.replace(self.scope, shell);
        self.scratch.len()
    }

    fn replace<'a>(&mut self, old: Handle, shell: &impl Message<'a>) -> Handle {
        self.scratch.clear();
        shell.encode(&mut self.scratch);
        let new = self.dictionary.add(&self.scratch);
        self.dictionary.release(old);
        new
    }

    /// Takes what the span holds, and returns its size as protobuf.
    #[inline(never)]
    pub fn append(&mut self, stored: &mut StoredSpans, span: &mut Span<'_>) -> usize {
        self.scratch.clear();
        self.scratch.put_message::<1>(1, |out| span.notes.save(out));
        let values_start = self.scratch.len();
        let (attributes, attribute_bytes) = match span.attributes.pack_values(&mut self.scratch) {
            Some(bytes) => (take(&mut span.attributes), bytes),
            None => {
                self.scratch.truncate(values_start);
                (Attributes::default(), 0)
            }
        };
        let fields_start = self.scratch.len();
        take(&mut span.trace_id);
        span.encode(&mut self.scratch);
        let size = attribute_bytes + self.scratch.len() - fields_start + LEFT_OUT_BYTES;

        // The head is written after the body, so that one buffer serves both.
        let body_bytes = self.scratch.len();
        let keys = self.add_keys(&attributes);
        for handle in [self.dictionary.retain(self.resource), self.dictionary.retain(self.scope), keys] {
            self.scratch.put_bare_varint(handle.0.into());
        }
        self.scratch.put_bare_varint(body_bytes as u64);
        let records = &mut stored.records;
        if records.capacity() - records.len() < self.scratch.len() {
            records.reserve_exact(self.scratch.len().max(records.len() / 2));
        }
        let (body, head) = self.scratch.split_at(body_bytes);
        records.extend_from_slice(head);
        records.extend_from_slice(body);

        stored.protobuf_bytes += size;
        self.waiting_bytes += size;
        self.spans += 1;
        size
    }

    fn add_keys(&mut self, attributes: &Attributes<'_>) -> Handle {
        let place = (attributes.digest_of_keys() % GUESSES as u64) as usize;
        let Some(guess) = self.guesses.get_mut(place) else { return Handle::default() };
        if self.dictionary.get(*guess).is_some_and(|keys| attributes.has_keys(keys)) {
            return self.dictionary.retain(*guess);
        }
        let start = self.scratch.len();
        attributes.pack_keys(&mut self.scratch);
        *guess = self.dictionary.add(self.scratch.get(start..).unwrap_or_default());
        self.scratch.truncate(start);
        *guess
    }

    /// The spans' trace is decided, so they no longer count against the limit.
    pub fn stop_waiting(&mut self, stored: StoredSpans) -> LeavingSpans {
        self.waiting_bytes -= stored.protobuf_bytes;
        LeavingSpans { records: stored.records, taken: 0 }
    }

    /// Returns the number of spans.
    pub fn discard(&mut self, mut spans: LeavingSpans) -> u64 {
        let before = self.spans;
        while let Some(record) = spans.next() {
            self.free(&record);
        }
        before - self.spans
    }

    /// Moves spans into `release` until it is full. They have no trace id until `finish` gives them one.
    pub fn take<'a>(
        &mut self,
        spans: &mut LeavingSpans,
        release: &mut Release<'a>,
        arena: &'a Arena,
        mut finish: impl FnMut(&mut Span<'a>),
    ) {
        while !release.is_full()
            && let Some(record) = spans.next()
        {
            if let Some(span) = release.add(&record, &self.dictionary, arena) {
                finish(span);
            }
            self.free(&record);
        }
    }

    fn free(&mut self, record: &StoredRecord<'_>) {
        for handle in [record.resource, record.scope, record.keys] {
            self.dictionary.release(handle);
        }
        self.spans -= 1;
    }
}
