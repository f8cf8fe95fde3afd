use std::hash::Hasher;
use std::num::NonZeroU64;
use std::time::Duration;

use fnv::FnvHasher;

use crate::Timestamp;
use crate::otlp::{Span, TraceId};
use crate::probability::{Carried, Draw, Randomness, TraceState};

/// A policy's place in a [`TraceSummary`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub u32);

/// FNV-1a's state after a `hash_salt`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Salt(u64);

/// All that policies know of a trace. There can be millions, so it is small, and the usual policies
/// never make it allocate.
#[derive(Clone, Default)]
pub struct TraceSummary {
    pub spans: u32,
    /// As protobuf, with its resource once for each group of spans that it arrived in.
    pub bytes: u32,
    pub has_root: bool,
    /// A hash of its value of `keep_together`, which is the same in every process.
    pub conversation: Option<NonZeroU64>,
    start: Timestamp,
    end: Timestamp,
    /// Which group of spans the last one came in.
    group: u32,
    /// A bit for each of the first 64 slots: whether a span has matched it.
    hits: u64,
    details: Option<Box<Details>>,
}

#[derive(Clone, Default)]
struct Details {
    /// The bits of the later slots.
    hits: Vec<u64>,
    /// These two are sorted by slot.
    numbers: Vec<(Slot, f64)>,
    labels: Vec<(Slot, Box<[u8]>)>,
    /// What earlier samplers have written: the first randomness, and the lowest threshold.
    carried: Carried,
}

impl Salt {
    pub fn new(text: &str) -> Self {
        let mut hasher = FnvHasher::default();
        hasher.write(if text.is_empty() { "default-hash-seed" } else { text }.as_bytes());
        Self(hasher.finish())
    }

    /// For a trace it is the Collector's hash, turned over so that the same traces are kept.
    pub fn randomness(self, id: TraceId, conversation: Option<NonZeroU64>) -> Randomness {
        if let Some(conversation) = conversation {
            return Randomness::scattered(conversation.get() ^ self.0);
        }
        let mut hasher = FnvHasher::with_key(self.0);
        hasher.write(&id.0);
        Randomness::from_bits(!hasher.finish() >> 8)
    }
}

impl TraceSummary {
    pub fn add(&mut self, span: &Span<'_>, group: u32, resource_bytes: usize) {
        self.spans = self.spans.saturating_add(1);
        self.has_root |= span.parent_span_id.is_none();
        self.stretch(span.start_time, span.end_time);
        if std::mem::replace(&mut self.group, group) != group {
            self.grow(resource_bytes);
        }
        if !span.trace_state.is_empty() {
            self.carry(TraceState::parse(span.trace_state).and_then(Carried::of_span).unwrap_or_default());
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

    /// Spans with a higher threshold are there only in lucky traces, and a threshold must not depend on luck.
    fn carry(&mut self, new: Carried) {
        if new != Carried::default() {
            let known = &mut self.details.get_or_insert_default().carried;
            known.randomness = known.randomness.or(new.randomness);
            known.threshold = known.threshold.into_iter().chain(new.threshold).min();
        }
    }

    /// All turns of a conversation have the same luck.
    pub fn draw(&self, id: TraceId, salt: Salt) -> Draw {
        let carried = self.details.as_ref().map(|details| details.carried).unwrap_or_default();
        let hash = || salt.randomness(id, self.conversation);
        if self.conversation.is_some() {
            Draw::of_hash(carried, hash())
        } else {
            Draw::new(carried, id, hash)
        }
    }

    /// From the earliest start to the latest end.
    pub fn nanoseconds(&self) -> u64 {
        if self.start.is_known() { self.end.0.saturating_sub(self.start.0) } else { 0 }
    }

    pub fn seconds(&self) -> f64 {
        self.nanoseconds() as f64 / Duration::from_secs(1).as_nanos() as f64
    }

    pub fn hit(&mut self, slot: Slot) {
        let word = match (slot.0 as usize / 64).checked_sub(1) {
            None => Some(&mut self.hits),
            Some(index) => {
                let words = &mut self.details.get_or_insert_default().hits;
                words.resize(words.len().max(index + 1), 0);
                words.get_mut(index)
            }
        };
        if let Some(word) = word {
            *word |= 1 << (slot.0 % 64);
        }
    }

    pub fn was_hit(&self, slot: Slot) -> bool {
        let word = match (slot.0 as usize / 64).checked_sub(1) {
            None => Some(&self.hits),
            Some(index) => self.details.as_ref().and_then(|details| details.hits.get(index)),
        };
        word.is_some_and(|word| word >> (slot.0 % 64) & 1 == 1)
    }

    /// Folds `value` into the slot's number, and returns the result.
    pub fn fold(&mut self, slot: Slot, value: f64, fold: impl FnOnce(f64, f64) -> f64) -> f64 {
        let numbers = &mut self.details.get_or_insert_default().numbers;
        match find_mut(numbers, slot) {
            Ok(number) => {
                *number = fold(*number, value);
                *number
            }
            Err(index) => {
                insert(numbers, index, (slot, value));
                value
            }
        }
    }

    pub fn number(&self, slot: Slot) -> Option<f64> {
        find(&self.details.as_ref()?.numbers, slot).copied()
    }

    /// Of several labels the greatest stays, so that the order of arrival does not matter.
    pub fn add_label(&mut self, slot: Slot, text: &[u8]) {
        let labels = &mut self.details.get_or_insert_default().labels;
        match find_mut(labels, slot) {
            Ok(label) if **label < *text => *label = text.into(),
            Ok(_) => {}
            Err(index) => insert(labels, index, (slot, text.into())),
        }
    }

    pub fn label(&self, slot: Slot) -> Option<&[u8]> {
        find(&self.details.as_ref()?.labels, slot).map(|label| &**label)
    }

    /// This trace with a late part. Of two numbers, the greater stays.
    pub fn joined(&self, late: &Self) -> Self {
        let mut whole = self.clone();
        whole.spans = whole.spans.saturating_add(late.spans);
        whole.grow(late.bytes as usize);
        whole.has_root |= late.has_root;
        whole.conversation = whole.conversation.or(late.conversation);
        whole.stretch(late.start, late.end);
        whole.hits |= late.hits;
        let Some(late) = &late.details else { return whole };
        let words = &mut whole.details.get_or_insert_default().hits;
        words.resize(words.len().max(late.hits.len()), 0);
        words.iter_mut().zip(&late.hits).for_each(|(word, late)| *word |= late);
        for &(slot, number) in &late.numbers {
            whole.fold(slot, number, f64::max);
        }
        late.labels.iter().for_each(|(slot, label)| whole.add_label(*slot, label));
        whole.carry(late.carried);
        whole
    }
}

fn find<T>(list: &[(Slot, T)], slot: Slot) -> Option<&T> {
    list.get(list.binary_search_by_key(&slot, |(own, _)| *own).ok()?).map(|(_, item)| item)
}

/// The slot's item, or else where it belongs.
fn find_mut<T>(list: &mut [(Slot, T)], slot: Slot) -> Result<&mut T, usize> {
    let index = list.binary_search_by_key(&slot, |(own, _)| *own)?;
    list.get_mut(index).map(|(_, item)| item).ok_or(index)
}

/// Most lists only ever have one item.
fn insert<T>(list: &mut Vec<T>, index: usize, item: T) {
    if list.is_empty() {
        list.reserve_exact(1);
    }
    list.insert(index, item);
}
