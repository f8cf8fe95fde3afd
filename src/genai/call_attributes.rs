//! What the attributes of a span or a log record say about a model call or a tool call.

use bstr::ByteSlice;

use super::call_field::{CallField, CountKind};
use super::call_item::CallItem;
use super::dialects::{is_engine, is_framework};
use super::key_index::KeyIndex;
use super::read::token_count;
use crate::otlp::{Attribute, Attributes, Share, SpanKind, Text, TokenCounts, Value};

/// A higher count is a marker or an overflow, such as 2^32 - 1. A whole batch job stays below it.
pub const MAX_TOKENS: u64 = 2_000_000_000;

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
    pub fn total(self) -> u64 {
        self.input.unwrap_or(0).saturating_add(self.output.unwrap_or(0))
    }

    pub fn counts(self) -> TokenCounts {
        let narrow = |count: Option<u64>| count.unwrap_or(0).try_into().unwrap_or(u32::MAX);
        TokenCounts { input: narrow(self.input), output: narrow(self.output) }
    }

    /// What is left without the tokens that the same library has reported before.
    pub fn share(mut self, share: Share) -> Self {
        if self.counts().input != share.tokens.input {
            (self.input, self.cache_read, self.cache_write) = (None, None, None);
        }
        let output = u64::from(share.tokens.output);
        Self {
            output: self.output.map(|_| output),
            reasoning: self.reasoning.map(|own| own.min(output)),
            ..self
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

/// The values of `spansieve.repeat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepeatMark {
    All,
    /// A further choice or stage of a request: only its output is new.
    Input,
}

impl RepeatMark {
    pub fn of(share: Share) -> Option<Self> {
        share.is_repeat.then_some(if share.is_counted { Self::Input } else { Self::All })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Input => "input",
        }
    }
}

/// Reads both generations of the conventions and their older names. Other dialects need `genai` first.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallAttributes<'a> {
    pub operation: Option<Text<'a>>,
    pub provider: Option<Text<'a>>,
    pub request_model: Option<Text<'a>>,
    pub response_model: Option<Text<'a>>,
    /// As the library stated it, repeated or not. Counts that cannot be true are left out.
    pub usage: Usage,
    pub side: Side,
    pub failed: bool,
    pub error_type: Option<Value<'a>>,
    pub finish_reasons: Option<Value<'a>>,
    /// In seconds: an engine's time to the first token, or a client's to the first chunk.
    pub first_token: Option<f64>,
    pub first_chunk: Option<f64>,
    pub time_in_queue: Option<f64>,
    pub has_implausible_count: bool,
    /// A key that looks like a count of tokens, and that no dialect reads.
    pub unread_count: Option<Text<'a>>,
    pub identity: CallIdentity<'a>,
    pub is_tool: bool,
    is_log: bool,
}

/// What tells one call from another.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallIdentity<'a> {
    pub response_id: Option<Text<'a>>,
    /// A string or an int.
    pub request_id: Option<Value<'a>>,
    pub pairing_id: Option<Text<'a>>,
    pub request_group: Option<Value<'a>>,
    pub has_choices: bool,
    pub is_cache_hit: bool,
    /// What an earlier pipeline or the dialect found.
    pub mark: Option<RepeatMark>,
    /// The output that an earlier pipeline left to be counted.
    pub counted_output: Option<u64>,
}

/// What is only needed until all attributes have been read.
#[derive(Default)]
struct Pending {
    repeated: Usage,
    is_estimated: bool,
    is_tool_kind: Option<bool>,
    has_tool_name: bool,
}

impl<'a> CallAttributes<'a> {
    pub fn of(item: &CallItem<'_, 'a>, index: &mut KeyIndex) -> Self {
        let with_body = item.body.map(|body| body.iter().chain(item.attributes.iter()).collect());
        let attributes = with_body.as_ref().unwrap_or(item.attributes);
        let mut call = Self::read(attributes, item.kind, item.has_error_status, index);
        call.is_log = item.source.is_log;
        call
    }

    pub fn read(attributes: &Attributes<'a>, kind: SpanKind, failed: bool, index: &mut KeyIndex) -> Self {
        let side = if kind == SpanKind::SERVER { Side::Server } else { Side::Client };
        let (mut call, mut pending) = (Self { side, failed, ..Self::default() }, Pending::default());
        for attribute in attributes.entries() {
            if let Some(field) = &index.info(attribute).call_field {
                call.set(field, attribute, &mut pending);
            }
        }
        call.settle_usage(&pending);
        call.is_tool = match call.operation {
            Some(operation) => operation.eq_ignore_ascii_case(b"execute_tool"),
            None => pending.is_tool_kind.unwrap_or(pending.has_tool_name),
        };
        // A request that an engine refused has no latency to know it by.
        if call.side != Side::Engine
            && call.identity.request_id.is_some()
            && kind != SpanKind::CLIENT
            && call.provider.is_some_and(|provider| is_engine(provider))
        {
            call.side = Side::Engine;
        }
        call
    }

    // Inlined, each field would be a local, and wazero moves every local at each turn of a loop.
    #[inline(never)]
    fn set(&mut self, field: &CallField, attribute: &Attribute<'a>, pending: &mut Pending) {
        let (key, value) = (attribute.key(), attribute.value());
        let name = || value.as_text().filter(|name| !name.is_empty());
        let seconds = || value.as_number().filter(|seconds| (0.0..=f64::MAX).contains(seconds));
        let (usage, identity) = (&mut self.usage, &mut self.identity);
        match *field {
            CallField::Operation => self.operation = name(),
            CallField::Provider => self.provider = name().or(self.provider),
            CallField::System => self.provider = self.provider.or(name().filter(|name| !is_framework(name))),
            CallField::RequestModel => self.request_model = name(),
            CallField::ResponseModel => self.response_model = name(),
            CallField::ResponseId => identity.response_id = name(),
            CallField::RequestId => identity.request_id = Some(value),
            CallField::PairingId => identity.pairing_id = name(),
            CallField::RequestGroup => identity.request_group = Some(value),
            CallField::ChoiceCount => identity.has_choices = token_count(value) > Some(1),
            CallField::CacheHit => identity.is_cache_hit = is_true(value),
            CallField::RepeatMark => {
                let marks = [RepeatMark::All, RepeatMark::Input];
                identity.mark = marks.into_iter().find(|mark| value == mark.name().into());
            }
            CallField::InputTokens => usage.input = token_count(value).or(usage.input),
            CallField::PromptTokens => usage.input = usage.input.or(token_count(value)),
            CallField::OutputTokens => usage.output = token_count(value).or(usage.output),
            CallField::CompletionTokens => usage.output = usage.output.or(token_count(value)),
            CallField::CacheReadTokens => usage.cache_read = token_count(value),
            CallField::CacheWriteTokens => usage.cache_write = usage.cache_write.or(token_count(value)),
            CallField::ReasoningTokens => usage.reasoning = token_count(value),
            CallField::Repeated(kind) => *pending.repeated.count_mut(kind) = token_count(value),
            CallField::EstimatedTokens => pending.is_estimated = true,
            CallField::ImplausibleTokens => self.has_implausible_count = true,
            CallField::UnreadTokens if holds_counts(key, value) => self.unread_count = Some(key),
            CallField::ErrorType => (self.error_type, self.failed) = (Some(value), true),
            CallField::FinishReasons => self.finish_reasons = Some(value),
            CallField::EngineLatency => self.side = Side::Engine,
            CallField::TimeToFirstToken => (self.first_token, self.side) = (seconds(), Side::Engine),
            CallField::TimeToFirstChunk => self.first_chunk = seconds(),
            CallField::TimeInQueue => self.time_in_queue = seconds(),
            CallField::ToolKind(word) => {
                pending.is_tool_kind = name().map(|kind| kind.eq_ignore_ascii_case(word.as_bytes()));
            }
            CallField::ToolName => pending.has_tool_name = true,
            _ => {}
        }
    }

    fn settle_usage(&mut self, pending: &Pending) {
        if self.identity.mark.is_some() {
            self.identity.counted_output = self.usage.output;
            let mut repeated = pending.repeated;
            for kind in CountKind::ALL {
                let count = self.usage.count_mut(kind);
                *count = repeated.count_mut(kind).or(*count);
            }
        }
        self.has_implausible_count |= self.usage.input.max(self.usage.output) > Some(MAX_TOKENS);
        // Some libraries write 0 and 0 for what they were not told.
        if self.usage.total() == 0 || self.has_implausible_count || (self.failed && pending.is_estimated) {
            self.usage = Usage::default();
        }
    }

    /// The model that answered, or else the one asked for.
    pub fn model(&self) -> Option<Text<'a>> {
        self.response_model.or(self.request_model)
    }

    pub fn has_usage(&self) -> bool {
        self.usage.total() > 0
    }

    /// Whether it generates an answer, and states its input or its output but not both.
    pub fn lacks_a_count(&self) -> bool {
        let generates = self.operation.is_some() && self.is_model_call() && !self.is_embeddings();
        generates && self.usage.input.is_some() != self.usage.output.is_some()
    }

    /// Whether the item is one request to a model, and not an agent, a tool or a step.
    pub fn is_model_call(&self) -> bool {
        const OPERATIONS: [&str; 5] =
            ["chat", "embeddings", "text_completion", "generate_content", "realtime_inference"];
        self.side == Side::Engine
            || match self.operation {
                Some(own) => OPERATIONS.iter().any(|operation| own == operation),
                // The first conventions had no operation, and an event may leave it and the model to its span.
                None => {
                    self.has_usage()
                        && (self.is_log || self.model().is_some() || self.identity.response_id.is_some())
                }
            }
    }

    pub fn is_embeddings(&self) -> bool {
        self.operation.is_some_and(|operation| operation == "embeddings")
    }

    pub fn is_agent(&self) -> bool {
        self.operation.is_some_and(|operation| operation.starts_with(b"invoke_"))
    }
}

impl Usage {
    fn count_mut(&mut self, kind: CountKind) -> &mut Option<u64> {
        match kind {
            CountKind::Input => &mut self.input,
            CountKind::Output => &mut self.output,
            CountKind::CacheRead => &mut self.cache_read,
            CountKind::CacheWrite => &mut self.cache_write,
            CountKind::Reasoning => &mut self.reasoning,
        }
    }
}

fn is_true(value: Value<'_>) -> bool {
    value == Value::Bool(true) || value.as_text().is_some_and(|text| text.eq_ignore_ascii_case(b"true"))
}

/// A number under a key such as `cpu.usage` counts no tokens.
#[cold]
fn holds_counts(key: Text<'_>, value: Value<'_>) -> bool {
    let names_tokens = |text: &[u8]| text.contains_str("oken");
    match value {
        Value::Map(map) => map.iter().any(|(key, _)| names_tokens(key)),
        Value::Str(text) if text.starts_with(b"{") => names_tokens(text),
        _ => token_count(value) > Some(0) && (names_tokens(key) || key.ends_with(b"count")),
    }
}
