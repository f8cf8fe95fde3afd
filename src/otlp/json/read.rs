//! JSON to protobuf, in one pass and with no tree between them.

use super::cursor::Cursor;
use super::scalar::{read_base64, read_id};
use super::schema::{self, FieldType, JsonField, MessageShape, PAIR, VALUE};
use crate::otlp::value::too_deep;
use crate::otlp::wire::{LEN, Malformed, Reader, Writer, fill_in_length};
use crate::otlp::{MAX_DEPTH, Signal};

/// The keys under which the query APIs of Tempo and Jaeger return a request.
const ENVELOPES: [&[u8]; 2] = [b"trace", b"result"];

pub fn to_protobuf(signal: Signal, json: &[u8]) -> Result<Vec<u8>, Malformed> {
    let mut transcoder =
        Transcoder { json: Cursor::new(json), out: Vec::with_capacity(json.len() / 2), depth: 0 };
    if !transcoder.json.eat(b'{') {
        return Err(transcoder.json.expected("a JSON object"));
    }
    transcoder.request(signal, &ENVELOPES)?;
    transcoder.json.end()?;
    Ok(transcoder.out)
}

/// The signal of a request, for which it is read only as far as its first list that is not empty.
pub fn signal_of(json: &[u8]) -> Option<Signal> {
    let (mut json, mut is_first, mut signal) = (Cursor::new(json), true, None);
    json.eat(b'{').then_some(())?;
    while let Ok(Some(key)) = json.key(&mut is_first) {
        if let Some((own, _)) = list_named(&key) {
            signal = Some(own);
            if !eat_empty_list(&mut json) {
                break;
            }
        } else if ENVELOPES.contains(&&*key) && json.eat(b'{') {
            is_first = true;
        } else if json.skip_value().is_err() {
            break;
        }
    }
    signal
}

fn list_named(key: &[u8]) -> Option<(Signal, &'static JsonField)> {
    Signal::ALL.into_iter().find_map(|signal| Some((signal, schema::find(schema::request(signal), key)?)))
}

fn eat_empty_list(json: &mut Cursor<'_>) -> bool {
    json.eat_null() || (json.eat(b'[') && json.eat(b']'))
}

/// The schema bounds its recursion: only values nest, and their depth is counted.
struct Transcoder<'a> {
    json: Cursor<'a>,
    out: Vec<u8>,
    depth: usize,
}

impl Transcoder<'_> {
    /// OTLP says to ignore unknown keys, but in the outermost object that could lose a whole request.
    fn request(&mut self, signal: Signal, envelopes: &[&[u8]]) -> Result<(), Malformed> {
        let (mut is_first, mut has_known_key) = (true, None);
        while let Some(key) = self.json.key(&mut is_first)? {
            match list_named(&key) {
                Some((own, field)) if own == signal => self.field(field)?,
                Some(_) if eat_empty_list(&mut self.json) => {}
                Some((other, field)) => {
                    return Err(Malformed::new(format_args!("it holds {} ({})", other.name(), field.key)));
                }
                None if envelopes.contains(&&*key) && self.json.eat(b'{') => self.request(signal, &[])?,
                None => {
                    has_known_key.get_or_insert(false);
                    self.json.skip_value()?;
                    continue;
                }
            }
            has_known_key = Some(true);
        }
        match (has_known_key, schema::request(signal)) {
            (Some(false), [field]) => Err(Malformed::new(format_args!("it has no \"{}\"", field.key))),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn field(&mut self, field: &JsonField) -> Result<(), Malformed> {
        let result = match field.shape {
            _ if self.json.eat_null() => Ok(()),
            MessageShape::One | MessageShape::Optional => self.item(field),
            MessageShape::List | MessageShape::Packed => self.list(field),
        };
        result.map_err(|error| error.within(field.key))
    }

    #[inline(never)]
    fn list(&mut self, field: &JsonField) -> Result<(), Malformed> {
        if !self.json.eat(b'[') {
            return Err(self.json.expected("a list"));
        }
        let packed = (field.shape == MessageShape::Packed).then(|| self.open(field));
        let mut is_first = true;
        while self.json.has_next(b']', &mut is_first)? {
            // In a list of numbers or values, leaving a null out would move what follows it.
            if packed.is_some() || !self.json.eat_null() {
                self.item(field)?;
            } else if matches!(field.kind, FieldType::Value) {
                self.out.put_bytes(field.number, &[]);
            }
        }
        if let Some(start) = packed {
            fill_in_length(&mut self.out, start, 1);
        }
        Ok(())
    }

    /// The value of a single field, or one element of a list.
    #[inline(always)]
    fn item(&mut self, field: &JsonField) -> Result<(), Malformed> {
        let start = self.json.clone();
        let read = match field.kind {
            FieldType::Text | FieldType::Bytes | FieldType::Id(_) | FieldType::IdOrNothing(_) => {
                self.json.string()?.and_then(|text| self.string(field, &text))
            }
            kind if kind.wire_type() != LEN => self.number(field)?,
            _ if self.json.eat(b'{') => return self.message(field),
            _ => None,
        };
        read.ok_or_else(|| start.expected(field.kind.expectation()))
    }

    #[inline(always)]
    fn string(&mut self, field: &JsonField, text: &[u8]) -> Option<()> {
        match field.kind {
            _ if text.is_empty() && field.shape == MessageShape::One => {}
            FieldType::Id(length) | FieldType::IdOrNothing(length) => {
                let mut id = [0; 16];
                let id = id.get_mut(..length)?;
                if read_id(text, id).is_none() {
                    return matches!(field.kind, FieldType::IdOrNothing(_)).then_some(());
                }
                self.out.put_bytes(field.number, id);
            }
            FieldType::Bytes => self.out.put_bytes(field.number, &read_base64(text)?),
            _ => self.out.put_bytes(field.number, text),
        }
        Some(())
    }

    fn number(&mut self, field: &JsonField) -> Result<Option<()>, Malformed> {
        Ok(field.kind.bits(&self.json.scalar()?).map(|bits| {
            if field.shape != MessageShape::Packed {
                self.out.put_tag(field.number, field.kind.wire_type());
            }
            field.kind.put_bits(bits, &mut self.out);
        }))
    }

    /// Reads on from an opening brace.
    fn message(&mut self, field: &JsonField) -> Result<(), Malformed> {
        let depth = self.depth;
        let fields: &[JsonField] = match field.kind {
            FieldType::Message(fields) | FieldType::Verbatim(fields) => fields,
            FieldType::Nested(_) if depth == MAX_DEPTH => return Err(too_deep()),
            FieldType::Nested(fields) => {
                self.depth += 1;
                fields
            }
            FieldType::Pair => &PAIR,
            _ => &VALUE,
        };
        let start = self.open(field);
        let (mut is_first, mut last_number, mut in_order) = (true, 0, true);
        while let Some(key) = self.json.key(&mut is_first)? {
            let Some(inner) = schema::find(fields, &key) else {
                self.json.skip_value()?;
                continue;
            };
            let before = self.out.len();
            self.field(inner)?;
            // A value is of one type only: the last.
            if before > start + 1 && self.out.len() > before && matches!(field.kind, FieldType::Value) {
                self.out.drain(start + 1..before);
            }
            in_order &= inner.number > last_number;
            last_number = inner.number;
        }
        if !in_order && matches!(field.kind, FieldType::Pair | FieldType::Verbatim(_)) {
            put_in_order(fields, &mut self.out, start + 1);
        }
        fill_in_length(&mut self.out, start, 1);
        self.depth = depth;
        Ok(())
    }

    /// Starts a field whose length is not known yet, and returns where the length belongs.
    #[inline(always)]
    fn open(&mut self, field: &JsonField) -> usize {
        self.out.put_tag(field.number, LEN);
        self.out.push(0);
        self.out.len() - 1
    }
}

/// Rewrites the message at `start` as protobuf encoders do: in field order, with one of each single field.
#[inline(never)]
fn put_in_order(fields: &[JsonField], out: &mut Vec<u8>, start: usize) {
    let message = out.split_off(start);
    for field in fields {
        let (mut reader, field_start) = (Reader::new(&message), out.len());
        while let Ok(Some(tag)) = reader.tag()
            && let Ok(bytes) = reader.skip(tag)
        {
            if tag.number() == field.number {
                if field.shape != MessageShape::List {
                    out.truncate(field_start);
                }
                out.extend_from_slice(bytes);
            }
        }
    }
}
