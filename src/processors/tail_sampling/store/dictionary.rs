use super::super::slab::Handle;
use super::super::table::HandleMap;
use crate::hash::Seed;

/// Byte strings that many spans have in common, each kept once for as long as it is in use.
pub struct Dictionary {
    uses: HandleMap<Box<[u8]>, u32>,
    bytes: usize,
}

impl Dictionary {
    pub fn new(seed: Seed) -> Self {
        Self { uses: HandleMap::new(seed), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&[u8]> {
        self.uses.get(handle).map(|(bytes, _)| &**bytes)
    }

    /// This counts as one use.
    pub fn add(&mut self, bytes: &[u8]) -> Handle {
        let handle = self.uses.find(bytes).unwrap_or_else(|| {
            self.bytes += bytes.len();
            self.uses.insert(bytes.into(), 0)
        });
        self.retain(handle)
    }

    #[inline]
    pub fn retain(&mut self, handle: Handle) -> Handle {
        if let Some((_, uses)) = self.uses.get_mut(handle) {
            *uses += 1;
        }
        handle
    }

    #[inline]
    pub fn release(&mut self, handle: Handle) {
        match self.uses.get_mut(handle) {
            Some((_, uses @ 2..)) => *uses -= 1,
            _ => self.bytes -= self.uses.remove(handle).map_or(0, |(bytes, _)| bytes.len()),
        }
    }
}
