//! Where an engine's start-up went. Its spans nest, so only their self times may be compared.

use serde::Serialize;

use super::names::Name;
use super::traces::{OutlinedTrace, as_text};
use super::tree;
use crate::otlp::TraceId;

pub const MAX_STARTUPS: usize = 20;
const MAX_STEPS: usize = 1000;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Startup {
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    trace_id: TraceId,
    service: Name,
    start: f64,
    /// From the first span's start to the last one's end.
    pub seconds: f64,
    /// Each before its children.
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Step {
    pub name: Name,
    depth: usize,
    offset: f64,
    seconds: f64,
    pub self_seconds: f64,
}

impl Startup {
    pub fn of(trace: &OutlinedTrace) -> Option<Self> {
        let spans = trace.nodes.iter().filter(|node| node.span.is_startup);
        let nodes = tree::arrange(spans.map(|node| (node.place, &node.span)).collect());
        let service = nodes.first()?.span.sender.service.clone();
        let (start, end) = tree::extent(&nodes);
        let steps = nodes.iter().zip(tree::self_seconds(&nodes)).map(|(node, self_seconds)| Step {
            name: node.span.name.clone(),
            depth: node.depth,
            offset: node.place.start.since(start).as_secs_f64(),
            seconds: node.place.seconds(),
            self_seconds,
        });
        Some(Self {
            trace_id: trace.id,
            service,
            start: tree::epoch_seconds(start),
            seconds: end.since(start).as_secs_f64(),
            steps: steps.take(MAX_STEPS).collect(),
        })
    }
}
