//! The series so far, in bounded memory.

use std::time::Duration;

use super::instruments::{InstrumentKind, Measure, Modality};
use super::labels::LabelSet;
use super::settings::MetricsSettings;
use crate::Timestamp;
use crate::hash::{IndexMap, Seed};

pub const OVERFLOW: &str = "otel.metric.overflow";

const MAX_IDLE: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    pub measure: Measure,
    pub modality: Modality,
    pub value: f64,
}

impl Measurement {
    /// Unknown, negative and endless values are no measurements.
    pub fn of(measure: Measure, value: Option<f64>) -> Option<Self> {
        let value = value.filter(|value| (0.0..=f64::MAX).contains(value))?;
        Some(Self { measure, modality: Modality::Unknown, value })
    }
}

/// Counts are real numbers, since a span counts by its weight.
pub struct Series {
    pub measure: Measure,
    pub modality: Modality,
    pub start_time: Timestamp,
    last_used: Timestamp,
    pub count: f64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// Empty for a counter.
    pub bucket_counts: Vec<f64>,
    /// Whether it was last sent under spansieve's own name. None until it has been sent.
    pub was_renamed: Option<bool>,
}

/// The series that have the same labels.
pub struct SeriesGroup {
    pub labels: LabelSet,
    pub series: Vec<Series>,
}

pub struct SeriesStore {
    /// By a seeded hash of the labels.
    pub groups: IndexMap<u64, SeriesGroup>,
    /// The number of series, by measure.
    counts: [usize; Measure::ALL.len()],
    /// What new series start at.
    pub start_time: Timestamp,
    pub now: Timestamp,
    /// Something was measured since the series were last sent.
    pub has_news: bool,
    pub overflowed: u64,
}

impl SeriesStore {
    pub fn new(seed: Seed) -> Self {
        Self {
            groups: seed.index_map(),
            counts: [0; Measure::ALL.len()],
            start_time: Timestamp::default(),
            now: Timestamp::default(),
            has_news: false,
            overflowed: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.counts.iter().sum()
    }

    pub fn remove_idle(&mut self) {
        self.groups.retain(|_, group| {
            for idle in group.series.extract_if(.., |series| self.now.since(series.last_used) > MAX_IDLE) {
                self.counts.get_mut(idle.measure as usize).into_iter().for_each(|count| *count -= 1);
            }
            !group.series.is_empty()
        });
    }

    pub fn record<'m>(
        &mut self,
        labels: &LabelSet,
        measurements: impl IntoIterator<Item = &'m Measurement>,
        weight: f64,
        settings: &MetricsSettings,
    ) {
        let mut place = self.place_of(labels);
        for measurement in measurements {
            let Some(instrument) = settings.instrument(measurement.measure) else { continue };
            let boundaries = match instrument.kind {
                InstrumentKind::Histogram(buckets) => Some(settings.boundaries(buckets)),
                // 0 adds nothing to a counter.
                _ if measurement.value == 0.0 => continue,
                _ => None,
            };
            let limit = settings.max_series(measurement.measure);
            let found = self.series_index(labels, &mut place, measurement, boundaries, limit);
            let (group, index) =
                found.unwrap_or_else(|| self.overflow(labels, measurement, boundaries, limit));
            if let Some(series) =
                self.groups.get_index_mut(group).and_then(|(_, group)| group.series.get_mut(index))
            {
                series.add(measurement.value, weight, boundaries.unwrap_or_default());
                series.last_used = self.now;
                self.has_news = true;
            }
        }
    }

    /// The hash of the labels, and the place of their group.
    fn place_of(&self, labels: &LabelSet) -> (u64, Option<usize>) {
        let hash = match labels.extra.is_none() && labels.dimensions.iter().all(Option::is_none) {
            true => labels.own.hash,
            false => self.groups.hasher().hash_one((labels.own.hash, &labels.dimensions, &labels.extra)),
        };
        (hash, self.groups.get_index_of(&hash))
    }

    /// The places of a series and of its group, which are made if the metric has fewer series than `limit`.
    #[inline]
    fn series_index(
        &mut self,
        labels: &LabelSet,
        (hash, group): &mut (u64, Option<usize>),
        &Measurement { measure, modality, .. }: &Measurement,
        boundaries: Option<&[f64]>,
        limit: usize,
    ) -> Option<(usize, usize)> {
        let known =
            group.and_then(|group| self.groups.get_index(group)).map_or(&[][..], |(_, own)| &own.series);
        if let Some(index) = known.iter().position(|own| (own.measure, own.modality) == (measure, modality)) {
            return Some(((*group)?, index));
        }
        *self.counts.get_mut(measure as usize).filter(|count| **count < limit)? += 1;
        let entry = self.groups.entry(*hash);
        let place = *group.insert(entry.index());
        let series =
            &mut entry.or_insert_with(|| SeriesGroup { labels: labels.clone(), series: Vec::new() }).series;
        series.push(Series {
            measure,
            modality,
            start_time: self.start_time,
            last_used: self.now,
            count: 0.0,
            sum: 0.0,
            min: 0.0,
            max: 0.0,
            bucket_counts: vec![0.0; boundaries.map_or(0, |boundaries| boundaries.len() + 1)],
            was_renamed: None,
        });
        Some((place, series.len() - 1))
    }

    /// Usage keeps its dimensions for as many series again, so that a tenant's total stays right.
    #[cold]
    fn overflow(
        &mut self,
        labels: &LabelSet,
        measurement: &Measurement,
        boundaries: Option<&[f64]>,
        limit: usize,
    ) -> (usize, usize) {
        self.overflowed += 1;
        let bare = LabelSet {
            own: Default::default(),
            dimensions: Default::default(),
            extra: Some((OVERFLOW, "true".into())),
        };
        let by_dimension = LabelSet { dimensions: labels.dimensions.clone(), ..bare.clone() };
        let has_values = measurement.measure.is_usage() && labels.dimensions.iter().any(Option::is_some);
        let choices = has_values
            .then_some((by_dimension, limit.saturating_mul(2)))
            .into_iter()
            .chain([(bare, usize::MAX)]);
        let mut found = choices.filter_map(|(labels, limit)| {
            self.series_index(&labels, &mut self.place_of(&labels), measurement, boundaries, limit)
        });
        found.next().unwrap_or_default()
    }
}

impl Series {
    fn add(&mut self, value: f64, weight: f64, boundaries: &[f64]) {
        // In WebAssembly, `f64::min` is a call.
        if self.count == 0.0 || value < self.min {
            self.min = value;
        }
        if self.count == 0.0 || value > self.max {
            self.max = value;
        }
        self.count += weight;
        self.sum += value * weight;
        if let Some(count) =
            self.bucket_counts.get_mut(boundaries.partition_point(|&boundary| boundary < value))
        {
            *count += weight;
        }
    }

    /// Prometheus's exporter adds a delta only if it starts where the last one ended.
    pub fn start_next_delta(&mut self, time: Timestamp) {
        (self.start_time, self.count, self.sum) = (time, 0.0, 0.0);
        self.bucket_counts.fill(0.0);
    }
}
