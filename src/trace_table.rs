//! One table of recent traces, which all processors share.
//!
//! It holds each trace's parent links, its model and tool calls, and the values of dimensions. A span is
//! classified once, by [`TraceTable::classify`], and later processors read the answer in its notes.
//!
//! Each model call counts once, by these rules (`join.rs` has the details):
//!
//! 1. Items with the same id describe one call, unless their input counts differ.
//! 2. So do a span and one beneath it whose counts agree.
//! 3. So do items of two scopes, if one lies within the other's time and their counts are equal.
//! 4. A sum, such as an agent's, is a repeat if calls lie beneath it. If it came first, they are.
//!
//! The library that first reports a call's tokens is counted, since its span may have left before another
//! arrives.

mod ancestors;
mod call;
mod classify;
mod description;
mod dimensions;
mod join;
mod possible_repeats;
mod provisional;
mod recent_traces;
mod remainder;
mod small_map;
mod tools;
mod trace;

use std::time::Duration;

pub use self::call::{Call, CallId, Calls, Library};
use self::dimensions::Dimensions;
pub use self::dimensions::{DimensionId, Label, Lookup};
use self::possible_repeats::PossibleRepeats;
pub use self::provisional::{Provisional, USUAL_DELAY};
use self::recent_traces::RecentTraces;
pub use self::trace::TraceRecord;
use crate::hash::Seed;
use crate::otlp::TraceId;
use crate::{Counter, Timestamp, Warning};

pub struct TraceTable {
    traces: RecentTraces,
    pub calls: Calls,
    dimensions: Dimensions,
    possible_repeats: PossibleRepeats,
    /// Traces that have left, if someone reads them. Their calls stay until then.
    departed: Option<Vec<(TraceId, TraceRecord)>>,
}

impl TraceTable {
    pub fn new(seed: Seed) -> Self {
        Self {
            traces: RecentTraces::new(seed),
            calls: Calls::new(seed),
            dimensions: Dimensions::new(seed),
            possible_repeats: PossibleRepeats::default(),
            departed: None,
        }
    }

    pub fn get(&self, id: TraceId) -> Option<&TraceRecord> {
        self.traces.get(id)
    }

    pub fn is_about_model(&self, id: TraceId) -> bool {
        self.get(id).is_some_and(|trace| trace.is_about_model)
    }

    pub fn mark_about_model(&mut self, id: TraceId, now: Timestamp) {
        if !id.is_none() && !self.is_about_model(id) {
            self.make_room(now);
            self.traces.update(id, now, |trace| trace.is_about_model = true);
        }
    }

    /// Keeps every trace for at least this long after its latest span, as far as the budget allows.
    pub fn keep_for(&mut self, idle: Duration) {
        self.traces.keep_for(idle);
    }

    /// Counts memory that is kept elsewhere for as long as the trace is here.
    pub fn charge(&mut self, id: TraceId, bytes: usize, now: Timestamp) {
        self.traces.update(id, now, |trace| trace.bytes += bytes);
    }

    /// Has the traces that leave wait for [`read_departed`](Self::read_departed).
    pub fn keep_departed(&mut self) {
        self.departed.get_or_insert_default();
    }

    /// Shows each trace that has left, or at the end of the input every trace, for the last time.
    pub fn read_departed(&mut self, at_end: bool, mut read: impl FnMut(TraceId, &TraceRecord, &Self)) {
        let mut departed = self.departed.as_mut().map(std::mem::take).unwrap_or_default();
        departed.iter().for_each(|(id, trace)| read(*id, trace, self));
        if at_end {
            self.traces.iter().for_each(|(id, trace)| read(id, trace, self));
            departed.extend(self.traces.drain());
        }
        departed.iter().for_each(|(_, trace)| trace.descriptions().for_each(|own| self.calls.release(own)));
    }

    /// Calls that were in traces that the budget had no room for.
    pub fn calls_forgotten(&self) -> u64 {
        self.traces.evictions.calls
    }

    pub fn count(&self, rows: &mut Vec<Counter>) {
        self.traces.count(rows);
    }

    pub fn diagnose(&self, warnings: &mut Vec<Warning>) {
        warnings.extend(self.traces.warning());
        self.possible_repeats.diagnose(&self.calls, warnings);
    }

    fn make_room(&mut self, now: Timestamp) {
        while let Some((id, trace)) = self.traces.remove_due(now) {
            match &mut self.departed {
                Some(departed) => departed.push((id, trace)),
                None => trace.descriptions().for_each(|own| self.calls.release(own)),
            }
        }
    }
}
