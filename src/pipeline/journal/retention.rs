//! Works out when stored spans are no longer needed.
//!
//! Most traces are decided in about the order that they came, so most records go from the old end, at no
//! cost for each span. A trace that waits long holds all later records back. When they take up too much
//! room, a compaction reads them again and leaves only the spans that are still needed.

use std::collections::BTreeMap;
use std::ops::Range;

use super::decisions::DecisionLog;
use super::record::{RecordKind, Records};
use super::spans::{self, Retained};
use crate::pipeline::plan::Plan;
use crate::{Signal, Timestamp};

/// A compaction starts when the records are this much larger than twice what is needed.
const SLACK_BYTES: u64 = 32 << 20;

/// How much a compaction reads at a time, besides twice what has just been written.
const STEP_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub struct StoredSpans {
    pub arrived: Timestamp,
    /// No decision before this one is about a span that is in the record.
    pub decisions_before: u64,
    /// The place of its sampler in the traces pipeline.
    pub position: usize,
}

#[derive(Default)]
pub struct Retention {
    stored: BTreeMap<u64, StoredSpans>,
    /// No record before this key has a span that waits.
    first_waiting: u64,
    /// The keys that the current compaction has yet to read.
    compacting: Range<u64>,
    /// Records repeat resources that a sampler holds once, so what is needed can be more than what waits.
    bytes_after_compaction: u64,
    is_compacting: bool,
}

impl Retention {
    pub fn add(&mut self, key: u64, spans: StoredSpans) {
        self.stored.insert(key, spans);
    }

    pub fn oldest_decision_needed(&self) -> Option<u64> {
        self.stored.values().map(|spans| spans.decisions_before).min()
    }

    /// The key of the first record that may have a span which waits.
    pub fn first_waiting(&mut self, oldest_arrival: Option<Timestamp>, records: &Records) -> u64 {
        let mut later = self.stored.range(self.first_waiting..);
        let first = oldest_arrival.and_then(|oldest| later.find(|(_, spans)| spans.arrived >= oldest));
        self.first_waiting = first.map_or(records.range(RecordKind::Spans).end, |(&key, _)| key);
        self.first_waiting
    }

    pub fn delete_before(&mut self, first_needed: u64, records: &mut Records) {
        while let Some(oldest) = self.stored.first_entry().filter(|oldest| *oldest.key() < first_needed) {
            records.delete(oldest.remove_entry().0);
        }
    }

    /// The records that the compaction wants to read next, if there is one.
    pub fn next_to_compact(&mut self, waiting_bytes: u64, written_bytes: u64, records: &Records) -> Vec<u64> {
        let bytes = records.bytes(RecordKind::Spans);
        if self.compacting.is_empty() {
            if std::mem::take(&mut self.is_compacting) || bytes < self.bytes_after_compaction {
                self.bytes_after_compaction = bytes;
            }
            if bytes <= 2 * waiting_bytes.max(self.bytes_after_compaction) + SLACK_BYTES {
                return Vec::new();
            }
            (self.compacting, self.is_compacting) = (records.range(RecordKind::Spans), true);
        }
        let (mut keys, mut budget) = (Vec::new(), STEP_BYTES + 2 * written_bytes);
        for (&key, _) in self.stored.range(self.compacting.clone()) {
            if budget == 0 {
                self.compacting.start = key;
                return keys;
            }
            keys.push(key);
            budget = budget.saturating_sub(records.size(key));
        }
        self.compacting = 0..0;
        keys
    }

    /// Takes the spans that are done with out of a record, or deletes it. Says whether it is unchanged.
    pub fn compact(
        &mut self,
        (key, fields): (u64, &[u8]),
        decisions: &mut DecisionLog,
        plan: &mut Plan,
        records: &mut Records,
    ) -> bool {
        let Some(stored) = self.stored.get_mut(&key) else { return false };
        let sampler =
            plan.stages_of(Signal::Traces).nth(stored.position).and_then(|stage| stage.waiting_traces());
        // Without a sampler, the record goes as soon as its spans have been delivered.
        let Some(sampler) = sampler else { return true };
        let leaving = decisions.leaving();
        let is_needed = |id| sampler.is_waiting(id) || leaving.get(&id) >= Some(&stored.decisions_before);
        let Ok(retained) = spans::retain(fields, is_needed) else { return true };
        stored.decisions_before = stored.decisions_before.max(decisions.delivered);
        match retained {
            Retained::All => return true,
            Retained::Some(record) => records.write(key, record),
            Retained::None => {
                self.stored.remove(&key);
                records.delete(key);
            }
        }
        false
    }
}
