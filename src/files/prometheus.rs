//! Prometheus text scrapes, turned into OTLP metrics as the Collector's receiver turns them.

mod encode;
mod line;
mod scrape;
mod servers;
mod timeline;

use std::collections::VecDeque;
use std::mem::take;

use bstr::ByteSlice;

use self::line::Line;
pub use self::scrape::Scrape;
pub use self::timeline::{ScrapeTimeline, TimeOrigin};
use super::record::{Framed, Offset};
use super::stream::Stream;
use crate::otlp::MAX_BATCH_BYTES;

const HEAD_BYTES: usize = 4096;

pub fn is_scrape(stream: &mut Stream<'_>) -> bool {
    if starts_as_json(stream) {
        return false;
    }
    let head = stream.peek(HEAD_BYTES);
    let mut lines = head.lines().map(Line::parse).filter(|line| !matches!(line, Ok(Line::Nothing)));
    // A program's own line, such as `loss 0.5`, may come before the JSON that it prints.
    let has_json = head.lines().any(|line| line == b"{" || line.starts_with(b"{\"resource"));
    has_declaration(head) || !has_json && matches!(lines.next(), Some(Ok(Line::Sample(_))))
}

/// A sample with a quoted name starts with a brace too, but no colon follows that name. This reads no
/// further than it must, since JSON in a pipe may be all that comes for a while.
fn starts_as_json(stream: &mut Stream<'_>) -> bool {
    if stream.peek(2) != b"{\"" {
        return matches!(stream.peek(1), [b'{' | b'[']);
    }
    let after_name = (4..HEAD_BYTES).find_map(|length| match stream.peek(length) {
        [_, _, .., b'"', next] => Some(*next),
        _ => None,
    });
    !matches!(after_name, Some(b',' | b'}'))
}

pub fn has_declaration(head: &[u8]) -> bool {
    head.lines().any(|line| line.starts_with(b"# TYPE ") || line.starts_with(b"# HELP "))
}

/// The scrapes of one file. A new one starts where a metric or a series comes again.
#[derive(Default)]
pub struct Scrapes {
    lines_read: u64,
    scrape: Scrape,
    /// Of `scrape`.
    lines_before: u64,
    bytes: usize,
    ready: VecDeque<Framed<Scrape>>,
}

impl Scrapes {
    pub fn next(&mut self, stream: &mut Stream<'_>) -> Option<Framed<Scrape>> {
        while self.ready.is_empty() {
            let length = line_length(stream);
            self.bytes += length;
            if self.bytes > MAX_BATCH_BYTES {
                // Where the next scrape starts cannot be told without keeping this one.
                *stream = Stream::ended(None);
                let mut damage = Offset::Line(take(self).lines_before + 1).too_large();
                damage.message += ", so the rest was not read";
                return Some(Err(damage));
            }
            if length == 0 {
                self.finish();
                break;
            }
            self.take_line(stream.peek(length));
            self.lines_read += 1;
            stream.skip(length);
        }
        self.ready.pop_front()
    }

    fn take_line(&mut self, text: &[u8]) {
        let offset = Offset::Line(self.lines_read + 1);
        let taken = Line::parse(text).and_then(|line| {
            if !self.scrape.add(&line, offset)? {
                let sequel = self.scrape.sequel(&line);
                self.finish();
                self.scrape = sequel;
                self.scrape.add(&line, offset)?;
            }
            Ok(())
        });
        if let Err(problem) = taken {
            let message = format!("this line is not Prometheus text: {problem}");
            self.ready.push_back(Err(offset.damage("malformed", message)));
        }
    }

    fn finish(&mut self) {
        let (mut scrape, offset) = (take(&mut self.scrape), Offset::Line(self.lines_before + 1));
        (self.lines_before, scrape.bytes) = (self.lines_read, take(&mut self.bytes));
        if !scrape.metrics.is_empty() {
            self.ready.push_back(Ok((offset, scrape)));
        }
    }
}

/// With its line feed. It stops looking once past the limit.
fn line_length(stream: &mut Stream<'_>) -> usize {
    let mut searched = 0;
    loop {
        if let Some(at) = stream.ahead().get(searched..).and_then(|rest| rest.find_byte(b'\n')) {
            return searched + at + 1;
        }
        searched = stream.ahead().len();
        if searched > MAX_BATCH_BYTES || !stream.read_more() {
            return searched;
        }
    }
}
