/// Why a call has no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unpriced {
    NoModel,
    UnknownModel,
    /// Others sell the model, but nothing says which of them, if any, served the call.
    UnknownHost,
    SelfHosted,
    InconsistentUsage,
}
