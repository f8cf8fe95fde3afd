use crate::hash::{IndexMap, Seed};

/// How many entries each table of the ledger holds.
pub const CAPACITY: usize = 100_000;

/// A table that forgets its oldest entry to make room for a new one.
pub struct Recent<V> {
    entries: IndexMap<u64, V>,
    /// Once full, the entries are a ring, and this is where it starts.
    oldest: usize,
    pub forgotten: u64,
}

impl<V: Copy> Recent<V> {
    pub fn new(seed: Seed) -> Self {
        Self { entries: seed.index_map(), oldest: 0, forgotten: 0 }
    }

    pub fn get(&self, key: u64) -> Option<V> {
        self.entries.get(&key).copied()
    }

    /// Returns the value that the key had.
    pub fn insert(&mut self, key: u64, value: V) -> Option<V> {
        let earlier = self.entries.insert(key, value);
        if self.entries.len() > CAPACITY {
            self.entries.swap_remove_index(self.oldest);
            self.oldest = (self.oldest + 1) % CAPACITY;
            self.forgotten += 1;
        }
        earlier
    }
}
