//! Reads the journal that an earlier pipeline has left: the head, the decisions, the processors' state,
//! and then the spans.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::head::{self, Head};
use super::record::{self, RecordKind, Unreadable};
use super::retention::StoredSpans;
use super::spans::{self, SpansHeader};
use super::state::StateRecord;
use super::{Journal, JournalError, decisions, placement};
use crate::otlp::{Arena, Batch, TraceId};
use crate::pipeline::stage::Phase;
use crate::{Pipeline, Signal};

/// How many keys the host is asked for at a time.
const KEYS_A_ROUND: usize = 256;

pub struct Recovery {
    unread: VecDeque<Range<u64>>,
    head: Option<Head>,
    has_read_head: bool,
    /// What a head that is not whole gives as its version.
    claimed_version: u8,
    /// Whether the spans of a trace are done with, by the sampler's place and the decision's number.
    settled: BTreeMap<(TraceId, Option<usize>, u64), bool>,
    error: Option<JournalError>,
}

impl Recovery {
    pub fn new() -> Self {
        Self {
            unread: head::KEYS.map(|key| key..key + 1).into(),
            head: None,
            has_read_head: false,
            claimed_version: 0,
            settled: BTreeMap::new(),
            error: None,
        }
    }

    /// Only the first decision after the spans came is about them.
    fn is_done_with(&self, id: TraceId, sampler: Option<usize>, decisions_before: u64) -> bool {
        let mut later = self.settled.range((id, sampler, decisions_before)..=(id, sampler, u64::MAX));
        later.next().is_some_and(|(_, is_done)| *is_done)
    }
}

impl Pipeline {
    /// The keys to read next. When there are none, the recovery is over.
    pub(super) fn next_to_recover(&mut self) -> Result<Vec<u64>, JournalError> {
        let Some(Journal { recovery: slot, records, decisions, .. }) = &mut self.journal else {
            return Ok(Vec::new());
        };
        let Some(recovery) = slot else { return Ok(Vec::new()) };
        if recovery.unread.is_empty() && !std::mem::replace(&mut recovery.has_read_head, true) {
            if let Some(head) = &recovery.head {
                recovery.unread.extend(head.ranges.iter().cloned());
                let kinds = RecordKind::ALL.into_iter().skip(1);
                kinds.zip(&head.ranges).for_each(|(kind, range)| records.continue_at(kind, range.end));
                (decisions.made, decisions.delivered) = (head.decisions_made, head.decisions_delivered);
                self.clock.resume_at(head.now);
            } else if recovery.claimed_version > record::VERSION {
                recovery.error = Some(JournalError::LaterVersion(recovery.claimed_version));
            }
        }
        if let Some(error) = &recovery.error {
            return Err(error.clone());
        }
        let keys: Vec<_> = recovery.unread.iter_mut().flatten().take(KEYS_A_ROUND).collect();
        recovery.unread.retain(|range| !range.is_empty());
        if keys.is_empty() {
            *slot = None;
        }
        Ok(keys)
    }

    pub(super) fn recover_record(&mut self, key: u64, stored: &[u8]) {
        let Some(kind) = RecordKind::of(key) else { return };
        let result = record::open(key, stored).and_then(|fields| match kind {
            RecordKind::Head => self.recover_head(fields),
            RecordKind::Decisions => self.recover_decisions(key, fields),
            RecordKind::State => self.recover_state(key, fields),
            RecordKind::Spans => self.recover_spans(key, fields),
        });
        let Some(Journal { recovery: Some(recovery), records, damaged_records, .. }) = &mut self.journal
        else {
            return;
        };
        match result {
            Ok(true) => records.found(key, stored),
            Ok(false) => records.delete(key),
            Err(Unreadable::LaterVersion(version)) => {
                recovery.error = Some(JournalError::LaterVersion(version))
            }
            Err(Unreadable::Damaged) => {
                *damaged_records += 1;
                records.delete(key);
                if kind == RecordKind::Head {
                    recovery.claimed_version =
                        recovery.claimed_version.max(record::version(stored).unwrap_or(0));
                }
            }
        }
    }

    /// This and the three below say whether the record is still needed.
    fn recover_head(&mut self, fields: &[u8]) -> Result<bool, Unreadable> {
        let Some(Journal { recovery: Some(recovery), .. }) = &mut self.journal else { return Ok(true) };
        recovery.head = Some(Head::decode(fields)?);
        Ok(true)
    }

    fn recover_decisions(&mut self, key: u64, fields: &[u8]) -> Result<bool, Unreadable> {
        let stored = decisions::decode(fields)?;
        for run in stored.chunk_by(|a, b| a.sampler == b.sampler) {
            let position = run
                .first()
                .and_then(|first| placement::successor(&self.stages(Signal::Traces), first.sampler));
            let Some(Journal { recovery: Some(recovery), decisions, .. }) = &mut self.journal else { break };
            let mut sampler = position
                .and_then(|position| self.plan.stages_of(Signal::Traces).nth(position)?.waiting_traces());
            for decisions::StoredDecision { number, decision, .. } in run {
                let is_done = !decision.spans_leave || *number < decisions.delivered;
                recovery.settled.insert((decision.trace_id, position, *number), is_done);
                sampler.iter_mut().for_each(|sampler| sampler.restore(decision, self.clock.now()));
            }
        }
        self.journal.iter_mut().for_each(|journal| journal.decisions.found(key, &stored));
        Ok(true)
    }

    fn recover_state(&mut self, key: u64, fields: &[u8]) -> Result<bool, Unreadable> {
        let state = StateRecord::decode(fields)?;
        let Some(index) = placement::heir(&self.plan.stages, state.processor) else { return Ok(false) };
        if let (Some(journal), Some(stage)) = (&mut self.journal, self.plan.stages.get(index)) {
            journal.state.found(&stage.id, state.key, key, &mut journal.records);
        }
        let arena = Arena::default();
        let (mut run, plan) = self.run(&arena, Phase::Running);
        plan.stages.get_mut(index).into_iter().for_each(|stage| run.restore(stage, state.key, state.bytes));
        Ok(true)
    }

    /// The spans meet the sampler and what follows it. Of the processors before it, they meet only the
    /// redaction, and only if they have not been redacted.
    fn recover_spans(&mut self, key: u64, fields: &[u8]) -> Result<bool, Unreadable> {
        let (header, mut groups) = (SpansHeader::decode(fields)?, spans::decode(fields)?);
        let stages = self.stages(Signal::Traces);
        let sampler = placement::successor(&stages, header.sampler);
        let next = || stages.iter().position(|stage| stage.id.as_bytes() == header.next_processor);
        let position = sampler.or_else(next).unwrap_or(stages.len());
        let has_pipeline = self.plan.chain(Signal::Traces).is_ok();

        let Some(journal) = &mut self.journal else { return Ok(true) };
        let Some(recovery) = &mut journal.recovery else { return Ok(true) };
        let SpansHeader { arrived, decisions_before, .. } = header;
        groups.for_each_scope(|_, _, spans| {
            spans.retain(|span| !recovery.is_done_with(span.trace_id, sampler, decisions_before));
        });
        let batch = Batch::Traces(groups);
        if batch.count() == 0 {
            return Ok(false);
        }
        if !has_pipeline {
            recovery.error = Some(JournalError::NoTracesPipeline);
            return Ok(true);
        }
        journal.retention.add(key, StoredSpans { arrived, decisions_before, position });
        journal.recovered_spans += batch.count();
        self.counts.receive_again(batch.count(), fields.len());

        let arena = Arena::default();
        let (mut run, plan) = self.run(&arena, Phase::Recovering { arrived, sampler });
        let stages = plan.stages_of(Signal::Traces).enumerate().filter_map(|(own, stage)| {
            (own >= position || (!header.is_redacted && stage.declarations.redaction.is_some()))
                .then_some(stage)
        });
        run.through(stages, batch, fields.len());
        Ok(true)
    }
}
