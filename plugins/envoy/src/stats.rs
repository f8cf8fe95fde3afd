//! The pipeline's counters as Envoy's stats, which Envoy sums over its workers.

use std::collections::BTreeMap;

use proxy_wasm::hostcalls;
use proxy_wasm::types::MetricType;
use spansieve::Counter;

/// Envoy never frees a stat, and a label can come from the data, as a model's name does.
const MAX_STATS: usize = 2000;

#[derive(Default)]
pub struct Stats {
    by_name: BTreeMap<String, Stat>,
}

struct Stat {
    id: u32,
    published: u64,
}

impl Stats {
    /// Gauges are left out: summed over workers, most would mean nothing.
    pub fn publish(&mut self, counters: &[Counter]) {
        for counter in counters.iter().filter(|counter| counter.name.ends_with("_total")) {
            let labels = counter.labels.iter().map(|(_, value)| value.as_str());
            if let Some(stat) = self.stat(&counter.name, labels) {
                stat.add((counter.value as u64).saturating_sub(stat.published));
            }
        }
    }

    pub fn add(&mut self, name: &str, labels: &[&str], count: u64) {
        if let Some(stat) = self.stat(name, labels.iter().copied()) {
            stat.add(count);
        }
    }

    /// Stats have no labels, so their values join the name: `spansieve.NAME.PROCESSOR.POLICY`.
    fn stat<'l>(&mut self, name: &str, labels: impl Iterator<Item = &'l str>) -> Option<&mut Stat> {
        let mut path = format!("spansieve.{name}");
        for label in labels {
            path.push('.');
            path.extend(label.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }));
        }
        if self.by_name.len() < MAX_STATS && !self.by_name.contains_key(&path) {
            let id = hostcalls::define_metric(MetricType::Counter, &path).ok()?;
            self.by_name.insert(path.clone(), Stat { id, published: 0 });
        }
        self.by_name.get_mut(&path)
    }
}

impl Stat {
    fn add(&mut self, count: u64) {
        if count > 0 && hostcalls::increment_metric(self.id, count as i64).is_ok() {
            self.published += count;
        }
    }
}
