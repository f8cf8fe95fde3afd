//! Where bytes become text, for every host and every kind of file.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The text of a config or a price table: UTF-8, or UTF-16 with a byte-order mark. Bytes that are not
/// valid become U+FFFD.
pub fn config_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// As [`config_text`], for a stream. Invalid UTF-8 passes unchanged, as it does in protobuf.
pub fn as_utf8(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// For a record that is UTF-8 already. Files that were joined have a byte-order mark each.
pub fn without_byte_order_mark(record: &[u8]) -> &[u8] {
    record.strip_prefix("\u{feff}".as_bytes()).unwrap_or(record)
}
