//! What the sampler holds of one trace, from its first span until its decision is forgotten.

use std::time::Duration;

use super::config::DecisionWait;
use super::decision::{Attribution, Decision};
use super::store::StoredSpans;
use super::summary::TraceSummary;
use crate::Timestamp;

pub struct Trace {
    pub summary: TraceSummary,
    pub arrivals: ArrivalTimes,
    pub stage: TraceStage,
}

pub enum TraceStage {
    Waiting(HeldSpans),
    /// The policies have voted, and the trace waits for the rest of its conversation.
    Evaluated {
        held: HeldSpans,
        /// The first policy that would keep this turn by itself.
        kept_by: Option<Attribution>,
    },
    Decided {
        decision: Decision,
        by: Option<Attribution>,
        was_cut: bool,
    },
}

#[derive(Default)]
pub struct HeldSpans {
    pub stored: StoredSpans,
    /// What discarding them would save: their size, and their part of their resources' and scopes'.
    pub bytes: u32,
}

/// When its spans came. The later times are in milliseconds after the first.
pub struct ArrivalTimes {
    pub first: Timestamp,
    latest: u32,
    root: u32,
}

const NO_ROOT: u32 = u32::MAX;

impl Trace {
    pub fn new(stage: TraceStage, now: Timestamp) -> Self {
        Self {
            summary: TraceSummary::default(),
            arrivals: ArrivalTimes { first: now, latest: 0, root: NO_ROOT },
            stage,
        }
    }
}

impl TraceStage {
    pub fn held_mut(&mut self) -> Option<&mut HeldSpans> {
        match self {
            Self::Waiting(held) | Self::Evaluated { held, .. } => Some(held),
            Self::Decided { .. } => None,
        }
    }
}

impl ArrivalTimes {
    /// Says whether this is the trace's first root span.
    pub fn add(&mut self, is_root: bool, now: Timestamp) -> bool {
        self.latest = (now.0.saturating_sub(self.first.0) / 1_000_000).min((NO_ROOT - 1).into()) as u32;
        let is_first_root = is_root && self.root == NO_ROOT;
        if is_first_root {
            self.root = self.latest;
        }
        is_first_root
    }

    /// How long this wait has been running.
    pub fn elapsed(&self, wait: DecisionWait, now: Timestamp) -> Option<Duration> {
        let start = match wait {
            DecisionWait::FirstSpan => 0,
            DecisionWait::Root => Some(self.root).filter(|&root| root != NO_ROOT)?,
            DecisionWait::Idle => self.latest,
        };
        Some(now.since(self.first + Duration::from_millis(start.into())))
    }
}
