//! Agents that call one tool with the same arguments again and again.

use super::names::Name;
use super::traces::{Top, Trace, as_text};
use crate::genai::LOOP_REPEATS;
use crate::otlp::TraceId;

#[derive(serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ToolLoop {
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    trace_id: TraceId,
    pub tool: Name,
    pub repeats: u64,
}

#[derive(Default)]
pub struct Loops {
    pub count: u64,
    pub longest: Top<ToolLoop, 1000>,
}

impl Loops {
    pub fn add(&mut self, trace: &Trace) {
        let call_at = |index: usize| trace.nodes.get(index)?.span.tool.as_ref();
        // Two libraries may each wrap one call in a span.
        let outermost =
            trace.nodes.iter().filter(|node| node.parent.and_then(call_at) != node.span.tool.as_ref());
        let mut calls: Vec<_> = outermost.filter_map(|node| node.span.tool.as_ref()).collect();
        calls.sort();
        for same in calls.chunk_by(PartialEq::eq) {
            let repeats = same.len() as u64;
            if let Some((tool, _)) = same.first().filter(|_| repeats >= LOOP_REPEATS.into()) {
                self.count += 1;
                self.longest.offer(ToolLoop { trace_id: trace.id, tool: tool.clone(), repeats }, |found| {
                    found.repeats
                });
            }
        }
    }
}
