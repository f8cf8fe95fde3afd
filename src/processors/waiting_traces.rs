//! What the journal needs of a processor that holds spans until their trace is decided.

use crate::Timestamp;
use crate::otlp::TraceId;

pub trait WaitingTraces {
    /// When the first span of the oldest undecided trace came.
    fn oldest_arrival(&self) -> Option<Timestamp>;

    /// Whether the trace is undecided. A turn that waits for its conversation is.
    fn is_waiting(&self, id: TraceId) -> bool;

    fn waiting_bytes(&self) -> usize;

    /// Remembers a decision of an earlier run, for late spans, and counts nothing. It replaces an earlier
    /// decision for the same trace.
    fn restore(&mut self, decision: &SavedDecision, now: Timestamp);
}

/// A decision, in a form that does not depend on the config, the seed or the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SavedDecision {
    pub trace_id: TraceId,
    /// Also true on a dry run.
    pub spans_leave: bool,
    /// What the sampler needs for late spans. The first byte is the version of its layout.
    pub detail: [u8; 32],
}
