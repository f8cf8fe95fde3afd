//! Normalizes what a Prometheus scrape of an engine becomes in OTLP, and adds the standard metrics.

use std::collections::BTreeSet;

use crate::config::{ConfigError, Table};
use crate::genai::metric_names::StandardMetric;
use crate::genai::{Dialect, engine_of_metric, keys};
use crate::otlp::{Data, Groups, Item, Metric, text};
use crate::report::Counters;

pub struct EngineMetrics {
    keeps_own_names: bool,
    /// The conventions require an operation, and an engine's metrics mix all that it serves.
    operation: String,
    created_dropped: u64,
    units_filled: u64,
    standard_added: u64,
}

impl EngineMetrics {
    pub fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        Ok(Self {
            keeps_own_names: table.or("keep_engine_metrics", true)?,
            operation: table.or("engine_operation", "chat".to_owned())?,
            created_dropped: 0,
            units_filled: 0,
            standard_added: 0,
        })
    }

    /// Returns the number of points added.
    pub fn normalize<'a>(&'a mut self, groups: &mut Groups<'a, Metric<'a>>) -> u64 {
        let Self { keeps_own_names, operation, created_dropped, units_filled, standard_added } = self;
        let (operation, added_before): (&'a str, _) = (operation, *standard_added);
        groups.for_each_scope(|_, _, metrics| {
            if !metrics.iter().any(|metric| engine_of_metric(metric.name).is_some()) {
                return;
            }
            let names: BTreeSet<&[u8]> = metrics.iter().map(|metric| &**metric.name).collect();
            for mut metric in std::mem::take(metrics) {
                if is_creation_time(&metric, &names) {
                    *created_dropped += metric.count() as u64;
                    continue;
                }
                if let Some(unit) = unit_of(metric.name).filter(|_| metric.unit.is_empty()) {
                    metric.unit = text(unit);
                    *units_filled += 1;
                }
                let Some((engine, standard)) = standard_of(&metric) else {
                    metrics.push(metric);
                    continue;
                };
                if !names.contains(standard.0.as_bytes()) {
                    *standard_added += metric.count() as u64;
                    metrics.push(standardized(metric.clone(), engine, standard, operation));
                }
                metrics.extend(keeps_own_names.then_some(metric));
            }
        });
        *standard_added - added_before
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        counters.add("genai_created_points_dropped_total", &[], self.created_dropped);
        counters.add("genai_units_filled_total", &[], self.units_filled);
        counters.add("genai_standard_points_added_total", &[], self.standard_added);
    }
}

/// Prometheus's Python client gives each counter and histogram a gauge of when it was made. A gauge
/// such as `orders_created`, which belongs to no other metric, is data.
fn is_creation_time(metric: &Metric<'_>, names: &BTreeSet<&[u8]>) -> bool {
    let (Some(owner), Data::Gauge(_)) = (metric.name.strip_suffix(b"_created"), &metric.data) else {
        return false;
    };
    engine_of_metric(owner).is_some()
        || names.contains(owner)
        || names.contains([owner, b"_total"].concat().as_slice())
}

/// Only a unit that the name already states: exporters to Prometheus would append any other to the name,
/// and dashboards would lose the metric.
fn unit_of(name: &[u8]) -> Option<&'static str> {
    let has = |word: &[u8]| name.split(|&byte| byte == b'_' || byte == b':').any(|own| own == word);
    let is_rate = has(b"second") || has(b"sec") || has(b"s");
    let units = [("seconds", "s"), ("bytes", "By"), ("tokens", "{token}")];
    units.into_iter().find(|(word, _)| has(word.as_bytes()) && !is_rate).map(|(_, unit)| unit)
}

fn standard_of(metric: &Metric<'_>) -> Option<(&'static Dialect, StandardMetric)> {
    let (engine, own) = engine_of_metric(metric.name)?;
    let is_histogram = matches!(metric.data, Data::Histogram(_) | Data::ExponentialHistogram(_));
    Some((engine, engine.standard_metric(own).filter(|_| is_histogram)?))
}

/// Other labels, such as vLLM's `engine`, stay, since they tell series apart.
fn standardized<'a>(
    mut metric: Metric<'a>,
    engine: &Dialect,
    standard: StandardMetric,
    operation: &'a str,
) -> Metric<'a> {
    (metric.name, metric.description, metric.unit) = (text(standard.0), text(standard.1), text("s"));
    metric.for_each_point_attributes(|labels| {
        if let Some(model) = engine.metrics.as_ref().and_then(|own| labels.remove(own.model_label?)) {
            labels.set(keys::REQUEST_MODEL, model);
        }
        labels.insert(keys::OPERATION, operation.into());
        labels.insert(keys::PROVIDER, engine.name.into());
    });
    metric
}
