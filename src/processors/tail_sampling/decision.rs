//! What a policy answers, and what becomes of a trace.

use std::num::NonZeroU64;

use crate::probability::{Draw, Randomness, Threshold, Weight};

/// A policy's answer. The order is from the most likely keep to the least, so the sampler takes the least
/// of its policies' votes, and an `and` takes the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vote {
    Always,
    /// The trace is within this share of the traces that arrive.
    Chance(Threshold),
    /// Kept, with a probability that nobody knows.
    Unweighted,
    /// Not kept, but a trace just like it could be.
    Unlucky,
    #[default]
    Never,
}

impl Vote {
    pub fn certain(matches: bool) -> Self {
        if matches { Self::Always } else { Self::Never }
    }

    pub fn by_chance(share: Threshold, draw: Draw) -> Self {
        if draw.is_within(share) { Self::Chance(share) } else { Self::Unlucky }
    }

    pub fn unweighted(keeps: bool) -> Self {
        if keeps { Self::Unweighted } else { Self::Unlucky }
    }

    pub fn keeps(self) -> bool {
        self < Self::Unlucky
    }

    /// A threshold cannot describe the traces that another one leaves.
    pub fn negated(self) -> Self {
        match self {
            Self::Always => Self::Never,
            Self::Never => Self::Always,
            _ => Self::unweighted(!self.keeps()),
        }
    }

    pub fn decision(self, draw: impl FnOnce() -> Draw) -> Decision {
        match self {
            Self::Always => Decision::Sampled(Weight::AsItCame),
            Self::Chance(share) => Decision::Sampled(draw().weight(share)),
            Self::Unweighted => Decision::Sampled(Weight::Unknown),
            Self::Unlucky | Self::Never => Decision::NotSampled,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Sampled(Weight),
    /// No policy matched. A late span is still kept if it matches one by itself.
    NotSampled,
    /// A `drop` policy matched, or the trace was too large. That is final.
    Dropped,
}

/// The first policy that kept a trace, or the one that dropped it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Attribution {
    pub policy: u16,
    /// If that is a `composite`, the sub-policy that was charged.
    pub sub_policy: Option<u16>,
}

impl Attribution {
    /// No policy has matched the trace, and its conversation has kept it.
    pub const CONVERSATION: Self = Self { policy: u16::MAX, sub_policy: None };
}

/// What the policies say together.
#[derive(Clone, Copy, Default)]
pub struct Evaluation {
    pub vote: Vote,
    pub is_dropped: bool,
    pub by: Option<Attribution>,
}

/// The version of the saved form, which later releases must go on reading.
const LAYOUT: u8 = 1;

impl Decision {
    /// The Collector's word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampled(_) => "sampled",
            Self::NotSampled => "not_sampled",
            Self::Dropped => "dropped",
        }
    }

    pub fn is_sampled(self) -> bool {
        matches!(self, Self::Sampled(_))
    }

    /// The form for the journal: the layout, a number for the kind of decision, and then threshold, randomness
    /// and the conversation that is kept for certain, each in 8 bytes with the least first.
    pub fn save(self, kept_conversation: Option<NonZeroU64>) -> [u8; 32] {
        let (kind, threshold, randomness) = match self {
            Self::NotSampled => (0, 0, 0),
            Self::Dropped => (1, 0, 0),
            Self::Sampled(Weight::AsItCame) => (2, 0, 0),
            Self::Sampled(Weight::Unknown) => (3, 0, 0),
            Self::Sampled(Weight::Chance { threshold, randomness, is_trace_id }) => {
                (4 + u8::from(is_trace_id), threshold.to_bits(), randomness.to_bits())
            }
        };
        let words = [threshold, randomness, kept_conversation.map_or(0, NonZeroU64::get)];
        let mut bytes = [LAYOUT, kind].into_iter().chain(words.into_iter().flat_map(u64::to_le_bytes));
        std::array::from_fn(|_| bytes.next().unwrap_or(0))
    }

    pub fn load(saved: &[u8; 32]) -> Option<(Self, Option<NonZeroU64>)> {
        let [LAYOUT, kind, words @ ..] = saved else { return None };
        let (&[threshold, randomness, conversation], _) = words.as_chunks() else { return None };
        let decision = match kind {
            0 => Self::NotSampled,
            1 => Self::Dropped,
            2 => Self::Sampled(Weight::AsItCame),
            3 => Self::Sampled(Weight::Unknown),
            4 | 5 => Self::Sampled(Weight::Chance {
                threshold: Threshold::from_bits(u64::from_le_bytes(threshold)),
                randomness: Randomness::from_bits(u64::from_le_bytes(randomness)),
                is_trace_id: *kind == 5,
            }),
            _ => return None,
        };
        Some((decision, NonZeroU64::new(u64::from_le_bytes(conversation))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_saved_form_stays_as_it_is() {
        let (threshold, randomness) = (Threshold::parse("c").unwrap(), Randomness::from_bits(0xd0 << 48 | 7));
        let chance = Decision::Sampled(Weight::Chance { threshold, randomness, is_trace_id: false });
        let saved = hex::encode(chance.save(NonZeroU64::new(9)));
        assert_eq!(saved, "0104000000000000c000070000000000d0000900000000000000000000000000");

        let others =
            [Weight::AsItCame, Weight::Unknown, Weight::Chance { threshold, randomness, is_trace_id: true }];
        let others = others.map(Decision::Sampled);
        for decision in [chance, Decision::NotSampled, Decision::Dropped].into_iter().chain(others) {
            assert_eq!(
                Decision::load(&decision.save(NonZeroU64::new(9))),
                Some((decision, NonZeroU64::new(9)))
            );
        }
    }
}
