//! The standard metrics that libraries and engines send themselves, which derived ones must not add to.

use std::collections::BTreeMap;
use std::time::Duration;

use super::dialects::is_engine;
use super::keys;
use crate::Timestamp;
use crate::otlp::{Groups, Metric, Value};

const MAX_SOURCES: usize = 10_000;
const MAX_NAME_BYTES: usize = 256;

/// A source that has been silent for this long has stopped.
const MAX_SILENCE: Duration = Duration::from_secs(60 * 60);

#[derive(Default)]
pub struct SourceMetrics {
    /// By the metric's name and the service.
    sources: BTreeMap<Vec<u8>, BTreeMap<Vec<u8>, MetricSource>>,
    count: usize,
}

struct MetricSource {
    engine: Option<Vec<u8>>,
    last_seen: Timestamp,
}

impl SourceMetrics {
    /// Takes metrics as they leave the pipeline.
    pub fn note<'a>(&mut self, metrics: &mut Groups<'a, Metric<'a>>, now: Timestamp) {
        metrics.for_each_scope(|resource, scope, metrics| {
            // A connector may lead derived metrics through the pipeline again.
            if scope.name == "spansieve" && !scope.version.is_empty() {
                return;
            }
            for metric in metrics.iter_mut().filter(|metric| metric.name.starts_with(b"gen_ai.")) {
                let service =
                    resource.attributes.get(keys::SERVICE_NAME).and_then(Value::as_text).unwrap_or_default();
                let mut engine = None;
                if metric.name.starts_with(b"gen_ai.server.") {
                    metric.for_each_point_attributes(|labels| {
                        engine = labels
                            .get(keys::PROVIDER)
                            .and_then(Value::as_text)
                            .filter(|name| is_engine(name));
                    });
                }
                let source = MetricSource { engine: engine.map(|name| name.to_vec()), last_seen: now };
                self.add(metric.name, service, source);
            }
        });
    }

    fn add(&mut self, name: &[u8], service: &[u8], source: MetricSource) {
        if let Some(known) = self.sources.get_mut(name).and_then(|services| services.get_mut(service)) {
            *known = source;
        } else if self.count < MAX_SOURCES && name.len().max(service.len()) <= MAX_NAME_BYTES {
            self.sources.entry(name.to_vec()).or_default().insert(service.to_vec(), source);
            self.count += 1;
        }
    }

    pub fn forget_silent(&mut self, now: Timestamp) {
        self.sources.retain(|_, services| {
            services.retain(|_, source| now.since(source.last_seen) <= MAX_SILENCE);
            !services.is_empty()
        });
        self.count = self.sources.values().map(BTreeMap::len).sum();
    }

    /// Whether the service sends this metric. A scrape is named after its job, which need not be the name
    /// on the engine's spans. So an engine's metrics count too if no spans come from their service.
    pub fn sends(
        &self,
        name: &str,
        service: &str,
        provider: Option<&str>,
        has_spans: impl Fn(&[u8]) -> bool,
    ) -> bool {
        self.sources.get(name.as_bytes()).is_some_and(|services| {
            let is_same_engine =
                |source: &MetricSource| source.engine.as_deref() == provider.map(str::as_bytes);
            let may_be_engine = provider.is_some_and(|provider| is_engine(provider.as_bytes()));
            services.contains_key(service.as_bytes())
                || (may_be_engine
                    && services.iter().any(|(own, source)| is_same_engine(source) && !has_spans(own)))
        })
    }
}
