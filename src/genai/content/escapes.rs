//! Content often comes as JSON or as Python's `repr`, where a line break before a key reads `\nsk-…` and
//! a letter with an accent is a number. Patterns must see what the user typed, and a mask must not cut an
//! escape in two.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

/// A quotation mark as HTML writes it, or any byte as a URL does.
static WEB_ESCAPE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)&(?:quot|apos|#0?3[49]|#x2[27]);|%[0-9a-f]{2}").ok());

/// Text with its escapes resolved, however many times over it was quoted.
pub struct Unescaped {
    pub text: Vec<u8>,
    /// The end of each escape: where it is in `text`, and where it was.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// None if there is nothing to resolve. A backslash before any quotation mark is no escape.
    fn new(source: &[u8]) -> Option<Self> {
        let quoted = source.get(source.find_byteset(b"\"'")?..)?;
        let (front, mut rest) =
            source.split_at_checked(source.len() - quoted.len() + quoted.find_byte(b'\\')?)?;
        let mut this = Self { text: Vec::with_capacity(source.len()), ends: Vec::new() };
        this.text.extend_from_slice(front);
        while let Some((plain, escape)) = rest.find_byte(b'\\').and_then(|at| rest.split_at_checked(at)) {
            this.text.extend_from_slice(plain);
            let after = escape.get(escape.iter().take_while(|&&byte| byte == b'\\').count()..)?;
            let (meaning, length) = meaning(after).unwrap_or(('\\', 0));
            this.text.extend_from_slice(meaning.encode_utf8(&mut [0; 4]).as_bytes());
            rest = after.get(length..)?;
            this.ends.push((this.text.len(), source.len() - rest.len()));
        }
        this.text.extend_from_slice(rest);
        Some(this)
    }

    /// For text that has been through an HTML page or a URL. None if there is nothing to resolve.
    pub fn from_web(source: &[u8]) -> Option<Self> {
        let (mut this, mut done) = (Self { text: Vec::new(), ends: Vec::new() }, 0);
        for escape in WEB_ESCAPE.as_ref()?.find_iter(source) {
            this.text.extend_from_slice(source.get(done..escape.start())?);
            match escape.as_bytes() {
                [b'&', .., b't' | b'4' | b'2', b';'] => this.text.push(b'"'),
                [b'&', ..] => this.text.push(b'\''),
                percent => this.text.extend(percent_encoding::percent_decode(percent)),
            }
            done = escape.end();
            this.ends.push((this.text.len(), done));
        }
        this.text.extend_from_slice(source.get(done..).filter(|_| done > 0)?);
        Some(this)
    }

    /// Where a part of `text` lies in the source.
    pub fn in_source(&self, range: &Range<usize>) -> Range<usize> {
        let [start, end] = [range.start, range.end].map(|position| {
            let earlier = self.ends.partition_point(|(end, _)| *end <= position).checked_sub(1);
            let (end, source_end) = earlier.and_then(|index| self.ends.get(index)).unwrap_or(&(0, 0));
            source_end + (position - end)
        });
        start..end
    }
}

/// What the text after a backslash stands for, and how many bytes say so.
fn meaning(after: &[u8]) -> Option<(char, usize)> {
    let coded = |digits: usize| {
        let code = u32::from_str_radix(str::from_utf8(after.get(1..=digits)?).ok()?, 16).ok()?;
        Some((char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), 1 + digits))
    };
    match after.first()? {
        b'n' => Some(('\n', 1)),
        b'r' => Some(('\r', 1)),
        b't' => Some(('\t', 1)),
        &same @ (b'"' | b'\'' | b'/') => Some((same.into(), 1)),
        b'x' => coded(2),
        b'u' => coded(4),
        _ => None,
    }
}

/// The inside of a quoted string, with one level of its escapes resolved.
pub fn unquoted(mut rest: &[u8]) -> Cow<'_, [u8]> {
    if !rest.contains(&b'\\') {
        return Cow::Borrowed(rest);
    }
    let mut text = Vec::with_capacity(rest.len());
    while let Some((plain, after)) = rest.split_once_str("\\") {
        let (meaning, length) = meaning(after).unwrap_or(('\\', usize::from(after.starts_with(b"\\"))));
        text.extend_from_slice(plain);
        text.extend_from_slice(meaning.encode_utf8(&mut [0; 4]).as_bytes());
        rest = after.get(length..).unwrap_or_default();
    }
    text.extend_from_slice(rest);
    Cow::Owned(text)
}

/// Replaces what `find` finds in the text as the user typed it. None if it finds nothing.
pub fn replace_unescaped<R: AsRef<[u8]>>(
    source: &[u8],
    find: impl FnOnce(&[u8]) -> Vec<(Range<usize>, R)>,
) -> Option<Vec<u8>> {
    let Some(unescaped) = Unescaped::new(source) else { return replace(source, find(source)) };
    let mut found = find(&unescaped.text);
    for (range, _) in &mut found {
        *range = unescaped.in_source(range);
    }
    replace(source, found)
}

/// None if there is nothing to replace. A range that overlaps an earlier one only widens that.
pub fn replace<R: AsRef<[u8]>>(source: &[u8], mut found: Vec<(Range<usize>, R)>) -> Option<Vec<u8>> {
    if found.is_empty() {
        return None;
    }
    found.sort_by_key(|(range, _)| range.start);
    let (mut replaced, mut done) = (Vec::with_capacity(source.len()), 0);
    for (range, replacement) in found {
        if let Some(between) = source.get(done..range.start) {
            replaced.extend_from_slice(between);
            replaced.extend_from_slice(replacement.as_ref());
        }
        done = done.max(range.end);
    }
    replaced.extend_from_slice(source.get(done..).unwrap_or_default());
    Some(replaced)
}
