//! `AnyValue`: what an attribute or a log body holds.

use bstr::BStr;

use super::MAX_DEPTH;
use super::wire::{FIXED64, LEN, Malformed, Reader, VARINT, Writer, short_tag};

const STRING: u32 = 1;
const BOOL: u32 = 2;
const INT: u32 = 3;
const DOUBLE: u32 = 4;
const ARRAY: u32 = 5;
const MAP: u32 = 6;
const BYTES: u32 = 7;

/// The one field of both `ArrayValue` and `KeyValueList`.
pub(super) const ELEMENT: u32 = 1;

const KEY: u32 = 1;
const VALUE: u32 = 2;

const KEY_TAG: u8 = short_tag(KEY, LEN);
const VALUE_TAG: u8 = short_tag(VALUE, LEN);
const STRING_TAG: u8 = short_tag(STRING, LEN);
const INT_TAG: u8 = short_tag(INT, VARINT);
const DOUBLE_TAG: u8 = short_tag(DOUBLE, FIXED64);

/// A string as it was sent: meant to be UTF-8, but one bad byte must not sink its batch.
pub type Text<'a> = &'a BStr;

#[inline]
pub fn text<T: AsRef<[u8]> + ?Sized>(text: &T) -> Text<'_> {
    BStr::new(text)
}

// With a one-byte tag, a value is copied as 15 unaligned bytes, and each copy stalls the processor.
#[repr(u64)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Empty,
    Str(Text<'a>),
    Bool(bool),
    Int(i64),
    Double(f64),
    Bytes(&'a [u8]),
    Array(Array<'a>),
    Map(Map<'a>),
}

impl<'a> Value<'a> {
    pub fn as_text(self) -> Option<Text<'a>> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// None for a string that is not UTF-8, too.
    pub fn as_str(self) -> Option<&'a str> {
        str::from_utf8(self.as_text()?).ok()
    }

    /// An int or a double.
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Int(int) => Some(int as f64),
            Self::Double(double) => Some(double),
            _ => None,
        }
    }

    /// About how many bytes it takes on the wire.
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Str(text) => 12 + text.len(),
            Self::Bytes(bytes) | Self::Array(Array(bytes)) | Self::Map(Map(bytes)) => 12 + bytes.len(),
            _ => 12,
        }
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Str(_) => "string",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Double(_) => "double",
            Self::Bytes(_) => "bytes",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
        }
    }

    pub fn to_json(self) -> serde_json::Value {
        match self {
            Self::Empty => serde_json::Value::Null,
            Self::Str(text) => text.to_string().into(),
            Self::Bool(bool) => bool.into(),
            Self::Int(int) => int.into(),
            Self::Double(double) => double.into(),
            Self::Bytes(bytes) => hex::encode(bytes).into(),
            Self::Array(array) => array.iter().map(Self::to_json).collect(),
            Self::Map(map) => map.iter().map(|(key, value)| (key.to_string(), value.to_json())).collect(),
        }
    }

    /// With a `depth`, what is nested is checked now, so that iterating over it later cannot fail.
    #[inline(always)]
    pub(super) fn decode(bytes: &'a [u8], depth: Option<usize>) -> Result<Self, Malformed> {
        let mut reader = Reader::new(bytes);
        let mut value = Self::Empty;
        while let Some(tag) = reader.tag()? {
            value = match tag.number() {
                STRING => Self::Str(text(reader.bytes(tag)?)),
                BOOL => Self::Bool(reader.varint(tag)? != 0),
                INT => Self::Int(reader.varint(tag)? as i64),
                DOUBLE => Self::Double(f64::from_bits(reader.fixed64(tag)?)),
                ARRAY => Self::Array(Array(checked_list(reader.bytes(tag)?, ARRAY, depth)?)),
                MAP => Self::Map(Map(checked_list(reader.bytes(tag)?, MAP, depth)?)),
                BYTES => Self::Bytes(reader.bytes(tag)?),
                _ => reader.skip(tag).map(|_| value)?,
            };
        }
        Ok(value)
    }

    /// Writes this value as the field `number` of a message.
    #[inline(always)]
    pub fn put(self, number: u32, out: &mut Vec<u8>) {
        out.put_message::<1>(
            number,
            #[inline(always)]
            |out| match self {
                Self::Empty => {}
                Self::Str(text) => out.put_bytes(STRING, text),
                Self::Bool(bool) => out.put_varint(BOOL, bool.into()),
                Self::Int(int) => out.put_varint(INT, int as u64),
                Self::Double(double) => out.put_fixed64(DOUBLE, double.to_bits()),
                Self::Bytes(bytes) => out.put_bytes(BYTES, bytes),
                Self::Array(array) => out.put_bytes(ARRAY, array.0),
                Self::Map(map) => out.put_bytes(MAP, map.0),
            },
        );
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(string: &'a str) -> Self {
        Self::Str(text(string))
    }
}

/// A view of an encoded `ArrayValue`. [`Arena::array`](super::Arena::array) makes a new one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Array<'a>(pub(super) &'a [u8]);

impl<'a> Array<'a> {
    pub fn iter(self) -> impl Iterator<Item = Value<'a>> {
        elements(self.0).filter_map(|bytes| Value::decode(bytes, None).ok())
    }

    /// Whether it holds a map or another array.
    pub fn nests(self) -> bool {
        self.iter().any(|element| matches!(element, Value::Map(_) | Value::Array(_)))
    }
}

/// A view of an encoded `KeyValueList`. [`Arena::map`](super::Arena::map) makes a new one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Map<'a>(pub(super) &'a [u8]);

impl<'a> Map<'a> {
    pub fn iter(self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> {
        elements(self.0).filter_map(|bytes| decode_pair(bytes, None).ok())
    }

    pub fn get(self, key: impl AsRef<[u8]>) -> Option<Value<'a>> {
        self.iter().find(|(own, _)| *own == key.as_ref()).map(|(_, value)| value)
    }
}

fn elements(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut reader = Reader::new(list);
    std::iter::from_fn(move || {
        loop {
            let tag = reader.tag().ok()??;
            if tag.number() == ELEMENT {
                return reader.bytes(tag).ok();
            }
            reader.skip(tag).ok()?;
        }
    })
}

#[inline(never)]
fn checked_list(list: &[u8], kind: u32, depth: Option<usize>) -> Result<&[u8], Malformed> {
    let Some(depth) = depth else { return Ok(list) };
    let depth = Some(depth.checked_sub(1).ok_or_else(too_deep)?);
    let mut reader = Reader::new(list);
    while let Some(tag) = reader.tag()? {
        match (tag.number(), kind) {
            (ELEMENT, ARRAY) => Value::decode(reader.bytes(tag)?, depth).map(drop),
            (ELEMENT, _) => decode_pair(reader.bytes(tag)?, depth).map(drop),
            _ => reader.skip(tag).map(drop),
        }?;
    }
    Ok(list)
}

#[cold]
pub(super) fn too_deep() -> Malformed {
    Malformed::past_limit(format_args!("values nest deeper than the limit of {MAX_DEPTH} levels"))
}

#[inline(always)]
pub(super) fn decode_pair(bytes: &[u8], depth: Option<usize>) -> Result<(Text<'_>, Value<'_>), Malformed> {
    usual_pair(bytes).map_or_else(|| any_pair(bytes, depth), Ok)
}

/// A short key and a short string or a number, with nothing else, as most attributes are. The Collector writes
/// the value first, and SDKs the key. [`any_pair`] gives the same answer more slowly.
#[inline(always)]
pub(super) fn usual_pair(bytes: &[u8]) -> Option<(Text<'_>, Value<'_>)> {
    let &[first_tag, first_length @ ..0x80, ref rest @ ..] = bytes else { return None };
    let (first, rest) = rest.split_at_checked(first_length.into())?;
    let &[second_tag, second_length @ ..0x80, ref second @ ..] = rest else { return None };
    let (key, value) = match (first_tag, second_tag) {
        _ if usize::from(second_length) != second.len() => return None,
        (KEY_TAG, VALUE_TAG) => (first, second),
        (VALUE_TAG, KEY_TAG) => (second, first),
        _ => return None,
    };
    let value = match *value {
        [DOUBLE_TAG, ref bytes @ ..] => Value::Double(f64::from_le_bytes(bytes.try_into().ok()?)),
        [INT_TAG, int @ ..0x80] => Value::Int(int.into()),
        [INT_TAG, low @ 0x80..=0xff, high @ ..0x80] => {
            Value::Int(i64::from(low & 0x7f) | i64::from(high) << 7)
        }
        [STRING_TAG, length, ref string @ ..] if usize::from(length) == string.len() => {
            Value::Str(text(string))
        }
        _ => return None,
    };
    Some((text(key), value))
}

#[inline(never)]
pub(super) fn any_pair(bytes: &[u8], depth: Option<usize>) -> Result<(Text<'_>, Value<'_>), Malformed> {
    let mut reader = Reader::new(bytes);
    let (mut key, mut value) = (Text::default(), Value::Empty);
    while let Some(tag) = reader.tag()? {
        match tag.number() {
            KEY => key = text(reader.bytes(tag)?),
            VALUE => value = Value::decode(reader.bytes(tag)?, depth)?,
            _ => drop(reader.skip(tag)?),
        }
    }
    Ok((key, value))
}

/// Writes a `KeyValue` as the field `number` of a message.
#[inline(always)]
pub(super) fn put_pair(number: u32, key: &[u8], value: Value<'_>, out: &mut Vec<u8>) {
    // As in `usual_pair`, every length takes one byte and is known beforehand.
    match value {
        _ if number >= 16 || !(1..=60).contains(&key.len()) => put_any_pair(number, key, value, out),
        Value::Str(string) if string.len() <= 60 => {
            put_short_pair(number, key, [STRING_TAG, string.len() as u8], string, out)
        }
        Value::Double(double) => put_short_pair(number, key, [DOUBLE_TAG], &double.to_le_bytes(), out),
        Value::Int(int @ 0..0x80) => put_short_pair(number, key, [INT_TAG, int as u8], &[], out),
        Value::Int(int @ 0x80..0x4000) => {
            put_short_pair(number, key, [INT_TAG, int as u8 | 0x80, (int >> 7) as u8], &[], out)
        }
        _ => put_any_pair(number, key, value, out),
    }
}

/// The value is `head` and then `rest`.
#[inline(always)]
fn put_short_pair<const N: usize>(number: u32, key: &[u8], head: [u8; N], rest: &[u8], out: &mut Vec<u8>) {
    let (key_bytes, value_bytes) = (key.len() as u8, (N + rest.len()) as u8);
    out.extend_from_slice(&[short_tag(number, LEN), 4 + key_bytes + value_bytes, KEY_TAG, key_bytes]);
    out.extend_from_slice(key);
    out.extend_from_slice(&[VALUE_TAG, value_bytes]);
    out.extend_from_slice(&head);
    out.extend_from_slice(rest);
}

#[inline(never)]
fn put_any_pair(number: u32, key: &[u8], value: Value<'_>, out: &mut Vec<u8>) {
    out.put_message::<1>(
        number,
        #[inline(always)]
        |out| {
            if !key.is_empty() {
                out.put_bytes(KEY, key);
            }
            value.put(VALUE, out);
        },
    );
}
