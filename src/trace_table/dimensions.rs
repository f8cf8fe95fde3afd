//! The values of attributes, such as a tenant, that a call takes from the spans above it.

use std::borrow::Cow;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::genai::content;
use crate::hash::{HashMap, Seed};
use crate::otlp::{SpanId, Value};

/// A longer value is cut to this many bytes.
const MAX_LABEL_BYTES: usize = 256;

/// Equal values share their text. When this many are known, all are forgotten.
const MAX_SHARED_LABELS: usize = 32_768;

/// A value as text, so that `42` and `"42"` are one.
pub type Label = Arc<str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DimensionId(u16);

/// The answer to a search among a span's ancestors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(Label),
    /// This span has not come, and could have a value.
    Waiting(SpanId),
    /// No span up to the root has one.
    Absent,
}

impl Lookup {
    pub fn found(self) -> Option<Label> {
        if let Self::Found(label) = self { Some(label) } else { None }
    }
}

pub struct Dimensions {
    keys: Vec<String>,
    labels: HashMap<Box<[u8]>, Label>,
}

impl Dimensions {
    pub fn new(seed: Seed) -> Self {
        Self { keys: Vec::new(), labels: seed.hash_map() }
    }

    pub fn id(&mut self, key: &str) -> DimensionId {
        let place = self.keys.iter().position(|own| own == key).unwrap_or_else(|| {
            self.keys.push(key.to_owned());
            self.keys.len() - 1
        });
        DimensionId(place as u16)
    }

    /// None for a value that no label can have. A label is never redacted afterwards, so it is made safe here.
    pub fn label(&mut self, value: Value<'_>) -> Option<Label> {
        let text: Cow<'_, [u8]> = match value {
            Value::Str(text) if !text.is_empty() => Cow::Borrowed(text),
            Value::Int(int) => int.to_string().into_bytes().into(),
            Value::Bool(bool) => bool.to_string().into_bytes().into(),
            Value::Double(double) => double.to_string().into_bytes().into(),
            _ => return None,
        };
        if let Some(label) = self.labels.get(&*text) {
            return Some(label.clone());
        }
        let safe = content::safe_label(&text);
        let label = Label::from(safe.get(..MAX_LABEL_BYTES).unwrap_or(&safe).to_str_lossy());
        if self.labels.len() >= MAX_SHARED_LABELS {
            self.labels.clear();
        }
        if text.len() <= MAX_LABEL_BYTES {
            self.labels.insert(text.as_ref().into(), label.clone());
        }
        Some(label)
    }
}
