//! Numbers, enums, ids and bytes, in the spellings that JSON has for them.

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::schema::FieldType;
use crate::otlp::wire::{FIXED32, FIXED64, LEN, VARINT, Writer};

impl FieldType {
    pub fn wire_type(self) -> u32 {
        match self {
            Self::Bool | Self::Uint32 | Self::Sint32 | Self::Int64 | Self::Uint64 | Self::Enum(..) => VARINT,
            Self::Double | Self::Fixed64 | Self::Sfixed64 => FIXED64,
            Self::Fixed32 => FIXED32,
            _ => LEN,
        }
    }

    /// For errors, which must not quote what they found.
    pub fn expectation(self) -> String {
        match self {
            Self::Text | Self::IdOrNothing(_) => "a string".into(),
            Self::Bytes => "a string of base64".into(),
            Self::Id(bytes) => format!("{} hex digits, or {bytes} bytes as base64", 2 * bytes),
            Self::Bool => "true or false".into(),
            Self::Double => "a number".into(),
            Self::Uint32 | Self::Fixed32 => "a whole number from 0 that fits in 32 bits".into(),
            Self::Sint32 => "a whole number that fits in 32 bits".into(),
            Self::Uint64 | Self::Fixed64 => "a whole number from 0 that fits in 64 bits".into(),
            Self::Int64 | Self::Sfixed64 => "a whole number that fits in 64 bits".into(),
            Self::Enum(prefix, _) => format!("a whole number or a known {prefix} name"),
            Self::Value => r#"an object such as {"stringValue": "..."}"#.into(),
            Self::Pair => r#"an object with "key" and "value""#.into(),
            Self::Message(_) | Self::Verbatim(_) | Self::Nested(_) => "an object".into(),
        }
    }

    /// What goes on the wire for a number or a name.
    #[inline]
    pub fn bits(self, text: &[u8]) -> Option<u64> {
        match self {
            Self::Bool => (text == b"true" || text == b"false").then(|| u64::from(text == b"true")),
            Self::Double => str::from_utf8(text).ok()?.parse().ok().map(f64::to_bits),
            Self::Uint32 | Self::Fixed32 => whole::<u32>(text).map(u64::from),
            Self::Sint32 => whole::<i32>(text).map(|n| u64::from((n << 1 ^ n >> 31) as u32)),
            Self::Uint64 | Self::Fixed64 => whole(text),
            Self::Int64 | Self::Sfixed64 => whole::<i64>(text).map(|n| n as u64),
            Self::Enum(prefix, names) => whole::<i32>(text).map(|n| i64::from(n) as u64).or_else(|| {
                let name = text.strip_prefix(prefix.as_bytes()).unwrap_or(text);
                names.iter().position(|known| known.as_bytes().eq_ignore_ascii_case(name)).map(|n| n as u64)
            }),
            _ => None,
        }
    }

    #[inline]
    pub fn put_bits(self, bits: u64, out: &mut Vec<u8>) {
        match self.wire_type() {
            FIXED64 => out.extend_from_slice(&bits.to_le_bytes()),
            FIXED32 => out.extend_from_slice(&(bits as u32).to_le_bytes()),
            _ => out.put_bare_varint(bits),
        }
    }
}

#[inline]
fn whole<T: TryFrom<i128>>(text: &[u8]) -> Option<T> {
    digits(text).map(i128::from).or_else(|| exact_decimal(str::from_utf8(text).ok()?))?.try_into().ok()
}

/// Up to 19, which cannot overflow. `parse` checks each step, which in WebAssembly is a 128-bit call.
#[inline]
fn digits(text: &[u8]) -> Option<u64> {
    let append = |sum: u64, digit: u8| digit.is_ascii_digit().then(|| sum * 10 + u64::from(digit - b'0'));
    (1..=19).contains(&text.len()).then(|| text.iter().copied().try_fold(0, append))?
}

/// Reads `-5`, `5.0` or `1.798218547389887202e18` without the rounding of a double.
#[inline(never)]
fn exact_decimal(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let digits: i128 = [integer, fraction].concat().parse().ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    let scale = 10_i128.checked_pow(exponent.unsigned_abs())?;
    if exponent >= 0 { digits.checked_mul(scale) } else { (digits % scale == 0).then_some(digits / scale) }
}

/// Fills `id` from hex or base64.
#[inline]
pub fn read_id(text: &[u8], id: &mut [u8]) -> Option<()> {
    let digits = if text.len() == 2 * id.len() + 2 { text.strip_prefix(b"0x")? } else { text };
    if digits.len() == 2 * id.len() {
        // A table, since branches on random digits are mispredicted.
        let value = |digit: u8| HEX_VALUES.get(usize::from(digit)).copied().unwrap_or(NOT_HEX);
        let mut seen = 0;
        for (byte, &[high, low]) in id.iter_mut().zip(digits.as_chunks().0) {
            seen |= value(high) | value(low);
            *byte = value(high) << 4 | value(low);
        }
        return (seen != NOT_HEX).then_some(());
    }
    // Hex that has lost some digits could pass for base64 without its padding.
    let bytes = read_base64(text).filter(|_| !text.iter().all(u8::is_ascii_hexdigit))?;
    (bytes.len() == id.len()).then(|| id.copy_from_slice(&bytes))
}

const NOT_HEX: u8 = 0xff;

#[allow(clippy::indexing_slicing, reason = "the compiler evaluates it")]
static HEX_VALUES: [u8; 256] = {
    let mut values = [NOT_HEX; 256];
    let mut byte = 0;
    while byte < 256 {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as u8;
        }
        byte += 1;
    }
    values
};

/// Either alphabet, padded or not, as protobuf's JSON mapping asks.
pub fn read_base64(text: &[u8]) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    static ENGINES: [GeneralPurpose; 2] =
        [GeneralPurpose::new(&STANDARD, LENIENT), GeneralPurpose::new(&URL_SAFE, LENIENT)];
    ENGINES.iter().find_map(|engine| engine.decode(text).ok())
}
