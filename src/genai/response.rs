//! Reads what a dialect leaves inside the JSON dump of a response: above all its id, which shows the same call
//! on another library's, a gateway's or an engine's span.
//!
//! The same key may hold the model's own text. Nothing is taken from a dump without a response's shape.

use bstr::ByteSlice;

use super::messages::Object;
use super::record::TranslatedItem;
use super::usage_details::UsageDetails;
use super::{keys, words};
use crate::otlp::Value;

const MAX_WORD_BYTES: usize = 256;

/// Reads the id, model, finish reason, service tier and token details. The dump stays.
pub fn unpack(record: &mut TranslatedItem<'_, '_>, from: &'static str) {
    let Some(dump) = record.get(from).and_then(Value::as_str).filter(|dump| dump.starts_with('{')) else {
        return;
    };
    if dump.starts_with(r#"{"generations":"#) {
        // LangChain's result. Its message's own id is LangChain's, and not the provider's.
        if let Some(response) = object_under(dump, r#""response_metadata":"#) {
            read_response(record, from, &response);
        }
        if let Some(usage) = object_under(dump, r#""usage_metadata":"#) {
            UsageDetails::of(&usage).fill(record, from);
        }
    } else if let Some(response) = Object::parse(dump).filter(is_response) {
        read_response(record, from, &response);
        if let Some(usage) = response.object("usage") {
            UsageDetails::of(&usage).fill(record, from);
            fill_service_tier(record, from, usage.word("service_tier"));
        }
    }
}

/// For a dialect that has keys for the rest. It parses nothing if it need not, and reads a dump that was cut short.
pub fn unpack_briefly(record: &mut TranslatedItem<'_, '_>, from: &'static str) {
    let Some(dump) = record.text(from) else { return };
    let Some(id) = leading_id(dump) else { return unpack(record, from) };
    record.fill(from, keys::RESPONSE_ID, Value::Str(id.into()));
    // Only the dump tells how long a write to the cache lasts, which decides its price.
    if record.count(record.conventions.key(keys::CACHE_WRITE_TOKENS)).is_some_and(|written| written > 0) {
        return unpack(record, from);
    }
    let tier = dump.rsplit_once_str(r#""service_tier":"#).and_then(|(_, rest)| leading_word(rest));
    fill_service_tier(record, from, tier.and_then(|tier| tier.to_str().ok()));
}

fn is_response(object: &Object<'_>) -> bool {
    object.word("model").is_some() && ["usage", "choices"].iter().any(|key| object.get(key).is_some())
}

/// Within a JSON string every quote is escaped, so a quoted name and a colon can only be a field.
fn object_under<'a>(dump: &'a str, field: &str) -> Option<Object<'a>> {
    Object::parse_front(dump.get(dump.as_bytes().find(field)? + field.len()..)?)
}

fn read_response<'a>(record: &mut TranslatedItem<'a, '_>, from: &'static str, response: &Object<'a>) {
    let word =
        |names: &[&str]| names.iter().find_map(|name| response.word(name)).filter(|word| is_word(word));
    for (key, names) in [(keys::RESPONSE_ID, &["id"][..]), (keys::RESPONSE_MODEL, &["model_name", "model"])] {
        if let Some(word) = word(names) {
            record.fill(from, key, word.into());
        }
    }
    if !record.has(keys::FINISH_REASONS) {
        let choices = response.get("choices").and_then(|choices| Object::parse_list(choices.json()?));
        let of_choices = choices.iter().flatten().filter_map(|choice| choice.word("finish_reason"));
        let reasons =
            of_choices.filter(|reason| is_word(reason)).chain(word(&["finish_reason", "stop_reason"]));
        let mut reasons = reasons.map(|reason| words::finish_reason(reason.into())).peekable();
        if reasons.peek().is_some() {
            record.fill(from, keys::FINISH_REASONS, record.arena.array(reasons));
        }
    }
    fill_service_tier(record, from, response.word("service_tier"));
}

fn fill_service_tier(record: &mut TranslatedItem<'_, '_>, from: &'static str, tier: Option<&str>) {
    let is_anthropic = record.is(keys::PROVIDER, "anthropic");
    let key = if is_anthropic { "anthropic.response.service_tier" } else { keys::RESPONSE_SERVICE_TIER };
    if let Some(tier) = tier.and_then(words::service_tier) {
        record.fill(from, key, tier.into());
    }
}

fn is_word(text: &str) -> bool {
    (1..=MAX_WORD_BYTES).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic())
}

/// The prefix makes sure that this is not the model's own text.
fn leading_id(dump: &[u8]) -> Option<&[u8]> {
    let id = leading_word(dump.strip_prefix(br#"{"id":"#)?)?;
    ["chatcmpl-", "cmpl-", "msg_", "resp_"].iter().any(|prefix| id.starts_with_str(prefix)).then_some(id)
}

fn leading_word(json: &[u8]) -> Option<&[u8]> {
    let rest = json.trim_ascii_start().strip_prefix(b"\"")?;
    let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)).count();
    let (word, after) = rest.split_at_checked(length)?;
    after.starts_with(b"\"").then_some(word)
}
