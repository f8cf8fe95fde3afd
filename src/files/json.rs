//! Splits text into its top-level objects, whether they are lines, indented, or in an array.
//!
//! It only matches brackets and quotation marks. After damage it goes on at the next object that
//! opens with a request's key, which no object inside a request does.

use super::stream::Stream;
use super::{Fault, Found, Position};
use crate::otlp::MAX_BATCH_BYTES;
use crate::otlp::json::signal_of;
use crate::{Encoding, Request};

/// Enough for a brace, an indent and the first key.
const OPENING_BYTES: usize = 128;

pub struct Splitter {
    line: u64,
    open_arrays: u64,
}

impl Splitter {
    pub fn new() -> Self {
        Self { line: 1, open_arrays: 0 }
    }

    pub fn next(&mut self, stream: &mut Stream<'_>) -> Option<Found> {
        loop {
            let position = Position::Line(self.line);
            match stream.peek(1).first().copied() {
                None if std::mem::take(&mut self.open_arrays) > 0 => {
                    return Some(Err(position.fault("cut_off", "the array of requests is cut off")));
                }
                None => return None,
                Some(b'{') => match self.object(stream, position).transpose() {
                    None => continue,
                    found => return found,
                },
                Some(b'[') => self.open_arrays += 1,
                Some(b']') => self.open_arrays = self.open_arrays.saturating_sub(1),
                Some(b'\n') => self.line += 1,
                // 0x1e separates the records of `jq --seq`, and 0x1a ends a file joined by DOS's `copy`.
                Some(b' ' | b'\t' | b'\r' | b',' | 0x1e | 0x1a) => {}
                // Joined files have a byte-order mark each.
                _ if stream.peek(3) == "\u{feff}".as_bytes() => stream.skip(2),
                // Comments, and the fence of a block copied from Markdown.
                _ if matches!(stream.peek(3), [b'#', ..] | [b'/', b'/', ..] | b"```") => {
                    skip_rest_of_line(stream);
                    continue;
                }
                _ => return Some(Err(self.stray_text(stream))),
            }
            stream.skip(1);
        }
    }

    /// None for `{}`, which is how an empty request is written.
    fn object(
        &mut self,
        stream: &mut Stream<'_>,
        position: Position,
    ) -> Result<Option<(Position, Request)>, Fault> {
        let length = measure(stream).map_err(|scanned| {
            // A writer that was killed and restarted leaves a sound request in the same line.
            let text = stream.peek(scanned + OPENING_BYTES);
            let mut braces = memchr::memrchr_iter(b'{', text).filter(|at| (1..scanned).contains(at));
            let last_start = braces.find(|&at| text.get(at..).is_some_and(starts_request));
            self.skip(stream, last_start.unwrap_or(scanned));
            self.skip_to_request(stream);
            if scanned > MAX_BATCH_BYTES { position.too_large() } else { position.cut_off() }
        })?;
        let payload = stream.peek(length).to_vec();
        self.skip(stream, length);
        request(payload, position)
    }

    fn stray_text(&mut self, stream: &mut Stream<'_>) -> Fault {
        let first_line = self.line;
        self.skip_to_request(stream);
        let message = match self.line - 1 {
            last if last > first_line => format!("this is not OTLP/JSON, nor is anything up to line {last}"),
            _ => "this is not OTLP/JSON".to_owned(),
        };
        Position::Line(first_line).fault("malformed", message)
    }

    fn skip_to_request(&mut self, stream: &mut Stream<'_>) {
        self.open_arrays = 0;
        while !stream.peek(1).is_empty() {
            match memchr::memchr(b'{', stream.ahead()) {
                Some(0) if starts_request(stream.peek(OPENING_BYTES)) => return,
                Some(at) => self.skip(stream, at.max(1)),
                None => self.skip(stream, stream.ahead().len()),
            }
        }
    }

    fn skip(&mut self, stream: &mut Stream<'_>, count: usize) {
        self.line += memchr::memchr_iter(b'\n', stream.peek(count)).count() as u64;
        stream.skip(count);
    }
}

fn skip_rest_of_line(stream: &mut Stream<'_>) {
    while !matches!(stream.peek(1), [] | [b'\n']) {
        stream.skip(memchr::memchr(b'\n', stream.ahead()).unwrap_or(stream.ahead().len()));
    }
}

/// None for an empty request.
pub fn request(payload: Vec<u8>, position: Position) -> Result<Option<(Position, Request)>, Fault> {
    match signal_of(&payload) {
        Some(signal) => Ok(Some((position, Request { signal, encoding: Encoding::Json, payload }))),
        None if payload.iter().filter(|byte| !byte.is_ascii_whitespace()).eq(b"{}") => Ok(None),
        None => Err(position.fault(
            "malformed",
            r#"this record has no "resourceSpans", "resourceMetrics" or "resourceLogs""#,
        )),
    }
}

pub fn starts_request(text: &[u8]) -> bool {
    let opening = text.get(..OPENING_BYTES).unwrap_or(text);
    let first_key = opening.strip_prefix(b"{").map(<[u8]>::trim_ascii_start);
    matches!(first_key, Some([b'"', b'r' | b'R' | b'b' | b't', ..])) && signal_of(opening).is_some()
}

/// The length of the object that the stream starts with, or how far it went without being closed.
fn measure(stream: &mut Stream<'_>) -> Result<usize, usize> {
    let mut scan = Scan::default();
    loop {
        let stop = scan.advance(stream.ahead());
        let goes_on = match stop {
            _ if scan.at > MAX_BATCH_BYTES => false,
            Stop::Closed => return Ok(scan.at),
            Stop::StringCutOff => false,
            Stop::OutOfText => stream.read_more(),
            Stop::ObjectOnNewLine => {
                !stream.peek(scan.at + OPENING_BYTES).get(scan.at..).is_some_and(starts_request)
            }
        };
        if !goes_on {
            return Err(scan.at);
        }
    }
}

#[derive(Default)]
struct Scan {
    at: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
    at_line_start: bool,
}

enum Stop {
    Closed,
    OutOfText,
    /// By the end of its line, or by the start of another object.
    StringCutOff,
    /// Before a brace that may open the next record.
    ObjectOnNewLine,
}

impl Scan {
    fn advance(&mut self, text: &[u8]) -> Stop {
        while let Some(&byte) = text.get(self.at) {
            match (self.in_string, byte) {
                (true, b'\n') => return Stop::StringCutOff,
                (true, _) if self.escaped => self.escaped = false,
                (true, b'\\') => self.escaped = true,
                (true, b'"') => self.in_string = false,
                (true, _) => {
                    let rest = text.get(self.at..).unwrap_or_default();
                    self.at += memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
                    continue;
                }
                (false, b'"') => (self.in_string, self.at_line_start) = (true, false),
                (false, b'\n') => self.at_line_start = true,
                (false, b'{') if std::mem::take(&mut self.at_line_start) => return Stop::ObjectOnNewLine,
                (false, b'{') => self.depth += 1,
                (false, b'}') if self.depth <= 1 => {
                    self.at += 1;
                    return Stop::Closed;
                }
                (false, b'}') => self.depth -= 1,
                (false, b'a'..=b'z') if text.split_at(self.at).0.ends_with(b"{\"") => {
                    return Stop::StringCutOff;
                }
                (false, _) => {}
            }
            self.at += 1;
        }
        Stop::OutOfText
    }
}
