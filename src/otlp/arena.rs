use super::value::{ELEMENT, put_pair};
use super::{Array, Map, Text, Value, text};

/// Holds the text and values that processors make, for as long as the batch that points at them.
#[derive(Default)]
pub struct Arena(bumpalo::Bump);

impl Arena {
    pub fn bytes(&self, bytes: &[u8]) -> &[u8] {
        self.0.alloc_slice_copy(bytes)
    }

    pub fn text(&self, string: impl AsRef<[u8]>) -> Text<'_> {
        text(self.bytes(string.as_ref()))
    }

    pub fn string(&self, string: impl AsRef<[u8]>) -> Value<'_> {
        Value::Str(self.text(string))
    }

    pub fn array<'v>(&self, values: impl IntoIterator<Item = Value<'v>>) -> Value<'_> {
        let mut list = Vec::new();
        for value in values {
            value.put(ELEMENT, &mut list);
        }
        Value::Array(Array(self.bytes(&list)))
    }

    pub fn map<'v, K: AsRef<[u8]>>(&self, pairs: impl IntoIterator<Item = (K, Value<'v>)>) -> Value<'_> {
        let mut list = Vec::new();
        for (key, value) in pairs {
            put_pair(ELEMENT, key.as_ref(), value, &mut list);
        }
        Value::Map(Map(self.bytes(&list)))
    }
}
