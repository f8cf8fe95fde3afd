use crate::Timestamp;
use crate::genai::{CallAttributes, CallItem, Usage, token_count};
use crate::otlp::{Text, Value};

/// Prices change at midnight and, for off-peak hours, on the half hour.
const PERIOD_NANOS: u64 = 15 * 60 * 1_000_000_000;

/// All that decides what a call costs.
pub struct Bill<'a> {
    pub tariff: Tariff<'a>,
    /// Only the user's own prices can depend on it.
    pub service: Text<'a>,
    pub tokens: Tokens,
    /// Counts of tokens that have rates of their own, by the price table's names for them.
    pub details: Vec<(&'static str, u64)>,
    pub now: Timestamp,
}

/// All that decides a call's list rates, but its length. A name that the span lacks is empty.
#[derive(Clone, Copy, Default, Hash)]
pub struct Tariff<'a> {
    pub provider: Text<'a>,
    /// The model that answered, then the one asked for, which may be only a deployment's name.
    pub models: [Text<'a>; 2],
    pub server: Text<'a>,
    pub service_tier: Text<'a>,
    /// The counts are sums over the requests of a batch job.
    pub is_batch_job: bool,
    /// The start of the quarter of an hour in which the call began.
    pub time: Timestamp,
}

/// As in [`Usage`], `input` and `output` include the others.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub reasoning: u64,
}

impl<'a> Bill<'a> {
    pub fn of(item: &CallItem<'_, 'a>, call: &CallAttributes<'a>, usage: Usage, now: Timestamp) -> Self {
        let time = [item.place.start, item.place.end].into_iter().find(|time| time.is_known()).unwrap_or(now);
        let mut tariff = Tariff {
            provider: call.provider.unwrap_or_default(),
            models: [call.response_model, call.request_model].map(Option::unwrap_or_default),
            time: Timestamp(time.0 - time.0 % PERIOD_NANOS),
            ..Tariff::default()
        };
        let mut details = Vec::new();
        for (key, value) in item.attributes.iter() {
            match &**key {
                b"server.address" => tariff.server = value.as_text().unwrap_or_default(),
                b"openai.response.service_tier"
                | b"anthropic.response.service_tier"
                | b"gen_ai.response.service_tier" => {
                    tariff.service_tier = value.as_text().unwrap_or_default();
                }
                b"openai.request.service_tier" if tariff.service_tier.is_empty() => {
                    tariff.service_tier = value.as_text().unwrap_or_default();
                }
                b"spansieve.batch_job" => tariff.is_batch_job = value == Value::Bool(true),
                key => details.extend(
                    detail(key).and_then(|name| Some((name, token_count(value).filter(|&n| n > 0)?))),
                ),
            }
        }
        let output = usage.output.unwrap_or(0);
        let tokens = Tokens {
            input: usage.input.unwrap_or(0),
            cache_read: usage.cache_read.unwrap_or(0),
            cache_write: usage.cache_write.unwrap_or(0),
            output,
            reasoning: usage.reasoning.unwrap_or(0).min(output),
        };
        Self { tariff, service: item.source.service, tokens, details, now }
    }
}

fn detail(key: &[u8]) -> Option<&'static str> {
    Some(match key {
        b"gen_ai.usage.audio.input_tokens" => "input_audio_tokens",
        b"gen_ai.usage.audio.output_tokens" => "output_audio_tokens",
        b"gen_ai.usage.audio.cache_read.input_tokens" => "cache_audio_read_tokens",
        b"gen_ai.usage.image.input_tokens" => "input_image_tokens",
        b"gen_ai.usage.image.output_tokens" => "output_image_tokens",
        b"gen_ai.usage.image.cache_read.input_tokens" => "cache_image_read_tokens",
        b"anthropic.usage.cache_creation.ephemeral_1h_input_tokens" => "cache_write_1h_tokens",
        _ => return None,
    })
}

impl Tokens {
    /// None if the cache counts exceed the input that should include them.
    pub fn uncached(self) -> Option<u64> {
        self.input.checked_sub(self.cache_read)?.checked_sub(self.cache_write)
    }
}
