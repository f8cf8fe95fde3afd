//! Prometheus text scrapes, turned into OTLP metrics as the Collector's receiver turns them.

mod encode;
mod line;
mod scrape;

use std::collections::VecDeque;
use std::mem::take;
use std::time::Duration;

use bstr::ByteSlice;

use self::line::Line;
use self::scrape::Scrape;
use super::stream::Stream;
use super::{Found, Position};
use crate::otlp::MAX_BATCH_BYTES;
use crate::{Encoding, Request, Signal, Timestamp};

/// A scrape does not say when it was taken. This is the interval in Prometheus's own example config.
const ASSUMED_INTERVAL: Duration = Duration::from_secs(15);

/// Some clients work their start time out anew for each scrape, from a boot time that wavers.
const START_TIME_JITTER: Duration = Duration::from_secs(2);

pub fn is_scrape(stream: &mut Stream<'_>) -> bool {
    if matches!(stream.peek(1), [b'{' | b'[']) {
        return false;
    }
    let head = stream.peek(4096);
    let mut lines = head.lines().map(Line::parse).filter(|line| !matches!(line, Ok(Line::Nothing)));
    has_declaration(head) || matches!(lines.next(), Some(Ok(Line::Sample(_))))
}

pub fn has_declaration(head: &[u8]) -> bool {
    head.lines().any(|line| line.starts_with(b"# TYPE ") || line.starts_with(b"# HELP "))
}

/// Gives times to scrapes, across all files.
#[derive(Default)]
pub struct Timeline {
    start: Timestamp,
    latest: Timestamp,
}

impl Timeline {
    /// When the scraped process started, if it says so, and when we take the scrape to have been made.
    fn place(&mut self, scrape: &Scrape) -> (Timestamp, Timestamp) {
        if scrape.process_start.since(self.start).max(self.start.since(scrape.process_start))
            > START_TIME_JITTER
        {
            self.start = scrape.process_start;
        }
        self.latest = self.latest.max(scrape.process_start).max(scrape.last_created) + ASSUMED_INTERVAL;
        (self.start, self.latest)
    }
}

/// The scrapes of one file. A new one starts where a metric or a series comes again.
#[derive(Default)]
pub struct Scrapes {
    lines_read: u64,
    scrape: Scrape,
    /// Of `scrape`.
    lines_before: u64,
    bytes: usize,
    ready: VecDeque<Found>,
}

impl Scrapes {
    pub fn next(&mut self, stream: &mut Stream<'_>, timeline: &mut Timeline) -> Option<Found> {
        while self.ready.is_empty() {
            let length = line_length(stream);
            self.bytes += length;
            if self.bytes > MAX_BATCH_BYTES {
                // Where the next scrape starts cannot be told without keeping this one.
                *stream = Stream::ended(None);
                let mut fault = Position::Line(take(self).lines_before + 1).too_large();
                fault.message += ", so the rest was not read";
                return Some(Err(fault));
            }
            if length == 0 {
                self.finish(timeline);
                break;
            }
            self.take_line(stream.peek(length), timeline);
            self.lines_read += 1;
            stream.skip(length);
        }
        self.ready.pop_front()
    }

    fn take_line(&mut self, text: &[u8], timeline: &mut Timeline) {
        let position = Position::Line(self.lines_read + 1);
        let taken = Line::parse(text).and_then(|line| {
            if !self.scrape.add(&line, position)? {
                let sequel = self.scrape.sequel(&line);
                self.finish(timeline);
                self.scrape = sequel;
                self.scrape.add(&line, position)?;
            }
            Ok(())
        });
        if let Err(problem) = taken {
            let message = format!("this line is not Prometheus text: {problem}");
            self.ready.push_back(Err(position.fault("malformed", message)));
        }
    }

    fn finish(&mut self, timeline: &mut Timeline) {
        let (scrape, position) = (take(&mut self.scrape), Position::Line(self.lines_before + 1));
        (self.lines_before, self.bytes) = (self.lines_read, 0);
        if scrape.metrics.is_empty() {
            return;
        }
        let (start, time) = timeline.place(&scrape);
        let payload = encode::request(&scrape, start, time, &mut |fault| self.ready.push_back(Err(fault)));
        let request = |payload| Request { signal: Signal::Metrics, encoding: Encoding::Protobuf, payload };
        self.ready.extend(payload.map(|payload| Ok((position, request(payload)))));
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
