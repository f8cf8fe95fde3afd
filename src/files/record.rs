//! What reading a file gives: records and errors, each with its place.

use std::fmt;
use std::sync::Arc;

use crate::otlp::{Batch, MAX_BATCH_BYTES, json};
use crate::{Encoding, Request};

/// One request from a file. It has been framed and not checked, so a pipeline may still refuse it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// In the file's own encoding. A scrape becomes protobuf, and other tools' JSON becomes OTLP/JSON.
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
    pub(super) file: Arc<str>,
    pub(super) offset: Offset,
}

/// A [`Place`] within its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offset {
    Whole,
    Line(u64),
    Byte(u64),
}

/// A [`ReadError`] that does not know its file yet.
pub struct Damage {
    pub offset: Offset,
    pub code: &'static str,
    pub message: String,
}

/// What a format finds next in a file.
pub type Framed<T = Request> = Result<(Offset, T), Damage>;

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Offset::Whole => write!(f, "{}", self.file),
            Offset::Line(line) => write!(f, "{}:{line}", self.file),
            Offset::Byte(byte) => write!(f, "{}, byte {byte}", self.file),
        }
    }
}

impl Offset {
    pub fn damage(self, code: &'static str, message: impl Into<String>) -> Damage {
        Damage { offset: self, code, message: message.into() }
    }

    pub fn cut_off(self) -> Damage {
        self.damage("cut_off", "this record is cut off")
    }

    pub fn too_large(self) -> Damage {
        self.damage("too_large", format!("this record is over the limit of {} MiB", MAX_BATCH_BYTES >> 20))
    }
}

impl Damage {
    pub fn in_file(self, file: &Arc<str>) -> ReadError {
        let Self { offset, code, message } = self;
        ReadError { place: Place { file: file.clone(), offset }, code, message }
    }
}

impl Request {
    /// The number of spans, data points or log records in it. None if it is malformed.
    pub fn count(&self) -> Option<u64> {
        with_batch(self, |batch| batch.count())
    }
}

/// Looks into a request, unless it is malformed.
pub fn with_batch<T>(request: &Request, look: impl FnOnce(&Batch<'_>) -> T) -> Option<T> {
    let transcoded;
    let protobuf = match request.encoding {
        Encoding::Protobuf => &request.payload,
        Encoding::Json => {
            transcoded = json::to_protobuf(request.signal, &request.payload).ok()?;
            &transcoded
        }
    };
    Batch::decode(request.signal, protobuf).ok().map(|batch| look(&batch))
}
