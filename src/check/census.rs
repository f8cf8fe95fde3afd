//! What the sample data holds, as it came in.

use std::collections::{BTreeMap, BTreeSet};

use crate::genai::keys::SERVICE_NAME;
use crate::otlp::{Attributes, Batch, Value, json, with_groups};
use crate::{Encoding, Signal};

const MAX_KEYS: usize = 10_000;
const MAX_SERVICES: usize = 8;
const MAX_NAME_LENGTH: usize = 256;

#[derive(Default)]
pub struct Census(BTreeMap<&'static str, Seen>);

#[derive(Default)]
struct Seen {
    /// Each with whether it has held a double.
    keys: BTreeMap<String, bool>,
    services: BTreeSet<String>,
}

impl Census {
    /// Passes over what cannot be read, which the pipeline has already refused.
    pub fn add(&mut self, signal: Signal, encoding: Encoding, payload: &[u8]) {
        let transcoded =
            (encoding == Encoding::Json).then(|| json::to_protobuf(signal, payload).ok()).flatten();
        let Ok(mut batch) = Batch::decode(signal, transcoded.as_deref().unwrap_or(payload)) else { return };
        if batch.count() == 0 {
            return;
        }
        let seen = self.0.entry(signal.name()).or_default();
        with_groups!(&mut batch, groups => groups.for_each_scope(|resource, scope, _| {
            seen.add_keys(&resource.attributes);
            seen.add_keys(&scope.attributes);
            let service = resource.attributes.get(SERVICE_NAME).and_then(Value::as_str);
            if let Some(service) = service.filter(|_| seen.services.len() < MAX_SERVICES) {
                seen.services.insert(service.chars().take(MAX_NAME_LENGTH).collect());
            }
        }));
        match &mut batch {
            Batch::Traces(groups) => groups.items().for_each(|span| {
                seen.add_keys(&span.attributes);
                span.events.iter().for_each(|event| seen.add_keys(&event.attributes));
            }),
            Batch::Metrics(groups) => {
                groups
                    .items_mut()
                    .for_each(|metric| metric.for_each_point_attributes(|own| seen.add_keys(own)));
            }
            Batch::Logs(groups) => groups.items().for_each(|log| seen.add_keys(&log.attributes)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.0.contains_key(signal.name())
    }

    pub fn has_key(&self, signal: Signal, key: &str) -> bool {
        self.0.get(signal.name()).is_some_and(|seen| seen.keys.contains_key(key))
    }

    pub fn has_double(&self, signal: Signal, key: &str) -> bool {
        self.0.get(signal.name()).is_some_and(|seen| seen.keys.get(key) == Some(&true))
    }

    pub fn keys(&self, signal: Signal) -> impl Iterator<Item = &str> {
        self.0.get(signal.name()).into_iter().flat_map(|seen| seen.keys.keys()).map(String::as_str)
    }

    /// The first few.
    pub fn services(&self, signal: Signal) -> impl Iterator<Item = &str> {
        self.0.get(signal.name()).into_iter().flat_map(|seen| &seen.services).map(String::as_str)
    }
}

impl Seen {
    fn add_keys(&mut self, attributes: &Attributes<'_>) {
        for (key, value) in attributes.iter().filter(|(key, _)| key.len() <= MAX_NAME_LENGTH) {
            let (Ok(key), is_double) = (str::from_utf8(key), matches!(value, Value::Double(_))) else {
                continue;
            };
            if let Some(was_double) = self.keys.get_mut(key) {
                *was_double |= is_double;
            } else if self.keys.len() < MAX_KEYS {
                self.keys.insert(key.to_owned(), is_double);
            }
        }
    }
}
