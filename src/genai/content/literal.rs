//! Reads JSON, and the ways in which Python, JavaScript, Java and Go print their values.
//!
//! Such text is often cut short or stands inside a sentence, so this is a scanner that cannot fail, and not a
//! parser. It does not check that brackets match.

use std::ops::Range;

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Open,
    Close,
    /// A string, still with its escapes.
    Quoted,
    /// A number, a constant, a type's name, or words without quotation marks.
    Bare,
}

/// A value or a bracket.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part<'t> {
    /// The name before it, if any.
    pub field: &'t [u8],
    pub syntax: Syntax,
    /// Without its quotation marks.
    pub text: &'t [u8],
    pub range: Range<usize>,
}

pub struct Parts<'t> {
    source: &'t [u8],
    position: usize,
    /// The name that waits for its value.
    field: &'t [u8],
}

impl<'t> Parts<'t> {
    pub fn new(source: &'t [u8]) -> Self {
        Self { source, position: 0, field: b"" }
    }

    fn rest(&self) -> &'t [u8] {
        self.source.get(self.position..).unwrap_or_default()
    }

    fn part(&mut self, syntax: Syntax, range: Range<usize>) -> Part<'t> {
        let text = self.source.get(range.clone()).unwrap_or_default();
        Part { field: std::mem::take(&mut self.field), syntax, text, range }
    }

    fn is_before_assignment(&self) -> bool {
        matches!(self.rest().trim_ascii_start(), [b':' | b'=', ..])
    }

    /// None for a field's name.
    fn quoted(&mut self, quote: u8) -> Option<Part<'t>> {
        let start = self.position + 1;
        let end = start + string_length(self.source.get(start..)?, quote);
        self.position = end + 1;
        let is_name = self.field.is_empty() && self.is_before_assignment();
        let part = self.part(Syntax::Quoted, start..end);
        if is_name {
            self.field = part.text;
        }
        (!is_name).then_some(part)
    }

    /// None for a field's name.
    fn bare(&mut self) -> Option<Part<'t>> {
        let (start, rest) = (self.position, self.rest());
        let run = rest.get(..bare_length(rest))?.trim_ascii_end();
        self.position += run.len().max(1);
        let field = self.field;
        let part = self.part(Syntax::Bare, start..start + run.len());
        if self.is_before_assignment() {
            // In `Role:user Content:hi`, the last word is the next field's name.
            if let Some(space) = run.rfind_byte(b' ') {
                self.position = start + space;
                self.field = field;
                return Some(self.part(Syntax::Bare, start..start + space));
            }
            self.field = run.trim_end_with(|last| matches!(last, '"' | '\'' | '\\'));
            return (!field.is_empty()).then_some(part);
        }
        // In `usage=Usage(input=1)`, the field's value is what the brackets hold.
        if matches!(self.rest(), [b'(' | b'{' | b'[', ..]) && !run.contains(&b' ') {
            self.field = field;
            return Some(Part { field: b"", ..part });
        }
        Some(part)
    }
}

impl<'t> Iterator for Parts<'t> {
    type Item = Part<'t>;

    fn next(&mut self) -> Option<Part<'t>> {
        loop {
            let start = self.position;
            let part = match *self.rest() {
                [] => return None,
                [quote @ (b'"' | b'\''), ..] => self.quoted(quote),
                [byte @ (b'(' | b'[' | b'{' | b')' | b']' | b'}'), ..] => {
                    self.position += 1;
                    let syntax = if b"([{".contains(&byte) { Syntax::Open } else { Syntax::Close };
                    Some(self.part(syntax, start..start + 1))
                }
                [b',', ..] => {
                    (self.position, self.field) = (start + 1, b"");
                    None
                }
                // Python's bytes, and the second half of Ruby's `=>`.
                [b'b', b'"' | b'\'', ..] | [b':' | b'=' | b'>' | b' ' | b'\t' | b'\r' | b'\n', ..] => {
                    self.position += 1;
                    None
                }
                _ => self.bare(),
            };
            if part.is_some() {
                return part;
            }
        }
    }
}

/// Up to the closing quotation mark, or else to the end. The one in `don't` closes nothing.
pub fn string_length(inside: &[u8], quote: u8) -> usize {
    let mut from = 0;
    while let Some(found) = inside.get(from..).and_then(|rest| memchr::memchr2(quote, b'\\', rest)) {
        let at = from + found;
        if inside.get(at) == Some(&quote) && !inside.get(at + 1).is_some_and(u8::is_ascii_alphanumeric) {
            return at;
        }
        from = at + 2;
    }
    inside.len()
}

fn bare_length(rest: &[u8]) -> usize {
    let mut before = b' ';
    let ends = |&byte: &u8| {
        let opens_string = matches!(byte, b'"' | b'\'') && !before.is_ascii_alphanumeric();
        before = byte;
        opens_string || b",:=()[]{}\n".contains(&byte)
    };
    rest.iter().position(ends).unwrap_or(rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> String {
        let values = Parts::new(text.as_bytes()).filter(|part| part.syntax != Syntax::Close);
        let shown = values.map(|part| format!("{}={}", part.field.as_bstr(), part.text.as_bstr()));
        shown.collect::<Vec<_>>().join("|")
    }

    #[test]
    fn each_language_gives_its_fields() {
        assert_eq!(values(r#"{"a": "x \"y\"", "b": [1, null]}"#), r#"={|a=x \"y\"|b=[|=1|=null"#);
        assert_eq!(values("T(a='don't', b=U(c=b'x'))"), "=T|=(|a=don't|=U|b=(|c=x");
        assert_eq!(values("{Role:user Content:hi there}"), "={|Role=user|Content=hi there");
        assert_eq!(values("can't send {a: 'cut sho"), "=can't send|={|a=cut sho");
    }
}
