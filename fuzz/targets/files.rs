//! Any bytes as a file. How they are cut into reads must not matter, and no file passes in silence.

#![no_main]

use std::io::{self, Read};

use spansieve::files::{ReadError, Record, read};

struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = into.len().min(1 + self.0.len() % 61);
        self.0.read(&mut into[..count])
    }
}

fn all(readers: impl IntoIterator<Item = impl Read>) -> Vec<Result<Record, ReadError>> {
    read(readers.into_iter().map(|reader| ("file".to_owned(), reader))).collect()
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let whole = all([file]);
    assert!(!whole.is_empty());
    assert!(
        whole
            .iter()
            .filter_map(|found| found.as_ref().err())
            .all(|error| !error.message.contains(char::is_control))
    );

    // How much a decompressor hands over before it meets damage is its own affair.
    if !whole.iter().any(|found| found.as_ref().is_err_and(|error| error.code == "unreadable")) {
        assert!(all([Trickle(file)]).iter().flatten().eq(whole.iter().flatten()));
    }
    assert_eq!(all([file, file]).len(), 2 * whole.len(), "merging loses nothing");
});
