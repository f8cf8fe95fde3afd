//! Puts the scrapes of all files in order, and gives each a time and a server.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::encode;
use super::scrape::Scrape;
use super::servers::{ProcessId, Servers};
use crate::files::record::{Damage, Place, ReadError, Record};
use crate::{Encoding, Request, Signal, Timestamp, Warning};

/// A scrape does not say when it was taken. This is the interval in Prometheus's own example config.
const ASSUMED_INTERVAL: Duration = Duration::from_secs(15);

/// How far to look ahead for scrapes that are out of order, or for a second server.
const MAX_WAITING: usize = 256;
const MAX_WAITING_BYTES: usize = 8 << 20;

/// What a scraper knows about a page.
pub struct TimeOrigin {
    pub instance: Arc<str>,
    pub time: Timestamp,
}

#[derive(Default)]
pub struct ScrapeTimeline {
    has_several_files: bool,
    servers: Servers,
    waiting: VecDeque<WaitingScrape>,
    waiting_bytes: usize,
    ready: VecDeque<Result<Record, ReadError>>,
    latest: Timestamp,
    /// How often the counts fell in pages that do not say when their process started.
    unexplained_falls: u64,
}

struct WaitingScrape {
    place: Place,
    scrape: Scrape,
    process: ProcessId,
    progress: f64,
}

impl ScrapeTimeline {
    pub fn new(file_count: usize) -> Self {
        Self { has_several_files: file_count > 1, ..Self::default() }
    }

    pub fn add(&mut self, place: Place, scrape: Scrape, origin: Option<&TimeOrigin>) {
        if let Some(TimeOrigin { instance, time }) = origin {
            return self.encode(place, &scrape, Some(instance), scrape.process_start, *time);
        }
        let (process, progress) = (self.servers.identify(&scrape), scrape.progress());
        self.waiting_bytes += scrape.bytes;
        self.waiting.push_back(WaitingScrape { place, scrape, process, progress });
        // One file of one process is in order, and may be a pipe whose reader is waiting.
        let looks_ahead = self.has_several_files || self.servers.has_several_processes();
        let max_waiting = if looks_ahead { MAX_WAITING } else { 0 };
        while self.waiting.len() > max_waiting || self.waiting_bytes > MAX_WAITING_BYTES {
            self.release_one();
        }
    }

    pub fn next_ready(&mut self) -> Option<Result<Record, ReadError>> {
        self.ready.pop_front()
    }

    /// Makes the earliest waiting scrape ready, and says whether there was one.
    pub fn release_one(&mut self) -> bool {
        let earliest = self.earliest().unwrap_or(0);
        let Some(WaitingScrape { place, scrape, process, progress }) =
            self.waiting.swap_remove_front(earliest)
        else {
            return false;
        };
        self.waiting_bytes -= scrape.bytes;
        let instance = self.servers.name(process);
        self.latest = self.latest.max(scrape.process_start).max(scrape.last_created) + ASSUMED_INTERVAL;
        let (mut start, mut time) = (scrape.process_start, self.latest);
        if let Some(process) = self.servers.get_mut(process) {
            start = process.start;
            let is_identified = process.born().is_some();
            let (first_time, highest) = process.released.get_or_insert((time, progress));
            if progress < *highest && is_identified {
                // It came too late to be sorted. With an earlier time, it is not taken for a restart.
                time = *first_time;
            } else {
                self.unexplained_falls += u64::from(progress < *highest);
                *highest = progress;
            }
        }
        self.encode(place, &scrape, instance.as_deref(), start, time);
        true
    }

    /// One fall is most likely a restart. More are a sign of mixed or unordered pages.
    pub fn note(&self) -> Option<Warning> {
        let falls = Some(self.unexplained_falls).filter(|&falls| falls > 1)?;
        let message =
            format!("the counts fall {falls} times from one scrape to the next, each taken as a restart");
        let note = Warning::new("scrapes_ambiguous", "scrapes", message)
            .evidence("the pages have no process_start_time_seconds, so their server and order are unknown")
            .help("give one server's scrapes at a time, oldest first, or use `spansieve listen --scrape`");
        Some(note)
    }

    /// Among the waiting scrapes of the first one's server.
    fn earliest(&self) -> Option<usize> {
        let first = self.waiting.front()?.process;
        let own = self.servers.get(first).filter(|process| process.born().is_some())?;
        let candidates = self.waiting.iter().enumerate().filter_map(|(index, waiting)| {
            let process = self.servers.get(waiting.process)?;
            let is_same_server = waiting.process == first || !process.ran_beside(own);
            is_same_server.then_some((process.born()?, waiting.progress, index))
        });
        candidates.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., index)| index)
    }

    fn encode(
        &mut self,
        place: Place,
        scrape: &Scrape,
        instance: Option<&str>,
        start: Timestamp,
        time: Timestamp,
    ) {
        let mut report = |damage: Damage| self.ready.push_back(Err(damage.in_file(&place.file)));
        if let Some(payload) = encode::request(scrape, instance, start, time, &mut report) {
            let request = Request { signal: Signal::Metrics, encoding: Encoding::Protobuf, payload };
            self.ready.push_back(Ok(Record { request, place }));
        }
    }
}
