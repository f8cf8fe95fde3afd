//! The spans of one trace, arranged by their parents.

use std::collections::BTreeMap;

use crate::otlp::{Span, SpanId, Timestamp};

/// What places a span in its trace.
#[derive(Clone, Copy)]
pub struct Place {
    pub id: SpanId,
    pub parent: SpanId,
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Place {
    pub fn of(span: &Span<'_>) -> Self {
        Self { id: span.span_id, parent: span.parent_span_id, start: span.start_time, end: span.end_time }
    }

    pub fn seconds(self) -> f64 {
        self.end.since(self.start).as_secs_f64()
    }
}

pub struct Node<T> {
    pub span: T,
    pub place: Place,
    /// The parent's index, which is lower than this node's.
    pub parent: Option<usize>,
    pub depth: usize,
    /// It names a parent that the trace does not hold.
    pub is_orphan: bool,
}

/// Orders spans as a waterfall does: each before its children, and siblings by their start.
pub fn arrange<T>(mut spans: Vec<(Place, T)>) -> Vec<Node<T>> {
    spans.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    let ids = spans.iter().enumerate().filter(|(_, (place, _))| !place.id.is_none());
    let index_of: BTreeMap<_, _> = ids.map(|(index, (place, _))| (place.id, index)).collect();
    let mut children = vec![Vec::new(); spans.len()];
    let mut roots = Vec::new();
    for (index, (place, _)) in spans.iter().enumerate() {
        index_of
            .get(&place.parent)
            .and_then(|&parent| children.get_mut(parent))
            .unwrap_or(&mut roots)
            .push(index);
    }

    let mut unplaced: Vec<_> = spans.into_iter().map(Some).collect();
    let mut nodes = Vec::with_capacity(unplaced.len());
    let mut stack = Vec::new();
    // No root leads to spans whose parents form a ring, so every span gets its turn after the roots.
    for root in roots.into_iter().chain(0..unplaced.len()) {
        stack.push((root, None, 0));
        while let Some((index, parent, depth)) = stack.pop() {
            let Some((place, span)) = unplaced.get_mut(index).and_then(Option::take) else { continue };
            let below = children.get(index).into_iter().flatten().rev();
            stack.extend(below.map(|&child| (child, Some(nodes.len()), depth + 1)));
            let is_orphan = !place.parent.is_none() && !index_of.contains_key(&place.parent);
            nodes.push(Node { span, place, parent, depth, is_orphan });
        }
    }
    nodes
}

/// When the first span starts and the last one ends. Unknown times are left out.
pub fn extent<T>(nodes: &[Node<T>]) -> (Timestamp, Timestamp) {
    let start = nodes.iter().map(|node| node.place.start).filter(|time| time.is_known()).min();
    let end = nodes.iter().map(|node| node.place.end).max().unwrap_or_default();
    (start.unwrap_or(end), end)
}

/// For each node, the seconds during which none of its children ran.
pub fn self_seconds<T>(nodes: &[Node<T>]) -> Vec<f64> {
    // Children come in the order of their starts, so what they cover so far ends at one time.
    let mut gaps: Vec<_> = nodes.iter().map(|node| (0.0, node.place)).collect();
    for node in nodes {
        if let Some((idle, rest)) = node.parent.and_then(|parent| gaps.get_mut(parent)) {
            *idle += node.place.start.min(rest.end).since(rest.start).as_secs_f64();
            rest.start = rest.start.max(node.place.start).max(node.place.end);
        }
    }
    gaps.into_iter().map(|(idle, rest)| idle + rest.seconds()).collect()
}

pub fn epoch_seconds(time: Timestamp) -> f64 {
    time.since(Timestamp(0)).as_secs_f64()
}
