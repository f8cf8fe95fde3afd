//! The samplers' decisions. They tell the next run which spans are done with, and what to do with a
//! span that comes late.

use std::collections::{BTreeMap, VecDeque};

use super::record::{self, RecordKind, Records, Unreadable};
use crate::otlp::TraceId;
use crate::otlp::wire::{Reader, Writer};
use crate::processors::SavedDecision;

/// The latest record is written again with each new decision, until it has about a disk page.
const RECORD_BYTES: usize = 3500;

/// As many as a sampler remembers by default.
const KEPT_DECISIONS: u64 = 100_000;

const FIRST_NUMBER: u32 = 1;
/// Applies to the decisions after it.
const SAMPLER: u32 = 2;
/// The trace id, 1 if its spans leave or else 0, and the sampler's detail without its trailing zeros.
const DECISION: u32 = 3;

#[derive(Default)]
pub struct DecisionLog {
    /// How many have ever been made, which is the number of the next.
    pub made: u64,
    /// The spans of the decisions before this one are with the next component.
    pub delivered: u64,
    /// The later decisions that let spans leave, by number.
    undelivered: VecDeque<(u64, TraceId)>,
    /// The latest of those for each trace. Only a compaction needs it, so it is brought up to date then.
    leaving: BTreeMap<TraceId, u64>,
    /// The number of the first decision that `leaving` has not seen.
    leaving_until: u64,
    /// The key of each record, and the number of the decision after its last.
    stored: VecDeque<(u64, u64)>,
    open: Option<OpenRecord>,
    next_trim: u64,
}

struct OpenRecord {
    key: u64,
    bytes: Vec<u8>,
    sampler: String,
    is_written: bool,
}

pub struct StoredDecision<'r> {
    pub number: u64,
    pub sampler: &'r [u8],
    pub decision: SavedDecision,
}

impl DecisionLog {
    pub fn add(&mut self, sampler: &str, decision: &SavedDecision, records: &mut Records) {
        if self.open.as_ref().is_some_and(|open| open.bytes.len() >= RECORD_BYTES) {
            self.write(records);
            self.open = None;
        }
        let open = self.open.get_or_insert_with(|| {
            let (key, mut bytes) =
                (records.new_key(RecordKind::Decisions), record::begin(RECORD_BYTES + 256));
            bytes.put_varint(FIRST_NUMBER, self.made);
            self.stored.push_back((key, self.made));
            OpenRecord { key, bytes, sampler: String::new(), is_written: false }
        });
        if open.sampler != sampler {
            sampler.clone_into(&mut open.sampler);
            open.bytes.put_bytes(SAMPLER, sampler.as_bytes());
        }
        let used = decision.detail.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        open.bytes.put_message::<1>(DECISION, |out| {
            out.extend_from_slice(&decision.trace_id.0);
            out.push(decision.spans_leave.into());
            out.extend_from_slice(decision.detail.get(..used).unwrap_or_default());
        });
        open.is_written = false;
        self.note(self.made, decision);
        self.made += 1;
    }

    /// Notes a record of an earlier run.
    pub fn found(&mut self, key: u64, decisions: &[StoredDecision<'_>]) {
        self.stored.push_back((key, 0));
        decisions.iter().for_each(|stored| self.note(stored.number, &stored.decision));
    }

    fn note(&mut self, number: u64, decision: &SavedDecision) {
        if let Some((_, end)) = self.stored.back_mut() {
            *end = number.saturating_add(1);
        }
        if decision.spans_leave && number >= self.delivered {
            self.undelivered.push_back((number, decision.trace_id));
        }
    }

    pub fn write(&mut self, records: &mut Records) {
        if let Some(open) = self.open.as_mut().filter(|open| !open.is_written) {
            records.write(open.key, open.bytes.clone());
            open.is_written = true;
        }
    }

    pub fn confirm(&mut self, delivered: u64) {
        self.delivered = delivered;
        while let Some((number, id)) = self.undelivered.pop_front_if(|(number, _)| *number < delivered) {
            if self.leaving.get(&id) == Some(&number) {
                self.leaving.remove(&id);
            }
        }
    }

    /// The traces whose spans may not have been delivered yet, each with the number of its latest decision.
    pub fn leaving(&mut self) -> &BTreeMap<TraceId, u64> {
        let new = self.undelivered.partition_point(|(number, _)| *number < self.leaving_until);
        for &(number, id) in self.undelivered.range(new..) {
            self.leaving.insert(id, number);
            self.leaving_until = number.saturating_add(1);
        }
        &self.leaving
    }

    /// Deletes old decisions, now and then. Those from `needed` on say what became of stored spans.
    pub fn trim(&mut self, records: &mut Records, needed: impl FnOnce() -> Option<u64>) {
        if self.made < self.next_trim {
            return;
        }
        self.next_trim = self.made + KEPT_DECISIONS / 10;
        let needed = needed().unwrap_or(u64::MAX).min(self.made.saturating_sub(KEPT_DECISIONS));
        while let Some((key, _)) = self.stored.pop_front_if(|(_, end)| *end <= needed) {
            records.delete(key);
        }
    }
}

pub fn decode(fields: &[u8]) -> Result<Vec<StoredDecision<'_>>, Unreadable> {
    let (mut decisions, mut reader) = (Vec::new(), Reader::new(fields));
    let (mut number, mut sampler) = (0, &[][..]);
    while let Some(tag) = reader.tag()? {
        match tag.number() {
            FIRST_NUMBER => number = reader.varint(tag)?,
            SAMPLER => sampler = reader.bytes(tag)?,
            DECISION => {
                let decision = decode_decision(reader.bytes(tag)?).ok_or(Unreadable::Damaged)?;
                decisions.push(StoredDecision { number, sampler, decision });
                number = number.saturating_add(1);
            }
            _ => drop(reader.skip(tag)?),
        }
    }
    Ok(decisions)
}

fn decode_decision(bytes: &[u8]) -> Option<SavedDecision> {
    let (id, rest) = bytes.split_first_chunk()?;
    let (leaves, used) = rest.split_first()?;
    let mut decision = SavedDecision { trace_id: TraceId(*id), spans_leave: *leaves != 0, detail: [0; _] };
    decision.detail.get_mut(..used.len())?.copy_from_slice(used);
    Some(decision)
}
