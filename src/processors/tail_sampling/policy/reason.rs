//! Why a policy matches nothing.

use super::super::seen_attributes::SeenAttributes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MissCause {
    KeyNeverSeen,
    WrongType,
    OutOfRange,
    NoSuchValue,
    NoBudget,
    Vetoed,
}

impl MissCause {
    pub fn name(self) -> &'static str {
        match self {
            Self::KeyNeverSeen => "key_never_seen",
            Self::WrongType => "wrong_type",
            Self::OutOfRange => "out_of_range",
            Self::NoSuchValue => "no_such_value",
            Self::NoBudget => "no_budget",
            Self::Vetoed => "vetoed",
        }
    }
}

pub struct Inquiry<'i> {
    pub seen: &'i SeenAttributes,
    /// How many traces in a row the policy has missed.
    pub traces: u64,
    /// Whether the question is why it stopped matching, and not why it never did.
    pub matched_before: bool,
}

pub enum Why {
    /// By chance alone, there could well be no match yet.
    TooEarly,
    /// Some spans did match: in traces that are waiting, or that this policy was not asked about.
    SpansMatched,
    Because(MissReason),
}

pub struct MissReason {
    pub cause: MissCause,
    pub evidence: String,
    pub help: String,
}

impl MissReason {
    pub fn new(cause: MissCause, evidence: impl Into<String>, help: impl Into<String>) -> Self {
        Self { cause, evidence: evidence.into(), help: help.into() }
    }
}

impl Why {
    pub fn because(cause: MissCause, evidence: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Because(MissReason::new(cause, evidence, help))
    }
}
