//! Reads the details of a call's tokens from a JSON object of usage, whichever API or library wrote it.

use super::keys;
use super::messages::Object;
use super::record::TranslatedItem;

#[derive(Clone, Copy)]
enum Detail {
    CacheRead,
    CacheWrite,
    FiveMinuteWrite,
    OneHourWrite,
    Reasoning,
    AudioInput,
    AudioOutput,
    ImageInput,
    ImageOutput,
}

/// Which count a detail is a part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

/// The counts that have prices of their own.
#[derive(Default)]
pub struct UsageDetails {
    counts: [Option<u64>; Detail::ImageOutput as usize + 1],
    service_tier: Option<&'static str>,
}

impl UsageDetails {
    pub fn of(usage: &Object<'_>) -> Self {
        let mut details = Self::default();
        details.read(usage);
        details
    }

    /// Details may stand in the object itself, as `input_audio`, or in one beneath it.
    pub fn read(&mut self, usage: &Object<'_>) {
        for (name, piece) in usage.fields() {
            if let Some(count) = piece.count() {
                match (name.strip_prefix("input_"), name.strip_prefix("output_")) {
                    (_, Some(name)) => self.take(Direction::Output, name, count),
                    (rest, _) => self.take(Direction::Input, rest.unwrap_or(name), count),
                }
            } else if let Some(direction) = direction_of_group(name)
                && let Some(group) = piece.object()
            {
                self.read_group(direction, &group);
            }
        }
    }

    pub fn read_group(&mut self, direction: Direction, group: &Object<'_>) {
        for (name, piece) in group.fields() {
            if let Some(count) = piece.count() {
                self.take(direction, name, count);
            } else if let Some(lifetimes) = piece.object().filter(|_| name == "cache_creation_token_details")
            {
                let counts = lifetimes.fields().filter_map(|(name, piece)| Some((name, piece.count()?)));
                counts.for_each(|(name, count)| self.take(direction, name, count));
            }
        }
    }

    fn take(&mut self, direction: Direction, mut name: &str, count: u64) {
        // LangChain puts the tier before each name, as in `flex_cache_read`.
        for tier in ["flex", "priority"] {
            if let Some(rest) = name.strip_prefix(tier) {
                (self.service_tier, name) = (Some(tier), rest.trim_start_matches('_'));
            }
        }
        if let Some(own) = detail(direction, name).and_then(|detail| self.counts.get_mut(detail as usize)) {
            *own = (*own).max(Some(count));
        }
    }

    /// Gives each standard key its count, found under `from`, unless it has one.
    pub fn fill(&self, record: &mut TranslatedItem<'_, '_>, from: &'static str) {
        let count = |detail: Detail| self.counts.get(detail as usize).copied().flatten();
        // LangChain reports 0 writes where it knows them by their lifetimes.
        let by_lifetime = [Detail::FiveMinuteWrite, Detail::OneHourWrite].into_iter().filter_map(count);
        let written = count(Detail::CacheWrite).max(by_lifetime.reduce(u64::saturating_add));
        record.fill_count(from, keys::CACHE_READ_TOKENS, count(Detail::CacheRead));
        record.fill_count(from, keys::CACHE_WRITE_TOKENS, written);
        record.fill_count(from, keys::REASONING_TOKENS, count(Detail::Reasoning));
        for (key, detail) in [
            (keys::ONE_HOUR_CACHE_WRITE_TOKENS, Detail::OneHourWrite),
            (keys::AUDIO_INPUT_TOKENS, Detail::AudioInput),
            (keys::AUDIO_OUTPUT_TOKENS, Detail::AudioOutput),
            (keys::IMAGE_INPUT_TOKENS, Detail::ImageInput),
            (keys::IMAGE_OUTPUT_TOKENS, Detail::ImageOutput),
        ] {
            record.fill_count(from, key, count(detail).filter(|count| *count > 0));
        }
        if let Some(tier) = self.service_tier {
            record.fill(from, keys::RESPONSE_SERVICE_TIER, tier.into());
        }
    }
}

/// A dict of counts, as Python prints it, in JSON.
pub fn json_of_python(dict: &str) -> String {
    dict.replace('\'', "\"").replace("None", "null")
}

fn direction_of_group(name: &str) -> Option<Direction> {
    match name {
        "prompt_tokens_details" | "input_tokens_details" | "input_token_details" | "cache_creation" => {
            Some(Direction::Input)
        }
        "completion_tokens_details" | "output_tokens_details" | "output_token_details" => {
            Some(Direction::Output)
        }
        _ => None,
    }
}

fn detail(direction: Direction, name: &str) -> Option<Detail> {
    Some(match (name, direction) {
        (
            "cache_read"
            | "cached_tokens"
            | "cache_read_input_tokens"
            | "cacheReadInputTokens"
            | "cachedPromptTokens"
            | "cached_content_token_count"
            | "cachedContentTokenCount",
            _,
        ) => Detail::CacheRead,
        (
            "cache_creation"
            | "cache_write"
            | "cache_write_tokens"
            | "cache_creation_tokens"
            | "cache_creation_input_tokens"
            | "cacheCreationInputTokens"
            | "cacheWriteInputTokens",
            _,
        ) => Detail::CacheWrite,
        ("ephemeral_5m_input_tokens" | "cache_creation_ephemeral_5m_input_tokens", _) => {
            Detail::FiveMinuteWrite
        }
        (
            "ephemeral_1h_input_tokens"
            | "cache_creation_ephemeral_1h_input_tokens"
            | "cache_creation_input_tokens_above_1hr",
            _,
        ) => Detail::OneHourWrite,
        (
            "reasoning"
            | "reasoning_tokens"
            | "reasoningTokens"
            | "thoughts_token_count"
            | "thoughtsTokenCount",
            _,
        ) => Detail::Reasoning,
        ("audio" | "audio_tokens", Direction::Input) => Detail::AudioInput,
        ("audio" | "audio_tokens", Direction::Output) => Detail::AudioOutput,
        ("image" | "image_tokens", Direction::Input) => Detail::ImageInput,
        ("image" | "image_tokens", Direction::Output) => Detail::ImageOutput,
        _ => return None,
    })
}
