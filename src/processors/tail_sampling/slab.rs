/// Items are kept in chunks of this many, so that growing never moves them or leaves much unused.
const CHUNK: usize = 1024;

/// The place of an item in a [`Slab`]. It is used again once the item is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(pub u32);

impl Handle {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Slab<T> {
    chunks: Vec<Vec<Option<T>>>,
    free: Vec<Handle>,
}

impl<T> Slab<T> {
    pub fn new() -> Self {
        Self { chunks: Vec::new(), free: Vec::new() }
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.chunks.get(handle.index() / CHUNK)?.get(handle.index() % CHUNK)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.place(handle)?.as_mut()
    }

    #[inline]
    pub fn insert(&mut self, item: T) -> Handle {
        if let Some(handle) = self.free.pop()
            && let Some(place) = self.place(handle)
        {
            *place = Some(item);
            return handle;
        }
        let before = self.chunks.len().saturating_sub(1) * CHUNK;
        match self.chunks.last_mut() {
            Some(chunk) if chunk.len() < CHUNK => {
                chunk.push(Some(item));
                Handle((before + chunk.len() - 1) as u32)
            }
            _ => {
                self.chunks.push_mut(Vec::with_capacity(CHUNK)).push(Some(item));
                Handle(((self.chunks.len() - 1) * CHUNK) as u32)
            }
        }
    }

    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        let item = self.place(handle)?.take()?;
        self.free.push(handle);
        Some(item)
    }

    #[inline]
    fn place(&mut self, handle: Handle) -> Option<&mut Option<T>> {
        self.chunks.get_mut(handle.index() / CHUNK)?.get_mut(handle.index() % CHUNK)
    }
}
