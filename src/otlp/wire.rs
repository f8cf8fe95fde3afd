//! The protobuf wire format.

use std::fmt;

pub const VARINT: u32 = 0;
pub const FIXED64: u32 = 1;
pub const LEN: u32 = 2;
pub const FIXED32: u32 = 5;

/// The one byte that heads a field whose number is below 16.
pub const fn short_tag(number: u32, wire_type: u32) -> u8 {
    (number << 3 | wire_type) as u8
}

/// Why some bytes are not a request. Boxed, so that the results of a valid request stay small.
#[derive(Debug)]
pub struct Malformed(Box<WireFault>);

#[derive(Debug)]
struct WireFault {
    problem: String,
    /// Innermost field first.
    path: Vec<&'static str>,
    past_limit: bool,
}

impl Malformed {
    #[cold]
    pub fn new(problem: impl fmt::Display) -> Self {
        Self(Box::new(WireFault { problem: problem.to_string(), path: Vec::new(), past_limit: false }))
    }

    /// For a request that may be valid, but is more than we take.
    #[cold]
    pub fn past_limit(problem: impl fmt::Display) -> Self {
        let mut error = Self::new(problem);
        error.0.past_limit = true;
        error
    }

    #[cold]
    pub fn within(mut self, field: &'static str) -> Self {
        self.0.path.push(field);
        self
    }

    pub fn is_past_limit(&self) -> bool {
        self.0.past_limit
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: Vec<_> = self.0.path.iter().rev().copied().collect();
        if !path.is_empty() {
            write!(f, "{}: ", path.join("."))?;
        }
        f.write_str(&self.0.problem)
    }
}

impl std::error::Error for Malformed {}

/// The head of a field: its number and wire type.
#[derive(Clone, Copy)]
pub struct Tag {
    bits: u32,
    /// Where the field starts in its message.
    pub start: usize,
}

impl Tag {
    #[inline]
    pub fn number(self) -> u32 {
        self.bits >> 3
    }

    #[inline]
    pub fn wire_type(self) -> u32 {
        self.bits & 7
    }

    #[inline]
    fn must_be(self, wire_type: u32) -> Result<(), Malformed> {
        if self.wire_type() == wire_type { Ok(()) } else { Err(self.mistyped()) }
    }

    #[cold]
    fn mistyped(self) -> Malformed {
        Malformed::new(format_args!("field {} cannot have wire type {}", self.number(), self.wire_type()))
    }
}

/// Reads the fields of one message. Each typed read checks the wire type of the tag before it.
#[derive(Clone)]
pub struct Reader<'a> {
    message: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(message: &'a [u8]) -> Self {
        Self { message, rest: message }
    }

    #[inline]
    pub fn message(&self) -> &'a [u8] {
        self.message
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.message.len() - self.rest.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// The next field's tag, or none at the end of the message.
    #[inline(always)]
    pub fn tag(&mut self) -> Result<Option<Tag>, Malformed> {
        let start = self.position();
        match *self.rest {
            [] => Ok(None),
            [byte @ 8..0x80, ref rest @ ..] => {
                self.rest = rest;
                Ok(Some(Tag { bits: byte.into(), start }))
            }
            _ => match u32::try_from(self.bare_varint()?) {
                Ok(bits @ 8..) => Ok(Some(Tag { bits, start })),
                _ => Err(Malformed::new("a field number is out of range")),
            },
        }
    }

    #[inline(always)]
    pub fn varint(&mut self, tag: Tag) -> Result<u64, Malformed> {
        tag.must_be(VARINT)?;
        self.bare_varint()
    }

    #[inline(always)]
    pub fn fixed64(&mut self, tag: Tag) -> Result<u64, Malformed> {
        tag.must_be(FIXED64)?;
        self.bare_fixed().map(u64::from_le_bytes)
    }

    #[inline(always)]
    pub fn fixed32(&mut self, tag: Tag) -> Result<u32, Malformed> {
        tag.must_be(FIXED32)?;
        self.bare_fixed().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn bytes(&mut self, tag: Tag) -> Result<&'a [u8], Malformed> {
        tag.must_be(LEN)?;
        self.bare_bytes()
    }

    /// Passes over a field and returns all of it, tag included.
    #[inline(always)]
    pub fn skip(&mut self, tag: Tag) -> Result<&'a [u8], Malformed> {
        match tag.wire_type() {
            VARINT => self.bare_varint().map(drop),
            FIXED64 => self.bare_fixed::<8>().map(drop),
            LEN => self.bare_bytes().map(drop),
            FIXED32 => self.bare_fixed::<4>().map(drop),
            _ => Err(tag.mistyped()),
        }?;
        Ok(self.message.get(tag.start..self.position()).unwrap_or_default())
    }

    /// A varint with no tag, as in a packed list.
    #[inline(always)]
    pub fn bare_varint(&mut self) -> Result<u64, Malformed> {
        let (value, rest) = match self.rest {
            [byte @ ..0x80, rest @ ..] => (u64::from(*byte), rest),
            [low, high @ ..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
            bytes => long_varint(bytes)?,
        };
        self.rest = rest;
        Ok(value)
    }

    #[inline(always)]
    pub fn bare_fixed<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(cut_off)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline(always)]
    pub fn bare_bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = usize::try_from(self.bare_varint()?).map_err(|_| cut_off())?;
        let (bytes, rest) = self.rest.split_at_checked(length).ok_or_else(cut_off)?;
        self.rest = rest;
        Ok(bytes)
    }
}

#[inline(never)]
fn long_varint(bytes: &[u8]) -> Result<(u64, &[u8]), Malformed> {
    let mut value = 0;
    let mut rest = bytes;
    for shift in (0..64).step_by(7) {
        let (byte, after) = rest.split_first().ok_or_else(cut_off)?;
        rest = after;
        value |= u64::from(byte & 0x7f) << shift;
        if *byte < 0x80 && (shift < 63 || *byte < 2) {
            return Ok((value, rest));
        }
    }
    Err(Malformed::new("a varint has more than 64 bits"))
}

#[cold]
fn cut_off() -> Malformed {
    Malformed::new("the data ends in the middle of a field")
}

/// Appends fields to a message.
pub trait Writer {
    fn put_bare_varint(&mut self, value: u64);
    fn put_tag(&mut self, number: u32, wire_type: u32);
    fn put_varint(&mut self, number: u32, value: u64);
    fn put_fixed64(&mut self, number: u32, value: u64);
    fn put_fixed32(&mut self, number: u32, value: u32);
    fn put_bytes(&mut self, number: u32, bytes: &[u8]);

    /// Writes a nested message in one pass, leaving `WIDTH` bytes for its length. A wrong guess only
    /// costs moving the message.
    fn put_message<const WIDTH: usize>(&mut self, number: u32, write: impl FnOnce(&mut Self));
}

impl Writer for Vec<u8> {
    #[inline(always)]
    fn put_bare_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    #[inline(always)]
    fn put_tag(&mut self, number: u32, wire_type: u32) {
        self.put_bare_varint(u64::from(number << 3 | wire_type));
    }

    #[inline(always)]
    fn put_varint(&mut self, number: u32, value: u64) {
        self.put_tag(number, VARINT);
        self.put_bare_varint(value);
    }

    #[inline(always)]
    fn put_fixed64(&mut self, number: u32, value: u64) {
        self.put_tag(number, FIXED64);
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline(always)]
    fn put_fixed32(&mut self, number: u32, value: u32) {
        self.put_tag(number, FIXED32);
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline(always)]
    fn put_bytes(&mut self, number: u32, bytes: &[u8]) {
        self.put_tag(number, LEN);
        self.put_bare_varint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn put_message<const WIDTH: usize>(&mut self, number: u32, write: impl FnOnce(&mut Self)) {
        self.put_tag(number, LEN);
        let start = self.len();
        self.extend_from_slice(&[0; WIDTH]);
        write(self);
        fill_in_length(self, start, WIDTH);
    }
}

/// Writes at `start`, where `reserved` bytes were left for it, the length of all that follows them.
#[inline(always)]
pub fn fill_in_length(out: &mut Vec<u8>, start: usize, reserved: usize) {
    let length = out.len() - start - reserved;
    match (out.get_mut(start..start + reserved), length) {
        (Some([only]), ..0x80) => *only = length as u8,
        (Some([low, high]), 0x80..0x4000) => (*low, *high) = (length as u8 | 0x80, (length >> 7) as u8),
        _ => fill_in_any_length(out, start, reserved),
    }
}

#[inline(never)]
fn fill_in_any_length(out: &mut Vec<u8>, start: usize, reserved: usize) {
    let end = out.len();
    let mut length = end - start - reserved;
    let width = (length | 1).ilog2() as usize / 7 + 1;
    if width != reserved {
        out.resize(end.max(start + width + length), 0);
        out.copy_within(start + reserved..end, start + width);
        out.truncate(start + width + length);
    }
    for byte in out.iter_mut().skip(start).take(width) {
        *byte = if length < 0x80 { length as u8 } else { length as u8 | 0x80 };
        length >>= 7;
    }
}
