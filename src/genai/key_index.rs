//! Works out once what follows from an attribute's key, for all processors.
//!
//! The first processor to ask about an attribute leaves a tag on it, and later ones read that. A cache of
//! recent keys spares the first one most of the work too.

use std::sync::LazyLock;

use super::call_field::CallField;
use super::content::{self, KeyClass};
use super::dialects::{DIALECTS, DialectSet};
use super::keys;
use super::usage_keys::{UsageSide, is_named_like_a_count, usage_side};
use crate::hash::{IndexMap, Seed};
use crate::otlp::{Attribute, KeyTag, same_key};

/// A power of two. Keys that never repeat only replace each other, so the cache does not grow.
const CACHE_SLOTS: usize = 4096;
const MAX_PROBES: usize = 4;
const MAX_CACHED_KEY_BYTES: usize = 160;

/// What a key means, whatever its value and wherever it stands.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct KeyInfo {
    /// The dialects that it identifies.
    pub(super) dialects: DialectSet,
    /// Its place among the keys that dialects list.
    pub(super) listed: Option<u16>,
    pub call_field: Option<CallField>,
    pub usage_side: Option<UsageSide>,
    pub content: KeyClass,
}

static LISTED_KEYS: LazyLock<IndexMap<&[u8], KeyInfo>> = LazyLock::new(|| {
    let mut keys: IndexMap<_, KeyInfo> = Seed::default().index_map();
    for (place, dialect) in DIALECTS.iter().enumerate() {
        for key in dialect.own_keys() {
            let info = keys.entry(key.as_bytes()).or_default();
            info.dialects = info.dialects.with(place);
        }
        for rule in dialect.shared_rules {
            keys.entry(rule.from.as_bytes()).or_default();
        }
        for (key, field) in dialect.call_fields {
            keys.entry(key.as_bytes()).or_default().call_field = Some(*field);
        }
    }
    (0..).zip(keys.values_mut()).for_each(|(place, info)| info.listed = Some(place));
    keys
});

impl KeyInfo {
    pub fn of(key: &[u8]) -> Self {
        let listed = LISTED_KEYS.get(key).copied().unwrap_or_default();
        let (content, usage_side) = (KeyClass::of(key), usage_side(key));
        let call_field = if let Some(moved) = key.strip_prefix(keys::REPEATED.as_bytes()) {
            LISTED_KEYS.get(moved).and_then(|info| info.call_field?.count_kind()).map(CallField::Repeated)
        } else if key.starts_with(keys::IMPLAUSIBLE.as_bytes()) {
            Some(CallField::ImplausibleTokens)
        } else {
            // A library lists its own totals. A bare name, or a near miss of a standard one, may be anyone's.
            let is_own = key.contains(&b'.') && !key.starts_with(b"gen_ai.usage.");
            let is_known = is_own && (usage_side.is_some() || content::is_metadata(key));
            listed.call_field.or((!is_known && is_named_like_a_count(key)).then_some(CallField::UnreadTokens))
        };
        Self { content, usage_side, call_field, ..listed }
    }
}

/// The keys that dialects list, in the order of [`KeyInfo::listed`].
pub(super) fn listed_keys() -> &'static IndexMap<&'static [u8], KeyInfo> {
    &LISTED_KEYS
}

pub struct KeyIndex {
    /// By tag. Only our own tables make keys differ, so there are few of these, whatever keys arrive.
    infos: Vec<KeyInfo>,
    tags: IndexMap<KeyInfo, KeyTag>,
    /// Empty until the first key.
    cache: Vec<CachedKey>,
    /// The slot of the key that was asked for last.
    latest: usize,
    /// That key's `next`.
    expected: usize,
}

#[derive(Default)]
struct CachedKey {
    key: Vec<u8>,
    tag: Option<KeyTag>,
    /// The slot of the key that last came after it. A library sends its keys in one order.
    next: usize,
}

impl KeyIndex {
    pub fn new(seed: Seed) -> Self {
        Self { infos: Vec::new(), tags: seed.index_map(), cache: Vec::new(), latest: 0, expected: 0 }
    }

    #[inline]
    pub fn info(&mut self, attribute: &Attribute<'_>) -> &KeyInfo {
        let tag = attribute.tag(|key| self.tag(key));
        self.of_tag(tag)
    }

    /// For a key that is no attribute's, such as that of a field in a map.
    pub fn info_of(&mut self, key: &[u8]) -> &KeyInfo {
        let tag = self.tag(key);
        self.of_tag(tag)
    }

    #[inline]
    fn of_tag(&self, tag: KeyTag) -> &KeyInfo {
        static UNKNOWN: LazyLock<KeyInfo> = LazyLock::new(KeyInfo::default);
        self.infos.get(tag.index()).unwrap_or_else(|| &UNKNOWN)
    }

    #[inline(never)]
    fn tag(&mut self, key: &[u8]) -> KeyTag {
        match self.cache.get(self.expected) {
            Some(CachedKey { key: own, tag: Some(tag), next }) if same_key(own, key) => {
                (self.latest, self.expected) = (self.expected, *next);
                *tag
            }
            _ => self.unexpected(key),
        }
    }

    #[inline(never)]
    fn unexpected(&mut self, key: &[u8]) -> KeyTag {
        let home = hash(key);
        let mut slots = (home..home + MAX_PROBES).map(|slot| slot % CACHE_SLOTS);
        let fits = |own: &CachedKey| own.tag.is_none() || same_key(&own.key, key);
        let found = slots.find(|slot| self.cache.get(*slot).is_none_or(fits));
        let (slot, known) =
            found.map_or((home, None), |slot| (slot, self.cache.get(slot).and_then(|own| own.tag)));
        let tag = known.unwrap_or_else(|| self.learn(key, slot));
        let before = std::mem::replace(&mut self.latest, slot);
        self.cache.get_mut(before).into_iter().for_each(|before| before.next = slot);
        self.expected = self.cache.get(slot).map_or(0, |own| own.next);
        tag
    }

    #[cold]
    fn learn(&mut self, key: &[u8], slot: usize) -> KeyTag {
        let info = KeyInfo::of(key);
        let tag = *self.tags.entry(info).or_insert_with(|| {
            self.infos.push(info);
            KeyTag::new(self.infos.len() - 1)
        });
        self.cache.resize_with(CACHE_SLOTS, Default::default);
        if key.len() <= MAX_CACHED_KEY_BYTES
            && let Some(own) = self.cache.get_mut(slot)
        {
            key.clone_into(&mut own.key);
            own.tag = Some(tag);
        }
        tag
    }
}

/// It needs no seed: keys that are chosen to collide only miss the cache.
#[inline]
fn hash(key: &[u8]) -> usize {
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (words, rest) = key.as_chunks();
    let last = match key.last_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let front = words.iter().map(|word| u64::from_le_bytes(*word)).fold(key.len() as u64, mix);
    (mix(front, last) >> (u64::BITS - CACHE_SLOTS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_never_repeat_grow_nothing_and_change_no_answer() {
        let mut index = KeyIndex::new(Seed(1));
        for number in 0..3 * CACHE_SLOTS {
            for key in [format!("acme.{number}.prompt"), "gen_ai.request.model".to_owned()] {
                assert!(*index.info_of(key.as_bytes()) == KeyInfo::of(key.as_bytes()), "{key}");
            }
        }
        assert_eq!((index.infos.len(), index.cache.len()), (2, CACHE_SLOTS));
    }
}
