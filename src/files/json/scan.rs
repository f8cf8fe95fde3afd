//! Finds where an object ends. It only matches brackets and quotation marks.

use super::opening::{OPENING_BYTES, Opening};
use crate::files::stream::Stream;
use crate::otlp::MAX_BATCH_BYTES;

/// The length of the object that the stream starts with, or how far it went without being closed.
/// Where `depth` objects are open already, it is the length up to the end of the outermost.
pub fn measure(stream: &mut Stream<'_>, depth: usize) -> Result<usize, usize> {
    let mut scan = Scan { depth, ..Scan::default() };
    let mut own = None;
    loop {
        let stop = scan.advance(stream.ahead());
        let goes_on = match stop {
            _ if scan.at > MAX_BATCH_BYTES => false,
            Stop::Closed => return Ok(scan.at),
            Stop::StringCutOff => false,
            Stop::OutOfText => stream.read_more(),
            Stop::ObjectOnNewLine => {
                let text = stream.peek(scan.at + OPENING_BYTES);
                let own = *own.get_or_insert_with(|| Opening::of(text));
                !text.get(scan.at..).is_some_and(|next| Opening::follows(own, next))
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
