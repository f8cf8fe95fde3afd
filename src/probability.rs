//! OpenTelemetry's probability sampling: the threshold `th` and the randomness `rv` that samplers write
//! into a span's `tracestate`, and the weight that follows from them.

mod carrier;
mod draw;
mod threshold;
mod trace_state;

pub use self::carrier::Carried;
pub use self::draw::{Draw, Weight};
pub use self::threshold::{Randomness, Threshold};
pub use self::trace_state::TraceState;
use crate::otlp::{LogRecord, Span};

/// How many spans this one stands for: 10 if it was sampled at 10%, and 1 if it has no valid threshold.
#[inline]
pub fn adjusted_count(span: &Span<'_>) -> f64 {
    if span.trace_state.is_empty() {
        return 1.0;
    }
    TraceState::parse(span.trace_state).and_then(Carried::of_span).map_or(1.0, Carried::adjusted_count)
}

/// How many log records this one stands for.
pub fn adjusted_count_of_log(record: &LogRecord<'_>) -> f64 {
    Carried::of_log(&record.attributes).map_or(1.0, Carried::adjusted_count)
}
