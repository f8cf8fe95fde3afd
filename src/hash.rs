//! Hash tables keyed by the host's seed, so that chosen ids and names cannot slow them.

pub use ahash::RandomState;

/// Its order depends on the seed, so nothing that is output may iterate over it.
pub type HashMap<K, V> = std::collections::HashMap<K, V, RandomState>;

/// Iterates in insertion order, whatever the seed.
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Seed(pub u64);

impl Seed {
    pub fn hasher(self) -> RandomState {
        let key = |turn: u32| self.0.rotate_left(16 * turn).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        RandomState::with_seeds(key(0), key(1), key(2), key(3))
    }

    pub fn hash_map<K, V>(self) -> HashMap<K, V> {
        HashMap::with_hasher(self.hasher())
    }

    pub fn index_map<K, V>(self) -> IndexMap<K, V> {
        IndexMap::with_hasher(self.hasher())
    }
}

/// Stands for a name where only equality matters. It has no seed, so it must not key a table. It is never 0.
pub fn short_hash(value: impl std::hash::Hash) -> u32 {
    (Seed::default().hasher().hash_one(value) as u32).max(1)
}
