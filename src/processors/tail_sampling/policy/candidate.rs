//! What policies are told about a trace.

use std::ops::Add;

use super::super::slab::Handle;
use super::super::summary::{Salt, TraceSummary};
use crate::Timestamp;
use crate::otlp::TraceId;
use crate::probability::Draw;

/// A trace, or a late part of one, that policies are asked about.
#[derive(Clone, Copy)]
pub struct Candidate<'t> {
    pub id: TraceId,
    /// A small number that no other waiting trace has.
    pub handle: Handle,
    pub summary: &'t TraceSummary,
    /// The same, unless `summary` is of a late part.
    pub whole: &'t TraceSummary,
    pub draw: Draw,
    /// The salt that `draw` goes by.
    pub salt: Salt,
    pub occasion: Occasion,
    /// The time that budgets go by.
    pub at: Timestamp,
    pub size: TraceSize,
    /// What a keep would send: these spans, and any turns of their conversation that would follow them.
    pub cost: TraceSize,
    pub budget: Budget,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The trace's wait is not over.
    Waiting,
    Due,
    /// Spans have come after the policies voted.
    Late,
}

/// What a limiter is to do with a trace's cost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Budget {
    /// Pay if there is enough, and refuse if not.
    Ask,
    /// Pay nothing: an earlier policy keeps it, under `sample_on_first_match`.
    Spare,
    /// Pay even if that takes a debt: a limiter has let its conversation in.
    Owed,
}

#[derive(Clone, Copy, Default)]
pub struct TraceSize {
    pub spans: u32,
    pub bytes: u32,
}

/// What came of the policies' votes on one candidate.
#[derive(Clone, Copy)]
pub struct Spending {
    /// The spans that will be sent.
    pub spans: u32,
    /// Whether they would be, whatever their luck.
    pub is_certain: bool,
    /// The policy that is told this has kept them, or kept their conversation.
    pub is_own: bool,
    pub at: Timestamp,
}

impl<'t> Candidate<'t> {
    pub fn new(
        id: TraceId,
        handle: Handle,
        summary: &'t TraceSummary,
        salt: Salt,
        occasion: Occasion,
        at: Timestamp,
    ) -> Self {
        let (draw, size) = (summary.draw(id, salt), TraceSize::of(summary));
        Self {
            id,
            handle,
            summary,
            whole: summary,
            draw,
            salt,
            occasion,
            at,
            size,
            cost: size,
            budget: Budget::Ask,
        }
    }
}

impl TraceSize {
    pub fn of(summary: &TraceSummary) -> Self {
        Self { spans: summary.spans, bytes: summary.bytes }
    }
}

/// Saturates.
impl Add for TraceSize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { spans: self.spans.saturating_add(other.spans), bytes: self.bytes.saturating_add(other.bytes) }
    }
}
