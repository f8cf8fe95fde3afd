//! Splits text into its top-level objects, whether they are lines, indented, or in an array.
//!
//! After damage it goes on at the next object that opens as a record does.

mod console;
mod convert;
mod jaeger;
mod opening;
mod scan;
mod tree;

pub use self::convert::request;
use self::opening::{Elements, Envelope, Opening};
pub use self::opening::{OPENING_BYTES, starts_record};
use super::record::{Damage, Framed, Offset};
use super::stream::Stream;
use crate::Request;
use crate::otlp::MAX_BATCH_BYTES;
use crate::text::without_byte_order_mark;

pub struct Splitter {
    line: u64,
    open_arrays: u64,
    /// The object that is being read piece by piece: the next objects are the elements of its list.
    envelope: Option<Envelope>,
    /// That of the latest record.
    previous: Option<Opening>,
    /// Lines that a program printed between the records of its console exporter.
    pub printed_lines: u64,
}

impl Splitter {
    pub fn new() -> Self {
        Self { line: 1, open_arrays: 0, envelope: None, previous: None, printed_lines: 0 }
    }

    pub fn next(&mut self, stream: &mut Stream<'_>) -> Option<Framed> {
        loop {
            let offset = Offset::Line(self.line);
            let found = match stream.peek(1).first().copied() {
                None if self.envelope.take().is_some() => Err(offset.cut_off()),
                None if std::mem::take(&mut self.open_arrays) > 0 => {
                    Err(offset.damage("cut_off", "the array of requests is cut off"))
                }
                None => return None,
                Some(b'{') => self.object(stream, offset),
                Some(b']') if self.envelope.is_some() => self.leave_envelope(stream, offset).map(|()| None),
                Some(byte) if self.skip_filler(stream, byte) => Ok(None),
                Some(_) => self.stray_text(stream).map(|()| None),
            };
            if let Some(found) = found.transpose() {
                return Some(found.map(|request| (offset, request)));
            }
        }
    }

    /// Passes over one thing that may stand between records, and says whether there was one.
    fn skip_filler(&mut self, stream: &mut Stream<'_>, byte: u8) -> bool {
        let mut length = 1;
        match byte {
            b'[' => self.open_arrays += 1,
            b']' => self.open_arrays = self.open_arrays.saturating_sub(1),
            b'\n' => self.line += 1,
            // 0x1e separates the records of `jq --seq`, and 0x1a ends a file joined by DOS's `copy`.
            b' ' | b'\t' | b'\r' | b',' | 0x1e | 0x1a => {}
            0 => {
                stream.skip_padding(0);
                return true;
            }
            // Comments, and the fence of a block copied from Markdown.
            _ if matches!(stream.peek(3), [b'#', ..] | [b'/', b'/', ..] | b"```") => {
                skip_rest_of_line(stream);
                return true;
            }
            _ => length = stream.peek(3).len() - without_byte_order_mark(stream.peek(3)).len(),
        }
        stream.skip(length);
        length > 0
    }

    /// None where there is nothing to hand on yet, as for `{}`, which is how an empty request is written.
    fn object(&mut self, stream: &mut Stream<'_>, offset: Offset) -> Result<Option<Request>, Damage> {
        let measured = scan::measure(stream, 0);
        let head = stream.peek(measured.unwrap_or_else(|scanned| scanned).min(OPENING_BYTES));
        let opening = Opening::of(head);
        if opening.is_some_and(|opening| !opening.is_element()) {
            // A damaged element has taken the end of its envelope with it.
            self.envelope = None;
        }
        if let Some((envelope, length)) = Envelope::of(head).filter(|_| self.envelope.is_none()) {
            let is_too_large = measured.is_err_and(|scanned| scanned > MAX_BATCH_BYTES);
            if is_too_large || envelope.elements == Elements::JaegerTraces {
                self.envelope = Some(envelope);
                self.skip(stream, length);
                return Ok(None);
            }
        }
        let found = match measured {
            Ok(length) => {
                let payload = stream.peek(length).to_vec();
                self.skip(stream, length);
                match self.envelope.map(|envelope| envelope.elements) {
                    Some(Elements::Resources(signal)) => Ok(Some(convert::around_resource(signal, &payload))),
                    _ => request(payload, offset),
                }
            }
            Err(scanned) => Err(self.skip_unclosed(stream, opening, scanned, offset)),
        };
        match found {
            Err(_) if opening.is_none() && self.is_in_console_output(stream) => {
                self.count_printed(offset);
                Ok(None)
            }
            found => {
                self.previous = opening.or(self.previous);
                found
            }
        }
    }

    fn skip_unclosed(
        &mut self,
        stream: &mut Stream<'_>,
        opening: Option<Opening>,
        scanned: usize,
        offset: Offset,
    ) -> Damage {
        // A writer that was killed and restarted leaves a whole record in the same line.
        let text = stream.peek(scanned + OPENING_BYTES);
        let mut braces = memchr::memrchr_iter(b'{', text).filter(|at| (1..scanned).contains(at));
        let last_start =
            braces.find(|&at| text.get(at..).is_some_and(|text| Opening::follows(opening, text)));
        self.skip(stream, last_start.unwrap_or(scanned));
        self.previous = opening.or(self.previous);
        self.skip_to_record(stream);
        unclosed(scanned, offset)
    }

    /// Passes over the end of the list, and the keys after it.
    fn leave_envelope(&mut self, stream: &mut Stream<'_>, offset: Offset) -> Result<(), Damage> {
        let depth = self.envelope.take().map_or(0, |envelope| envelope.depth);
        let rest = scan::measure(stream, depth);
        self.skip(stream, rest.unwrap_or_else(|scanned| scanned));
        rest.map(drop).map_err(|scanned| unclosed(scanned, offset))
    }

    fn stray_text(&mut self, stream: &mut Stream<'_>) -> Result<(), Damage> {
        let first_line = self.line;
        self.skip_to_record(stream);
        if self.is_in_console_output(stream) {
            self.count_printed(Offset::Line(first_line));
            return Ok(());
        }
        let message = match self.line - 1 {
            last if last > first_line => format!("this is not OTLP/JSON, nor is anything up to line {last}"),
            _ => "this is not OTLP/JSON".to_owned(),
        };
        Err(Offset::Line(first_line).damage("malformed", message))
    }

    /// A console exporter shares standard output with its program, so other text is to be expected.
    fn is_in_console_output(&self, stream: &Stream<'_>) -> bool {
        self.previous.or_else(|| Opening::of(stream.ahead())) == Some(Opening::Console)
    }

    fn count_printed(&mut self, from: Offset) {
        if let Offset::Line(first) = from {
            self.printed_lines += (self.line - first).max(1);
        }
    }

    fn skip_to_record(&mut self, stream: &mut Stream<'_>) {
        self.open_arrays = 0;
        while !stream.peek(1).is_empty() {
            match memchr::memchr(b'{', stream.ahead()) {
                Some(0) if Opening::follows(self.previous, stream.peek(OPENING_BYTES)) => break,
                Some(at) => self.skip(stream, at.max(1)),
                None => self.skip(stream, stream.ahead().len()),
            }
        }
        if !Opening::of(stream.peek(OPENING_BYTES)).is_some_and(Opening::is_element) {
            self.envelope = None;
        }
    }

    fn skip(&mut self, stream: &mut Stream<'_>, count: usize) {
        self.line += memchr::memchr_iter(b'\n', stream.peek(count)).count() as u64;
        stream.skip(count);
    }
}

fn unclosed(scanned: usize, offset: Offset) -> Damage {
    if scanned > MAX_BATCH_BYTES { offset.too_large() } else { offset.cut_off() }
}

fn skip_rest_of_line(stream: &mut Stream<'_>) {
    while !matches!(stream.peek(1), [] | [b'\n']) {
        stream.skip(memchr::memchr(b'\n', stream.ahead()).unwrap_or(stream.ahead().len()));
    }
}
