//! Applies the tables of all dialects with one look-up for each attribute.

use super::conventions::Conventions;
use super::dialect::KeyRule;
use super::dialects::{DIALECTS, DialectSet, is_framework};
use super::key_index::{KeyIndex, listed_keys};
use super::record::{Conversions, CountLayout, ItemContext, Offer, TranslatedItem};
use super::{counts, keys, structure};
use crate::hash::Seed;
use crate::otlp::{Arena, Attributes, Value};

pub struct Translator {
    conventions: Conventions,
    keep_originals: bool,
    /// In the order in which they apply.
    steps: Vec<RuleStep>,
    /// The steps that read each of the listed keys.
    steps_of_key: Vec<Vec<usize>>,
    conversions: Conversions,
    pub cache_corrections: u64,
    /// The steps that a record's keys call for, with each key's position. Kept for its memory.
    due: Vec<(usize, usize)>,
    carried: Vec<usize>,
}

struct RuleStep {
    rule: KeyRule,
    dialect: usize,
    is_in_place: bool,
    fills_provider: bool,
    uses: u64,
}

impl Translator {
    pub fn new(conventions: Conventions, keep_originals: bool, seed: Seed) -> Self {
        let mut steps = Vec::new();
        for (place, dialect) in DIALECTS.iter().enumerate() {
            steps.extend(dialect.rules.iter().chain(dialect.shared_rules).map(|rule| {
                let rule = KeyRule { to: conventions.key(rule.to), ..*rule };
                RuleStep {
                    rule,
                    dialect: place,
                    is_in_place: rule.from == rule.to,
                    fills_provider: rule.to == keys::PROVIDER,
                    uses: 0,
                }
            }));
        }
        // Standard keys are normalized first, so that a dialect's copy of one compares as equal to it.
        steps.sort_by_key(|step| !step.is_in_place);
        let mut steps_of_key = vec![Vec::new(); listed_keys().len()];
        for (number, step) in steps.iter().enumerate() {
            let place = listed_keys().get_index_of(step.rule.from.as_bytes());
            place.and_then(|place| steps_of_key.get_mut(place)).into_iter().for_each(|own| own.push(number));
        }
        Self {
            conventions,
            keep_originals,
            steps_of_key,
            steps,
            conversions: seed.index_map(),
            cache_corrections: 0,
            due: Vec::new(),
            carried: Vec::new(),
        }
    }

    /// Returns the place in [`DIALECTS`] of the main dialect, or none if these are not GenAI attributes.
    pub fn translate<'a>(
        &mut self,
        attributes: &mut Attributes<'a>,
        origin: ItemContext<'a, '_>,
        of_scope: DialectSet,
        index: &mut KeyIndex,
        arena: &'a Arena,
    ) -> Option<usize> {
        let suspects = self.scan(attributes, of_scope, index);
        if suspects == DialectSet::default() {
            return None;
        }
        let mut record = TranslatedItem {
            attributes,
            origin,
            arena,
            conventions: self.conventions,
            counts: CountLayout::default(),
            carried: &mut self.carried,
            conversions: &mut self.conversions,
        };
        let dialects = confirm(suspects, &record);
        let (main, _) = dialects.iter().next()?;
        dialects.iter().for_each(|(_, dialect)| (dialect.prepare)(&mut record));
        for &(step, position) in &self.due {
            if let Some(step) = self.steps.get_mut(step).filter(|step| dialects.has(step.dialect)) {
                step.apply(&mut record, position);
            }
        }
        if let Some(engine) = dialects.engine() {
            record.offer(keys::PROVIDER, engine.into());
        }
        dialects.iter().for_each(|(_, dialect)| (dialect.finish)(&mut record));
        if record.counts.total.is_none() {
            record.counts.total = dialects.iter().find_map(|(_, dialect)| record.count(dialect.total_key?));
        }
        self.cache_corrections += u64::from(counts::include_details(&mut record));
        if self.conventions == Conventions::Genai0_1 {
            structure_content(&mut record);
        }
        if !self.keep_originals {
            remove_positions(record.attributes, record.carried);
        } else if let Some(provider) = record.get(keys::PROVIDER) {
            record.attributes.insert(keys::SYSTEM, provider);
        }
        Some(main)
    }

    #[inline(never)]
    fn scan(
        &mut self,
        attributes: &Attributes<'_>,
        mut suspects: DialectSet,
        index: &mut KeyIndex,
    ) -> DialectSet {
        self.due.clear();
        self.carried.clear();
        for (position, attribute) in attributes.entries().iter().enumerate() {
            let info = index.info(attribute);
            if let Some(steps) = info.listed.and_then(|place| self.steps_of_key.get(usize::from(place))) {
                suspects = suspects.union(info.dialects);
                steps.iter().for_each(|step| self.due.push((*step, position)));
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
        let ours = [
            keys::OPERATION,
            keys::INPUT_MESSAGES,
            keys::OUTPUT_MESSAGES,
            keys::ERROR_TYPE,
            keys::COST,
            keys::UNCACHED_INPUT_TOKENS,
            keys::ANSWER_TOKENS,
            keys::BATCH_JOB,
        ];
        let set = self.steps.iter().map(|step| step.rule.to).chain(ours);
        (
            removed.map(|rule| rule.from).collect(),
            set.chain(self.keep_originals.then_some(keys::SYSTEM)).collect(),
        )
    }
}

impl RuleStep {
    #[inline(never)]
    fn apply(&mut self, record: &mut TranslatedItem<'_, '_>, position: usize) {
        let KeyRule { to, read, moves, condition, .. } = self.rule;
        let applies = condition.is_none_or(|holds| holds(record));
        let Some(original) = record.attributes.value_at(position).filter(|_| applies) else { return };
        let Some(value) = read(original, record.arena) else { return };
        if self.fills_provider && value.as_text().is_some_and(|name| is_framework(name)) {
            if self.is_in_place && record.fill(to, keys::FRAMEWORK, value) {
                record.carried.push(position);
            }
            return;
        }
        if self.is_in_place {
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
fn confirm(suspects: DialectSet, record: &TranslatedItem<'_, '_>) -> DialectSet {
    let (mut confirmed, mut has_engine) = (suspects, false);
    for (place, dialect) in suspects.iter() {
        match &dialect.engine {
            Some(engine) if !has_engine && (engine.is_request)(record) => has_engine = true,
            Some(_) => confirmed = confirmed.without(place),
            None => {}
        }
    }
    confirmed
}

#[inline(never)]
fn remove_positions(attributes: &mut Attributes<'_>, positions: &mut Vec<usize>) {
    if positions.is_empty() {
        return;
    }
    positions.sort_unstable();
    positions.dedup();
    let (mut unwanted, mut all) = (positions.iter().copied().peekable(), 0..);
    attributes.retain(|_, _| all.next().and_then(|position| unwanted.next_if_eq(&position)).is_none());
}

const STRUCTURED: [&str; 9] = [
    keys::INPUT_MESSAGES,
    keys::OUTPUT_MESSAGES,
    keys::SYSTEM_INSTRUCTIONS,
    keys::TOOL_DEFINITIONS,
    keys::TOOL_ARGUMENTS,
    keys::TOOL_RESULT,
    "gen_ai.retrieval.documents",
    "gen_ai.memory.records",
    "gen_ai.prompt.variables",
];

#[inline(never)]
fn structure_content(record: &mut TranslatedItem<'_, '_>) {
    for key in STRUCTURED {
        let Some(mut json) = record.text(key).and_then(|text| structure::parse(text)) else { continue };
        if key == keys::OUTPUT_MESSAGES && record.has(keys::FINISH_REASONS) {
            for message in
                json.as_array_mut().into_iter().flatten().filter_map(serde_json::Value::as_object_mut)
            {
                message.shift_remove("finish_reason");
            }
        }
        if let Some(value) = structure::to_value(&json, record.arena) {
            record.replace(key, key, value);
        }
    }
}
