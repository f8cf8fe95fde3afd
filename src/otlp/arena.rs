use std::cell::Cell;

use super::value::{ELEMENT, put_pair};
use super::{Array, Map, Text, Value, text};

/// How much the rules of a config may add to one batch.
pub const MAX_GROWTH_BYTES: usize = 256 << 20;

/// How much they may make on the way. A value that is replaced, even by a shorter one, is not freed.
const MAX_HELD_BYTES: usize = 1 << 30;

/// Holds the text and values that processors make, for as long as the batch that points at them.
#[derive(Default)]
pub struct Arena {
    bump: bumpalo::Bump,
    spent: Cell<usize>,
    held: Cell<usize>,
}

impl Arena {
    /// Charges for what a user's rule adds to the batch, and says whether that is within the limit.
    /// A value that is only pointed at counts too, since it is written out in each place.
    #[inline]
    pub fn spend(&self, bytes: usize) -> bool {
        charge(&self.spent, bytes, MAX_GROWTH_BYTES)
    }

    /// Charges for a value that a user's rule makes, and says whether that is within the limit.
    #[inline]
    pub fn hold(&self, bytes: usize) -> bool {
        charge(&self.held, bytes, MAX_HELD_BYTES)
    }

    pub fn bytes(&self, bytes: &[u8]) -> &[u8] {
        self.bump.alloc_slice_copy(bytes)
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

#[inline]
fn charge(total: &Cell<usize>, bytes: usize, limit: usize) -> bool {
    let new = total.get().saturating_add(bytes);
    if new <= limit {
        total.set(new);
    }
    new <= limit
}
