//! Reads several files as one stream, in order of time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io::Read;
use std::sync::Arc;

use super::file::OpenFile;
use super::format::FileContent;
use super::prometheus::{ScrapeTimeline, TimeOrigin};
use super::record::{ReadError, Record, with_batch};
use crate::{Request, Timestamp, Warning};

/// Each of thousands of files may have the same thing to note.
const MAX_NOTES: usize = 20;

/// A file to read. Collect any number of them into [`Records`].
pub struct InputFile<'r> {
    name: Arc<str>,
    state: FileState<'r>,
    preview: Option<Box<dyn Read + 'r>>,
    origin: Option<TimeOrigin>,
    /// Read, and waiting for its turn.
    next: Option<Record>,
}

enum FileState<'r> {
    Unread(Box<dyn Read + 'r>),
    Open(Box<OpenFile<'r>>),
    Ended,
}

impl<'r> InputFile<'r> {
    /// The name is for messages. The reader need not be buffered.
    pub fn new(name: &str, reader: impl Read + 'r) -> Self {
        let shown = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
        let name = name.chars().map(shown).collect::<String>().into();
        Self { name, state: FileState::Unread(Box::new(reader)), preview: None, origin: None, next: None }
    }

    /// Gives a second reader of the same bytes, from which to learn when the file starts. The first is
    /// then left alone until that time, so files that follow one another take the memory of one.
    pub fn with_preview(self, reader: impl Read + 'r) -> Self {
        Self { preview: Some(Box::new(reader)), ..self }
    }

    /// Says which server a Prometheus page came from, and when. A page does not say that itself.
    pub fn scraped_from(self, instance: &str, time: Timestamp) -> Self {
        Self { origin: Some(TimeOrigin { instance: instance.into(), time }), ..self }
    }

    fn open(&mut self) -> Option<&mut OpenFile<'r>> {
        self.state = match std::mem::replace(&mut self.state, FileState::Ended) {
            FileState::Unread(reader) => FileState::Open(Box::new(OpenFile::new(self.name.clone(), reader))),
            state => state,
        };
        if let FileState::Open(file) = &mut self.state { Some(file) } else { None }
    }

    /// None if the file has no preview.
    fn first_turn(&mut self) -> Option<MergeTurn> {
        let file = OpenFile::new(self.name.clone(), self.preview.take()?);
        if file.holds_scrapes() {
            return Some(MergeTurn::WithScrapes);
        }
        Some(MergeTurn::At(match file.flatten().next() {
            Some((_, FileContent::Request(request))) => time_of(&request),
            _ => None,
        }))
    }
}

/// When a file is to be read on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MergeTurn {
    At(Option<Timestamp>),
    WithScrapes,
}

/// The records of some files. An error does not end them.
pub struct Records<'r> {
    files: Vec<InputFile<'r>>,
    /// The files whose turn is not known yet, as indexes into `files`.
    unplaced: VecDeque<usize>,
    waiting: BinaryHeap<Reverse<(MergeTurn, usize)>>,
    timeline: ScrapeTimeline,
    notes: Vec<Warning>,
}

impl<'r> FromIterator<InputFile<'r>> for Records<'r> {
    fn from_iter<I: IntoIterator<Item = InputFile<'r>>>(files: I) -> Self {
        let files: Vec<_> = files.into_iter().collect();
        let (unplaced, timeline) = ((0..files.len()).collect(), ScrapeTimeline::new(files.len()));
        Self { files, unplaced, waiting: BinaryHeap::new(), timeline, notes: Vec::new() }
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(ready) = self.timeline.next_ready() {
                return Some(ready);
            }
            let found = if let Some(index) = self.unplaced.pop_front() {
                self.place(index)
            } else if let Some(Reverse((turn, index))) = self.waiting.pop() {
                self.take_turn(turn, index)
            } else if self.timeline.release_one() {
                None
            } else {
                return None;
            };
            if found.is_some() {
                return found;
            }
        }
    }
}

impl Records<'_> {
    /// What was odd in the files and lost no telemetry. It is complete once the records have ended.
    pub fn notes(&self) -> Vec<Warning> {
        self.notes.iter().cloned().chain(self.timeline.note()).collect()
    }

    /// Finds a file's next turn. It returns what need not wait: an error, or a record of the last file.
    fn place(&mut self, index: usize) -> Option<Result<Record, ReadError>> {
        let is_alone = self.unplaced.is_empty() && self.waiting.is_empty();
        let file = self.files.get_mut(index)?;
        let turn = if is_alone { None } else { file.first_turn() };
        file.preview = None;
        if let Some(turn) = turn.or_else(|| file.open()?.holds_scrapes().then_some(MergeTurn::WithScrapes)) {
            self.waiting.push(Reverse((turn, index)));
            return None;
        }
        match self.read(index)? {
            Ok(record) if !is_alone => {
                self.waiting.push(Reverse((MergeTurn::At(time_of(&record.request)), index)));
                self.files.get_mut(index)?.next = Some(record);
                None
            }
            found => {
                self.unplaced.push_front(index);
                Some(found)
            }
        }
    }

    fn take_turn(&mut self, turn: MergeTurn, index: usize) -> Option<Result<Record, ReadError>> {
        let file = self.files.get_mut(index)?;
        if turn != MergeTurn::WithScrapes {
            self.unplaced.push_back(index);
            return file.next.take().map(Ok);
        }
        file.open()?;
        self.waiting.push(Reverse((turn, index)));
        self.read(index)
    }

    /// None at the end of the file, and for a scrape, which goes to the timeline.
    fn read(&mut self, index: usize) -> Option<Result<Record, ReadError>> {
        let file = self.files.get_mut(index)?;
        let open = file.open()?;
        match open.next() {
            Some(Ok((place, FileContent::Request(request)))) => return Some(Ok(Record { request, place })),
            Some(Ok((place, FileContent::Scrape(scrape)))) => {
                self.timeline.add(place, scrape, file.origin.as_ref())
            }
            Some(Err(error)) => return Some(Err(error)),
            None => {
                self.notes.extend(open.notes().take(MAX_NOTES - self.notes.len()));
                file.state = FileState::Ended;
            }
        }
        None
    }
}

fn time_of(request: &Request) -> Option<Timestamp> {
    with_batch(request, |batch| batch.median_time()).flatten()
}
