//! Makes new values, within the limits on memory, on a batch's growth and on nesting.

use super::fault::{Fault, Outcome};
use crate::otlp::{Arena, MAX_DEPTH, MAX_GROWTH_BYTES, Text, Value};

#[derive(Clone, Copy)]
pub struct Store<'a>(pub &'a Arena);

impl<'a> Store<'a> {
    /// Charges for bytes that are added to the batch.
    #[inline]
    pub fn spend(self, bytes: usize) -> Outcome<()> {
        if self.0.spend(bytes) {
            return Ok(());
        }
        Err(Fault::too_much_growth())
    }

    /// Charges for a value that takes another's place.
    #[inline]
    pub fn replace(self, old_bytes: usize, new_bytes: usize) -> Outcome<()> {
        self.spend(new_bytes.saturating_sub(old_bytes))
    }

    /// Refuses a value that could never be added, before it is built.
    #[inline]
    pub fn allow(self, value_bytes: usize) -> Outcome<()> {
        if value_bytes <= MAX_GROWTH_BYTES { Ok(()) } else { Err(Fault::too_much_growth()) }
    }

    /// Charges for memory, which is held until the batch has left, whatever becomes of the value.
    #[inline]
    fn hold(self, bytes: usize) -> Outcome<()> {
        if self.0.hold(bytes) { Ok(()) } else { Err(Fault::too_much_memory()) }
    }

    pub fn text(self, bytes: impl AsRef<[u8]>) -> Outcome<Text<'a>> {
        self.allow(bytes.as_ref().len())?;
        self.hold(bytes.as_ref().len())?;
        Ok(self.0.text(bytes))
    }

    pub fn join(self, pieces: impl IntoIterator<Item = Outcome<impl AsRef<[u8]>>>) -> Outcome<Text<'a>> {
        let mut joined = Vec::new();
        for piece in pieces {
            let piece = piece?;
            self.allow(joined.len() + piece.as_ref().len())?;
            joined.extend_from_slice(piece.as_ref());
        }
        self.text(joined)
    }

    pub fn array<'v>(self, values: impl IntoIterator<Item = Outcome<Value<'v>>>) -> Outcome<Value<'a>> {
        let (mut fault, mut total) = (None, 0);
        let admitted = values.into_iter().map(|value| self.admit(&mut total, 0, value?));
        let array = self.0.array(admitted.map_while(|value| value.map_err(|error| fault = Some(error)).ok()));
        fault.map_or(Ok(array), Err)
    }

    pub fn map<'v, K: AsRef<[u8]>>(
        self,
        pairs: impl IntoIterator<Item = Outcome<(K, Value<'v>)>>,
    ) -> Outcome<Value<'a>> {
        let (mut fault, mut total) = (None, 0);
        let admitted = pairs.into_iter().map(|pair| {
            let (key, value) = pair?;
            self.admit(&mut total, key.as_ref().len(), value).map(|value| (key, value))
        });
        let map = self.0.map(admitted.map_while(|pair| pair.map_err(|error| fault = Some(error)).ok()));
        fault.map_or(Ok(map), Err)
    }

    fn admit<'v>(self, total: &mut usize, key_bytes: usize, element: Value<'v>) -> Outcome<Value<'v>> {
        *total += key_bytes + element.size();
        self.allow(*total)?;
        self.hold(key_bytes + element.size())?;
        if depth(element) >= MAX_DEPTH {
            return Err(Fault::new("the value would nest deeper than the limit of 32 levels"));
        }
        Ok(element)
    }
}

fn depth(value: Value<'_>) -> usize {
    match value {
        Value::Array(array) => 1 + array.iter().map(depth).max().unwrap_or(0),
        Value::Map(map) => 1 + map.iter().map(|(_, value)| depth(value)).max().unwrap_or(0),
        _ => 0,
    }
}
