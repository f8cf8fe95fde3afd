//! Hash tables keyed by the host's seed, so that chosen ids and names cannot slow them.

/// Its order depends on the seed, so nothing that is output may iterate over it.
pub type HashMap<K, V> = std::collections::HashMap<K, V, ahash::RandomState>;

/// Iterates in insertion order, whatever the seed.
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, ahash::RandomState>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Seed(pub u64);

impl Seed {
    pub fn hasher(self) -> ahash::RandomState {
        let key = |turn: u32| self.0.rotate_left(16 * turn).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ahash::RandomState::with_seeds(key(0), key(1), key(2), key(3))
    }

    pub fn hash_map<K, V>(self) -> HashMap<K, V> {
        HashMap::with_hasher(self.hasher())
    }

    pub fn index_map<K, V>(self) -> IndexMap<K, V> {
        IndexMap::with_hasher(self.hasher())
    }
}
