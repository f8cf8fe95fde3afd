//! Finds where a library's log line stops speaking for itself, and starts to quote.

use bstr::ByteSlice;

use super::form::{is_blank, is_figure, is_token, literal_is_content, looks_like_content};
use super::hint::Hint;
use super::prose::Prose;
use super::vocabulary::{WordList, words_of};
use crate::otlp::{Value, text};

/// A library says what it is doing in fewer words.
const MAX_LEADING_WORDS: usize = 24;

/// What follows the leading words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quotation {
    Content,
    ErrorMessage,
}

/// Where the first quoted passage, literal or error message starts. All that follows goes with it, since
/// a prompt may hold quotation marks of its own.
pub fn find_quotation(line: &[u8], is_error: bool) -> Option<(usize, Quotation)> {
    let lead = line.get(..next_break(line, 0))?;
    // Some libraries log a message as it is.
    let is_message = Prose::of(lead).is_addressed() && !lead.ends_with(b"!");
    if is_message
        || lead.fields_with(char::is_whitespace).nth(MAX_LEADING_WORDS).is_some()
        || is_unspaced_content(lead)
    {
        return Some((0, Quotation::Content));
    }
    let says_error = || words_of(lead).any(|word| word.is_on(WordList::Error) || word.is(&["failed"]));
    let is_error = is_error || says_error();
    let (mut start, mut at) = (0, lead.len());
    loop {
        let (words, rest) = (line.get(start..at)?, line.get(at..)?);
        let name = words.fields_with(char::is_whitespace).last().unwrap_or_default();
        start = match rest.first()? {
            // Libraries write the names of their tools and settings as code.
            b'`' => match rest.get(1..)?.split_once_str("`") {
                Some((code, _)) if is_token(code) => at + code.len() + 2,
                _ => return Some((at, Quotation::Content)),
            },
            b'"' | b'\'' => return Some((at, Quotation::Content)),
            b'(' | b'[' | b'{' => {
                let literal = rest.get(..bracket_length(rest))?;
                let has_strings = literal.find_byteset(b"\"'").is_some();
                if has_strings || literal_is_content(literal, Hint::of(name), 0) {
                    return Some((at, Quotation::Content));
                }
                at + literal.len()
            }
            _ => {
                let start = line.len() - rest.trim_start_with(|own| ":=->\n\r\t ".contains(own)).len();
                let value = line.get(start..next_break(line, start))?.trim_ascii();
                let is_harmless = is_blank(line.get(start..)?) || is_figure(value);
                if is_error && !rest.starts_with(b"=") && start < line.len()
                    || Hint::of(name) == Hint::Error && !is_harmless
                {
                    return Some((start, Quotation::ErrorMessage));
                }
                if !is_harmless && (Hint::of(name) == Hint::Content || is_free(value)) {
                    return Some((start, Quotation::Content));
                }
                start.max(at + 1)
            }
        };
        at = next_break(line, start);
        let words = line.get(start..at)?;
        if Prose::of(words).is_addressed() {
            return Some((start, Quotation::Content));
        }
    }
}

fn is_free(words: &[u8]) -> bool {
    looks_like_content(Value::Str(text(words)), Hint::Nothing)
}

/// Media, or a script without spaces, in which leading words cannot be told from the rest.
fn is_unspaced_content(lead: &[u8]) -> bool {
    lead.fields_with(char::is_whitespace).any(is_free)
}

/// The next place from which a line may quote: a quotation mark, a bracket, or what leads to a value.
fn next_break(line: &[u8], from: usize) -> usize {
    let is_break = |&at: &usize| {
        let follows_word =
            at.checked_sub(1).and_then(|at| line.get(at)).is_some_and(u8::is_ascii_alphanumeric);
        match line.get(at..).unwrap_or_default() {
            [b'"' | b'\'' | b'`', ..] => !follows_word,
            [b'(' | b'[' | b'{' | b'=' | b'\n', ..] => true,
            [b':', next, ..] => next.is_ascii_whitespace(),
            rest => rest.starts_with(b" - ") || rest.starts_with(b" -> "),
        }
    };
    (from..line.len()).find(is_break).unwrap_or(line.len())
}

/// Up to and with the bracket that closes the first one, or else to the end.
fn bracket_length(text: &[u8]) -> usize {
    let mut depth = 0;
    let closes = |byte: &u8| {
        depth += i64::from(b"([{".contains(byte)) - i64::from(b")]}".contains(byte));
        depth == 0
    };
    text.iter().position(closes).map_or(text.len(), |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_leading_words_stay() {
        for marked in [
            r#"Calling lookup function with args: |{"order": "A1"}"#,
            "Rejected |'I don't know' twice",
            "[agent-1] Tool result: |shipped",
            "Step 2 (attempt 1) - |refund the order of Bob Roe",
            "Request took=2 prompt=|hi",
            "Error in run: |Bob",
            "Called `lookup` with |`my order`",
            "|where is my order",
            "processing 1 tool calls in parallel.|",
            "Function completed. Duration: 0.016675s|",
            "Usage: Usage(prompt_tokens=1190, details=Details(text_tokens=None))|",
            "Connecting to http://127.0.0.1:80/v1 (attempt 2)|",
        ] {
            let line = marked.replace('|', "");
            let found = find_quotation(line.as_bytes(), false).map_or(line.len(), |(start, _)| start);
            assert_eq!(Some(found), marked.find('|'), "{marked}");
        }
    }
}
