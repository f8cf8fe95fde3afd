//! What is remembered of one trace.

use super::description::{CallId, Description, MAX_CLOCK_SKEW, TimeRange};
use super::dimensions::{DimensionId, Label};
use super::small_map::SmallMap;
use super::tools::ToolCalls;
use crate::Timestamp;
use crate::otlp::SpanId;

// About what each part takes. Not `size_of`, which differs between targets while results must not.
const TRACE_BYTES: usize = 160;
const LINK_BYTES: usize = 24;
const DESCRIPTION_BYTES: usize = 270;
pub(super) const DETAIL_BYTES: usize = 96;

/// How far above a span its relatives are looked for. It also ends a cycle of parents.
const MAX_ANCESTORS: usize = 64;

/// How many calls that started before an item, and how many after, are compared with it.
const MAX_NEIGHBOURS: usize = 128;

pub struct TraceRecord {
    pub(super) last_seen: Timestamp,
    pub(super) bytes: usize,
    pub(super) is_about_model: bool,
    /// A model or a tool was called by an application, and not only served by an engine.
    pub(super) has_client_call: bool,
    /// None until the span without a parent has come.
    pub(super) root: SpanId,
    parents: SmallMap<SpanId, SpanId>,
    /// In the order of their start.
    pub(super) calls: Vec<Description>,
    details: Option<Box<TraceDetails>>,
}

/// What most traces lack.
#[derive(Default)]
pub(super) struct TraceDetails {
    /// Spans that add up the usage of calls, in the order of their arrival.
    pub sums: Vec<Description>,
    pub tools: ToolCalls,
    pub dimensions: SmallMap<(SpanId, DimensionId), Label>,
    /// Calls that both counted, and that are one if the first turns out to be beneath the second.
    pub unsettled: Vec<UnsettledPair>,
}

pub(super) struct UnsettledPair {
    pub inner: (SpanId, CallId),
    pub outer: (SpanId, CallId),
}

/// Where one span stands to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lineage {
    Beneath,
    Elsewhere,
    /// A span between them may be missing.
    Unknown,
}

impl TraceRecord {
    pub(super) fn new() -> Self {
        Self {
            last_seen: Timestamp::default(),
            bytes: TRACE_BYTES,
            is_about_model: false,
            has_client_call: false,
            root: SpanId::default(),
            parents: SmallMap::default(),
            calls: Vec::new(),
            details: None,
        }
    }

    pub(super) fn is_open_run(&self) -> bool {
        self.has_client_call && self.root.is_none()
    }

    /// Says whether the span has come before.
    #[inline]
    pub(super) fn link(&mut self, span: SpanId, parent: SpanId) -> bool {
        let is_new = !span.is_none() && self.parents.insert(span, parent);
        self.bytes += if is_new { LINK_BYTES } else { 0 };
        if is_new && parent.is_none() {
            self.root = span;
        }
        !is_new && !span.is_none()
    }

    pub fn parent_of(&self, span: SpanId) -> Option<SpanId> {
        self.parents.get(&span).copied()
    }

    /// `first` and the spans above it, up to the root or to one that has not come.
    pub(super) fn path_up(&self, first: SpanId) -> impl Iterator<Item = SpanId> {
        let ids = std::iter::successors(Some(first), |span| self.parent_of(*span));
        ids.take_while(|span| !span.is_none()).take(MAX_ANCESTORS)
    }

    /// Where the item whose parent is `inner_parent` stands to the span `outer`.
    pub(super) fn lineage(&self, inner_parent: SpanId, outer: SpanId) -> Lineage {
        let mut top = None;
        for span in self.path_up(inner_parent) {
            if span == outer {
                return Lineage::Beneath;
            }
            top = Some(span);
        }
        match top.filter(|top| !outer.is_none() && self.parent_of(*top).is_none()) {
            Some(missing) if !self.path_up(outer).any(|span| span == missing) => Lineage::Unknown,
            _ => Lineage::Elsewhere,
        }
    }

    /// The places in `calls` of those that started nearest to `start`.
    pub(super) fn neighbours(&self, start: Timestamp) -> std::ops::Range<usize> {
        let middle = self.calls.partition_point(|call| call.start <= start);
        middle.saturating_sub(MAX_NEIGHBOURS)..self.calls.len().min(middle + MAX_NEIGHBOURS)
    }

    /// Those that started in this time, whatever their hosts' clocks differ by.
    pub(super) fn calls_during(&self, period: TimeRange) -> &[Description] {
        let first = self.calls.partition_point(|call| call.start + MAX_CLOCK_SKEW < period.start);
        let end = self.calls.partition_point(|call| call.start <= period.end + MAX_CLOCK_SKEW);
        self.calls.get(first..end).unwrap_or_default()
    }

    pub(super) fn latest_sums(&self) -> impl Iterator<Item = &Description> {
        self.details().into_iter().flat_map(|details| details.sums.iter().rev().take(MAX_NEIGHBOURS))
    }

    pub(super) fn add(&mut self, description: Description) {
        self.bytes += DESCRIPTION_BYTES;
        if description.is_sum {
            self.details_mut().sums.push(description);
        } else if self.calls.is_empty() {
            self.calls = vec![description];
        } else {
            // In a huge trace, order matters less than not moving all its calls for each that comes early.
            let place = self.calls.partition_point(|call| call.start <= description.start);
            self.calls.insert(place.max(self.calls.len().saturating_sub(64 * MAX_NEIGHBOURS)), description);
        }
    }

    pub(super) fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.calls.iter().chain(self.details().into_iter().flat_map(|details| &details.sums))
    }

    /// Whether a call with counts of tokens ran within this time, or this time within it.
    pub fn has_usage_during(&self, start: Timestamp, end: Timestamp) -> bool {
        let nearby =
            self.calls.get(self.neighbours(start)).unwrap_or_default().iter().chain(self.latest_sums());
        nearby.filter(|own| !own.tokens.is_zero()).any(|own| own.period().is_nested(TimeRange { start, end }))
    }

    pub fn tools(&self) -> Option<&ToolCalls> {
        self.details().map(|details| &details.tools)
    }

    pub(super) fn details(&self) -> Option<&TraceDetails> {
        self.details.as_deref()
    }

    pub(super) fn details_mut(&mut self) -> &mut TraceDetails {
        self.details.get_or_insert_with(|| {
            self.bytes += 2 * DETAIL_BYTES;
            Box::default()
        })
    }
}
