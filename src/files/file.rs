//! The records of one file, and what to say of a file that has none.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;

use super::format::{self, FileContent, FileFormat};
use super::looks;
use super::record::{Damage, Framed, Offset, Place, ReadError};
use super::stream::Stream;
use crate::Warning;
use crate::wording::counted;

const MAX_EARLY_ERRORS: usize = 20;

pub struct OpenFile<'r> {
    name: Arc<str>,
    stream: Stream<'r>,
    format: FileFormat,
    /// None once the file has given data, or has ended.
    before_data: Option<BeforeData>,
    ready: VecDeque<Framed<FileContent>>,
}

/// Errors wait until a file has given data: one of the wrong kind gets one message, not one a line.
#[derive(Default)]
struct BeforeData {
    errors: Vec<Damage>,
    further_errors: u64,
}

impl Iterator for OpenFile<'_> {
    type Item = Result<(Place, FileContent), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && self.read() {}
        Some(match self.ready.pop_front()? {
            Ok((offset, content)) => Ok((Place { file: self.name.clone(), offset }, content)),
            Err(damage) => Err(damage.in_file(&self.name)),
        })
    }
}

impl<'r> OpenFile<'r> {
    pub fn new(name: Arc<str>, reader: Box<dyn Read + 'r>) -> Self {
        let (stream, format) = format::detect(Stream::new(reader));
        let before_data = Some(BeforeData::default());
        Self { name, stream, format, before_data, ready: VecDeque::new() }
    }

    pub fn holds_scrapes(&self) -> bool {
        matches!(self.format, FileFormat::Scrapes(_))
    }

    /// What has been skipped that is no telemetry, and no error either.
    pub fn notes(&self) -> impl Iterator<Item = Warning> {
        let name = &*self.name;
        let padding = (self.stream.padding > 0).then(|| {
            let bytes = counted(self.stream.padding, "NUL byte");
            Warning::note("padding_skipped", name, format!("{name}: skipped {bytes}"))
                .evidence("a file gets them when it is truncated while open, as by logrotate's copytruncate")
        });
        let printed = match &self.format {
            FileFormat::Json(splitter) => splitter.printed_lines,
            _ => 0,
        };
        let printed = (printed > 0).then(|| {
            let message =
                format!("{name}: skipped {} of the program's other output", counted(printed, "line"));
            Warning::note("text_skipped", name, message)
        });
        padding.into_iter().chain(printed)
    }

    /// Reads one record or error, and says whether there may be more.
    fn read(&mut self) -> bool {
        match (self.format.next(&mut self.stream), &mut self.before_data) {
            (None, _) => {
                self.finish();
                return false;
            }
            (Some(Err(damage)), Some(early)) => early.add(damage),
            (Some(Err(damage)), None) => self.ready.push_back(Err(damage)),
            (Some(Ok((offset, content))), early) => {
                self.stream.note_record();
                // A malformed request is not silence either: the pipeline will say what is wrong with it.
                let is_empty =
                    || matches!(&content, FileContent::Request(request) if request.count() == Some(0));
                let errors = early.take_if(|_| !is_empty()).into_iter().flat_map(BeforeData::into_errors);
                self.ready.extend(errors.map(Err));
                self.ready.push_back(Ok((offset, content)));
            }
        }
        true
    }

    fn finish(&mut self) {
        let failure = self.stream.take_failure().map(|error| failure(&error));
        if let Some(early) = self.before_data.take() {
            self.ready.extend(early.explain(&self.stream.head, failure.is_some()).into_iter().map(Err));
        }
        self.ready.extend(failure.map(Err));
    }
}

impl BeforeData {
    fn add(&mut self, damage: Damage) {
        if self.errors.len() < MAX_EARLY_ERRORS {
            self.errors.push(damage);
        } else {
            self.further_errors += 1;
        }
    }

    fn into_errors(mut self) -> Vec<Damage> {
        if self.further_errors > 0 {
            let message =
                format!("{} after that could not be read either", counted(self.further_errors, "record"));
            self.errors.push(Offset::Whole.damage("malformed", message));
        }
        self.errors
    }

    /// What to say of a file that has ended without data.
    fn explain(self, head: &[u8], has_failed: bool) -> Vec<Damage> {
        let reason = match looks::like(head) {
            Some(kind) => format!("it looks like {kind}"),
            None if has_failed || (!self.errors.is_empty() && looks::like_ours(head)) => {
                return self.into_errors();
            }
            None if head.trim_ascii().is_empty() && self.errors.is_empty() => "it is empty".to_owned(),
            None if self.errors.is_empty() => "it has no spans, data points or log records".to_owned(),
            None => format!("it looks like {}, not OTLP or a Prometheus scrape", looks::roughly(head)),
        };
        let past_limit = self.errors.into_iter().filter(|damage| damage.code == "too_large");
        past_limit.chain([Offset::Whole.damage("no_data", format!("no data: {reason}"))]).collect()
    }
}

fn failure(error: &io::Error) -> Damage {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Offset::Whole.damage("cut_off", "the compressed data is cut off"),
        io::ErrorKind::FileTooLarge => Offset::Whole.damage("too_large", error.to_string()),
        _ => Offset::Whole.damage("unreadable", format!("could not be read to its end: {error}")),
    }
}
