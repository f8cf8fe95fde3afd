//! The `traceparent` header of W3C Trace Context.

use std::fmt;

use sha2::{Digest, Sha256};

use crate::wording::quoted;

const SAMPLED: u8 = 0x01;
const RANDOM: u8 = 0x02;

/// A valid `traceparent` header. It displays as one.
///
/// ```
/// use spansieve::TraceParent;
///
/// let parent = TraceParent::parse("00-9b39838045ebb8f2b3b5fcc446e49c14-04cf8d721b0c1d7f-01")?;
/// assert!(parent.is_sampled());
/// assert_eq!(parent.child(7).trace_id, parent.trace_id);
/// # Ok::<(), spansieve::InvalidHeader>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct TraceParent {
    pub version: u8,
    pub trace_id: [u8; 16],
    pub parent_id: [u8; 8],
    pub flags: u8,
}

/// A header that the specification says to discard, and then to start a new trace.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct InvalidHeader {
    /// `missing_field`, `wrong_length`, `not_hex`, `upper_case`, `forbidden_version`, `zero_trace_id`,
    /// `zero_parent_id` or `trailing_data`.
    pub rule: &'static str,
    /// How the rule is broken.
    pub message: String,
}

impl TraceParent {
    /// Validates a header's value. Blanks around it are ignored, as in HTTP.
    pub fn parse(header: &str) -> Result<Self, InvalidHeader> {
        let mut fields = header.trim_matches([' ', '\t']).split('-');
        let [version] = field(fields.next(), "version")?;
        if version == 0xff {
            return Err(invalid("forbidden_version", "version ff is forbidden"));
        }
        let trace_id = field(fields.next(), "trace id")?;
        let parent_id = field(fields.next(), "parent id")?;
        let [flags] = field(fields.next(), "flags field")?;
        if trace_id == [0; 16] {
            return Err(invalid("zero_trace_id", "the trace id must not be all zeros"));
        }
        if parent_id == [0; 8] {
            return Err(invalid("zero_parent_id", "the parent id must not be all zeros"));
        }
        if version == 0 && fields.next().is_some() {
            return Err(invalid("trailing_data", "in version 00 nothing may follow the flags"));
        }
        Ok(Self { version, trace_id, parent_id, flags })
    }

    /// The header for a call made within this trace: version `00`, a new parent id, and only the flags
    /// that this version defines. The id is made from `seed`, so pass a fresh random one each time.
    pub fn child(&self, seed: u64) -> Self {
        let digest = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(self.parent_id).finalize();
        let mut ids = digest.as_chunks().0.iter().copied();
        let parent_id = ids.find(|id| *id != [0; 8] && *id != self.parent_id).unwrap_or([1; 8]);
        Self { version: 0, trace_id: self.trace_id, parent_id, flags: self.flags & (SAMPLED | RANDOM) }
    }

    /// As 32 lower-case hex digits.
    pub fn trace_id_hex(&self) -> String {
        hex::encode(self.trace_id)
    }

    /// As 16 lower-case hex digits.
    pub fn parent_id_hex(&self) -> String {
        hex::encode(self.parent_id)
    }

    /// Whether the caller may have recorded its span.
    pub fn is_sampled(&self) -> bool {
        self.flags & SAMPLED != 0
    }

    /// Whether the trace id's last seven bytes are said to be random.
    pub fn is_random(&self) -> bool {
        self.flags & RANDOM != 0
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02x}-{}-{}-{:02x}", self.version, self.trace_id_hex(), self.parent_id_hex(), self.flags)
    }
}

fn field<const BYTES: usize>(text: Option<&str>, name: &str) -> Result<[u8; BYTES], InvalidHeader> {
    let Some(text) = text.filter(|text| !text.is_empty()) else {
        let message = format!("the {name} is missing: the form is version-traceid-parentid-flags");
        return Err(invalid("missing_field", message));
    };
    if let Some(wrong) = text.chars().find(|c| !c.is_ascii_hexdigit()) {
        let message = format!("the {name} has {}, which is not a hex digit", quoted(wrong.to_string()));
        return Err(invalid("not_hex", message));
    }
    let mut bytes = [0; BYTES];
    if hex::decode_to_slice(text, &mut bytes).is_err() {
        let message = format!("the {name} must have {} hex digits, and has {}", 2 * BYTES, text.len());
        return Err(invalid("wrong_length", message));
    }
    if text.bytes().any(|digit| digit.is_ascii_uppercase()) {
        return Err(invalid("upper_case", format!("the {name} must be in lower case")));
    }
    Ok(bytes)
}

fn invalid(rule: &'static str, message: impl Into<String>) -> InvalidHeader {
    InvalidHeader { rule, message: message.into() }
}
