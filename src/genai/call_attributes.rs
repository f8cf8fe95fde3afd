//! What a span in the standard vocabulary says about a model call.

use super::call_field::CallField;
use super::dialects::{is_engine, is_framework};
use super::key_index::KeyInfo;
use super::read::token_count;
use crate::otlp::{Call, Span, SpanKind, StatusCode, Text, Value};

/// Token counts. `input` includes both cache counts, and `output` includes `reasoning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
    pub reasoning: Option<u64>,
}

impl Usage {
    pub fn is_known(self) -> bool {
        self.input.is_some() || self.output.is_some()
    }

    pub fn total(self) -> u64 {
        self.input.unwrap_or(0).saturating_add(self.output.unwrap_or(0))
    }

    /// What is left of a span's usage without what other spans have reported.
    pub fn share(self, call: Call) -> Option<Self> {
        match call {
            Call::Counted => Some(self),
            Call::FurtherChoice => Some(Self { input: None, cache_read: None, cache_write: None, ..self }),
            Call::Unjudged | Call::None | Call::Repeat => None,
        }
    }
}

/// Who recorded a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Side {
    #[default]
    Client,
    /// A gateway, or another server that calls a model in its turn.
    Server,
    /// The server that ran the model.
    Engine,
}

/// Reads both generations of the conventions and their older names. Other dialects need `genai` first.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallAttributes<'a> {
    pub operation: Option<Text<'a>>,
    pub provider: Option<Text<'a>>,
    pub request_model: Option<Text<'a>>,
    pub response_model: Option<Text<'a>>,
    pub response_id: Option<Text<'a>>,
    /// An engine's name for the request: a string or an int.
    pub request_id: Option<Value<'a>>,
    /// As the span states it, repeated or not.
    pub usage: Usage,
    pub side: Side,
    /// What an earlier pipeline found.
    pub(super) marked: Option<Call>,
}

impl<'a> CallAttributes<'a> {
    pub fn of(span: &Span<'a>) -> Self {
        let side = if span.kind == SpanKind::SERVER { Side::Server } else { Side::Client };
        let mut facts = Self { side, ..Self::default() };
        let mut is_estimated = false;
        for (key, value) in span.attributes.iter() {
            match KeyInfo::call_field_of(key) {
                Some(CallField::EstimatedTokens) => is_estimated = true,
                Some(field) => facts.read(field, value),
                None => {}
            }
        }
        if span.status.code == StatusCode::ERROR && is_estimated {
            facts.usage = Usage::default();
        }
        // A request that an engine refused has no latency to know it by.
        if facts.request_id.is_some()
            && span.kind != SpanKind::CLIENT
            && facts.provider.is_some_and(|provider| is_engine(provider))
        {
            facts.side = Side::Engine;
        }
        facts
    }

    fn read(&mut self, field: CallField, value: Value<'a>) {
        let name = || value.as_text().filter(|name| !name.is_empty());
        let usage = &mut self.usage;
        match field {
            CallField::Operation => self.operation = name(),
            CallField::Provider => self.provider = name().or(self.provider),
            CallField::System => self.provider = self.provider.or(name().filter(|name| !is_framework(name))),
            CallField::RequestModel => self.request_model = name(),
            CallField::ResponseModel => self.response_model = name(),
            CallField::ResponseId => self.response_id = name(),
            CallField::RequestId => self.request_id = Some(value),
            CallField::InputTokens => usage.input = token_count(value).or(usage.input),
            CallField::PromptTokens => usage.input = usage.input.or(token_count(value)),
            CallField::OutputTokens => usage.output = token_count(value).or(usage.output),
            CallField::CompletionTokens => usage.output = usage.output.or(token_count(value)),
            CallField::CacheReadTokens => usage.cache_read = token_count(value),
            CallField::CacheWriteTokens => usage.cache_write = token_count(value).or(usage.cache_write),
            CallField::RepeatMark => self.marked = marked(value),
            CallField::ReasoningTokens => usage.reasoning = token_count(value),
            CallField::EngineLatency => self.side = Side::Engine,
            _ => {}
        }
    }

    /// The model that answered, or else the one asked for.
    pub fn model(&self) -> Option<Text<'a>> {
        self.response_model.or(self.request_model)
    }

    /// Whether the span is one request to a model, and not an agent, a tool or a step.
    pub fn is_model_call(&self) -> bool {
        const OPERATIONS: [&str; 5] =
            ["chat", "embeddings", "text_completion", "generate_content", "realtime_inference"];
        self.side == Side::Engine
            || self.operation.is_some_and(|own| OPERATIONS.iter().any(|operation| own == operation))
    }

    /// What the span that these facts are of adds to totals, once [`Calls`](super::Calls) has judged it.
    /// A call that reports no usage gives an empty one.
    pub fn counted(&self, span: &Span<'_>) -> Option<Usage> {
        self.usage.share(span.notes.call).filter(|_| !span.notes.resent)
    }
}

/// The value of `spansieve.repeat` for a span with this part in the count.
pub fn repeat_mark(call: Call) -> Option<&'static str> {
    match call {
        Call::Repeat => Some("all"),
        Call::FurtherChoice => Some("input"),
        Call::Unjudged | Call::None | Call::Counted => None,
    }
}

fn marked(mark: Value<'_>) -> Option<Call> {
    [Call::Repeat, Call::FurtherChoice].into_iter().find(|call| repeat_mark(*call) == mark.as_str())
}
