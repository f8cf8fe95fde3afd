use std::time::Duration;

use super::instruments::{BucketSet, Instrument, Measure};
use super::labels::CALL_KEYS;
use crate::config::{ConfigError, Content, Node, Table, Wildcards};
use crate::genai::Conventions;
use crate::genai::content;
use crate::otlp::Temporality;
use crate::processors::{Access, Key, Setup};
use crate::wording::quoted;

const MAX_BOUNDARIES: usize = 200;

/// For each metric. Usage has more room, since its totals by tenant are what people bill by.
const MAX_SERIES: usize = 10_000;
const MAX_USAGE_SERIES: usize = 50_000;

pub struct MetricsSettings {
    pub conventions: Conventions,
    pub interval: Duration,
    pub temporality: Temporality,
    /// Further labels.
    pub dimensions: Vec<String>,
    pub dimension_wait: Duration,
    max_series: Option<usize>,
    pub tool_loop_repeats: u32,
    pub instance_id: Option<String>,
    /// By [`Measure`].
    instruments: [Option<Instrument>; Measure::ALL.len()],
    /// By [`BucketSet`].
    boundaries: Vec<Vec<f64>>,
}

impl MetricsSettings {
    pub fn read(table: &mut Table<'_>, setup: &mut Setup<'_>) -> Result<Self, ConfigError> {
        let conventions = table.or_default("conventions")?;
        let excluded: Option<Wildcards> = table.optional("exclude")?;
        let is_wanted =
            |own: &Instrument| !excluded.as_ref().is_some_and(|names| names.matches(own.name.as_bytes()));
        let temporalities = [("cumulative", Temporality::CUMULATIVE), ("delta", Temporality::DELTA)];
        let temporality = table.node("temporality").map(|node| node.choice("temporality", &temporalities));
        let no_buckets = Node::null(table.node.position);
        Ok(Self {
            conventions,
            interval: table.at_least("interval", Duration::from_secs(1), Duration::from_secs(60))?,
            temporality: temporality.unwrap_or(Ok(Temporality::CUMULATIVE))?,
            dimensions: dimensions(table.or_default("dimensions")?, setup)?,
            dimension_wait: table.or("dimension_wait", Duration::from_secs(5 * 60))?,
            max_series: Some(table.at_least("max_series", 1, 0)?).filter(|limit| *limit > 0),
            tool_loop_repeats: table.at_least("tool_loop_repeats", 2, crate::genai::LOOP_REPEATS)?,
            instance_id: table.optional("instance_id")?.or_else(|| setup.options.instance_id.clone()),
            instruments: Measure::ALL.map(|measure| measure.instrument(conventions).filter(is_wanted)),
            boundaries: (table.node("buckets").unwrap_or(&no_buckets)).table(|table| {
                BucketSet::ALL.into_iter().map(|buckets| boundaries(table, buckets)).collect()
            })?,
        })
    }

    /// None if it is not derived.
    pub fn instrument(&self, measure: Measure) -> Option<&Instrument> {
        self.instruments.get(measure as usize)?.as_ref()
    }

    pub fn max_series(&self, measure: Measure) -> usize {
        self.max_series.unwrap_or(if measure.is_usage() { MAX_USAGE_SERIES } else { MAX_SERIES })
    }

    pub fn boundaries(&self, buckets: BucketSet) -> &[f64] {
        self.boundaries.get(buckets as usize).map_or(&[], Vec::as_slice)
    }
}

/// Each is a key, or `{name: key}` as the spanmetrics connector has it.
fn dimensions(nodes: Vec<&Node>, setup: &mut Setup<'_>) -> Result<Vec<String>, ConfigError> {
    let mut keys: Vec<String> = Vec::new();
    for node in nodes {
        let key: String = if let Content::Map(_) = node.content {
            node.table(|table| table.required("name"))?
        } else {
            node.read()?
        };
        // Derived metrics leave at once, so no later processor can redact their labels.
        if content::is_private(key.as_bytes()) {
            return Err(
                node.error(format_args!("{} can hold content, which a label would leak", quoted(&key)))
            );
        }
        if !CALL_KEYS.contains(&key.as_str()) && !keys.contains(&key) {
            setup.uses(node, Access::Reads, Key::Named(key.clone()));
            keys.push(key);
        }
    }
    Ok(keys)
}

fn boundaries(table: &mut Table<'_>, buckets: BucketSet) -> Result<Vec<f64>, ConfigError> {
    let (key, default) = buckets.setting();
    let Some(node) = table.node(key) else { return Ok(default) };
    let own: Vec<f64> = node.read()?;
    if own.len() > MAX_BOUNDARIES
        || !own.is_sorted_by(|a, b| a < b)
        || !own.iter().all(|bound| bound.is_finite())
    {
        return Err(node.error(format_args!("give at most {MAX_BOUNDARIES} finite numbers, in rising order")));
    }
    Ok(own)
}
