//! Regular expressions, which Collector configs write in Go's dialect.

use std::borrow::Cow;

use regex::bytes::Regex;

use crate::wording::plain;

pub fn regex(pattern: &str) -> Result<Regex, String> {
    unicode_regex(&from_go(pattern))
}

/// Text to match against. No pattern matches a byte that is not UTF-8, where Go's `.` does, so a rule
/// that scrubs would stop at one.
pub fn matchable(text: &[u8]) -> Cow<'_, [u8]> {
    match String::from_utf8_lossy(text) {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        Cow::Owned(fixed) => Cow::Owned(fixed.into_bytes()),
    }
}

/// In the dialect of the `regex` crate, whose classes know all of Unicode.
pub fn unicode_regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        // The lines above the last one draw the pattern, which the config already shows.
        let error = error.to_string();
        let problem = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("this is not a regular expression: {}", plain(problem))
    })
}

/// Respells what the two dialects read differently. Go's `\d`, `\s`, `\w` and `\b` are ASCII; it has
/// `\Q..\E`; and it takes a stray brace, or `[`, `&&` and `~~` in a class, literally.
fn from_go(pattern: &str) -> String {
    let mut out = String::new();
    let mut chars = pattern.chars();
    let mut in_class = false;
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        match c {
            '\\' => match chars.next() {
                Some('d') => out.push_str("[0-9]"),
                Some('D') => out.push_str("[^0-9]"),
                Some('w') => out.push_str("[0-9A-Za-z_]"),
                Some('W') => out.push_str("[^0-9A-Za-z_]"),
                Some('s') => out.push_str(r"[\t\n\f\r ]"),
                Some('S') => out.push_str(r"[^\t\n\f\r ]"),
                Some(edge @ ('b' | 'B')) => out.push_str(&format!(r"(?-u:\{edge})")),
                Some(angle @ ('<' | '>')) => out.push(angle),
                Some('Q') => {
                    let (quoted, after) = chars.as_str().split_once(r"\E").unwrap_or((chars.as_str(), ""));
                    out.push_str(&regex::escape(quoted));
                    chars = after.chars();
                }
                Some(letter @ ('p' | 'P' | 'x')) if chars.as_str().starts_with('{') => {
                    out.extend(['\\', letter]);
                    copy_through('}', &mut chars, &mut out);
                }
                other => out.extend(std::iter::once('\\').chain(other)),
            },
            '[' if in_class && rest.starts_with(':') => {
                out.push('[');
                copy_through(']', &mut chars, &mut out);
            }
            '[' | '&' | '~' if in_class => out.extend(['\\', c]),
            '[' => {
                in_class = true;
                let opening = ["^]", "]", "^"].into_iter().find(|opening| rest.starts_with(opening));
                out.push('[');
                out.extend(chars.by_ref().take(opening.map_or(0, str::len)));
            }
            ']' => {
                in_class = false;
                out.push(']');
            }
            '{' if !starts_with_count(rest) => out.push_str(r"\{"),
            _ => out.push(c),
        }
    }
    out
}

fn copy_through(last: char, chars: &mut std::str::Chars<'_>, out: &mut String) {
    out.extend(chars.by_ref().take_while(|c| *c != last));
    out.push(last);
}

/// `3}`, `3,}` or `3,5}`.
fn starts_with_count(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let rest = text.trim_start_matches(is_digit);
    let rest = rest.strip_prefix(',').map_or(rest, |most| most.trim_start_matches(is_digit));
    text.starts_with(is_digit) && rest.starts_with('}')
}
