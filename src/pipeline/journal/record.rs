//! The keys of the journal's records, and what all records have in common.
//!
//! A record is `ssj`, a version byte, a protobuf message, and an XXH64 of all that, seeded with the
//! record's key. Every later version must keep this frame, so that this one can refuse it.

use std::collections::BTreeMap;
use std::ops::Range;

use twox_hash::XxHash64;

use crate::otlp::Malformed;

pub const VERSION: u8 = 1;
const MAGIC: [u8; 3] = *b"ssj";

/// Each kind is numbered by itself, in the order of writing, so the head can list it as one range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    Head,
    Decisions,
    State,
    Spans,
}

impl RecordKind {
    /// In the order in which they are read.
    pub const ALL: [Self; 4] = [Self::Head, Self::Decisions, Self::State, Self::Spans];

    pub fn of(key: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.keys().contains(&key))
    }

    /// A key's first byte is its kind.
    pub fn keys(self) -> Range<u64> {
        (self as u64) << 56..(self as u64 + 1) << 56
    }
}

pub enum Unreadable {
    Damaged,
    LaterVersion(u8),
}

impl From<Malformed> for Unreadable {
    fn from(_: Malformed) -> Self {
        Self::Damaged
    }
}

/// The start of a record, to which its fields are appended.
pub fn begin(capacity: usize) -> Vec<u8> {
    let mut record = Vec::with_capacity(capacity);
    record.extend(MAGIC);
    record.push(VERSION);
    record
}

/// The fields of a record that has not been stored yet.
pub fn fields(record: &[u8]) -> &[u8] {
    record.get(MAGIC.len() + 1..).unwrap_or_default()
}

/// The fields of a stored record.
pub fn open(key: u64, stored: &[u8]) -> Result<&[u8], Unreadable> {
    let (record, checksum) = stored.split_last_chunk().ok_or(Unreadable::Damaged)?;
    let is_whole = XxHash64::oneshot(key, record) == u64::from_le_bytes(*checksum);
    match version(record) {
        Some(VERSION) if is_whole => Ok(fields(record)),
        Some(later) if is_whole && later > VERSION => Err(Unreadable::LaterVersion(later)),
        _ => Err(Unreadable::Damaged),
    }
}

/// What a record says that its version is, whether or not it is whole.
pub fn version(record: &[u8]) -> Option<u8> {
    record.strip_prefix(&MAGIC)?.first().copied()
}

/// Which records exist, and how the host must change what it has stored.
#[derive(Default)]
pub struct Records {
    sizes: BTreeMap<u64, u64>,
    /// By kind: their size, and how many keys have been used.
    totals: [(u64, u64); 4],
    /// A deletion has no bytes.
    changes: BTreeMap<u64, Option<Vec<u8>>>,
}

impl Records {
    pub fn bytes(&self, kind: RecordKind) -> u64 {
        self.totals.get(kind as usize).map_or(0, |(bytes, _)| *bytes)
    }

    pub fn size(&self, key: u64) -> u64 {
        self.sizes.get(&key).copied().unwrap_or(0)
    }

    /// From the oldest record of a kind, up to the key that the next one will get.
    pub fn range(&self, kind: RecordKind) -> Range<u64> {
        let next = kind.keys().start + self.totals.get(kind as usize).map_or(0, |(_, used)| *used);
        self.sizes.range(kind.keys()).next().map_or(next, |(&oldest, _)| oldest)..next
    }

    pub fn new_key(&mut self, kind: RecordKind) -> u64 {
        let key = self.range(kind).end;
        self.continue_at(kind, key + 1);
        key
    }

    pub fn continue_at(&mut self, kind: RecordKind, next_key: u64) {
        if let Some((_, used)) = self.totals.get_mut(kind as usize) {
            *used = next_key.saturating_sub(kind.keys().start);
        }
    }

    /// Notes a record that an earlier run has stored.
    pub fn found(&mut self, key: u64, stored: &[u8]) {
        self.resize(key, Some(stored.len() as u64));
    }

    /// `record` comes from [`begin`].
    pub fn write(&mut self, key: u64, mut record: Vec<u8>) {
        record.extend(XxHash64::oneshot(key, &record).to_le_bytes());
        self.found(key, &record);
        self.changes.insert(key, Some(record));
    }

    pub fn delete(&mut self, key: u64) {
        self.resize(key, None);
        self.changes.insert(key, None);
    }

    fn resize(&mut self, key: u64, size: Option<u64>) {
        let before = match size {
            Some(size) => self.sizes.insert(key, size),
            None => self.sizes.remove(&key),
        };
        if let Some((bytes, _)) = RecordKind::of(key).and_then(|kind| self.totals.get_mut(kind as usize)) {
            *bytes = *bytes + size.unwrap_or(0) - before.unwrap_or(0);
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn take_changes(&mut self) -> BTreeMap<u64, Option<Vec<u8>>> {
        std::mem::take(&mut self.changes)
    }
}
