//! Makes new values, within the limits on a batch's growth and on nesting.

use super::fault::{Fault, Outcome};
use crate::otlp::{Arena, MAX_DEPTH, Text, Value};

#[derive(Clone, Copy)]
pub struct Store<'a>(pub &'a Arena);

impl<'a> Store<'a> {
    #[inline]
    pub fn spend(self, bytes: usize) -> Outcome<()> {
        if self.0.spend(bytes) {
            return Ok(());
        }
        Err(Fault::too_much_growth())
    }

    pub fn text(self, bytes: impl AsRef<[u8]>) -> Outcome<Text<'a>> {
        self.spend(bytes.as_ref().len())?;
        Ok(self.0.text(bytes))
    }

    /// Builds text from pieces, each paid for before it is copied.
    pub fn join(self, pieces: impl IntoIterator<Item = Outcome<impl AsRef<[u8]>>>) -> Outcome<Text<'a>> {
        let mut joined = Vec::new();
        for piece in pieces {
            let piece = piece?;
            self.spend(piece.as_ref().len())?;
            joined.extend_from_slice(piece.as_ref());
        }
        Ok(self.0.text(joined))
    }

    pub fn array<'v>(self, values: impl IntoIterator<Item = Outcome<Value<'v>>>) -> Outcome<Value<'a>> {
        let mut fault = None;
        let admitted = values.into_iter().map(|value| self.admit(0, value?));
        let array = self.0.array(admitted.map_while(|value| value.map_err(|error| fault = Some(error)).ok()));
        fault.map_or(Ok(array), Err)
    }

    pub fn map<'v, K: AsRef<[u8]>>(
        self,
        pairs: impl IntoIterator<Item = Outcome<(K, Value<'v>)>>,
    ) -> Outcome<Value<'a>> {
        let mut fault = None;
        let admitted = pairs.into_iter().map(|pair| {
            let (key, value) = pair?;
            self.admit(key.as_ref().len(), value).map(|value| (key, value))
        });
        let map = self.0.map(admitted.map_while(|pair| pair.map_err(|error| fault = Some(error)).ok()));
        fault.map_or(Ok(map), Err)
    }

    fn admit(self, key_bytes: usize, element: Value<'_>) -> Outcome<Value<'_>> {
        self.spend(key_bytes + element.size())?;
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
