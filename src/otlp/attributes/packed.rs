//! An attribute list as two packed parts, its keys and its values, so that lists with the same keys can
//! share them. The parts stay in memory, and are no format for storage.

use super::{Attribute, Attributes, same_key};
use crate::otlp::wire::{Reader, Writer};
use crate::otlp::{Array, Map, Value, text};

const EMPTY: u8 = 0;
const STRING: u8 = 1;
const BOOL: u8 = 2;
const INT: u8 = 3;
const DOUBLE: u8 = 4;
const ARRAY: u8 = 5;
const MAP: u8 = 6;
const BYTES: u8 = 7;

impl<'a> Attributes<'a> {
    pub fn pack_keys(&self, out: &mut Vec<u8>) {
        for Attribute { key, .. } in &self.entries {
            out.put_bare_varint(key.len() as u64);
            out.extend_from_slice(key);
        }
    }

    /// Costs nothing, and is mostly the same for lists with the same keys.
    pub fn digest_of_keys(&self) -> u64 {
        self.key_bits ^ self.entries.len() as u64
    }

    /// Whether [`pack_keys`](Self::pack_keys) would give these bytes.
    pub fn has_keys(&self, packed: &[u8]) -> bool {
        let mut keys = Reader::new(packed);
        self.entries.iter().all(|entry| keys.bare_bytes().is_ok_and(|key| same_key(key, entry.key)))
            && keys.is_empty()
    }

    /// Returns the size of the list as protobuf. It returns none if an attribute came with more than a key
    /// and a value, which packing would lose.
    #[inline(never)]
    pub fn pack_values(&self, out: &mut Vec<u8>) -> Option<usize> {
        let mut total = 0;
        for entry in &self.entries {
            let size = field_size(field_size(entry.key.len()) + field_size(pack(entry.value, out)));
            if entry.end != 0 && size != (entry.end - entry.start) as usize {
                return None;
            }
            total += size;
        }
        Some(total)
    }

    /// Takes one value from `values` for each key.
    pub fn unpack(keys: &'a [u8], values: &mut Reader<'a>) -> Option<Self> {
        let (mut keys, mut attributes) = (Reader::new(keys), Self::default());
        if !keys.is_empty() {
            attributes.entries.reserve(super::USUAL_COUNT);
        }
        while !keys.is_empty() {
            attributes.push(keys.bare_bytes().ok()?, unpack(values)?);
        }
        Some(attributes)
    }
}

/// With its tag and its length.
#[inline(always)]
fn field_size(length: usize) -> usize {
    length + if length < 0x80 { 2 } else { 2 + length.ilog2() as usize / 7 }
}

/// Returns the size of the value as an `AnyValue`, whose tag takes as much room as our mark of its type.
#[inline(always)]
fn pack(value: Value<'_>, out: &mut Vec<u8>) -> usize {
    let start = out.len();
    let mut put = |kind: u8, number: u64, bytes: &[u8]| {
        out.push(kind);
        out.put_bare_varint(number);
        if !bytes.is_empty() {
            out.extend_from_slice(bytes);
        }
    };
    match value {
        Value::Str(string) => put(STRING, string.len() as u64, string),
        Value::Int(int) => put(INT, int as u64, &[]),
        Value::Bool(bool) => put(BOOL, bool.into(), &[]),
        Value::Bytes(bytes) => put(BYTES, bytes.len() as u64, bytes),
        Value::Array(Array(list)) => put(ARRAY, list.len() as u64, list),
        Value::Map(Map(list)) => put(MAP, list.len() as u64, list),
        Value::Double(double) => {
            out.push(DOUBLE);
            out.extend_from_slice(&double.to_le_bytes());
        }
        Value::Empty => {
            out.push(EMPTY);
            return 0;
        }
    }
    out.len() - start
}

fn unpack<'a>(values: &mut Reader<'a>) -> Option<Value<'a>> {
    let value = match values.bare_fixed().ok()? {
        [STRING] => values.bare_bytes().map(|string| Value::Str(text(string))),
        [INT] => values.bare_varint().map(|int| Value::Int(int as i64)),
        [BOOL] => values.bare_varint().map(|bool| Value::Bool(bool != 0)),
        [BYTES] => values.bare_bytes().map(Value::Bytes),
        [ARRAY] => values.bare_bytes().map(|list| Value::Array(Array(list))),
        [MAP] => values.bare_bytes().map(|list| Value::Map(Map(list))),
        [DOUBLE] => values.bare_fixed().map(|bytes| Value::Double(f64::from_le_bytes(bytes))),
        _ => Ok(Value::Empty),
    };
    value.ok()
}
