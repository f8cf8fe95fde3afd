use std::collections::BTreeMap;

use smallvec::SmallVec;

const MAX_LISTED: usize = 32;

/// A map that costs no allocation for one entry and one for a few, as most traces have.
pub enum SmallMap<K, V> {
    Few(SmallVec<[(K, V); 1]>),
    Many(BTreeMap<K, V>),
}

impl<K, V> Default for SmallMap<K, V> {
    fn default() -> Self {
        Self::Few(SmallVec::new())
    }
}

impl<K: Ord, V> SmallMap<K, V> {
    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        match self {
            Self::Few(list) => list.iter().find(|(own, _)| own == key).map(|(_, value)| value),
            Self::Many(map) => map.get(key),
        }
    }

    /// Says whether the key is new. If it is not, the first value stays.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> bool {
        if self.get(&key).is_some() {
            return false;
        }
        match self {
            Self::Few(list) if list.len() < MAX_LISTED => list.push((key, value)),
            Self::Few(list) => *self = Self::Many(list.drain(..).chain([(key, value)]).collect()),
            Self::Many(map) => drop(map.insert(key, value)),
        }
        true
    }
}
