//! Notices that a library or an engine already sends a metric that is also derived.

use std::collections::{BTreeMap, BTreeSet};

use crate::Warning;
use crate::genai::{engine_of_metric, keys};
use crate::otlp::{Groups, Metric, Value};
use crate::wording::{plain, quoted};

const MAX_NAMES: usize = 64;
const MAX_SERVICES: usize = 5;

#[derive(Default)]
pub struct SourceMetrics {
    /// The services that send each standard metric.
    senders: BTreeMap<String, BTreeSet<String>>,
}

impl SourceMetrics {
    pub fn note(&mut self, metrics: &Groups<'_, Metric<'_>>) {
        for group in &metrics.resources {
            let service = group.resource.attributes.get(keys::SERVICE_NAME).and_then(Value::as_text);
            for metric in group.scopes.iter().flat_map(|group| &group.items) {
                let name = match engine_of_metric(metric.name)
                    .and_then(|(engine, own)| engine.standard_metric(own))
                {
                    Some((name, _)) => name.to_owned(),
                    None if metric.name.starts_with(b"gen_ai.") => plain(metric.name),
                    None => continue,
                };
                if self.senders.len() < MAX_NAMES || self.senders.contains_key(&name) {
                    let services = self.senders.entry(name).or_default();
                    services
                        .extend((services.len() < MAX_SERVICES).then(|| quoted(service.unwrap_or_default())));
                }
            }
        }
    }

    pub fn warning(&self, id: &str, is_derived: impl Fn(&str) -> bool) -> Option<Warning> {
        let twice: Vec<_> = self.senders.iter().filter(|(name, _)| is_derived(name)).collect();
        let names = twice.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let message =
            format!("{} derives metrics that the source sends too, so sums count twice", quoted(id));
        let warning =
            twice.iter().fold(Warning::new("duplicate_metrics", id, message), |warning, (name, services)| {
                warning.evidence(format_args!(
                    "{name}, from {}",
                    Vec::from_iter(services.iter().cloned()).join(", ")
                ))
            });
        (!twice.is_empty())
            .then(|| warning.help(format_args!("turn them off at the source, or set exclude: [{names}]")))
    }
}
