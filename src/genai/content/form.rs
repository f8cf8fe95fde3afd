//! Judges a value by its form. Numbers, ids and short labels are not content. Free text, encoded media and
//! literals that hold either are.

use bstr::ByteSlice;

use super::escapes::unquoted;
use super::hint::{Hint, is_shape};
use super::literal::{Parts, Syntax};
use super::prose::{Leeway, Prose};
use super::vocabulary::is_one_of;
use crate::otlp::Value;

/// A longer run of base64's letters is encoded media. SHA-512 takes 88 of them.
const MAX_BASE64_BYTES: usize = 96;
const MAX_HEX_BYTES: usize = 128;
const MAX_LABEL_BYTES: usize = 512;
const MAX_ID_BYTES: usize = 2048;
const MAX_BINARY_ID_BYTES: usize = 32;

/// More numbers in a row are an embedding or the ids of tokens, and either gives its text away.
const MAX_NUMBERS: usize = 63;

/// How often a literal may stand inside a string of another. What lies deeper is taken to be content.
const MAX_QUOTING: u8 = 4;

/// Whether a value is content by its form. Maps are not looked into: their fields are judged as keys are.
pub fn looks_like_content(value: Value<'_>, hint: Hint) -> bool {
    match value {
        Value::Str(text) => text_is_content(text, hint, 0),
        Value::Bytes(bytes) if bytes.is_utf8() => text_is_content(bytes, hint, 0),
        Value::Bytes(bytes) => bytes.len() > MAX_BINARY_ID_BYTES,
        Value::Array(array) if array.nests() => false,
        Value::Array(array) => {
            array.iter().filter_map(Value::as_number).nth(MAX_NUMBERS).is_some()
                || array.iter().any(|element| looks_like_content(element, hint))
        }
        _ => false,
    }
}

/// Whether it has only the characters of an identifier or a path.
#[inline]
pub fn is_token(text: &[u8]) -> bool {
    // Without branches, so that a chunk is checked as one vector. `-`, `.` and `/` come just before the digits.
    let is_in_token = |byte: u8| {
        (byte.wrapping_sub(b'-') <= b'9' - b'-') | ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte == b'_')
    };
    let all_are = |chunk: &[u8; 16]| chunk.iter().fold(true, |all, byte| all & is_in_token(*byte));
    match text.last_chunk() {
        Some(last) => all_are(last) && text.as_chunks().0.iter().all(all_are),
        None => text.iter().all(|byte| is_in_token(*byte)),
    }
}

/// Whether it says that there is no value, or that the value was hidden.
pub fn is_blank(text: &[u8]) -> bool {
    let blanks = ["", "[]", "{}", "\"\"", "null", "none", "nil", "<nil>", "undefined", "not_given"];
    let marks = ["__redacted__", "redacted", "[redacted]", "<redacted>", "<elided>", super::API_KEY];
    let is_numbered = |number: &[u8]| number.trim_ascii_start().iter().all(u8::is_ascii_digit);
    is_one_of(text, &blanks)
        || is_one_of(text, &marks)
        || text.strip_prefix(super::REMOVED.as_bytes()).is_some_and(is_numbered)
}

pub fn is_switch(text: &[u8]) -> bool {
    is_one_of(text, &["true", "false"])
}

/// A number or a switch, written as text.
pub fn is_figure(text: &[u8]) -> bool {
    is_switch(text) || text.len() <= 32 && text.to_str().is_ok_and(|text| text.parse::<f64>().is_ok())
}

/// Whether the text is printed data from its start: `{…}`, `[…]`, `"…"`, `Name(…)` or `a=1 b=2`.
pub fn is_literal(text: &[u8]) -> bool {
    let name = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)).count();
    matches!(text.get(name), Some(b'(' | b'[' | b'{' | b'=')) || matches!(text, [b'"' | b'\'', ..])
}

/// Whether an error's text is only a code, such as `rate_limit` or `429`.
pub fn is_error_code(text: &[u8]) -> bool {
    let is_lower_case = text.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'_'));
    is_blank(text) || is_figure(text) || is_lower_case && text.len() <= 40
}

fn text_is_content(text: &[u8], hint: Hint, quoting: u8) -> bool {
    if is_token(text) {
        return is_encoded(text, hint);
    }
    let text = text.trim_ascii();
    if is_literal(text) {
        let is_whole = text.last().is_some_and(|last| b")]}\"'".contains(last)) || is_pairs(text);
        let holds_content = quoting >= MAX_QUOTING || literal_is_content(text, hint, quoting);
        if is_whole || holds_content {
            return holds_content;
        }
    }
    words_are_content(text, hint)
}

fn is_pairs(text: &[u8]) -> bool {
    text.fields_with(char::is_whitespace).all(|pair| pair.contains(&b'='))
}

fn words_are_content(text: &[u8], hint: Hint) -> bool {
    let leeway = match hint {
        Hint::UserAgent if text.len() <= MAX_LABEL_BYTES => return false,
        Hint::Name | Hint::Role => Leeway::Name,
        _ => Leeway::Value,
    };
    is_encoded(text, hint)
        || text.contains(&b'\n')
        || Prose::of(text).is_free_text(leeway)
        || is_percent_encoded_text(text)
}

fn is_encoded(text: &[u8], hint: Hint) -> bool {
    if text.starts_with(b"data:") && text.contains(&b',') {
        return true;
    }
    if text.len() <= MAX_BASE64_BYTES {
        return false;
    }
    if hint == Hint::Id || text.starts_with(b"http") {
        return text.len() > MAX_ID_BYTES;
    }
    let is_media = |run: &[u8]| {
        let is_hex = run.iter().all(u8::is_ascii_hexdigit);
        run.len() > if is_hex { MAX_HEX_BYTES } else { MAX_BASE64_BYTES }
    };
    text.len() > MAX_LABEL_BYTES
        || text.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte)).any(is_media)
}

/// As in the query of a URL.
fn is_percent_encoded_text(text: &[u8]) -> bool {
    if text.find_byteset(b"%+").is_none() {
        return false;
    }
    let decoded: Vec<u8> = percent_encoding::percent_decode(&text.replace("+", " ")).collect();
    let mut values = decoded.split(|byte| b"?&=/".contains(byte));
    values.any(|value| Prose::of(value).is_free_text(Leeway::Value))
}

/// Whether a literal holds content, by the names of its fields or by the form of its values.
pub fn literal_is_content(text: &[u8], hint: Hint, quoting: u8) -> bool {
    // For each open bracket, the hint that its elements inherit.
    let mut open = Vec::new();
    let mut numbers = 0;
    Parts::new(text).any(|part| {
        let outer = open.last().copied().unwrap_or(hint);
        if part.syntax == Syntax::Close {
            open.pop();
            return false;
        }
        if !is_token(part.field) && words_are_content(&unquoted(part.field), Hint::Name) {
            return true;
        }
        if part.syntax == Syntax::Bare && (is_figure(part.text) || is_blank(part.text)) {
            numbers = if part.field.is_empty() { numbers + 1 } else { 0 };
            return numbers > MAX_NUMBERS;
        }
        let hint = match outer {
            _ if part.field.is_empty() => outer,
            Hint::Content | Hint::Error if !is_shape(part.field) => outer,
            _ => Hint::of(part.field),
        };
        match part.syntax {
            Syntax::Open if open.len() >= crate::otlp::MAX_DEPTH => true,
            Syntax::Open => {
                open.push(hint);
                false
            }
            Syntax::Quoted => field_is_content(&unquoted(part.text), hint, quoting + 1),
            // A type's name has no field, and says nothing of the value.
            _ if part.field.is_empty() && text.get(part.range.end) == Some(&b'(') => {
                words_are_content(part.text, Hint::Nothing)
            }
            _ => field_is_content(part.text, hint, quoting + 1),
        }
    })
}

fn field_is_content(text: &[u8], hint: Hint, quoting: u8) -> bool {
    match hint {
        // A request's `reasoning` has settings, where an answer's has text.
        Hint::Content => !is_blank(text) && !is_one_of(text, &["auto", "concise", "detailed"]),
        Hint::ContentOrFigure => !is_blank(text) && !is_figure(text),
        Hint::Error => !is_error_code(text),
        // It is masked where it stands.
        Hint::Credential => false,
        _ => text_is_content(text, hint, quoting),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_content(text: &str) -> bool {
        looks_like_content(text.into(), Hint::Nothing)
    }

    #[test]
    fn one_other_byte_anywhere_makes_a_text_no_token() {
        for (byte, length) in (0..=u8::MAX).flat_map(|byte| [1, 15, 16, 33].map(|length| (byte, length))) {
            for place in 0..length {
                let mut text = vec![b'a'; length];
                text[place] = byte;
                assert_eq!(is_token(&text), byte.is_ascii_alphanumeric() || b"._-/".contains(&byte));
            }
        }
    }

    #[test]
    fn literals_and_media_are_judged_by_what_they_hold() {
        let (audio, vector) = ("UklGRiQA".repeat(20), format!("{:?}", [0.25; 64]));
        for text in [
            r#"{"note": "please call me today"}"#,
            r#"{"prompt": "hi"}"#,
            r#"{"arguments": {"city": "Paris"}}"#,
            r#"{"a": "{\"b\": \"\\u6211\\u6709\\u7cd6\\u5c3f\\u75c5\"}"}"#,
            r#"{"where is my order": 1}"#,
            r#""it left the depot today""#,
            "[Document(page_content='x', id=7)]",
            "{'a': 1, 'b': 'the text was cut sho",
            "[urgent] red, green, blue and some more",
            "query=diabetes limit=5",
            "https://example.com/search?q=where+is+my%20order",
            "data:image/png;base64,AAAA",
            "first\nsecond",
            &audio,
            &vector,
        ] {
            assert!(is_content(text), "{text}");
        }
    }

    #[test]
    fn ids_settings_and_counts_are_not_content() {
        for text in [
            r#"{"input": 12, "output": 30, "model": "gpt-4o", "stop": null, "text": ""}"#,
            r#"{"reasoning": {"effort": "low", "summary": "auto"}, "tenant": "Acme Corp", "tags": ["a", "b"]}"#,
            r#""CHAT_MODEL""#,
            "Usage(prompt_tokens=7, details=Details(text=None))",
            "temperature=0.2 top_p=1 seed=7 stream=True",
            "https://example.com/v1/models/gemini-2.5-pro:generateContent?alt=sse&api-version=2024-10-21",
            "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abcdefghijkl-and-a-longer-name",
            "2026-12-25T17:06:53+01:00",
            &"ab".repeat(64),
        ] {
            assert!(!is_content(text), "{text}");
        }
    }
}
