//! Tells which process a scrape is of, and whether two processes are two servers or one that restarted.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use super::scrape::Scrape;
use crate::Timestamp;

/// Past this, the process that was first seen longest ago is forgotten.
const MAX_PROCESSES: usize = 1000;

/// Some clients work their start time out anew for each scrape, from a boot time in whole seconds that wavers.
const START_TIME_JITTER: Duration = Duration::from_secs(2);

/// The position, among all scrapes, of a process's first.
pub type ProcessId = u64;

#[derive(Default)]
pub struct Servers {
    processes: BTreeMap<ProcessId, Process>,
    scrapes_seen: u64,
}

pub struct Process {
    id: ProcessId,
    last_seen: u64,
    /// Unknown if its pages do not say.
    pub start: Timestamp,
    first_created: Option<Timestamp>,
    /// It was running at this time.
    pub last_created: Timestamp,
    /// None until its first scrape is released.
    server: Option<ScrapedServer>,
    /// The time given to its first scrape, and the highest progress of those that have been released.
    pub released: Option<(Timestamp, f64)>,
}

#[derive(Clone)]
struct ScrapedServer {
    /// None for a server that has no other beside it.
    name: Option<Arc<str>>,
    has_restarted: bool,
}

impl Servers {
    pub fn identify(&mut self, scrape: &Scrape) -> ProcessId {
        self.scrapes_seen += 1;
        let known = self.processes.values().rev().find(|process| process.wrote(scrape));
        let id = known.map_or(self.scrapes_seen, |process| process.id);
        if known.is_none() && self.processes.len() == MAX_PROCESSES {
            self.processes.pop_first();
        }
        let process = self.processes.entry(id).or_insert(Process {
            id,
            last_seen: id,
            start: scrape.process_start,
            first_created: None,
            last_created: Timestamp::default(),
            server: None,
            released: None,
        });
        process.last_seen = self.scrapes_seen;
        process.first_created = process.first_created.or(scrape.first_created);
        process.last_created = process.last_created.max(scrape.last_created);
        id
    }

    pub fn has_several_processes(&self) -> bool {
        self.processes.len() > 1
    }

    pub fn get(&self, id: ProcessId) -> Option<&Process> {
        self.processes.get(&id)
    }

    pub fn get_mut(&mut self, id: ProcessId) -> Option<&mut Process> {
        self.processes.get_mut(&id)
    }

    /// The name of the server that a process belongs to. A process continues a server whose own has
    /// ended, if there is one.
    pub fn name(&mut self, id: ProcessId) -> Option<Arc<str>> {
        let process = self.get(id)?;
        if let Some(server) = &process.server {
            return server.name.clone();
        }
        let others = || self.processes.values().filter(|other| other.id != id);
        let ended = others().find_map(|other| {
            let server = other.server.as_ref().filter(|server| !server.has_restarted)?;
            (!other.ran_beside(process)).then(|| (other.id, server.name.clone()))
        });
        let (predecessor, name) = ended.unzip();
        let has_company = others().any(|other| other.ran_beside(process));
        let name = name.unwrap_or_else(|| process.born().filter(|_| has_company).map(name_by_start));

        if let Some(server) = predecessor.and_then(|id| self.get_mut(id)?.server.as_mut()) {
            server.has_restarted = true;
        }
        self.get_mut(id)?.server = Some(ScrapedServer { name: name.clone(), has_restarted: false });
        name
    }
}

impl Process {
    /// None if its pages do not say, so that it may be several processes.
    pub fn born(&self) -> Option<Timestamp> {
        Some(self.start).filter(|start| start.is_known()).or(self.first_created)
    }

    /// Each was scraped after the other, or each made a series after the other had started.
    pub fn ran_beside(&self, other: &Self) -> bool {
        let outlived = |a: &Self, b: &Self| b.born().is_some_and(|born| a.last_created.max(a.start) > born);
        (self.last_seen > other.id && other.last_seen > self.id)
            || (outlived(self, other) && outlived(other, self))
    }

    fn wrote(&self, scrape: &Scrape) -> bool {
        let gap = Duration::from_nanos(self.start.0.abs_diff(scrape.process_start.0));
        let is_jitter = gap <= START_TIME_JITTER && !(2..998).contains(&gap.subsec_millis());
        is_jitter && self.first_created.zip(scrape.first_created).is_none_or(|(own, other)| own == other)
    }
}

fn name_by_start(start: Timestamp) -> Arc<str> {
    format!("started {}", humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_nanos(start.0))).into()
}
