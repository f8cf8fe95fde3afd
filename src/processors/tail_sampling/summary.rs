use std::time::Duration;

use crate::Timestamp;
use crate::otlp::Span;

/// One trace's tallies are searched one by one, so an endless trace must not add to them for ever.
const MAX_TALLIES: usize = 512;

/// A policy's place in a [`Summary`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot(pub u32);

/// All that policies know of a trace. There can be millions, so it is small, and the usual policies
/// never make it allocate.
#[derive(Clone, Default)]
pub struct Summary {
    pub spans: u32,
    /// As protobuf, with its resource once for each group of spans that it arrived in.
    pub bytes: u32,
    start: Timestamp,
    end: Timestamp,
    /// Which group of spans the last one came in.
    group: u32,
    /// A bit for each of the first 64 slots: whether a span has matched it.
    hits: u64,
    more: Option<Box<More>>,
}

#[derive(Clone, Default)]
struct More {
    hits: Vec<Slot>,
    tallies: Vec<Tally>,
}

/// A number that a policy keeps about a trace. `key` tells several of one policy apart.
#[derive(Clone, Copy)]
struct Tally {
    slot: Slot,
    key: u64,
    value: f64,
}

impl Summary {
    pub fn add(&mut self, span: &Span<'_>, group: u32, resource_bytes: usize) {
        self.spans = self.spans.saturating_add(1);
        self.stretch(span.start_time, span.end_time);
        if std::mem::replace(&mut self.group, group) != group {
            self.grow(resource_bytes);
        }
    }

    pub fn grow(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes as u32);
    }

    fn stretch(&mut self, start: Timestamp, end: Timestamp) {
        if start.is_known() && (!self.start.is_known() || start < self.start) {
            self.start = start;
        }
        self.end = self.end.max(end);
    }

    /// From the earliest start to the latest end.
    pub fn nanoseconds(&self) -> u64 {
        if self.start.is_known() { self.end.0.saturating_sub(self.start.0) } else { 0 }
    }

    pub fn seconds(&self) -> f64 {
        self.nanoseconds() as f64 / Duration::from_secs(1).as_nanos() as f64
    }

    pub fn hit(&mut self, slot: Slot) {
        match 1_u64.checked_shl(slot.0) {
            Some(bit) => self.hits |= bit,
            None if self.was_hit(slot) => {}
            None => self.more.get_or_insert_default().hits.push(slot),
        }
    }

    pub fn was_hit(&self, slot: Slot) -> bool {
        match 1_u64.checked_shl(slot.0) {
            Some(bit) => self.hits & bit != 0,
            None => self.more.as_ref().is_some_and(|more| more.hits.contains(&slot)),
        }
    }

    /// Folds `value` into a tally, and returns the result. Past the limit, the oldest tally of the
    /// same policy makes room.
    pub fn tally(&mut self, slot: Slot, key: u64, value: f64, fold: impl FnOnce(f64, f64) -> f64) -> f64 {
        let tallies = &mut self.more.get_or_insert_default().tallies;
        if let Some(tally) = tallies.iter_mut().find(|tally| (tally.slot, tally.key) == (slot, key)) {
            tally.value = fold(tally.value, value);
            return tally.value;
        }
        if tallies.len() >= MAX_TALLIES
            && let Some(oldest) = tallies.iter().position(|tally| tally.slot == slot)
        {
            tallies.remove(oldest);
        }
        if tallies.is_empty() {
            tallies.reserve_exact(1);
        }
        tallies.push(Tally { slot, key, value });
        value
    }

    /// Keys and values.
    pub fn tallies(&self, slot: Slot) -> impl Iterator<Item = (u64, f64)> {
        let all = self.more.iter().flat_map(|more| &more.tallies);
        all.filter(move |tally| tally.slot == slot).map(|tally| (tally.key, tally.value))
    }

    /// This trace with a late part.
    pub fn joined(&self, late: &Self) -> Self {
        let mut whole = late.clone();
        whole.spans = whole.spans.saturating_add(self.spans);
        whole.grow(self.bytes as usize);
        whole.stretch(self.start, self.end);
        whole.hits |= self.hits;
        self.more.iter().flat_map(|more| &more.hits).for_each(|&slot| whole.hit(slot));
        whole
    }

    pub fn forget_tallies(&mut self) {
        self.more = self
            .more
            .take()
            .filter(|more| !more.hits.is_empty())
            .map(|more| Box::new(More { tallies: Vec::new(), ..*more }));
    }

    pub fn forget_matches(&mut self) {
        *self = Self { bytes: self.bytes, ..Self::default() };
    }
}
