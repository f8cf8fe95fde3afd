//! State that processors keep under keys of their own, such as cost that waits for a dimension.

use std::collections::BTreeMap;

use super::record::{self, RecordKind, Records, Unreadable};
use crate::otlp::wire::{Reader, Writer};

const PROCESSOR: u32 = 1;
const KEY: u32 = 2;
const BYTES: u32 = 3;

pub struct StateRecord<'r> {
    pub processor: &'r str,
    pub key: u128,
    pub bytes: &'r [u8],
}

impl<'r> StateRecord<'r> {
    pub fn decode(fields: &'r [u8]) -> Result<Self, Unreadable> {
        let (mut processor, mut key, mut bytes) = (None, None, &[][..]);
        let mut reader = Reader::new(fields);
        while let Some(tag) = reader.tag()? {
            match tag.number() {
                PROCESSOR => processor = str::from_utf8(reader.bytes(tag)?).ok(),
                KEY => key = reader.bytes(tag)?.as_array().copied().map(u128::from_be_bytes),
                BYTES => bytes = reader.bytes(tag)?,
                _ => drop(reader.skip(tag)?),
            }
        }
        let (processor, key) = processor.zip(key).ok_or(Unreadable::Damaged)?;
        Ok(Self { processor, key, bytes })
    }
}

#[derive(Default)]
pub struct StateLog {
    /// The record of each key, by the processor's id.
    live: BTreeMap<String, BTreeMap<u128, u64>>,
    /// Records that can go once the output so far has been delivered.
    pub removed: Vec<u64>,
}

impl StateLog {
    /// Each version gets a new record, so that a key that lives long does not stretch the head's range.
    pub fn put(&mut self, state: &StateRecord<'_>, records: &mut Records) {
        let mut out = record::begin(state.bytes.len() + 64);
        out.put_bytes(PROCESSOR, state.processor.as_bytes());
        out.put_bytes(KEY, &state.key.to_be_bytes());
        out.put_bytes(BYTES, state.bytes);
        let record = records.new_key(RecordKind::State);
        records.write(record, out);
        self.found(state.processor, state.key, record, records);
    }

    pub fn found(&mut self, processor: &str, key: u128, record: u64, records: &mut Records) {
        if let Some(replaced) = self.live.entry(processor.to_owned()).or_default().insert(key, record) {
            records.delete(replaced);
        }
    }

    pub fn remove(&mut self, processor: &str, key: u128) {
        self.removed.extend(self.live.get_mut(processor).and_then(|live| live.remove(&key)));
    }
}
