//! Gathers spans into traces, in bounded memory.

use std::collections::{BTreeSet, VecDeque};

use super::names::Name;
use super::outline::Outline;
use super::tree::{self, Node, Place};
use crate::hash::{HashMap, Seed};
use crate::otlp::TraceId;

/// Traces that may still get more spans.
pub struct OpenTraces {
    spans: HashMap<TraceId, Vec<(Place, Outline)>>,
    oldest_first: VecDeque<TraceId>,
    count: usize,
}

impl OpenTraces {
    pub fn new(seed: Seed) -> Self {
        Self { spans: seed.hash_map(), oldest_first: VecDeque::new(), count: 0 }
    }

    pub fn add(&mut self, id: TraceId, place: Place, outline: Outline) {
        let spans = self.spans.entry(id).or_insert_with(|| {
            self.oldest_first.push_back(id);
            Vec::with_capacity(1)
        });
        spans.push((place, outline));
        self.count += 1;
    }

    /// The oldest trace, while more than `most_spans` are open.
    pub fn close_beyond(&mut self, most_spans: usize) -> Option<Trace> {
        if self.count <= most_spans {
            return None;
        }
        let id = self.oldest_first.pop_front()?;
        let mut spans = self.spans.remove(&id)?;
        let received = spans.len();
        self.count -= received;
        // An exporter's retry, or a file given twice, sends a span again.
        let mut seen = BTreeSet::new();
        spans.retain(|(place, _)| place.id.is_none() || seen.insert((place.id, place.start, place.end)));
        Some(Trace { id, duplicates: received - spans.len(), nodes: tree::arrange(spans) })
    }
}

pub struct Trace {
    pub id: TraceId,
    pub nodes: Vec<Node<Outline>>,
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

impl Trace {
    pub fn summary(&self) -> Option<Summary> {
        let root = &self.nodes.first()?.span;
        let (start, end) = tree::extent(&self.nodes);
        let spans = || self.nodes.iter().map(|node| &node.span);
        let calls = || spans().filter_map(|span| span.call.as_deref());
        Some(Summary {
            trace_id: self.id,
            name: root.name.clone(),
            service: root.sender.service.clone(),
            start: tree::epoch_seconds(start),
            seconds: end.since(start).as_secs_f64(),
            spans: self.nodes.len(),
            error: spans().any(|span| span.failed),
            first_token: spans().filter_map(|span| span.wait).map(|wait| wait.seconds).reduce(f64::max),
            calls: calls().filter(|call| call.is_new).count() as u64,
            tokens: calls()
                .flat_map(|call| [call.input_tokens, call.output_tokens])
                .fold(0, u64::saturating_add),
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
