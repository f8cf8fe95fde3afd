//! Looking ahead in a reader.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;

use crate::otlp::MAX_BATCH_BYTES;

const HEAD_BYTES: usize = 4096;

/// Reads start small and grow, since thousands of small files may be open at once.
const MIN_CHUNK_BYTES: u64 = 8 << 10;
const MAX_CHUNK_BYTES: u64 = 64 << 10;

/// Reading on past bad data must end somewhere, or an endless line would never be refused.
const MAX_BYTES_WITHOUT_A_RECORD: usize = 4 * MAX_BATCH_BYTES;

/// A reader that can look ahead as far as it needs. It reads no further than that, so that a pipe's
/// records come out as they go in. A failure ends it, and is kept to be reported after the data.
pub struct Stream<'r> {
    /// None once it has ended.
    source: Option<Box<dyn Read + 'r>>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` has been read and not consumed.
    start: usize,
    end: usize,
    consumed: u64,
    /// The first bytes, as far as they have been read.
    pub head: Vec<u8>,
    /// The NUL bytes that have been skipped.
    pub padding: u64,
    bytes_without_a_record: usize,
    failure: Option<io::Error>,
}

impl<'r> Stream<'r> {
    pub fn new(source: impl Read + 'r) -> Self {
        Self { source: Some(Box::new(source)), ..Self::ended(None) }
    }

    pub fn ended(failure: Option<io::Error>) -> Self {
        let buffer = Vec::new();
        Self {
            source: None,
            buffer,
            start: 0,
            end: 0,
            consumed: 0,
            head: Vec::new(),
            padding: 0,
            bytes_without_a_record: 0,
            failure,
        }
    }

    pub fn ahead(&self) -> &[u8] {
        self.buffer.get(self.start..self.end).unwrap_or_default()
    }

    /// The next `count` bytes, or all that are left.
    pub fn peek(&mut self, count: usize) -> &[u8] {
        while self.end - self.start < count && self.read_more() {}
        self.ahead().get(..count).unwrap_or(self.ahead())
    }

    /// Adds to what is [`ahead`](Self::ahead), and says whether there was more.
    pub fn read_more(&mut self) -> bool {
        let Some(source) = &mut self.source else { return false };
        if self.start >= self.end - self.start {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let chunk = (self.consumed + self.end as u64).clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES) as usize;
        self.buffer.resize(self.buffer.len().max(self.end + chunk), 0);
        let room = self.buffer.get_mut(self.end..self.end + chunk).unwrap_or_default();
        let result = loop {
            match source.read(room) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(1..) if self.bytes_without_a_record > MAX_BYTES_WITHOUT_A_RECORD => break Err(gave_up()),
                result => break result,
            }
        };
        if let Ok(count @ 1..) = result {
            self.head.extend(room.iter().take(count.min(HEAD_BYTES - self.head.len())));
            self.end += count;
            self.bytes_without_a_record += count;
            return true;
        }
        (self.source, self.failure) = (None, result.err());
        false
    }

    pub fn skip(&mut self, mut count: usize) {
        loop {
            let here = count.min(self.end - self.start);
            self.start += here;
            self.consumed += here as u64;
            count -= here;
            if count == 0 || !self.read_more() {
                return;
            }
        }
    }

    /// Passes over a run of NUL bytes, but for the last `kept`.
    pub fn skip_padding(&mut self, kept: usize) {
        loop {
            self.peek(kept + 1);
            let zeros = self.ahead().find_not_byteset([0]).unwrap_or(self.ahead().len());
            let Some(count @ 1..) = zeros.checked_sub(kept) else { return };
            self.skip(count);
            self.padding += count as u64;
        }
    }

    pub fn consumed(&self) -> u64 {
        self.consumed
    }

    pub fn note_record(&mut self) {
        self.bytes_without_a_record = 0;
    }

    pub fn take_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }
}

fn gave_up() -> io::Error {
    let message = format!(
        "no record within the limit of {} MiB was found in {} MiB, so the rest was not read",
        MAX_BATCH_BYTES >> 20,
        MAX_BYTES_WITHOUT_A_RECORD >> 20
    );
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// For a decoder on top of this stream. The records are then looked for in what the decoder makes.
impl BufRead for Stream<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.note_record();
        if self.peek(1).is_empty()
            && let Some(failure) = self.take_failure()
        {
            return Err(failure);
        }
        Ok(self.ahead())
    }

    fn consume(&mut self, count: usize) {
        self.skip(count);
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(into)?;
        self.skip(count);
        Ok(count)
    }
}
