//! Agents that call one tool with the same arguments again and again.

use super::names::{Name, name};
use super::traces::{Summary, Top, as_text};
use crate::Warning;
use crate::genai::LOOP_REPEATS;
use crate::otlp::TraceId;
use crate::trace_table::TraceRecord;
use crate::wording::counted;

#[derive(serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ToolLoop {
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    trace_id: TraceId,
    pub tool: Name,
    pub repeats: u64,
    /// Of the whole trace.
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Default, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ToolCallCounts {
    pub calls: u64,
    /// These could be part of a loop without anything showing it.
    pub without_arguments: u64,
}

#[derive(Default)]
pub struct Loops {
    pub count: u64,
    pub longest: Top<ToolLoop, 1000>,
    pub tool_calls: ToolCallCounts,
}

impl Loops {
    pub fn add(&mut self, record: &TraceRecord, summary: &Summary) {
        let Some(tools) = record.tools() else { return };
        self.tool_calls.calls += tools.count() as u64;
        self.tool_calls.without_arguments += tools.count_without_arguments() as u64;
        for found in tools.loops(LOOP_REPEATS) {
            let (tool, repeats) = (name(found.tool.as_bytes()), found.repeats.into());
            let found = ToolLoop { trace_id: summary.trace_id, tool, repeats, cost_usd: summary.cost_usd };
            self.count += 1;
            self.longest.offer(found, |found| found.repeats);
        }
    }

    pub fn note(&self) -> Option<Warning> {
        let ToolCallCounts { calls, without_arguments: unknown @ 1.. } = self.tool_calls else { return None };
        let message = format!(
            "loops cannot be judged for {unknown} of {}: their arguments were not recorded",
            counted(calls, "tool call")
        );
        Some(
            Warning::note("arguments_missing", "tool calls", message)
                .help("have the library record tool arguments, and inspect the data before it is redacted"),
        )
    }
}
