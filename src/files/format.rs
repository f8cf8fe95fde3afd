//! Tells a file's format from its first bytes.

use std::io;

use flate2::bufread::MultiGzDecoder;

use super::json::{self, Splitter};
use super::prometheus::{self, Scrape, Scrapes};
use super::record::Framed;
use super::stream::Stream;
use super::{protobuf, zstd};
use crate::{Request, text};

/// A download may gzip a file that is compressed already. A file can also unpack to itself.
const MAX_COMPRESSIONS: usize = 2;

pub enum FileFormat {
    /// Also whatever is not recognised, since requests may follow a damaged start.
    Json(Splitter),
    Scrapes(Box<Scrapes>),
    BareProtobuf,
    LengthPrefixed,
}

/// What one record holds. A scrape becomes a request only once it has been given a time.
pub enum FileContent {
    Request(Request),
    Scrape(Scrape),
}

impl FileFormat {
    pub fn next(&mut self, stream: &mut Stream<'_>) -> Option<Framed<FileContent>> {
        let request = match self {
            Self::Json(splitter) => splitter.next(stream),
            Self::BareProtobuf => protobuf::next_bare(stream),
            Self::LengthPrefixed => protobuf::next_length_prefixed(stream),
            Self::Scrapes(scrapes) => {
                return Some(
                    scrapes.next(stream)?.map(|(offset, scrape)| (offset, FileContent::Scrape(scrape))),
                );
            }
        };
        Some(request?.map(|(offset, request)| (offset, FileContent::Request(request))))
    }
}

/// Returns the file's content, decompressed and, if it is text, as UTF-8.
pub fn detect(mut stream: Stream<'_>) -> (Stream<'_>, FileFormat) {
    for compressions in 0.. {
        stream = match stream.peek(4) {
            [0x1f, 0x8b, ..] => Stream::new(MultiGzDecoder::new(stream)),
            head if zstd::starts(head) => Stream::new(zstd::ZstdDecoder::new(stream)),
            _ => break,
        };
        if compressions == MAX_COMPRESSIONS {
            let message = format!("it is compressed more than the limit of {MAX_COMPRESSIONS} times over");
            stream = Stream::ended(Some(io::Error::new(io::ErrorKind::FileTooLarge, message)));
        }
    }
    skip_padding(&mut stream);
    if protobuf::is_length_prefixed(&mut stream) {
        return (stream, FileFormat::LengthPrefixed);
    }
    if protobuf::is_bare(&mut stream) {
        return (stream, FileFormat::BareProtobuf);
    }
    let padding = stream.padding;
    let mut text = Stream::new(text::as_utf8(stream));
    text.padding = padding;
    let format = if prometheus::is_scrape(&mut text) {
        FileFormat::Scrapes(Box::default())
    } else {
        FileFormat::Json(Splitter::new())
    };
    (text, format)
}

/// A file that was truncated under its writer starts with zeros. Up to three of them may belong to
/// the length of the first record.
fn skip_padding(stream: &mut Stream<'_>) {
    const IN_A_LENGTH: usize = 3;
    if stream.peek(IN_A_LENGTH + 1) != [0; IN_A_LENGTH + 1] {
        return;
    }
    stream.skip_padding(IN_A_LENGTH);
    let is_json = stream.peek(json::OPENING_BYTES).get(IN_A_LENGTH..).is_some_and(json::starts_record);
    while stream.peek(1) == [0] && (is_json || !protobuf::is_length_prefixed(stream)) {
        stream.skip(1);
        stream.padding += 1;
    }
}
