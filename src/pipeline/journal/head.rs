//! The record that says where the others are, since a storage need not be able to list its keys.

use std::ops::Range;

use super::record::{self, RecordKind, Unreadable};
use crate::Timestamp;
use crate::otlp::wire::{Reader, Writer};

/// All else is lost with the head, so it is stored twice.
pub const KEYS: [u64; 2] = [0, 1];

/// Far more keys than a journal spans. Trying them all would never end.
const MAX_KEYS: u64 = 1 << 28;

const NOW: u32 = 1;
const DECISIONS_MADE: u32 = 2;
const DECISIONS_DELIVERED: u32 = 3;
const FIRST_KEY: u32 = 4;
const NEXT_KEY: u32 = 5;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Head {
    /// The pipeline's time. The next run goes on from here, so time spent down counts for nothing.
    pub now: Timestamp,
    /// Decisions are numbered from 0, in the order in which they are made.
    pub decisions_made: u64,
    /// The spans of the decisions before this one are with the next component.
    pub decisions_delivered: u64,
    /// One for each kind of record. Some keys in a range have been deleted.
    pub ranges: Vec<Range<u64>>,
}

impl Head {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = record::begin(128);
        out.put_fixed64(NOW, self.now.0);
        out.put_varint(DECISIONS_MADE, self.decisions_made);
        out.put_varint(DECISIONS_DELIVERED, self.decisions_delivered);
        for range in &self.ranges {
            out.put_fixed64(FIRST_KEY, range.start);
            out.put_fixed64(NEXT_KEY, range.end);
        }
        out
    }

    pub fn decode(fields: &[u8]) -> Result<Self, Unreadable> {
        let (mut head, mut reader, mut first) = (Self::default(), Reader::new(fields), 0);
        while let Some(tag) = reader.tag()? {
            match tag.number() {
                NOW => head.now = Timestamp(reader.fixed64(tag)?),
                DECISIONS_MADE => head.decisions_made = reader.varint(tag)?,
                DECISIONS_DELIVERED => head.decisions_delivered = reader.varint(tag)?,
                FIRST_KEY => first = reader.fixed64(tag)?,
                NEXT_KEY => head.ranges.push(first..reader.fixed64(tag)?),
                _ => drop(reader.skip(tag)?),
            }
        }
        let kinds = RecordKind::ALL.into_iter().skip(1);
        let fits = |(range, kind): (&Range<u64>, RecordKind)| {
            let usable = kind.keys().start..kind.keys().end - (1 << 55);
            usable.contains(&range.start) && range.end.checked_sub(range.start).is_some_and(|n| n <= MAX_KEYS)
        };
        let is_valid = head.ranges.len() == kinds.len()
            && head.ranges.iter().zip(kinds).all(fits)
            && head.decisions_delivered <= head.decisions_made
            && head.decisions_made < 1 << 63;
        if is_valid { Ok(head) } else { Err(Unreadable::Damaged) }
    }
}
