use std::borrow::Borrow;
use std::hash::Hash;

use hashbrown::HashTable;

use super::slab::{Handle, Slab};
use crate::hash::Seed;

/// A map whose entries also have a small handle, which timers and stored spans refer to.
pub struct HandleMap<K, V> {
    entries: Slab<(K, V)>,
    /// With each entry's hash, so that growing and missing never touch the entries.
    index: HashTable<(Handle, u32)>,
    hasher: ahash::RandomState,
}

/// The index takes some bits from the top of a hash, and the others from the bottom.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<K: Hash + Eq, V> HandleMap<K, V> {
    pub fn new(seed: Seed) -> Self {
        Self { entries: Slab::new(), index: HashTable::new(), hasher: seed.hasher() }
    }

    #[inline]
    pub fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Handle>
    where
        K: Borrow<Q>,
    {
        let hash = self.hash(key);
        let is_it = |&(handle, own): &(Handle, u32)| {
            own == hash && self.entries.get(handle).is_some_and(|(own, _)| own.borrow() == key)
        };
        self.index.find(widened(hash), is_it).map(|(handle, _)| *handle)
    }

    /// Brings these keys' part of the index into the cache, all at once. WebAssembly has no prefetch.
    pub fn expect(&self, keys: impl Iterator<Item = K>) {
        for key in keys {
            std::hint::black_box(self.index.find(widened(self.hash(&key)), |_| true).is_some());
        }
    }

    /// `key` must be new.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Handle {
        let hash = self.hash(&key);
        let handle = self.entries.insert((key, value));
        self.index.insert_unique(widened(hash), (handle, hash), |(_, hash)| widened(*hash));
        handle
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&(K, V)> {
        self.entries.get(handle)
    }

    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<(&K, &mut V)> {
        self.entries.get_mut(handle).map(|(key, value)| (&*key, value))
    }

    pub fn remove(&mut self, handle: Handle) -> Option<(K, V)> {
        let (key, value) = self.entries.remove(handle)?;
        if let Ok(entry) = self.index.find_entry(widened(self.hash(&key)), |(own, _)| *own == handle) {
            entry.remove();
        }
        Some((key, value))
    }

    #[inline]
    fn hash<Q: Hash + ?Sized>(&self, key: &Q) -> u32 {
        self.hasher.hash_one(key) as u32
    }
}
