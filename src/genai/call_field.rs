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
    /// A time that only an engine knows.
    EngineLatency,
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
