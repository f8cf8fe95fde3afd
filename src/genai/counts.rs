//! Makes the input count include cached tokens, and the output count include reasoning.

use bstr::ByteSlice;

use super::keys;
use super::record::TranslatedItem;
use crate::otlp::Value;

/// Adds what the counts leave out, and says whether that was the cache.
///
/// A detail was left out if the dialect knows so, if it is larger than its count, or if the library's total
/// has room for it.
#[inline(never)]
pub fn include_details(record: &mut TranslatedItem<'_, '_>) -> bool {
    let (Some(input), output) = (record.count(keys::INPUT_TOKENS), record.count(keys::OUTPUT_TOKENS)) else {
        return false;
    };
    let written = record.count(record.conventions.key(keys::CACHE_WRITE_TOKENS));
    let cached = record.count(keys::CACHE_READ_TOKENS).unwrap_or(0).saturating_add(written.unwrap_or(0));
    let reasoning = record.count(keys::REASONING_TOKENS);
    let layout = record.counts;
    let room = layout
        .total
        .zip(output)
        .map_or(0, |(total, output)| total.saturating_sub(input).saturating_sub(output));

    let total_shows_cache = room == cached || room == cached.saturating_add(reasoning.unwrap_or(0));
    let lacks_cache = cached > 0 && (layout.excludes_cache || cached > input || total_shows_cache);
    let room = if lacks_cache { room.saturating_sub(cached) } else { room };
    if let Some(output) = output {
        let missing = match reasoning {
            Some(reasoning) if layout.excludes_reasoning || reasoning > output || room >= reasoning => {
                reasoning
            }
            // Some libraries pass on Gemini's total, but not its count of thinking tokens.
            None if room > 0 && is_gemini(record) => room,
            _ => 0,
        };
        if missing > 0 && add(record, keys::OUTPUT_TOKENS, keys::ANSWER_TOKENS, output, missing) {
            record.fill_count(keys::ANSWER_TOKENS, keys::REASONING_TOKENS, Some(missing));
        }
    }
    lacks_cache && add(record, keys::INPUT_TOKENS, keys::UNCACHED_INPUT_TOKENS, input, cached)
}

/// Gemini's API counts thinking tokens beside the output.
pub fn is_gemini(record: &TranslatedItem<'_, '_>) -> bool {
    let mut models =
        [keys::RESPONSE_MODEL, keys::REQUEST_MODEL].into_iter().filter_map(|key| record.text(key));
    models.any(|model| model.contains_str("gemini"))
}

/// The count as it was sent stays under `sent_key`, which also tells a later pass to add nothing.
fn add(
    record: &mut TranslatedItem<'_, '_>,
    key: &'static str,
    sent_key: &'static str,
    sent: u64,
    more: u64,
) -> bool {
    let (Ok(sum), Ok(sent)) = (sent.saturating_add(more).try_into(), sent.try_into()) else { return false };
    let is_first_time = record.attributes.insert(sent_key, Value::Int(sent));
    if is_first_time {
        record.attributes.set(key, Value::Int(sum));
    }
    is_first_time
}
