//! Content often comes as JSON or as Python's `repr`, where a line break before a key reads `\nsk-…` and
//! a letter with an accent is a number. Patterns must see what the user typed, and a mask must not cut an
//! escape in two.

use bstr::ByteSlice;

/// Text with its escapes resolved, however many times over it was quoted.
pub struct Unescaped {
    pub text: Vec<u8>,
    /// The end of each escape: where it is in `text`, and where it was.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// None if there is nothing to resolve. A backslash before any quotation mark is no escape.
    pub fn new(source: &[u8]) -> Option<Self> {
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

    /// Where a position in `text` lies in the source.
    pub fn in_source(&self, position: usize) -> usize {
        let earlier = self.ends.partition_point(|(end, _)| *end <= position).checked_sub(1);
        let (end, source_end) = earlier.and_then(|index| self.ends.get(index)).unwrap_or(&(0, 0));
        source_end + (position - end)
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
