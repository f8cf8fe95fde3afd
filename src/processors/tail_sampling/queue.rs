use std::collections::VecDeque;

use hashbrown::HashTable;

use crate::hash::Seed;
use crate::otlp::TraceId;

/// How many holes there may be for each trace, before the queue counts as full.
const HOLES: usize = 16;

/// Traces in order of arrival, found by id. Every operation takes constant time, on average.
pub struct Queue<T> {
    /// A trace that leaves out of turn leaves a hole. The first slot is never one.
    slots: VecDeque<(TraceId, Option<T>)>,
    /// Slot numbers, which wrap. Those of traces that have left stay until it is full and is made
    /// anew: taking each one out would cost a cache miss.
    index: HashTable<u32>,
    /// How many of the last slots are not in the index yet. Entered together, their cache misses overlap.
    unindexed: usize,
    first_number: u32,
    len: usize,
    hasher: ahash::RandomState,
}

impl<T> Queue<T> {
    pub fn new(seed: Seed) -> Self {
        Self {
            slots: VecDeque::new(),
            index: HashTable::new(),
            unindexed: 0,
            first_number: 0,
            len: 0,
            hasher: seed.hasher(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_full(&self, limit: usize) -> bool {
        self.len >= limit || self.slots.len() / HOLES > limit
    }

    pub fn oldest(&self) -> Option<(TraceId, &T)> {
        self.slots.front().and_then(|(id, trace)| Some((*id, trace.as_ref()?)))
    }

    pub fn get_mut(&mut self, id: TraceId) -> Option<&mut T> {
        let position = self.position(id)?;
        self.slots.get_mut(position)?.1.as_mut()
    }

    /// Brings these ids' part of the index into the cache, all at once. WebAssembly has no prefetch.
    pub fn expect(&mut self, ids: impl Iterator<Item = TraceId>) {
        self.update_index();
        for id in ids {
            std::hint::black_box(self.index.find(self.hash(id), |_| true).is_some());
        }
    }

    /// `id` must not be in the queue.
    pub fn push(&mut self, id: TraceId, trace: T) -> &mut T {
        self.len += 1;
        self.unindexed = self.unindexed.saturating_add(1);
        self.slots.push_back_mut((id, None)).1.insert(trace)
    }

    pub fn remove(&mut self, id: TraceId) -> Option<T> {
        let position = if self.oldest()?.0 == id { 0 } else { self.position(id)? };
        let trace = self.slots.get_mut(position)?.1.take();
        self.len -= 1;
        while self.slots.pop_front_if(|(_, trace)| trace.is_none()).is_some() {
            self.first_number = self.first_number.wrapping_add(1);
        }
        trace
    }

    fn position(&mut self, id: TraceId) -> Option<usize> {
        self.update_index();
        let position = |number: &u32| number.wrapping_sub(self.first_number) as usize;
        let is_it =
            |number: &u32| matches!(self.slots.get(position(number)), Some((own, Some(_))) if *own == id);
        self.index.find(self.hash(id), is_it).map(position)
    }

    #[inline]
    fn update_index(&mut self) {
        let mut unindexed = std::mem::take(&mut self.unindexed).min(self.slots.len());
        if self.index.len() + unindexed > self.index.capacity() {
            self.index = HashTable::with_capacity(self.slots.len() / 2 * 3 + 2);
            unindexed = self.slots.len();
        }
        for position in self.slots.len() - unindexed..self.slots.len() {
            if let Some(&(id, Some(_))) = self.slots.get(position) {
                // There is room, so the table never has to hash a number again.
                self.index.insert_unique(
                    self.hash(id),
                    self.first_number.wrapping_add(position as u32),
                    |_| 0,
                );
            }
        }
    }

    fn hash(&self, id: TraceId) -> u64 {
        self.hasher.hash_one(u128::from_le_bytes(id.0))
    }
}
