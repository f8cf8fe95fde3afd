/// Lets a processor keep state in the journal, under keys of its own. A later pipeline hands each key
/// that has not been removed to [`Processor::restore`](super::Processor::restore).
///
/// The bytes are read by later releases, so they must start with a version, and hold nothing that depends
/// on the seed or the build. They must hold no prompt content.
#[derive(Default)]
pub struct SavedState {
    /// None without a journal. A removal has no bytes.
    changes: Option<Vec<(u128, Option<Vec<u8>>)>>,
}

impl SavedState {
    pub fn on() -> Self {
        Self { changes: Some(Vec::new()) }
    }

    /// Whether there is a journal. Without one, there is no need to encode anything.
    pub fn is_on(&self) -> bool {
        self.changes.is_some()
    }

    /// Writes or replaces a key's bytes, before the sender of this batch is answered.
    pub fn put(&mut self, key: u128, bytes: &[u8]) {
        self.changes.iter_mut().for_each(|changes| changes.push((key, Some(bytes.to_vec()))));
    }

    /// Removes a key, once the output of this call has been delivered.
    pub fn remove(&mut self, key: u128) {
        self.changes.iter_mut().for_each(|changes| changes.push((key, None)));
    }

    pub fn take_changes(&mut self) -> impl Iterator<Item = (u128, Option<Vec<u8>>)> {
        self.changes.iter_mut().flat_map(|changes| changes.drain(..))
    }
}
