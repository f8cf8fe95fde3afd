//! Protobuf files: one bare request, or the file exporter's records, each after its length.

use std::io::{self, Read};

use super::record::{Damage, Framed, Offset};
use super::stream::Stream;
use super::{json, zstd};
use crate::otlp::wire::{LEN, Malformed, Reader};
use crate::otlp::{Data, Item, Limits, LogRecord, MAX_BATCH_BYTES, Message, Metric, Span, Value};
use crate::{Encoding, Request, Signal};

/// Field 1 with a length, as every request starts. It is also a line feed.
const RESOURCE_TAG: u8 = 0x0a;
const PREFIX_BYTES: usize = 4;

/// A tag, a length, and the tag after them.
const OPENING_BYTES: usize = 7;

pub fn is_length_prefixed(stream: &mut Stream<'_>) -> bool {
    // No text starts with a byte this low.
    matches!(stream.peek(1), [0..=8]) && record_length(stream).is_some()
}

/// Text can start with a line feed and a brace too, but has none of the tags that are control characters.
pub fn is_bare(stream: &mut Stream<'_>) -> bool {
    let Some(length) = first_field_length(stream.peek(OPENING_BYTES)) else { return false };
    stream.peek(length.min(1 << 16)).iter().any(|byte| matches!(byte, 0x00 | 0x12 | 0x1a))
}

/// Requests that were joined read as one, so a file over the limit is split between its resources.
pub fn next_bare(stream: &mut Stream<'_>) -> Option<Framed> {
    loop {
        let offset = Offset::Byte(stream.consumed());
        let mut length = 0;
        while let Some(next) = stream.peek(length + OPENING_BYTES).get(length..).and_then(field_length)
            && next <= MAX_BATCH_BYTES - length
            && stream.peek(length + next).len() == length + next
        {
            length += next;
        }
        if length == 0 {
            stream.peek(1).first()?;
            let next = field_length(stream.peek(OPENING_BYTES));
            stream.skip(next.unwrap_or(usize::MAX));
            return Some(Err(match next {
                Some(..=MAX_BATCH_BYTES) => offset.cut_off(),
                Some(_) => offset.too_large(),
                None => offset.damage("malformed", "from here on this is not OTLP protobuf"),
            }));
        }
        let payload = stream.peek(length).to_vec();
        stream.skip(length);
        if let Some(found) = request(payload, offset).transpose() {
            return Some(found);
        }
    }
}

pub fn next_length_prefixed(stream: &mut Stream<'_>) -> Option<Framed> {
    loop {
        stream.peek(1).first()?;
        let offset = Offset::Byte(stream.consumed());
        let found = take_record(stream, offset).and_then(|payload| match payload.first() {
            Some(b'{') => json::request(payload, offset).map(|request| Some(offset).zip(request)),
            _ => request(payload, offset),
        });
        if let Some(found) = found.transpose() {
            return Some(found);
        }
    }
}

fn take_record(stream: &mut Stream<'_>, offset: Offset) -> Result<Vec<u8>, Damage> {
    let Some(length) = record_length(stream) else {
        let is_cut_off = stream.peek(PREFIX_BYTES + OPENING_BYTES).len() < PREFIX_BYTES + OPENING_BYTES;
        skip_to_record(stream);
        let message = format!("no record starts here, or before byte {}", stream.consumed());
        return Err(if is_cut_off { offset.cut_off() } else { offset.damage("malformed", message) });
    };
    stream.skip(PREFIX_BYTES);
    let payload = match length {
        ..=MAX_BATCH_BYTES => match stream.peek(length) {
            bytes if bytes.len() < length => Err(offset.cut_off()),
            bytes if zstd::starts(bytes) => decompress(bytes, offset),
            bytes => Ok(bytes.to_vec()),
        },
        _ => Err(offset.too_large()),
    };
    stream.skip(length);
    payload
}

fn decompress(frame: &[u8], offset: Offset) -> Result<Vec<u8>, Damage> {
    let mut payload = Vec::new();
    match zstd::ZstdDecoder::new(frame).take(MAX_BATCH_BYTES as u64 + 1).read_to_end(&mut payload) {
        Ok(..=MAX_BATCH_BYTES) => Ok(payload),
        Ok(_) => Err(offset.too_large()),
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
            Err(offset.damage("too_large", error.to_string()))
        }
        Err(_) => Err(offset.damage("malformed", "this record's zstd data is damaged")),
    }
}

/// The length that the stream starts with, if what follows it starts as a record does.
fn record_length(stream: &mut Stream<'_>) -> Option<usize> {
    let length = u32::from_be_bytes(*stream.peek(PREFIX_BYTES).first_chunk()?) as usize;
    let opening = stream.peek(PREFIX_BYTES + length.min(OPENING_BYTES)).get(PREFIX_BYTES..)?;
    let is_protobuf = first_field_length(opening).is_some_and(|first| first <= length);
    let is_json = matches!(opening, [b'{', b'"' | b'}', ..]);
    (length == 0 || is_protobuf || is_json || zstd::starts(opening)).then_some(length)
}

/// Passes over damage. Four bytes inside a request can look like a length, so more is asked here.
fn skip_to_record(stream: &mut Stream<'_>) {
    while !stream.peek(1).is_empty() {
        stream.skip(1);
        let Some(length @ 1..=MAX_BATCH_BYTES) = record_length(stream) else { continue };
        let Some(record) = stream.peek(PREFIX_BYTES + length).get(PREFIX_BYTES..PREFIX_BYTES + length) else {
            continue;
        };
        if record.first() != Some(&RESOURCE_TAG) || is_all_resources(record) {
            return;
        }
    }
}

fn is_all_resources(mut record: &[u8]) -> bool {
    /// Bounds the work for each false start.
    const RESOURCES_CHECKED: usize = 64;
    for _ in 0..RESOURCES_CHECKED {
        match first_field_length(record).and_then(|length| record.get(length..)) {
            Some(rest) => record = rest,
            None => return record.is_empty(),
        }
    }
    true
}

fn first_field_length(bytes: &[u8]) -> Option<usize> {
    field_length(bytes).filter(|_| bytes.first() == Some(&RESOURCE_TAG))
}

/// Of the field that `bytes` start with, tag included. Only its head need be there.
fn field_length(bytes: &[u8]) -> Option<usize> {
    let mut reader = Reader::new(bytes);
    let tag = reader.tag().ok()??;
    if tag.wire_type() != LEN {
        return reader.skip(tag).ok().map(<[u8]>::len);
    }
    usize::try_from(reader.bare_varint().ok()?).ok()?.checked_add(reader.position())
}

/// None for a request with no items.
fn request(payload: Vec<u8>, offset: Offset) -> Result<Option<(Offset, Request)>, Damage> {
    let signal = match first_item(&payload, 0) {
        Ok(None) => return Ok(None),
        Ok(Some(item)) => signal_of(item),
        Err(_) => None,
    };
    let unknown = || offset.damage("malformed", "this record is not OTLP protobuf of any signal");
    Ok(Some((offset, Request { signal: signal.ok_or_else(unknown)?, encoding: Encoding::Protobuf, payload })))
}

fn first_item(message: &[u8], depth: usize) -> Result<Option<&[u8]>, Malformed> {
    let mut reader = Reader::new(message);
    while let Some(tag) = reader.tag()? {
        let item = match (depth, tag.number()) {
            (0, 1) | (1, 2 | 1000) => first_item(reader.bytes(tag)?, depth + 1)?,
            (2, 2) => Some(reader.bytes(tag)?),
            _ => reader.skip(tag).map(|_| None)?,
        };
        if item.is_some() {
            return Ok(item);
        }
    }
    Ok(None)
}

/// Nothing in a file says which signal it is. Few items can be read as more than one, and then a time
/// is the best evidence, and next the fields that the signal cannot do without.
fn signal_of(item: &[u8]) -> Option<Signal> {
    fn evidence<'a, T: Item<'a>>(item: &'a [u8], is_complete: fn(&T) -> bool) -> Option<(bool, bool)> {
        let item = match <T as Message>::decode(item, &mut Limits::for_input(item.len())) {
            Ok(item) => item,
            // The pipeline will name the limit.
            Err(error) => return error.is_past_limit().then_some((false, true)),
        };
        let mut has_time = false;
        item.times(&mut |time| has_time |= time.is_known());
        Some((has_time && is_complete(&item), is_complete(&item)))
    }
    let readings = [
        (
            Signal::Logs,
            evidence::<LogRecord>(item, |log| log.body.get() != Value::Empty || log.time.is_known()),
        ),
        (
            Signal::Metrics,
            evidence::<Metric>(item, |metric| !metric.name.is_empty() && !matches!(metric.data, Data::None)),
        ),
        (Signal::Traces, evidence::<Span>(item, |span| !span.trace_id.is_none() && !span.span_id.is_none())),
    ];
    let possible = readings.into_iter().filter(|(_, evidence)| evidence.is_some());
    possible.max_by_key(|(_, evidence)| *evidence).map(|(signal, _)| signal)
}
