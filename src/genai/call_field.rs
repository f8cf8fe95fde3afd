/// What an attribute says about a model call or a tool call. Each dialect lists its own keys for these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallField {
    Operation,
    Provider,
    /// The provider, unless the span has [`Provider`](Self::Provider).
    System,
    RequestModel,
    ResponseModel,
    ResponseId,
    /// An engine's name for the request.
    RequestId,
    InputTokens,
    /// The input, unless the span has [`InputTokens`](Self::InputTokens).
    PromptTokens,
    OutputTokens,
    /// The output, unless the span has [`OutputTokens`](Self::OutputTokens).
    CompletionTokens,
    CacheReadTokens,
    CacheWriteTokens,
    ReasoningTokens,
    /// On a failed call, this shows that the counts are the library's guess, which no provider billed.
    EstimatedTokens,
    /// If true, a gateway answered from its own cache, and no provider billed the counts.
    CacheHit,
    /// How many choices the request asked for.
    ChoiceCount,
    /// An engine's spans that have the same value in one trace are stages of one request.
    RequestGroup,
    /// Made up by a dialect, to pair a log record with a span where the library gives them no common id.
    PairingId,
    /// A count that an earlier spansieve moved aside, on a repeat.
    Repeated(CountKind),
    /// A count that `genai` moved aside, because it cannot be true.
    ImplausibleTokens,
    /// A key that is named like a count, and that no dialect reads.
    UnreadTokens,
    ErrorType,
    FinishReasons,
    /// A time that only an engine knows.
    EngineLatency,
    TimeToFirstToken,
    TimeToFirstChunk,
    TimeInQueue,
    /// What an earlier spansieve found.
    RepeatMark,
    /// Says what kind of span this is, and has this word for a tool's.
    ToolKind(&'static str),
    ToolName,
    ToolCallId,
    /// The name, on a span that something else shows to be a tool's.
    LibraryToolName,
    ToolArguments,
    /// The arguments, unless the span has [`ToolArguments`](Self::ToolArguments).
    LibraryToolArguments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CountKind {
    Input,
    Output,
    CacheRead,
    CacheWrite,
    Reasoning,
}

impl CountKind {
    pub const ALL: [Self; 5] =
        [Self::Input, Self::Output, Self::CacheRead, Self::CacheWrite, Self::Reasoning];
}

impl CallField {
    pub fn count_kind(self) -> Option<CountKind> {
        Some(match self {
            Self::InputTokens | Self::PromptTokens => CountKind::Input,
            Self::OutputTokens | Self::CompletionTokens => CountKind::Output,
            Self::CacheReadTokens => CountKind::CacheRead,
            Self::CacheWriteTokens => CountKind::CacheWrite,
            Self::ReasoningTokens => CountKind::Reasoning,
            _ => return None,
        })
    }
}
