//! The labels of a measurement.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::genai::keys;
use crate::hash::{HashMap, Seed};
use crate::otlp::{Text, Value};
use crate::trace_table::{Label, TraceTable};

/// When this many sets of labels are known, all are forgotten.
const MAX_REMEMBERED: usize = 32_768;

/// The keys of the labels that an item gives by itself.
pub const OWN_KEYS: [&str; 7] = [
    keys::SERVICE_NAME,
    keys::OPERATION,
    keys::PROVIDER,
    keys::REQUEST_MODEL,
    keys::RESPONSE_MODEL,
    keys::TOOL_NAME,
    keys::AGENT_NAME,
];

/// The first of those, which every series about calls has, so that no dimension need name them.
pub const CALL_KEYS: &[&str] = OWN_KEYS.split_at(5).0;

/// The values of the config's dimensions, in its order.
pub type DimensionValues = SmallVec<[Option<Label>; 2]>;

/// The values of [`OWN_KEYS`].
#[derive(Default)]
pub struct OwnLabels {
    pub values: [Option<Label>; OWN_KEYS.len()],
    /// Seeded.
    pub hash: u64,
}

impl OwnLabels {
    pub fn service(&self) -> Option<&str> {
        let [service, ..] = &self.values;
        service.as_deref()
    }

    pub fn provider(&self) -> Option<&str> {
        let [_, _, provider, ..] = &self.values;
        provider.as_deref()
    }
}

#[derive(Clone)]
pub struct LabelSet {
    pub own: Arc<OwnLabels>,
    pub dimensions: DimensionValues,
    /// One more, such as `error.type`.
    pub extra: Option<(&'static str, Label)>,
}

impl LabelSet {
    pub fn with(&self, key: &'static str, value: Label) -> Self {
        Self { extra: Some((key, value)), ..self.clone() }
    }
}

/// Most items have the same few labels, which are made once.
pub struct LabelCache(HashMap<u64, Arc<OwnLabels>>);

impl LabelCache {
    pub fn new(seed: Seed) -> Self {
        Self(seed.hash_map())
    }

    pub fn get(
        &mut self,
        texts: [Option<Text<'_>>; OWN_KEYS.len()],
        table: &mut TraceTable,
    ) -> Arc<OwnLabels> {
        if self.0.len() >= MAX_REMEMBERED {
            self.0.clear();
        }
        let hasher = self.0.hasher().clone();
        let entry = self.0.entry(hasher.hash_one(texts)).or_insert_with(|| {
            let values = texts.map(|text| table.label(Value::Str(text?)));
            Arc::new(OwnLabels { hash: hasher.hash_one(&values), values })
        });
        entry.clone()
    }
}
