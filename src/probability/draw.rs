//! Sampling a share of what arrives, whatever earlier samplers have done.

use super::{Carried, Randomness, Threshold, TraceState};
use crate::otlp::TraceId;

/// A trace's luck. It is spread evenly over the traces that arrive, so a share of them can be kept by it.
#[derive(Clone, Copy)]
pub struct Draw {
    luck: Randomness,
    /// The earlier sampler's threshold.
    earlier: Threshold,
    /// What later samplers will take for the trace's randomness.
    randomness: Randomness,
    is_trace_id: bool,
}

/// What a kept span's `tracestate` is to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// It was kept for certain.
    AsItCame,
    Chance {
        threshold: Threshold,
        randomness: Randomness,
        /// If so, no `rv` is needed.
        is_trace_id: bool,
    },
    /// Nobody knows the probability, so `th` is erased.
    Unknown,
}

impl Draw {
    /// From the trace's `rv`; or its id, if an earlier sampler has gone by that; or else from `hash`.
    pub fn new(carried: Carried, id: TraceId, hash: impl FnOnce() -> Randomness) -> Self {
        let of_id = Randomness::of_trace_id(&id.0);
        let (randomness, is_trace_id) = match (carried.randomness, carried.threshold) {
            (Some(randomness), _) => (randomness, false),
            (None, Some(threshold)) if !id.is_none() && threshold.keeps(of_id) => (of_id, true),
            _ => return Self::of_hash(carried, hash()),
        };
        let earlier = carried.threshold.filter(|own| own.keeps(randomness)).unwrap_or(Threshold::ALWAYS);
        Self { luck: earlier.rescale(randomness), earlier, randomness, is_trace_id }
    }

    /// With randomness of our own, which takes the place of any that the trace has.
    pub fn of_hash(carried: Carried, luck: Randomness) -> Self {
        let earlier = carried.threshold.unwrap_or(Threshold::ALWAYS);
        Self { luck, earlier, randomness: earlier.lift(luck), is_trace_id: false }
    }

    /// `share` is relative to what arrives.
    pub fn is_within(self, share: Threshold) -> bool {
        share.keeps(self.luck)
    }

    /// For a trace that is within `share`.
    pub fn weight(self, share: Threshold) -> Weight {
        let Self { earlier, randomness, is_trace_id, .. } = self;
        match share {
            Threshold::ALWAYS => Weight::AsItCame,
            _ => Weight::Chance { threshold: earlier.times(share), randomness, is_trace_id },
        }
    }
}

impl Weight {
    /// The new `tracestate`, if it changes. One that is not valid never does.
    pub fn write_into(self, header: &[u8]) -> Option<String> {
        let state = TraceState::parse(header)?;
        let own = Carried::of_span(state).unwrap_or_default();
        let carried = match self {
            Self::AsItCame => return None,
            Self::Unknown => own.threshold.map(|_| Carried { threshold: None, ..own })?,
            // No sampler can make a span more likely than an earlier one has.
            Self::Chance { threshold, randomness, is_trace_id } => Carried {
                randomness: (!is_trace_id).then_some(randomness),
                threshold: own.threshold.filter(|own| own.keeps(randomness)).max(Some(threshold)),
            },
        };
        Some(carried.write_into(state))
    }
}
