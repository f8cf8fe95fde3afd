//! How names and numbers appear in messages.

use bstr::ByteSlice;

const MAX_QUOTE_LENGTH: usize = 120;

/// A user's text made safe for a terminal or a log line: short, with control characters escaped.
pub fn plain(text: impl AsRef<[u8]>) -> String {
    let mut chars = text.as_ref().chars();
    let mut shown = String::new();
    for c in chars.by_ref().take(MAX_QUOTE_LENGTH) {
        match c {
            '"' | '\'' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    if chars.next().is_some() {
        shown.push('…');
    }
    shown
}

/// [`plain`], in quotation marks.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", plain(text))
}

/// `1 span`, `2 spans`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A measurement to three significant digits, and at most three decimals unless it is tiny.
pub fn rounded(number: f64) -> String {
    let decimals = match number.abs() {
        100.0.. => 0,
        10.0.. => 1,
        1.0.. => 2,
        0.001.. | 0.0 => 3,
        _ => return format!("{number:.1e}"),
    };
    let text = format!("{number:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// The candidate that is most like `word`, however unlike.
pub fn nearest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let scored = candidates.into_iter().map(|candidate| (likeness(word, candidate), candidate));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, candidate)| candidate)
}

/// The candidate of which `word` could be a misspelling.
pub fn misspelt<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    nearest(word, candidates).filter(|candidate| likeness(word, candidate) >= 0.6)
}

/// From 0 to 1. Edit distance catches typos; shared letter pairs catch words that were moved or added.
fn likeness(a: &str, b: &str) -> f64 {
    let (a, b) = (plain(a).to_lowercase(), plain(b).to_lowercase());
    strsim::normalized_damerau_levenshtein(&a, &b).max(strsim::sorensen_dice(&a, &b))
}
