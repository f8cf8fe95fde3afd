use std::collections::VecDeque;

use hashbrown::HashTable;

use crate::hash::Seed;
use crate::otlp::TraceId;

/// How many holes there may be for each trace, before the queue counts as full.
const HOLES: usize = 16;

/// Traces in order of arrival, found by id. Every operation takes constant time.
pub struct Queue<T> {
    /// A trace that leaves out of turn leaves a hole. The first slot is never one.
    slots: VecDeque<(TraceId, Option<T>)>,
    /// Slot numbers, which wrap. They are a sixth of the size of ids and pointers.
    index: HashTable<u32>,
    first_number: u32,
    hasher: ahash::RandomState,
}

impl<T> Queue<T> {
    pub fn new(seed: Seed) -> Self {
        Self { slots: VecDeque::new(), index: HashTable::new(), first_number: 0, hasher: seed.hasher() }
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn is_full(&self, limit: usize) -> bool {
        self.len() >= limit || self.slots.len() / HOLES > limit
    }

    pub fn oldest(&self) -> Option<(TraceId, &T)> {
        self.slots.front().and_then(|(id, trace)| Some((*id, trace.as_ref()?)))
    }

    pub fn get_mut(&mut self, id: TraceId) -> Option<&mut T> {
        let Self { slots, index, first_number, hasher } = self;
        let number = index.find(hash(hasher, id), |&number| id_at(slots, *first_number, number) == id)?;
        slots.get_mut(number.wrapping_sub(*first_number) as usize)?.1.as_mut()
    }

    /// `id` must not be in the queue.
    pub fn push(&mut self, id: TraceId, trace: T) -> &mut T {
        let Self { slots, index, first_number, hasher } = self;
        let number = first_number.wrapping_add(slots.len() as u32);
        index.insert_unique(hash(hasher, id), number, |&number| {
            hash(hasher, id_at(slots, *first_number, number))
        });
        slots.push_back_mut((id, None)).1.insert(trace)
    }

    pub fn remove(&mut self, id: TraceId) -> Option<T> {
        let Self { slots, index, first_number, hasher } = self;
        let entry = index.find_entry(hash(hasher, id), |&number| id_at(slots, *first_number, number) == id);
        let (number, _) = entry.ok()?.remove();
        let trace = slots.get_mut(number.wrapping_sub(*first_number) as usize)?.1.take();
        while slots.pop_front_if(|(_, trace)| trace.is_none()).is_some() {
            *first_number = first_number.wrapping_add(1);
        }
        trace
    }
}

fn hash(hasher: &ahash::RandomState, id: TraceId) -> u64 {
    hasher.hash_one(u128::from_le_bytes(id.0))
}

fn id_at<T>(slots: &VecDeque<(TraceId, T)>, first_number: u32, number: u32) -> TraceId {
    slots.get(number.wrapping_sub(first_number) as usize).map(|(id, _)| *id).unwrap_or_default()
}
