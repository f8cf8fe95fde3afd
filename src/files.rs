//! Finds the OTLP requests in files, whatever wrote them.
//!
//! A file may be OTLP/JSON (lines, one request or an array), protobuf (bare or length-prefixed),
//! Jaeger's JSON, the Python SDK's console output or a Prometheus scrape, and may be compressed with
//! gzip or zstd. Its content alone says which.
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
mod merge;
mod prometheus;
mod protobuf;
mod record;
mod stream;
mod zstd;

use std::io::Read;

pub use self::merge::{InputFile, Records};
pub use self::record::{Place, ReadError, Record};
pub use crate::text::config_text;

/// Reads files, each given as a name for messages and a reader, which need not be buffered.
///
/// Several files are merged by time, so that a trace split across them stays whole. Prometheus scrapes
/// carry no time, and come last.
pub fn read<'r, R: Read + 'r>(files: impl IntoIterator<Item = (String, R)>) -> Records<'r> {
    files.into_iter().map(|(name, reader)| InputFile::new(&name, reader)).collect()
}
