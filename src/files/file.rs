use std::collections::VecDeque;
use std::io::{self, Read};
use std::mem::replace;
use std::sync::Arc;

use super::format::{self, Format};
use super::prometheus::Timeline;
use super::stream::Stream;
use super::{Fault, Found, Place, Position, ReadError, Record, looks, protobuf, with_batch};
use crate::wording::counted;

const HEAD_BYTES: usize = 4096;
const MAX_EARLY_FAULTS: usize = 20;

/// The records of one file.
pub struct File<'r> {
    name: Arc<str>,
    stream: Stream<'r>,
    /// None until the first read.
    format: Option<Format>,
    /// None once the file has given data, or has ended.
    doubt: Option<Doubt>,
    ready: VecDeque<Found>,
}

/// Faults wait until a file has given data: one of the wrong kind gets one message, not one a line.
#[derive(Default)]
struct Doubt {
    head: Vec<u8>,
    faults: Vec<Fault>,
    further_faults: u64,
}

impl<'r> File<'r> {
    pub fn new(name: &str, reader: Box<dyn Read + 'r>) -> Self {
        let shown = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
        Self {
            name: name.chars().map(shown).collect::<String>().into(),
            stream: Stream::new(reader),
            format: None,
            doubt: None,
            ready: VecDeque::new(),
        }
    }

    pub fn holds_scrapes(&mut self) -> bool {
        matches!(self.open().0, Format::Scrapes(_))
    }

    pub fn next(&mut self, timeline: &mut Timeline) -> Option<Result<Record, ReadError>> {
        while self.ready.is_empty() && self.read(timeline) {}
        let place = |position| Place { file: self.name.clone(), position };
        Some(match self.ready.pop_front()? {
            Ok((position, request)) => Ok(Record { request, place: place(position) }),
            Err(Fault { position, code, message }) => {
                Err(ReadError { place: place(position), code, message })
            }
        })
    }

    fn open(&mut self) -> (&mut Format, &mut Stream<'r>) {
        let format = self.format.get_or_insert_with(|| {
            let format;
            (self.stream, format) = format::detect(replace(&mut self.stream, Stream::ended(None)));
            // A text decoder hands over its first three bytes by themselves.
            self.stream.peek(4);
            let head = self.stream.ahead().iter().copied().take(HEAD_BYTES).collect();
            self.doubt = Some(Doubt { head, ..Doubt::default() });
            format
        });
        (format, &mut self.stream)
    }

    /// Reads one record or fault, and says whether there may be more.
    fn read(&mut self, timeline: &mut Timeline) -> bool {
        let found = match self.open() {
            (Format::Json(splitter), stream) => splitter.next(stream),
            (Format::Scrapes(scrapes), stream) => scrapes.next(stream, timeline),
            (Format::BareProtobuf, stream) => protobuf::next_bare(stream),
            (Format::LengthPrefixed, stream) => protobuf::next_length_prefixed(stream),
        };
        match (found, &mut self.doubt) {
            (None, _) => {
                self.finish();
                return false;
            }
            (Some(Err(fault)), Some(doubt)) => doubt.add(fault),
            (Some(Err(fault)), None) => self.ready.push_back(Err(fault)),
            (Some(Ok((position, request))), doubt) => {
                self.stream.note_record();
                // A malformed request is not silence either: the pipeline will say what is wrong with it.
                let has_data = |_: &mut Doubt| with_batch(&request, |batch| batch.count()) != Some(0);
                self.ready.extend(doubt.take_if(has_data).into_iter().flat_map(Doubt::into_faults).map(Err));
                self.ready.push_back(Ok((position, request)));
            }
        }
        true
    }

    fn finish(&mut self) {
        let failure = self.stream.take_failure().map(|error| failure(&error));
        if let Some(doubt) = self.doubt.take() {
            self.ready.extend(doubt.verdict(failure.is_some()).into_iter().map(Err));
        }
        self.ready.extend(failure.map(Err));
        // Frees the buffer, and closes the file.
        self.stream = Stream::ended(None);
    }
}

impl Doubt {
    fn add(&mut self, fault: Fault) {
        if self.faults.len() < MAX_EARLY_FAULTS {
            self.faults.push(fault);
        } else {
            self.further_faults += 1;
        }
    }

    fn into_faults(mut self) -> Vec<Fault> {
        if self.further_faults > 0 {
            let message =
                format!("{} after that could not be read either", counted(self.further_faults, "record"));
            self.faults.push(Position::Whole.fault("malformed", message));
        }
        self.faults
    }

    /// What to say of a file that has ended without data.
    fn verdict(self, has_failed: bool) -> Vec<Fault> {
        let reason = match looks::like(&self.head) {
            Some(kind) => format!("it looks like {kind}"),
            None if has_failed || (!self.faults.is_empty() && looks::like_ours(&self.head)) => {
                return self.into_faults();
            }
            None if self.head.trim_ascii().is_empty() && self.faults.is_empty() => "it is empty".to_owned(),
            None if self.faults.is_empty() => "it has no spans, data points or log records".to_owned(),
            None => format!("it looks like {}, not OTLP or a Prometheus scrape", looks::roughly(&self.head)),
        };
        let past_limit = self.faults.into_iter().filter(|fault| fault.code == "too_large");
        past_limit.chain([Position::Whole.fault("no_data", format!("no data: {reason}"))]).collect()
    }
}

fn failure(error: &io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Position::Whole.fault("cut_off", "the compressed data is cut off"),
        io::ErrorKind::FileTooLarge => Position::Whole.fault("too_large", error.to_string()),
        _ => Position::Whole.fault("unreadable", format!("could not be read to its end: {error}")),
    }
}
