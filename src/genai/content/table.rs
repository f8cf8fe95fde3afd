//! The lists of [`keys`], as tables that answer without reading the whole of a key that they lack.

use std::sync::LazyLock;

use super::{Class, keys};
use crate::otlp::same_key;

/// No family's name is longer, so a long key costs no more look-ups than a short one.
pub const LONGEST_FAMILY: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Is(Class),
    /// Messages flattened into indexed keys.
    Messages,
    /// A library's own keys, of which we may not know them all.
    Namespace,
    /// A namespace that also holds copies of a provider's fields.
    Dump,
}

/// What the last part of a key suggests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    Content,
    DumpedContent,
    Outline,
    Metadata,
    Error,
}

pub static RULES: LazyLock<Table<Rule>> = LazyLock::new(|| {
    Table::new(&[
        (keys::CONTENT, Rule::Is(Class::Content)),
        (keys::ERROR_TEXT, Rule::Is(Class::ErrorText)),
        (keys::METADATA, Rule::Is(Class::Metadata)),
        (keys::MESSAGES, Rule::Messages),
        (keys::NAMESPACES, Rule::Namespace),
        (keys::DUMPS, Rule::Dump),
    ])
});

pub static LEAVES: LazyLock<Table<Leaf>> = LazyLock::new(|| {
    Table::new(&[
        (keys::CONTENT_LEAVES, Leaf::Content),
        (keys::DUMPED_CONTENT_LEAVES, Leaf::DumpedContent),
        (keys::OUTLINE_LEAVES, Leaf::Outline),
        (keys::METADATA_LEAVES, Leaf::Metadata),
        (keys::ERROR_LEAVES, Leaf::Error),
    ])
});

pub static MARKS: LazyLock<Table<()>> = LazyLock::new(|| Table::new(&[(keys::MARKS, ())]));

/// Open addressing. Its keys are fixed and it is mostly empty, so no input can make a long search.
pub struct Table<T> {
    slots: Vec<Option<(&'static [u8], T)>>,
}

impl<T: Copy> Table<T> {
    fn new(lists: &[(&'static str, T)]) -> Self {
        let entries =
            lists.iter().flat_map(|&(list, value)| list.split_whitespace().map(move |key| (key, value)));
        let mut slots = vec![None; (entries.clone().count() * 4).next_power_of_two()];
        for (key, value) in entries {
            let mask = slots.len() - 1;
            let mut indexes = (hash(key.as_bytes())..).map(|index| index & mask);
            let free = indexes.find(|&index| matches!(slots.get(index), Some(None)));
            if let Some(slot) = free.and_then(|index| slots.get_mut(index)) {
                *slot = Some((key.as_bytes(), value));
            }
        }
        Self { slots }
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<T> {
        let mut index = hash(key);
        loop {
            let (own, value) = (*self.slots.get(index & (self.slots.len() - 1))?)?;
            if same_key(own, key) {
                return Some(value);
            }
            index += 1;
        }
    }
}

/// The length and both ends tell nearly all keys apart.
#[inline]
fn hash(key: &[u8]) -> usize {
    let ends = match (key.first_chunk(), key.last_chunk()) {
        (Some(front), Some(back)) => u64::from_le_bytes(*front).rotate_left(29) ^ u64::from_le_bytes(*back),
        _ => key.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (ends.wrapping_add(key.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_is_listed_twice_and_every_family_can_be_found() {
        let mut keys: Vec<_> = RULES.slots.iter().flatten().map(|(key, _)| *key).collect();
        assert!(keys.iter().all(|key| !key.ends_with(b".") || key.len() <= LONGEST_FAMILY));
        keys.sort_unstable();
        assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
