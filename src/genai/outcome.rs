//! How a call ended, and what it cost.

use super::keys;
use crate::otlp::{Attributes, Notes, Span, StatusCode};

pub fn failed(span: &Span<'_>) -> bool {
    span.status.code == StatusCode::ERROR || span.attributes.contains(keys::ERROR_TYPE)
}

/// What a classified span adds to the cost of its trace, in US dollars.
pub fn cost_of(span: &Span<'_>) -> Option<f64> {
    added_cost(&span.notes, &span.attributes)
}

/// `genai_cost`'s figure, or else the one that the item came with. On a repeat, only an earlier spansieve's
/// figure is no repeat too.
pub(super) fn added_cost(notes: &Notes, attributes: &Attributes<'_>) -> Option<f64> {
    let stated = || {
        let is_own = !notes.share.is_repeat || notes.share.is_counted || notes.share.was_marked;
        let cost = is_own.then(|| attributes.get(keys::COST))??;
        cost.as_number().filter(|cost| *cost > 0.0 && cost.is_finite())
    };
    if notes.resent { None } else { notes.cost.or_else(stated) }
}
