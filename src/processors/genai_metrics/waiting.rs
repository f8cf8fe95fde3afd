//! Charges that wait for a span above their call, which usually ends and arrives later.

use std::time::Duration;

use hashlink::LinkedHashMap;

use super::charge::Charge;
use crate::Timestamp;
use crate::hash::{RandomState, Seed};
use crate::otlp::TraceId;
use crate::trace_table::{DimensionId, Provisional, TraceTable, USUAL_DELAY};

/// About 100 MB. Past this, those of the trace that has been idle longest stop waiting.
const MAX_CHARGES: usize = 300_000;

pub struct WaitingCharges {
    /// The traces that were least recently seen come first, each with when that was.
    traces: LinkedHashMap<TraceId, (Timestamp, Vec<Charge>), RandomState>,
    /// Those with nothing above them, for which an application's span of the call may still come.
    unattached: Provisional<Charge>,
    count: usize,
    wait: Duration,
}

impl WaitingCharges {
    pub fn new(wait: Duration, seed: Seed) -> Self {
        let (traces, unattached) =
            (LinkedHashMap::with_hasher(seed.hasher()), Provisional::new(wait.min(USUAL_DELAY)));
        Self { traces, unattached, count: 0, wait }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn add(&mut self, charge: Charge, now: Timestamp) {
        self.count += 1;
        if charge.above.is_none() {
            return self.unattached.push(charge.call, charge, now);
        }
        let (last_seen, charges) =
            self.traces.entry(charge.trace_id).or_insert_with(|| (now, Vec::with_capacity(1)));
        *last_seen = now;
        charges.push(charge);
    }

    /// Takes out the charges of a trace that need no further span, now that it has more.
    pub fn update(
        &mut self,
        id: TraceId,
        dimensions: &[DimensionId],
        table: &TraceTable,
        now: Timestamp,
        done: &mut Vec<Charge>,
    ) {
        let (Some((last_seen, charges)), Some(trace)) = (self.traces.to_back(&id), table.get(id)) else {
            return;
        };
        let before = done.len();
        *last_seen = now;
        done.extend(charges.extract_if(.., |charge| {
            trace.parent_of(charge.above).is_some() && !charge.look_up(dimensions, table)
        }));
        self.count -= done.len() - before;
        if charges.is_empty() {
            self.traces.remove(&id);
        }
    }

    /// Takes out the charges that have waited long enough, if there are any.
    pub fn take_due(&mut self, now: Timestamp, draining: bool) -> Option<Vec<Charge>> {
        let mut done = Vec::new();
        while let Some((_, charge)) = self.unattached.pop_due(now, draining) {
            done.push(charge);
        }
        while let Some((_, (last_seen, _))) = self.traces.front()
            && (draining || now.since(*last_seen) >= self.wait || self.count - done.len() > MAX_CHARGES)
        {
            done.extend(self.traces.pop_front().into_iter().flat_map(|(_, (_, charges))| charges));
        }
        self.count -= done.len();
        (!done.is_empty()).then_some(done)
    }
}
