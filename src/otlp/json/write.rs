//! Protobuf to JSON, as the specification has it: hex ids, enums as numbers, 64-bit integers quoted.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::schema::{self, FieldType, JsonField, MessageShape};
use crate::otlp::value::decode_pair;
use crate::otlp::wire::{FIXED32, FIXED64, LEN, Malformed, Reader, Tag};
use crate::otlp::{Signal, Text, Value};

/// `protobuf` is what the model has encoded. Fields that we do not know have no name, and are left out.
pub fn from_protobuf(signal: Signal, protobuf: &[u8]) -> Vec<u8> {
    let mut json = Json(Vec::with_capacity(protobuf.len() / 2 * 5));
    json.message(schema::request(signal), protobuf);
    json.0
}

/// Each value is written with a comma after it, which a closing bracket then replaces.
struct Json(Vec<u8>);

impl Json {
    #[inline(always)]
    fn raw(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    fn close(&mut self, bracket: u8) {
        match self.0.last_mut() {
            Some(last @ b',') => *last = bracket,
            _ => self.0.push(bracket),
        }
    }

    fn message(&mut self, fields: &[JsonField], bytes: &[u8]) {
        self.0.push(b'{');
        let mut reader = Reader::new(bytes);
        let mut open_list = None;
        // The model passes entity references on unread, so one of those may be malformed.
        while let Ok(Some(tag)) = reader.tag() {
            // Most messages number their fields from 1 without gaps.
            let is_it = |field: &&JsonField| field.number == tag.number();
            let field =
                fields.get(tag.number() as usize - 1).filter(is_it).or_else(|| fields.iter().find(is_it));
            let Some(field) = field.filter(|field| has_wire_type(field, tag)) else {
                match reader.skip(tag) {
                    Ok(_) => continue,
                    Err(_) => break,
                }
            };
            let Ok(content) = WireValue::read(tag.wire_type(), &mut reader) else { break };
            if open_list != Some(field.number) {
                if open_list.take().is_some() {
                    self.close(b']');
                    self.0.push(b',');
                }
                self.raw(field.label);
                if matches!(field.shape, MessageShape::List | MessageShape::Packed) {
                    self.0.push(b'[');
                    open_list = Some(field.number);
                }
            }
            self.content(field.kind, content);
        }
        if open_list.is_some() {
            self.close(b']');
        }
        self.close(b'}');
    }

    #[inline(always)]
    fn content(&mut self, kind: FieldType, content: WireValue<'_>) {
        match (kind, content) {
            (_, WireValue::Bits(bits)) => self.number(kind, bits),
            (FieldType::Text, WireValue::Bytes(text)) => self.string(text),
            (FieldType::Id(_) | FieldType::IdOrNothing(_), WireValue::Bytes(id)) => self.id(id),
            (FieldType::Message(fields) | FieldType::Verbatim(fields), WireValue::Bytes(bytes)) => {
                self.message(fields, bytes)
            }
            // Attributes are copied as they were sent, so they are read again as the processors read them.
            (FieldType::Pair, WireValue::Bytes(bytes)) => {
                self.pair(decode_pair(bytes, None).unwrap_or_default())
            }
            (FieldType::Value, WireValue::Bytes(bytes)) => {
                self.value(Value::decode(bytes, None).unwrap_or_default())
            }
            (_, WireValue::Bytes(packed)) => return self.packed(kind, packed),
        }
        self.0.push(b',');
    }

    fn packed(&mut self, kind: FieldType, bytes: &[u8]) {
        let mut reader = Reader::new(bytes);
        while !reader.is_empty()
            && let Ok(WireValue::Bits(bits)) = WireValue::read(kind.wire_type(), &mut reader)
        {
            self.number(kind, bits);
            self.0.push(b',');
        }
    }

    #[inline]
    fn pair(&mut self, (key, value): (Text<'_>, Value<'_>)) {
        self.raw(r#"{"key":"#);
        self.string(key);
        self.raw(r#","value":"#);
        self.value(value);
        self.0.push(b'}');
    }

    fn value(&mut self, value: Value<'_>) {
        match value {
            Value::Empty => self.raw("{"),
            Value::Str(text) => {
                self.raw(r#"{"stringValue":"#);
                self.string(text);
            }
            Value::Bool(true) => self.raw(r#"{"boolValue":true"#),
            Value::Bool(false) => self.raw(r#"{"boolValue":false"#),
            Value::Int(int) => {
                self.raw(r#"{"intValue":"#);
                self.quoted_integer(int);
            }
            Value::Double(double) => {
                self.raw(r#"{"doubleValue":"#);
                self.double(double);
            }
            Value::Bytes(bytes) => {
                self.raw(r#"{"bytesValue":"#);
                self.string(STANDARD.encode(bytes).as_bytes());
            }
            Value::Array(array) => self.values(r#"{"arrayValue":"#, array.iter(), Self::value),
            Value::Map(map) => self.values(r#"{"kvlistValue":"#, map.iter(), Self::pair),
        }
        self.0.push(b'}');
    }

    #[inline(never)]
    fn values<T>(&mut self, opening: &str, items: impl Iterator<Item = T>, write: fn(&mut Self, T)) {
        self.raw(opening);
        self.raw(r#"{"values":["#);
        for item in items {
            write(self, item);
            self.0.push(b',');
        }
        self.close(b']');
        self.0.push(b'}');
    }

    fn number(&mut self, kind: FieldType, bits: u64) {
        let mut digits = itoa::Buffer::new();
        match kind {
            FieldType::Bool => self.raw(if bits == 0 { "false" } else { "true" }),
            FieldType::Double => self.double(f64::from_bits(bits)),
            FieldType::Uint64 | FieldType::Fixed64 => self.quoted_integer(bits),
            FieldType::Int64 | FieldType::Sfixed64 => self.quoted_integer(bits as i64),
            FieldType::Sint32 => self.raw(digits.format((bits as u32 >> 1) as i32 ^ -(bits as i32 & 1))),
            FieldType::Enum(..) => self.raw(digits.format(bits as i32)),
            _ => self.raw(digits.format(bits as u32)),
        }
    }

    fn quoted_integer(&mut self, integer: impl itoa::Integer) {
        self.0.push(b'"');
        self.raw(itoa::Buffer::new().format(integer));
        self.0.push(b'"');
    }

    fn double(&mut self, double: f64) {
        match double {
            f64::INFINITY => self.raw(r#""Infinity""#),
            f64::NEG_INFINITY => self.raw(r#""-Infinity""#),
            _ if double.is_nan() => self.raw(r#""NaN""#),
            _ => self.serialize(&double),
        }
    }

    fn id(&mut self, id: &[u8]) {
        let digit = |value: u8| b"0123456789abcdef".get(usize::from(value)).copied().unwrap_or_default();
        self.0.push(b'"');
        for half in id.as_chunks::<8>().0 {
            self.0.extend_from_slice(half.map(|byte| [digit(byte >> 4), digit(byte & 15)]).as_flattened());
        }
        self.0.push(b'"');
    }

    #[inline]
    fn string(&mut self, text: &[u8]) {
        if is_plain_ascii(text) {
            self.0.push(b'"');
            self.0.extend_from_slice(text);
            self.0.push(b'"');
        } else {
            self.serialize(&String::from_utf8_lossy(text));
        }
    }

    #[inline(never)]
    fn serialize(&mut self, value: &impl serde::Serialize) {
        // Neither a string nor a number can fail to be written to memory.
        let _ = serde_json::to_writer(&mut self.0, value);
    }
}

/// A field's value, as it is on the wire.
#[derive(Clone, Copy)]
enum WireValue<'a> {
    Bits(u64),
    Bytes(&'a [u8]),
}

impl<'a> WireValue<'a> {
    #[inline(always)]
    fn read(wire_type: u32, reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        Ok(match wire_type {
            LEN => Self::Bytes(reader.bare_bytes()?),
            FIXED64 => Self::Bits(u64::from_le_bytes(reader.bare_fixed()?)),
            FIXED32 => Self::Bits(u32::from_le_bytes(reader.bare_fixed()?).into()),
            _ => Self::Bits(reader.bare_varint()?),
        })
    }
}

#[inline(always)]
fn has_wire_type(field: &JsonField, tag: Tag) -> bool {
    tag.wire_type() == if field.shape == MessageShape::Packed { LEN } else { field.kind.wire_type() }
}

/// Whether `text` can stand between quotation marks as it is, judged eight bytes at a time.
#[inline]
fn is_plain_ascii(text: &[u8]) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let is_plain = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        // Each term sets the top bit of an ASCII byte that is below 0x20, or is 0 after the XOR.
        let is = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        (word | word.wrapping_sub(ONES * 0x20) | is(b'"') | is(b'\\')) & (ONES * 0x80) == 0
    };
    match text.last_chunk() {
        Some(last) => is_plain(last) && text.as_chunks().0.iter().all(is_plain),
        None => text.iter().all(|byte| matches!(byte, 0x20..0x80) && !matches!(byte, b'"' | b'\\')),
    }
}
