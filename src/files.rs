//! Finds the OTLP requests in files, whatever wrote them.
//!
//! A file may be OTLP/JSON (lines, one request or an array), protobuf (bare or length-prefixed) or a
//! Prometheus scrape, and may be compressed with gzip or zstd. Its content alone says which.
//!
//! ```
//! let file = br#"{"batches": [{"scopeSpans": [{"spans": [{"name": "chat"}]}]}]}
//! {"resourceSpans": [{"scopeSp"#;
//! let mut records = spansieve::files::read([("tempo.json".to_owned(), &file[..])]);
//!
//! assert_eq!(records.next().unwrap()?.request.signal, spansieve::Signal::Traces);
//! assert_eq!(records.next().unwrap().unwrap_err().to_string(), "tempo.json:2: this record is cut off");
//! # Ok::<(), spansieve::files::ReadError>(())
//! ```

mod file;
mod format;
mod json;
mod looks;
mod prometheus;
mod protobuf;
mod stream;
mod zstd;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::fmt;
use std::io::Read;
use std::sync::Arc;

use self::file::File;
use self::prometheus::Timeline;
use crate::otlp::{Batch, MAX_BATCH_BYTES};
use crate::{Encoding, Request, Timestamp};

/// Reads files, each given as a name for messages and a reader, which need not be buffered.
///
/// Several files are merged by time, so that a trace split across them stays whole. Prometheus scrapes
/// carry no time: they come last, in the order given.
pub fn read<'r, R: Read + 'r>(files: impl IntoIterator<Item = (String, R)>) -> Records<'r> {
    let files: Vec<_> =
        files.into_iter().map(|(name, reader)| (File::new(&name, Box::new(reader)), None)).collect();
    Records {
        to_read: (0..files.len()).collect(),
        files,
        earliest: BinaryHeap::new(),
        scrapes: VecDeque::new(),
        timeline: Timeline::default(),
    }
}

/// The text of a config or a price table: UTF-8, or UTF-16 with a byte-order mark.
pub fn config_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The records of some files. An error does not end them.
pub struct Records<'r> {
    /// Each with its next record, once that has been read.
    files: Vec<(File<'r>, Option<Record>)>,
    /// The files whose next record has not been read. This and the rest are indexes into `files`.
    to_read: VecDeque<usize>,
    earliest: BinaryHeap<Reverse<(Option<Timestamp>, usize)>>,
    scrapes: VecDeque<usize>,
    timeline: Timeline,
}

/// One request from a file. It has been framed and not checked, so a pipeline may still refuse it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// In the file's own encoding. A scrape becomes protobuf.
    pub request: Request,
    /// Where it starts.
    pub place: Place,
}

/// A part of a file that could not be read, or a file with no data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}")]
#[non_exhaustive]
pub struct ReadError {
    /// Where it starts.
    pub place: Place,
    /// `malformed`, `cut_off`, `too_large`, `unreadable` or `no_data`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
}

/// Displays as `traces.jsonl:12`, or as `traces.binpb, byte 4096`, counted after decompression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    file: Arc<str>,
    position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Position {
    Whole,
    Line(u64),
    Byte(u64),
}

/// A [`ReadError`] that does not know its file yet.
struct Fault {
    position: Position,
    code: &'static str,
    message: String,
}

/// What a format finds next in a file.
type Found = Result<(Position, Request), Fault>;

impl Iterator for Records<'_> {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(index) = self.to_read.pop_front() {
            let is_alone = self.to_read.is_empty() && self.earliest.is_empty();
            let (file, next) = self.files.get_mut(index)?;
            if file.holds_scrapes() {
                self.scrapes.push_back(index);
                continue;
            }
            match file.next(&mut self.timeline) {
                Some(Ok(record)) if !is_alone => {
                    let time = with_batch(&record.request, |batch| batch.median_time()).flatten();
                    self.earliest.push(Reverse((time, index)));
                    *next = Some(record);
                }
                Some(found) => {
                    self.to_read.push_front(index);
                    return Some(found);
                }
                None => {}
            }
        }
        if let Some(Reverse((_, index))) = self.earliest.pop() {
            self.to_read.push_back(index);
            return self.files.get_mut(index)?.1.take().map(Ok);
        }
        loop {
            let (file, _) = self.files.get_mut(*self.scrapes.front()?)?;
            match file.next(&mut self.timeline) {
                None => self.scrapes.pop_front(),
                found => return found,
            };
        }
    }
}

/// Looks into a request, unless it is malformed.
fn with_batch<T>(request: &Request, look: impl FnOnce(&Batch<'_>) -> T) -> Option<T> {
    let transcoded;
    let protobuf = match request.encoding {
        Encoding::Protobuf => &request.payload,
        Encoding::Json => {
            transcoded = crate::otlp::json::to_protobuf(request.signal, &request.payload).ok()?;
            &transcoded
        }
    };
    Batch::decode(request.signal, protobuf).ok().map(|batch| look(&batch))
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Position::Whole => write!(f, "{}", self.file),
            Position::Line(line) => write!(f, "{}:{line}", self.file),
            Position::Byte(byte) => write!(f, "{}, byte {byte}", self.file),
        }
    }
}

impl Position {
    fn fault(self, code: &'static str, message: impl Into<String>) -> Fault {
        Fault { position: self, code, message: message.into() }
    }

    fn cut_off(self) -> Fault {
        self.fault("cut_off", "this record is cut off")
    }

    fn too_large(self) -> Fault {
        self.fault("too_large", format!("this record is over the limit of {} MiB", MAX_BATCH_BYTES >> 20))
    }
}
