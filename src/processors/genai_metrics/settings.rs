use std::time::Duration;

use super::instruments::{Buckets, Instrument, Measure};
use crate::Warning;
use crate::config::{ConfigError, Content, Node, Table, Wildcards};
use crate::genai::content::{Class, Setting, class_of};
use crate::genai::{Conventions, keys};
use crate::otlp::Temporality;
use crate::processors::{Access, Key, Setup};
use crate::wording::{plain, quoted};

const MAX_BOUNDARIES: usize = 200;

/// The labels of every series about calls.
pub const LABELS: [&str; 5] =
    [keys::SERVICE_NAME, keys::OPERATION, keys::PROVIDER, keys::REQUEST_MODEL, keys::RESPONSE_MODEL];

pub struct Settings {
    pub conventions: Conventions,
    pub interval: Duration,
    pub temporality: Temporality,
    /// Further labels.
    pub dimensions: Vec<String>,
    pub max_series: usize,
    pub tool_loop_repeats: u32,
    pub instance_id: Option<String>,
    /// By [`Measure`].
    instruments: [Option<Instrument>; Measure::ALL.len()],
    /// By [`Buckets`].
    boundaries: Vec<Vec<f64>>,
}

impl Settings {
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
            max_series: table.at_least("max_series", 1, 10_000)?,
            tool_loop_repeats: table.at_least("tool_loop_repeats", 2, crate::genai::LOOP_REPEATS)?,
            instance_id: table.optional("instance_id")?,
            instruments: Measure::ALL.map(|measure| measure.instrument(conventions).filter(is_wanted)),
            boundaries: (table.node("buckets").unwrap_or(&no_buckets)).table(|table| {
                Buckets::ALL.into_iter().map(|buckets| boundaries(table, buckets)).collect()
            })?,
        })
    }

    /// None if it is not derived.
    pub fn instrument(&self, measure: Measure) -> Option<&Instrument> {
        self.instruments.get(measure as usize)?.as_ref()
    }

    pub fn boundaries(&self, buckets: Buckets) -> &[f64] {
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
        refuse_content(&key, node, setup)?;
        if !LABELS.contains(&key.as_str()) && !keys.contains(&key) {
            setup.uses(node, Access::Reads, Key::Named(key.clone()));
            keys.push(key);
        }
    }
    Ok(keys)
}

/// Derived metrics leave at once, so no later processor can redact their labels.
fn refuse_content(key: &str, node: &Node, setup: &mut Setup<'_>) -> Result<(), ConfigError> {
    let is_private = |setting| matches!(class_of(key.as_bytes(), setting), Class::Content | Class::ErrorText);
    if is_private(Setting::Plain) {
        return Err(node.error(format_args!("{} can hold content, which a label would leak", quoted(key))));
    }
    if is_private(Setting::GenAi) {
        let message = format!("the dimension {} is named like a key that holds content", quoted(key));
        let help =
            "labels are not redacted afterwards: leave it out, or if it is harmless, copy it to another key";
        setup.warnings.push(
            Warning::new("content_passed", plain(key.as_bytes()), message).help(help).at(node.position),
        );
    }
    Ok(())
}

fn boundaries(table: &mut Table<'_>, buckets: Buckets) -> Result<Vec<f64>, ConfigError> {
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
