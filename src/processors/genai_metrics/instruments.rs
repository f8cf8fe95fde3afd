//! The metrics that are derived, and their names in each generation of the conventions.

use crate::genai::{Conventions, metric_names};

/// What is measured. Several can share a name, and then differ in [`Instrument::label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    InputTokens,
    OutputTokens,
    EmbeddingsInputTokens,
    Duration,
    EmbeddingsDuration,
    TimeToFirstChunk,
    ServerDuration,
    TimeToFirstToken,
    TimePerOutputToken,
    TimeInQueue,
    InputCount,
    OutputCount,
    CacheReadCount,
    CacheWriteCount,
    ReasoningCount,
    CacheReads,
    CacheWrites,
    Cost,
    FinishReasons,
    UnpricedCalls,
    ToolLoops,
    ToolDuration,
    AgentDuration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modality {
    Unknown,
    Text,
    Audio,
    Image,
}

impl Modality {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Text => "text",
            Self::Audio => "audio",
            Self::Image => "image",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstrumentKind {
    Histogram(BucketSet),
    Count,
    Amount,
}

/// A set of bucket boundaries. Each is the advised one, and then goes on upward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BucketSet {
    Tokens,
    Duration,
    FirstToken,
    PerToken,
    Agent,
}

impl BucketSet {
    pub const ALL: [Self; 5] = [Self::Tokens, Self::Duration, Self::FirstToken, Self::PerToken, Self::Agent];

    /// The key that sets them, and the default.
    pub fn setting(self) -> (&'static str, Vec<f64>) {
        match self {
            Self::Tokens => ("tokens", (0..14).map(|power| f64::from(1 << (2 * power))).collect()),
            Self::Duration => ("duration", (0..18).map(|power| f64::from(1 << power) / 100.0).collect()),
            Self::FirstToken => (
                "time_to_first_token",
                vec![
                    0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5,
                    10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 120.0, 300.0,
                ],
            ),
            Self::Agent => {
                let seconds = (0..13).map(|power| f64::from(1 << power) / 10.0);
                (
                    "agent_duration",
                    seconds.chain([900.0, 1800.0, 3600.0, 7200.0, 14400.0, 43200.0, 86400.0]).collect(),
                )
            }
            Self::PerToken => (
                "time_per_output_token",
                vec![0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.5, 5.0, 10.0],
            ),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instrument {
    pub name: &'static str,
    pub description: &'static str,
    pub unit: &'static str,
    pub kind: InstrumentKind,
    /// A label that all its series have.
    pub label: Option<(&'static str, &'static str)>,
    pub has_modality: bool,
}

impl Measure {
    /// None if these conventions have no such metric.
    pub fn instrument(self, conventions: Conventions) -> Option<Instrument> {
        use Conventions::{Genai0_1 as New, V1_41 as Old};
        let histogram = |name, description, buckets| {
            let unit = if buckets == BucketSet::Tokens { "{token}" } else { "s" };
            Instrument {
                name,
                description,
                unit,
                kind: InstrumentKind::Histogram(buckets),
                label: None,
                has_modality: false,
            }
        };
        let count = |name, description, unit| Instrument {
            name,
            description,
            unit,
            kind: InstrumentKind::Count,
            label: None,
            has_modality: false,
        };
        let tokens = |name| histogram(name, "Tokens of one call", BucketSet::Tokens);
        let duration = |name| histogram(name, "Duration of a call to a model", BucketSet::Duration);
        let first_chunk = |name| histogram(name, "Time to the first chunk of a stream", BucketSet::Duration);
        let used = |name| Instrument { has_modality: true, ..count(name, "Tokens used", "{token}") };
        let usage = |kind| tokens("gen_ai.client.token.usage").with("gen_ai.token.type", kind);
        let cached = |kind| {
            count("spansieve.gen_ai.cached_tokens", "Input tokens read from or written to a cache", "{token}")
                .with("gen_ai.token.type", kind)
        };
        let server = |(name, description), buckets| histogram(name, description, buckets);
        Some(match (self, conventions) {
            (Self::InputTokens, Old) => usage("input"),
            (Self::OutputTokens, Old) => usage("output"),
            (Self::Duration, Old) => duration("gen_ai.client.operation.duration"),
            (Self::TimeToFirstChunk, Old) => first_chunk("gen_ai.client.operation.time_to_first_chunk"),

            (Self::InputTokens, New) => tokens("gen_ai.client.inference.operation.input_tokens"),
            (Self::OutputTokens, New) => tokens("gen_ai.client.inference.operation.output_tokens"),
            (Self::EmbeddingsInputTokens, New) => tokens("gen_ai.client.embeddings.operation.input_tokens"),
            (Self::Duration, New) => duration("gen_ai.client.inference.duration"),
            (Self::EmbeddingsDuration, New) => duration("gen_ai.client.embeddings.duration"),
            (Self::TimeToFirstChunk, New) => first_chunk("gen_ai.client.inference.time_to_first_chunk"),
            (Self::InputCount, New) => used("gen_ai.client.inference.usage.input_tokens"),
            (Self::OutputCount, New) => used("gen_ai.client.inference.usage.output_tokens"),
            (Self::CacheReadCount, New) => used("gen_ai.client.inference.usage.cache_read.input_tokens"),
            (Self::CacheWriteCount, New) => used("gen_ai.client.inference.usage.cache_write.input_tokens"),
            (Self::ReasoningCount, New) => {
                count("gen_ai.client.inference.usage.reasoning.output_tokens", "Tokens used", "{token}")
            }
            (Self::InputCount | Self::OutputCount | Self::ReasoningCount, Old) => return None,
            (Self::CacheReadCount | Self::CacheWriteCount, Old) => return None,
            (Self::EmbeddingsInputTokens | Self::EmbeddingsDuration, Old) => return None,

            (Self::ServerDuration, _) => server(metric_names::REQUEST_DURATION, BucketSet::Duration),
            (Self::TimeToFirstToken, _) => server(metric_names::TIME_TO_FIRST_TOKEN, BucketSet::FirstToken),
            (Self::TimePerOutputToken, _) => server(metric_names::TIME_PER_OUTPUT_TOKEN, BucketSet::PerToken),
            (Self::TimeInQueue, _) => histogram(
                "spansieve.gen_ai.time_in_queue",
                "Time in an engine's queue",
                BucketSet::FirstToken,
            ),
            (Self::CacheReads, _) => cached("cache_read"),
            (Self::CacheWrites, _) => cached("cache_write"),
            (Self::Cost, _) => Instrument {
                kind: InstrumentKind::Amount,
                ..count("spansieve.gen_ai.cost", "Cost of calls", "{USD}")
            },
            (Self::FinishReasons, _) => {
                count("spansieve.gen_ai.finish_reasons", "Why generation ended", "{choice}")
            }
            (Self::UnpricedCalls, _) => {
                count("spansieve.gen_ai.unpriced_calls", "Calls with tokens and no cost", "{call}")
            }
            (Self::ToolDuration, _) => {
                histogram("gen_ai.execute_tool.duration", "Duration of a tool call", BucketSet::Duration)
            }
            (Self::AgentDuration, _) => histogram(
                "gen_ai.invoke_agent.duration",
                "Duration of an agent's or a workflow's run",
                BucketSet::Agent,
            ),
            (Self::ToolLoops, _) => {
                count("spansieve.gen_ai.tool_loops", "One tool call repeated in a trace", "{loop}")
            }
        })
    }

    /// Whether it is about tokens or cost, which wait for their dimensions, and not about time.
    pub fn is_usage(self) -> bool {
        use Measure::*;
        let is_count =
            matches!(self, InputCount | OutputCount | CacheReadCount | CacheWriteCount | ReasoningCount);
        is_count
            || matches!(
                self,
                InputTokens
                    | OutputTokens
                    | EmbeddingsInputTokens
                    | CacheReads
                    | CacheWrites
                    | Cost
                    | UnpricedCalls
            )
    }

    pub const ALL: [Self; 23] = [
        Self::InputTokens,
        Self::OutputTokens,
        Self::EmbeddingsInputTokens,
        Self::Duration,
        Self::EmbeddingsDuration,
        Self::TimeToFirstChunk,
        Self::ServerDuration,
        Self::TimeToFirstToken,
        Self::TimePerOutputToken,
        Self::TimeInQueue,
        Self::InputCount,
        Self::OutputCount,
        Self::CacheReadCount,
        Self::CacheWriteCount,
        Self::ReasoningCount,
        Self::CacheReads,
        Self::CacheWrites,
        Self::Cost,
        Self::FinishReasons,
        Self::UnpricedCalls,
        Self::ToolLoops,
        Self::ToolDuration,
        Self::AgentDuration,
    ];
}

impl Instrument {
    fn with(self, key: &'static str, value: &'static str) -> Self {
        Self { label: Some((key, value)), ..self }
    }
}
