//! The outlines of each trace's spans, for as long as the table of traces has the trace.

use std::collections::BTreeSet;

use super::names::Name;
use super::outline::Outline;
use super::spend::Spend;
use super::tree::{self, Node, Place};
use crate::otlp::TraceId;

/// A trace that may still get more spans.
#[derive(Default)]
pub struct OpenTrace {
    pub spans: Vec<(Place, Outline)>,
    pub spends: Vec<Spend>,
}

impl OpenTrace {
    pub fn close(self, id: TraceId) -> OutlinedTrace {
        let Self { mut spans, spends } = self;
        // An exporter's retry, or a file given twice, sends a span again.
        let (received, mut seen) = (spans.len(), BTreeSet::new());
        spans.retain(|(place, _)| place.id.is_none() || seen.insert((place.id, place.start, place.end)));
        OutlinedTrace { id, duplicates: received - spans.len(), nodes: tree::arrange(spans), spends }
    }
}

pub struct OutlinedTrace {
    pub id: TraceId,
    pub nodes: Vec<Node<Outline>>,
    pub spends: Vec<Spend>,
    pub duplicates: usize,
}

/// One line of a list of traces.
#[derive(Clone, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Summary {
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub trace_id: TraceId,
    pub name: Name,
    pub service: Name,
    pub start: f64,
    pub seconds: f64,
    pub spans: usize,
    pub error: bool,
    /// The longest wait, if the trace has several.
    pub first_token: Option<f64>,
    pub calls: u64,
    pub tokens: u64,
    pub cost_usd: Option<f64>,
}

pub fn as_text<S: serde::Serializer>(id: &TraceId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

impl OutlinedTrace {
    pub fn summary(&self) -> Option<Summary> {
        let root = &self.nodes.first()?.span;
        let (start, end) = tree::extent(&self.nodes);
        let spans = || self.nodes.iter().map(|node| &node.span);
        let calls = || self.spends.iter();
        Some(Summary {
            trace_id: self.id,
            name: root.name.clone(),
            service: root.sender.service.clone(),
            start: tree::epoch_seconds(start),
            seconds: end.since(start).as_secs_f64(),
            spans: self.nodes.len(),
            error: spans().any(|span| span.failed),
            first_token: spans().filter_map(|span| span.wait).map(|wait| wait.seconds).reduce(f64::max),
            calls: calls().filter(|call| call.is_call).count() as u64,
            tokens: calls().map(Spend::tokens).fold(0, u64::saturating_add),
            cost_usd: calls().filter_map(|call| call.cost).reduce(|sum, cost| sum + cost),
        })
    }
}

/// The few items that rank highest. Of equals, the earlier stays.
pub struct Top<T, const N: usize>(Vec<T>);

impl<T, const N: usize> Default for Top<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const N: usize> Top<T, N> {
    pub fn offer<R: PartialOrd>(&mut self, item: T, rank: impl Fn(&T) -> R) {
        let place = self.0.partition_point(|other| rank(other) >= rank(&item));
        self.0.insert(place, item);
        self.0.truncate(N);
    }

    pub fn into_vec(self) -> Vec<T> {
        self.0
    }
}
