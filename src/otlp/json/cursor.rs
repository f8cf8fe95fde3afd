//! Steps through JSON's punctuation and plain strings, which are nearly all of a request.
//!
//! Escapes, and values that we have no use for, go to `serde_json`. Its visitors could do the rest too,
//! but their several calls for each key take twice as long in WebAssembly.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, Visitor};

use crate::otlp::Malformed;
use crate::text::without_byte_order_mark;

#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, rest: without_byte_order_mark(text) }
    }

    /// Passes over `byte` if it comes next, blanks aside.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        loop {
            match self.rest {
                [next, rest @ ..] if *next == byte => {
                    self.rest = rest;
                    return true;
                }
                [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] => self.rest = rest,
                _ => return false,
            }
        }
    }

    #[inline(always)]
    pub fn eat_null(&mut self) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(b"null").map(|rest| self.rest = rest).is_some()
    }

    /// Whether an array or object has another element. `is_first` starts as true.
    #[inline(always)]
    pub fn has_next(&mut self, closing: u8, is_first: &mut bool) -> Result<bool, Malformed> {
        if std::mem::take(is_first) {
            Ok(!self.eat(closing))
        } else if self.eat(b',') {
            Ok(true)
        } else if self.eat(closing) {
            Ok(false)
        } else {
            Err(self.expected("a comma or a closing bracket"))
        }
    }

    /// An object's next key, with its colon.
    #[inline(always)]
    pub fn key(&mut self, is_first: &mut bool) -> Result<Option<Cow<'a, [u8]>>, Malformed> {
        if !self.has_next(b'}', is_first)? {
            return Ok(None);
        }
        let key = self.string()?.ok_or_else(|| self.expected("a key in quotation marks"))?;
        if self.eat(b':') { Ok(Some(key)) } else { Err(self.expected("a colon")) }
    }

    /// None if something else comes next. It is not checked as UTF-8.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Option<Cow<'a, [u8]>>, Malformed> {
        let quoted = self.rest;
        if !self.eat(b'"') {
            return Ok(None);
        }
        if let Some((text, [b'"', rest @ ..])) = self.rest.split_at_checked(plain_length(self.rest)) {
            self.rest = rest;
            return Ok(Some(Cow::Borrowed(text)));
        }
        self.rest = quoted;
        self.delegate().map(|UnescapedText(text)| Some(Cow::Owned(text)))
    }

    /// A number or a word, in quotation marks or not.
    #[inline(always)]
    pub fn scalar(&mut self) -> Result<Cow<'a, [u8]>, Malformed> {
        if let Some(text) = self.string()? {
            return Ok(text);
        }
        let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
        let word;
        (word, self.rest) = self.rest.split_at(self.rest.iter().take_while(is_inside).count());
        Ok(Cow::Borrowed(word))
    }

    pub fn skip_value(&mut self) -> Result<(), Malformed> {
        self.delegate::<IgnoredAny>().map(drop)
    }

    pub fn end(&mut self) -> Result<(), Malformed> {
        self.rest = self.rest.trim_ascii_start();
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("nothing after the request")) }
    }

    #[inline(never)]
    fn delegate<T: Deserialize<'a>>(&mut self) -> Result<T, Malformed> {
        let mut values = serde_json::Deserializer::from_slice(self.rest).into_iter();
        match values.next() {
            Some(Ok(value)) => {
                self.rest = self.rest.get(values.byte_offset()..).unwrap_or_default();
                Ok(value)
            }
            Some(Err(error)) if !error.is_eof() => Err(self.expected("a valid JSON value")),
            _ => Err(cut_off()),
        }
    }

    /// Says where, and never what was found: that could be a prompt.
    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> Malformed {
        if self.rest.is_empty() {
            return cut_off();
        }
        let before = self.text.get(..self.text.len() - self.rest.len()).unwrap_or_default();
        let has_trailing_comma = before.trim_ascii_end().ends_with(b",")
            && matches!(self.rest.trim_ascii_start(), [b']' | b'}', ..]);
        let what =
            if has_trailing_comma { "no comma before this closing bracket".into() } else { what.to_string() };
        let column = before.len() + 1 - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        match memchr::memchr_iter(b'\n', before).count() + 1 {
            1 => Malformed::new(format_args!("expected {what} (column {column})")),
            line => {
                Malformed::new(format_args!("expected {what} (line {line} of the request, column {column})"))
            }
        }
    }
}

#[cold]
fn cut_off() -> Malformed {
    Malformed::new("the JSON is cut off")
}

/// How many bytes come before a quotation mark or a backslash, looking at eight at a time.
#[inline(always)]
fn plain_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut rest = text;
    while let Some((word, after)) = rest.split_first_chunk() {
        // Sets the top bit of the first byte that is 0 after the XOR, and of none before it.
        let find = |byte: u8| {
            let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference
        };
        let found = (find(b'"') | find(b'\\')) & (ONES * 0x80);
        if found != 0 {
            return text.len() - rest.len() + found.trailing_zeros() as usize / 8;
        }
        rest = after;
    }
    text.len() - rest.len() + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\')).count()
}

/// A string read as bytes, since as a `str` one bad byte or lone surrogate would sink its batch.
struct UnescapedText(Vec<u8>);

impl<'de> Deserialize<'de> for UnescapedText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self(Vec::new()))
    }
}

impl Visitor<'_> for UnescapedText {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(mut self, text: &[u8]) -> Result<Self, E> {
        self.0.extend_from_slice(text);
        // A lone surrogate comes as three bytes that are not UTF-8. U+FFFD is as long.
        for at in memchr::memchr_iter(0xed, text) {
            if let Some(bytes @ [_, 0xa0..=0xbf, 0x80..=0xbf]) = self.0.get_mut(at..at + 3) {
                bytes.copy_from_slice("\u{fffd}".as_bytes());
            }
        }
        Ok(self)
    }
}
