//! Input that does not fit in memory at once.

use std::cell::Cell;
use std::io::{self, Read};

use serde_json::json;
use spansieve::files::{InputFile, Records};

use super::{prefixed, read_all};
use crate::build::{NOON, SECOND, span, traces};

#[test]
fn a_json_request_over_the_limit_is_split_between_its_resources() {
    let spans = json!([{"name": "x".repeat(1 << 20)}]);
    let resource = format!("{:#}", json!({"resource": {}, "scopeSpans": [{"spans": spans}]}));
    let next = r#"{"resourceLogs": [{"scopeLogs": [{"logRecords": [{}]}]}]}"#;
    let resources = vec![resource; 80].join(",\n");
    let file = format!("{{\"result\": {{\n\"resourceSpans\": [\n{resources}\n], \"a\": {{}}}}}}\n{next}");
    let (requests, errors) = read_all([file.as_bytes()]);
    assert_eq!((requests.len(), errors), (81, vec![]));
    assert_eq!([0, 79, 80].map(|index| requests[index].count()), [Some(1); 3]);
}

/// Counts the readers that have been read from and not yet dropped.
struct Watched<'a> {
    bytes: &'a [u8],
    open: &'a Cell<usize>,
    is_open: bool,
}

impl Read for Watched<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.open.set(self.open.get() + usize::from(!std::mem::replace(&mut self.is_open, true)));
        self.bytes.read(into)
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        self.open.set(self.open.get() - usize::from(self.is_open));
    }
}

#[test]
fn files_that_follow_one_another_are_open_one_at_a_time() {
    let at = |second: u64| {
        let mut span = span(second, &json!({}));
        span.end_time_unix_nano = NOON + second * SECOND;
        traces(vec![span])
    };
    let file =
        |number: u64| [2 * number, 2 * number + 1].map(|second| prefixed(&at(second).payload)).concat();
    let (files, open): (Vec<_>, _) = ((1..=300).rev().map(file).collect(), Cell::new(0));
    let reader = |bytes| Watched { bytes, open: &open, is_open: false };
    let records: Records =
        files.iter().map(|file| InputFile::new("f", reader(file)).with_preview(reader(file))).collect();
    let requests = records.map(|record| record.unwrap().request).inspect(|_| assert_eq!(open.get(), 1));
    assert!(requests.eq((2..=601).map(at)));
}
