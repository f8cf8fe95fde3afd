//! How a call ended, and what it cost.

use super::keys;
use crate::otlp::{Call, Span, StatusCode};

pub fn failed(span: &Span<'_>) -> bool {
    span.status.code == StatusCode::ERROR || span.attributes.contains(keys::ERROR_TYPE)
}

/// What a judged span adds to a total in US dollars: `genai_cost`'s figure, or else the one that it came with.
pub fn cost_of(span: &Span<'_>) -> Option<f64> {
    if span.notes.call == Call::Repeat || span.notes.resent {
        return None;
    }
    let stated =
        || span.attributes.get(keys::COST)?.as_number().filter(|cost| *cost > 0.0 && cost.is_finite());
    span.notes.cost.or_else(stated)
}
