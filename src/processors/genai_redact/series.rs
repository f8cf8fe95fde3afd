//! Keeps series apart that differed only in a label that has been redacted.
//!
//! A backend would take them for one series, and show the value of only one. So the second and later ones
//! get a number in that label, in the order in which they are first seen. The number says nothing of the value.

use std::collections::{BTreeMap, BTreeSet};

use hashlink::LruCache;

use crate::genai::content;
use crate::hash::{RandomState, Seed};
use crate::otlp::{Arena, Attributes, Metric, Resource, Scope, Value, text};

/// Past this many redacted series, the one that has been silent longest is forgotten. If it comes again, it
/// is a new series.
const CAPACITY: usize = 100_000;

pub struct SeriesNumbers {
    hasher: RandomState,
    /// By the series as it was sent.
    numbers: LruCache<u64, u64, RandomState>,
    /// By the series as it leaves redaction: the last number given.
    last_numbers: LruCache<u64, u64, RandomState>,
}

impl SeriesNumbers {
    pub fn new(seed: Seed) -> Self {
        let table = || LruCache::with_hasher(CAPACITY, seed.hasher());
        Self { hasher: seed.hasher(), numbers: table(), last_numbers: table() }
    }

    /// Redacts each point's labels with `redact`, which says whether it changed any.
    pub fn keep_apart<'a>(
        &mut self,
        resource: &Resource<'_>,
        scope: &Scope<'_>,
        metric: &mut Metric<'a>,
        arena: &'a Arena,
        mut redact: impl FnMut(&mut Attributes<'a>) -> bool,
    ) {
        let (mut as_sent, mut copy) = (Vec::new(), Vec::new());
        metric.for_each_point_attributes(|labels| {
            copy.clear();
            copy.extend(labels.iter());
            as_sent.push(redact(labels).then(|| copy.iter().copied().collect::<Attributes<'a>>()));
        });
        if as_sent.iter().all(Option::is_none) {
            return;
        }
        let stream = self.hasher.hash_one((self.hash(0, &resource.attributes), scope.name, metric.name));
        let (mut untouched, mut points) = (BTreeSet::new(), as_sent.iter());
        metric.for_each_point_attributes(|labels| {
            untouched.extend(matches!(points.next(), Some(None)).then(|| self.hash(stream, labels)));
        });
        let mut points = as_sent.iter();
        metric.for_each_point_attributes(|labels| {
            let Some(Some(sent)) = points.next() else { return };
            let redacted = self.hash(stream, labels);
            let least = if untouched.contains(&redacted) { 2 } else { 1 };
            if let number @ 2.. = self.number(self.hash(stream, sent), redacted, least) {
                add_number(labels, sent, number, arena);
            }
        });
    }

    fn number(&mut self, sent: u64, redacted: u64, least: u64) -> u64 {
        let last = self.last_numbers.get(&redacted).copied().unwrap_or(0);
        let known = self.numbers.get(&sent).copied().filter(|number| *number >= least);
        let number = known.unwrap_or(least.max(last + 1));
        self.numbers.insert(sent, number);
        self.last_numbers.insert(redacted, last.max(number));
        number
    }

    /// It does not depend on the order of the labels.
    fn hash(&self, stream: u64, labels: &Attributes<'_>) -> u64 {
        let mut encoded = Vec::new();
        labels.iter().fold(stream, |sum, (key, value)| {
            encoded.clear();
            value.put(1, &mut encoded);
            sum.wrapping_add(self.hasher.hash_one((key, &encoded)))
        })
    }
}

/// Puts the number in the first by name of the labels that were changed.
fn add_number<'a>(labels: &mut Attributes<'a>, sent: &Attributes<'a>, number: u64, arena: &'a Arena) {
    let left: BTreeMap<_, _> = labels.iter().collect();
    let changed = sent.iter().filter(|(key, value)| left.get(key) != Some(value)).map(|(key, _)| key);
    let Some(key) = changed.min() else { return };
    let rest = labels.get(key).and_then(Value::as_text).unwrap_or(text(content::REMOVED));
    labels.set(key, arena.string(format!("{rest} {number}")));
}
