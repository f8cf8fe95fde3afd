//! Remembers the last point of each series.

use std::time::Duration;

use super::point::{Baseline, Break, Cumulative};
use crate::Timestamp;
use crate::hash::{HashMap, Seed};

pub const MAX_SERIES: usize = 10_000;

const SWEEP_EVERY: Duration = Duration::from_secs(60);

/// A digest, so that a series takes the same room however long its attributes are.
pub type SeriesId = [u8; 32];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InitialValue {
    Auto,
    Keep,
    Drop,
}

#[derive(Clone, Copy)]
pub enum PointOutcome {
    Delta,
    /// The total fell, so all of it is new.
    Reset,
    First,
    NoValue,
    OutOfOrder,
    NewBuckets,
    Untracked,
}

pub struct Tracker {
    initial: InitialValue,
    /// Zero for never.
    staleness: Duration,
    series: HashMap<SeriesId, TrackedSeries>,
    /// A series that starts from here on cannot have been sent before, by an earlier run or by this one.
    horizon: Option<Timestamp>,
    now: Timestamp,
    next_sweep: Timestamp,
    /// By outcome.
    tallies: [u64; 7],
}

struct TrackedSeries {
    baseline: Baseline,
    start: Timestamp,
    time: Timestamp,
    /// By our clock, which a sender's wrong one cannot move.
    heard: Timestamp,
}

impl Tracker {
    pub fn new(initial: InitialValue, staleness: Duration, seed: Seed) -> Self {
        let (now, next_sweep) = Default::default();
        Self { initial, staleness, series: seed.hash_map(), horizon: None, now, next_sweep, tallies: [0; 7] }
    }

    pub fn series(&self) -> usize {
        self.series.len()
    }

    pub fn tally(&self, outcome: PointOutcome) -> u64 {
        self.tallies.get(outcome as usize).copied().unwrap_or_default()
    }

    pub fn advance(&mut self, now: Timestamp, wall_time: Timestamp) {
        self.now = now;
        let horizon = self.horizon.get_or_insert(wall_time);
        if now >= self.next_sweep && !self.staleness.is_zero() {
            self.next_sweep = now + SWEEP_EVERY.min(self.staleness);
            for (_, stale) in self.series.extract_if(|_, series| series.heard + self.staleness < now) {
                *horizon = (*horizon).max(just_after(stale.start, wall_time));
            }
        }
    }

    /// Makes `point` a delta, if it can.
    pub fn convert(&mut self, id: SeriesId, point: &mut impl Cumulative) -> PointOutcome {
        let outcome = self.decide(id, point);
        if let Some(tally) = self.tallies.get_mut(outcome as usize) {
            *tally += 1;
        }
        outcome
    }

    fn decide(&mut self, id: SeriesId, point: &mut impl Cumulative) -> PointOutcome {
        if !point.has_value() {
            return PointOutcome::NoValue;
        }
        let (start, time) = point.times();
        let has_room = self.series.len() < MAX_SERIES || self.series.contains_key(&id);
        let Some(baseline) = point.baseline().filter(|_| has_room) else {
            self.horizon = self.horizon.max(Some(just_after(start, time)));
            return PointOutcome::Untracked;
        };
        let mut next = TrackedSeries { baseline, start, time, heard: self.now };
        let Some(last) = self.series.get_mut(&id) else {
            self.series.insert(id, next);
            let is_new = start.is_known() && Some(start) >= self.horizon && start != time;
            if self.initial == InitialValue::Drop || (self.initial == InitialValue::Auto && !is_new) {
                return PointOutcome::First;
            }
            point.begin_at(start);
            return PointOutcome::Delta;
        };
        let outcome = match point.subtract(&last.baseline) {
            Ok(()) => PointOutcome::Delta,
            Err(_) if time <= last.time => return PointOutcome::OutOfOrder,
            Err(Break::Fell) if self.initial == InitialValue::Drop => PointOutcome::First,
            Err(Break::Fell) => PointOutcome::Reset,
            Err(Break::NewBuckets) => PointOutcome::NewBuckets,
        };
        point.begin_at(last.time);
        next.baseline.keep_sum_of(&last.baseline);
        *last = next;
        outcome
    }
}

/// Never past `limit`, so that one wild start time cannot make every later series look old.
fn just_after(start: Timestamp, limit: Timestamp) -> Timestamp {
    (start + Duration::from_nanos(1)).min(limit)
}
