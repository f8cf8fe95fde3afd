//! The series so far, in bounded memory.

use super::instruments::{Measure, Shape};
use super::settings::Settings;
use crate::Timestamp;
use crate::config::Literal;
use crate::hash::{IndexMap, Seed};
use crate::otlp::Value;

/// A longer label is cut to this many bytes.
const LONGEST_LABEL: usize = 256;

const OVERFLOW: &str = "otel.metric.overflow";

pub struct Series {
    pub measure: Measure,
    pub labels: Vec<(String, Literal)>,
    pub start_time: Timestamp,
    pub count: u64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// Empty for a counter.
    pub bucket_counts: Vec<u64>,
}

/// The labels of a measurement.
#[derive(Clone, Default)]
pub struct Labels<'a> {
    pairs: Vec<(&'a str, Value<'a>)>,
    /// A seeded hash of the pairs.
    hash: u64,
}

pub struct Store {
    /// By measure and the hash of the labels.
    series: IndexMap<(u8, u64), Series>,
    /// What new series start at.
    pub start_time: Timestamp,
    /// Something was measured since the series were last sent.
    pub has_news: bool,
    pub overflowed: u64,
    /// A bit for each measure that has ever had a series.
    derived: u32,
}

impl Store {
    pub fn new(seed: Seed) -> Self {
        Self {
            series: seed.index_map(),
            start_time: Timestamp::default(),
            has_news: false,
            overflowed: 0,
            derived: 0,
        }
    }

    pub fn series(&self) -> impl ExactSizeIterator<Item = &Series> {
        self.series.values()
    }

    pub fn take(&mut self) -> Vec<Series> {
        self.series.drain(..).map(|(_, series)| series).collect()
    }

    pub fn has_derived(&self, name: &str, settings: &Settings) -> bool {
        let derived = Measure::ALL.into_iter().filter(|&measure| self.derived & 1 << measure as u8 != 0);
        derived.filter_map(|measure| settings.instrument(measure)).any(|instrument| instrument.name == name)
    }

    /// Adds a label, unless it has no value that a label can have, or is there already.
    pub fn label<'a>(&self, labels: &mut Labels<'a>, key: &'a str, value: Option<Value<'a>>) {
        let hasher = self.series.hasher();
        let (value, hash) = match value {
            _ if labels.pairs.iter().any(|(own, _)| *own == key) => return,
            Some(Value::Str(text)) if !text.is_empty() => {
                let text = text.get(..LONGEST_LABEL).unwrap_or(text);
                (Value::Str(text.into()), hasher.hash_one((labels.hash, key, text)))
            }
            Some(value @ Value::Int(int)) => (value, hasher.hash_one((labels.hash, key, 'i', int))),
            Some(value @ Value::Bool(bool)) => (value, hasher.hash_one((labels.hash, key, 'b', bool))),
            Some(value @ Value::Double(double)) => {
                (value, hasher.hash_one((labels.hash, key, 'd', double.to_bits())))
            }
            _ => return,
        };
        labels.pairs.push((key, value));
        labels.hash = hash;
    }

    /// Unknown, negative and endless values are no measurements, and 0 adds nothing to a counter.
    pub fn record(&mut self, measure: Measure, labels: &Labels<'_>, value: Option<f64>, settings: &Settings) {
        let (Some(instrument), Some(value @ 0.0..=f64::MAX)) = (settings.instrument(measure), value) else {
            return;
        };
        let boundaries = match instrument.shape {
            Shape::Histogram(buckets) => Some(settings.boundaries(buckets)),
            _ if value == 0.0 => return,
            _ => None,
        };
        let mut overflow = Labels::default();
        let has_room = self.series.len() < settings.max_series;
        let labels = if has_room || self.series.contains_key(&(measure as u8, labels.hash)) {
            labels
        } else {
            self.overflowed += 1;
            self.label(&mut overflow, OVERFLOW, Some(Value::Bool(true)));
            &overflow
        };
        let series = self.series.entry((measure as u8, labels.hash)).or_insert_with(|| Series {
            measure,
            labels: labels.pairs.iter().map(|&(key, value)| (key.to_owned(), owned(value))).collect(),
            start_time: self.start_time,
            count: 0,
            sum: 0.0,
            min: value,
            max: value,
            bucket_counts: vec![0; boundaries.map_or(0, |boundaries| boundaries.len() + 1)],
        });
        series.count += 1;
        series.sum += value;
        (series.min, series.max) = (series.min.min(value), series.max.max(value));
        let bucket = boundaries.unwrap_or_default().partition_point(|&boundary| boundary < value);
        if let Some(count) = series.bucket_counts.get_mut(bucket) {
            *count += 1;
        }
        self.derived |= 1 << measure as u8;
        self.has_news = true;
    }
}

fn owned(value: Value<'_>) -> Literal {
    match value {
        Value::Str(text) => Literal::Str(text.to_string()),
        Value::Int(int) => Literal::Int(int),
        Value::Bool(bool) => Literal::Bool(bool),
        Value::Double(double) => Literal::Double(double),
        _ => Literal::Null,
    }
}
