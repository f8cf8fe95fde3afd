//! Applies the tables of all dialects with one look-up for each attribute.

use super::dialects::{DIALECTS, Dialect, Rule};
use super::record::{Conversions, Offer, Origin, Record};
use super::{Conventions, keys, structure};
use crate::hash::{HashMap, Seed};
use crate::otlp::{Arena, Attributes, Value};

/// A set of dialects, by their places in [`DIALECTS`].
#[derive(Clone, Copy, Default)]
pub struct Dialects(u32);

impl Dialects {
    pub fn of_scope(scope: &[u8]) -> Self {
        let own = DIALECTS.iter().enumerate().filter(|(_, dialect)| dialect.has_scope(scope));
        Self(own.fold(0, |bits, (place, _)| bits | 1 << place))
    }

    pub fn engine(self) -> Option<&'static str> {
        self.iter().find(|(_, dialect)| dialect.engine.is_some()).map(|(_, dialect)| dialect.name)
    }

    fn has(self, place: usize) -> bool {
        self.0 & 1 << place != 0
    }

    fn iter(self) -> impl Iterator<Item = (usize, &'static Dialect)> {
        DIALECTS.iter().enumerate().filter(move |(place, _)| self.has(*place))
    }
}

/// The engine that gives its metrics or resource attributes such a name.
pub fn engine_of(name: &[u8]) -> Option<&'static str> {
    let is_own = |prefix: &&str| name.starts_with(prefix.as_bytes());
    let mut dialects = DIALECTS.iter();
    dialects
        .find(|own| own.engine.iter().any(|engine| engine.prefixes.iter().any(is_own)))
        .map(|own| own.name)
}

pub struct Translator {
    conventions: Conventions,
    keep_originals: bool,
    /// In the order in which they apply.
    steps: Vec<Step>,
    index: HashMap<&'static [u8], Entry>,
    /// The lengths of the indexed keys, by their last byte. Most other keys need no hashing to tell.
    lengths: [u64; 64],
    conversions: Conversions,
    pub cache_corrections: u64,
    /// The steps that a record's keys call for, with each key's position. Kept for its memory.
    due: Vec<(usize, usize)>,
    carried: Vec<usize>,
}

struct Step {
    rule: Rule,
    dialect: usize,
    is_mending: bool,
    uses: u64,
}

#[derive(Default)]
struct Entry {
    gives_away: Dialects,
    steps: Vec<usize>,
}

fn shape(key: &[u8]) -> (usize, u64) {
    (key.last().map_or(0, |byte| usize::from(byte % 64)), 1 << (key.len() % 64))
}

impl Translator {
    pub fn new(conventions: Conventions, keep_originals: bool, seed: Seed) -> Self {
        let mut index: HashMap<_, Entry> = seed.hash_map();
        let mut steps = Vec::new();
        for (place, dialect) in DIALECTS.iter().enumerate() {
            for key in dialect.marks.iter().copied().chain(dialect.rules.iter().map(|rule| rule.from)) {
                index.entry(key.as_bytes()).or_default().gives_away.0 |= 1 << place;
            }
            steps.extend(dialect.rules.iter().chain(dialect.shared_rules).map(|rule| {
                let rule = Rule { to: conventions.key(rule.to), ..*rule };
                Step { rule, dialect: place, is_mending: rule.from == rule.to, uses: 0 }
            }));
        }
        // Standard keys are mended first, so that a dialect's copy of one compares as equal to it.
        steps.sort_by_key(|step| !step.is_mending);
        for (number, step) in steps.iter().enumerate() {
            index.entry(step.rule.from.as_bytes()).or_default().steps.push(number);
        }
        let mut lengths = [0; 64];
        for (last, length) in index.keys().map(|key| shape(key)) {
            lengths.get_mut(last).into_iter().for_each(|lengths| *lengths |= length);
        }
        let (conversions, due, carried) = (seed.index_map(), Vec::new(), Vec::new());
        Self {
            conventions,
            keep_originals,
            steps,
            index,
            lengths,
            conversions,
            cache_corrections: 0,
            due,
            carried,
        }
    }

    /// Returns the place in [`DIALECTS`] of the main dialect, or none if these are not GenAI attributes.
    pub fn translate<'a>(
        &mut self,
        attributes: &mut Attributes<'a>,
        origin: Origin<'a>,
        of_scope: Dialects,
        arena: &'a Arena,
    ) -> Option<usize> {
        let suspects = self.scan(attributes, of_scope);
        if suspects.0 == 0 {
            return None;
        }
        let mut record = Record {
            attributes,
            origin,
            arena,
            conventions: self.conventions,
            excludes_cache: false,
            carried: &mut self.carried,
            conversions: &mut self.conversions,
        };
        let dialects = confirm(suspects, &record);
        let (main, _) = dialects.iter().next()?;
        for &(step, position) in &self.due {
            if let Some(step) = self.steps.get_mut(step).filter(|step| dialects.has(step.dialect)) {
                step.apply(&mut record, position);
            }
        }
        if let Some(engine) = dialects.engine() {
            record.offer(keys::PROVIDER, engine.into());
        }
        dialects.iter().for_each(|(_, dialect)| (dialect.finish)(&mut record));
        self.cache_corrections += u64::from(record.include_cache());
        if self.conventions == Conventions::Genai0_1 {
            structure::structure_content(&mut record);
        }
        if !self.keep_originals {
            remove_positions(record.attributes, record.carried);
        } else if let Some(provider) = record.get(keys::PROVIDER) {
            record.attributes.insert(keys::SYSTEM, provider);
        }
        Some(main)
    }

    fn scan(&mut self, attributes: &Attributes<'_>, mut suspects: Dialects) -> Dialects {
        self.due.clear();
        self.carried.clear();
        for (position, (key, _)) in attributes.iter().enumerate() {
            let (last, length) = shape(key);
            if self.lengths.get(last).is_some_and(|lengths| lengths & length != 0)
                && let Some(entry) = self.index.get::<[u8]>(key)
            {
                suspects.0 |= entry.gives_away.0;
                self.due.extend(entry.steps.iter().map(|step| (*step, position)));
            }
        }
        self.due.sort_unstable();
        self.due.dedup_by_key(|(step, _)| *step);
        suspects
    }

    /// How often each key was made from each other.
    pub fn conversions(&self) -> Conversions {
        let mut all = self.conversions.clone();
        for step in self.steps.iter().filter(|step| step.uses > 0) {
            *all.entry((step.rule.from, step.rule.to)).or_default() += step.uses;
        }
        all
    }

    /// The keys that are removed wherever they stand, and those that may be set.
    pub fn key_uses(&self) -> (Vec<&'static str>, Vec<&'static str>) {
        let renames = DIALECTS
            .iter()
            .flat_map(|dialect| dialect.rules)
            .filter(|rule| rule.moves && rule.condition.is_none());
        let removed =
            renames.filter(|rule| !self.keep_originals && rule.from != self.conventions.key(rule.to));
        let ours =
            [keys::OPERATION, keys::INPUT_MESSAGES, keys::OUTPUT_MESSAGES, keys::UNCACHED_INPUT_TOKENS];
        let set = self.steps.iter().map(|step| step.rule.to).chain(ours);
        (
            removed.map(|rule| rule.from).collect(),
            set.chain(self.keep_originals.then_some(keys::SYSTEM)).collect(),
        )
    }
}

impl Step {
    fn apply(&mut self, record: &mut Record<'_, '_>, position: usize) {
        let Rule { to, read, moves, condition, .. } = self.rule;
        let applies = condition.is_none_or(|holds| holds(record));
        let Some(original) = record.attributes.value_at(position).filter(|_| applies) else { return };
        let Some(value) = read(original, record.arena) else { return };
        if self.is_mending {
            let value = record.conventions.value(to, value);
            if !is_same(value, original) {
                record.attributes.set(to, value);
                self.uses += 1;
            }
            return;
        }
        let offer = record.offer(to, value);
        if moves && offer != Offer::Refused {
            record.carried.push(position);
        }
        self.uses += u64::from(offer == Offer::Taken);
    }
}

/// Most values come back as they went in, and WebAssembly compares bytes slowly.
fn is_same(a: Value<'_>, b: Value<'_>) -> bool {
    matches!((a, b), (Value::Str(a), Value::Str(b)) if std::ptr::eq(a, b)) || a == b
}

/// Keeps the libraries, and the first engine whose request this is.
fn confirm(suspects: Dialects, record: &Record<'_, '_>) -> Dialects {
    let (mut confirmed, mut has_engine) = (suspects, false);
    for (place, dialect) in suspects.iter() {
        match &dialect.engine {
            Some(engine) if !has_engine && (engine.is_request)(record) => has_engine = true,
            Some(_) => confirmed.0 &= !(1 << place),
            None => {}
        }
    }
    confirmed
}

fn remove_positions(attributes: &mut Attributes<'_>, positions: &mut Vec<usize>) {
    if positions.is_empty() {
        return;
    }
    positions.sort_unstable();
    positions.dedup();
    let (mut unwanted, mut all) = (positions.iter().copied().peekable(), 0..);
    attributes.retain(|_, _| all.next().and_then(|position| unwanted.next_if_eq(&position)).is_none());
}
