//! Tells a file's format from its first bytes.

use std::io;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::prometheus::{self, Scrapes};
use super::stream::Stream;
use super::{json, protobuf, zstd};

/// A download may gzip a file that is compressed already. A file can also unpack to itself.
const MAX_COMPRESSIONS: usize = 2;

pub enum Format {
    /// Also whatever is not recognised, since requests may follow a damaged start.
    Json(json::Splitter),
    Scrapes(Box<Scrapes>),
    BareProtobuf,
    LengthPrefixed,
}

/// Returns the file's content, decompressed and, if it is text, as UTF-8.
pub fn detect(mut stream: Stream<'_>) -> (Stream<'_>, Format) {
    for compressions in 0.. {
        stream = match stream.peek(4) {
            [0x1f, 0x8b, ..] => Stream::new(MultiGzDecoder::new(stream)),
            head if zstd::starts(head) => Stream::new(zstd::Decoder::new(stream)),
            _ => break,
        };
        if compressions == MAX_COMPRESSIONS {
            let message = format!("it is compressed more than the limit of {MAX_COMPRESSIONS} times over");
            stream = Stream::ended(Some(io::Error::new(io::ErrorKind::FileTooLarge, message)));
        }
    }
    if protobuf::is_length_prefixed(&mut stream) {
        return (stream, Format::LengthPrefixed);
    }
    if protobuf::is_bare(&mut stream) {
        return (stream, Format::BareProtobuf);
    }
    let mut text =
        Stream::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream));
    let format = if prometheus::is_scrape(&mut text) {
        Format::Scrapes(Box::default())
    } else {
        Format::Json(json::Splitter::new())
    };
    (text, format)
}
