/// What became of a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// No policy matched. A late span can still earn a keep of its own.
    #[default]
    NotKept,
    /// A `drop` policy matched, or the trace was too large. That is final.
    Vetoed,
}

impl Fate {
    /// The Collector's word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kept => "sampled",
            Self::NotKept => "not_sampled",
            Self::Vetoed => "dropped",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Verdict {
    pub fate: Fate,
    /// The index of the first policy that kept the trace, or of the one that vetoed it.
    pub policy: Option<u16>,
    /// If that is a `composite`, the index of the sub-policy that was charged.
    pub sub_policy: Option<u16>,
}
