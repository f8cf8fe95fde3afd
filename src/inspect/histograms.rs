//! What is happening now: each histogram since start, beside its latest window.

mod distribution;
mod overview;
mod series;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use self::distribution::Distribution;
pub use self::overview::{Overview, overview};
pub use self::series::Histogram;
use self::series::{Identity, Labels, PointReading, RunningSeries};
use super::names::{Name, Sender, name};
use super::values::shown;
use crate::genai::content;
use crate::otlp::{Attributes, Data, Groups, Metric, NO_RECORDED_VALUE, Temporality, Value};

pub const MAX_SERIES: usize = 10_000;
const MAX_LABELS: usize = 64;

#[derive(Default)]
pub struct Histograms {
    series: BTreeMap<Identity, RunningSeries>,
    hidden: HiddenValues,
    /// Points of series beyond the limit.
    pub left_out: u64,
}

impl Histograms {
    pub fn add(&mut self, metrics: &Groups<'_, Metric<'_>>) {
        for group in &metrics.resources {
            let (sender, resource) =
                (Sender::of(&group.resource.attributes), self.hidden.labels(&group.resource.attributes));
            for scope in &group.scopes {
                let source = Arc::new((resource.clone(), name(scope.scope.name)));
                for metric in &scope.items {
                    for (attributes, reading) in readings(metric) {
                        let (name, unit, attributes) =
                            (name(metric.name), name(metric.unit), self.hidden.labels(attributes));
                        let (sender, source) = (sender.clone(), source.clone());
                        self.read(Identity { name, sender, attributes, unit, source }, reading);
                    }
                }
            }
        }
    }

    fn read(&mut self, identity: Identity, reading: PointReading) {
        let is_full = self.series.len() >= MAX_SERIES;
        match self.series.get_mut(&identity) {
            Some(series) => series.advance(reading),
            None if is_full => self.left_out += 1,
            None => drop(self.series.insert(identity, RunningSeries::new(reading))),
        }
    }

    /// The busiest histogram of first tokens leads, and durations come before other measures.
    pub fn finish(self) -> Vec<Histogram> {
        let mut all: Vec<_> =
            self.series.into_iter().map(|(identity, series)| series.finish(identity)).collect();
        let first_tokens = all.chunk_by(|a, b| a.identity.name == b.identity.name).filter_map(|peers| {
            let requests = peers.iter().fold(0_u64, |sum, series| sum.saturating_add(series.total.count));
            Some((peers.first().filter(|series| series.is_first_token)?, requests))
        });
        let busiest = first_tokens.max_by_key(|&(_, requests)| requests);
        let leader = busiest.map(|(series, _)| series.identity.name.clone());
        all.sort_by_key(|row| {
            let lead = (leader.as_ref() == Some(&row.identity.name)).then_some(row.total.count);
            (Reverse(lead), !row.is_first_token, row.identity.name.starts_with("http"), !row.in_seconds)
        });
        all
    }
}

/// Content is never quoted. Each different value gets a number, which keeps its series apart.
#[derive(Default)]
struct HiddenValues(BTreeMap<[u8; 32], usize>);

impl HiddenValues {
    fn labels(&mut self, attributes: &Attributes<'_>) -> Labels {
        attributes.iter().take(MAX_LABELS).map(|(key, value)| (name(key), self.label(key, value))).collect()
    }

    fn label(&mut self, key: &[u8], value: Value<'_>) -> Name {
        let text = shown(value);
        if content::is_label(key, value) {
            return name(text.as_bytes());
        }
        let (digest, next) = (Sha256::digest(text).into(), self.0.len() + 1);
        let has_room = next <= MAX_SERIES || self.0.contains_key(&digest);
        let number = if has_room { *self.0.entry(digest).or_insert(next) } else { next };
        name(format!("(content {number})").as_bytes())
    }
}

/// None for a metric that is no histogram.
fn readings<'m, 'a>(metric: &'m Metric<'a>) -> Vec<(&'m Attributes<'a>, PointReading)> {
    macro_rules! of {
        ($data:expr, $distribution:path) => {{
            let is_delta = $data.temporality == Temporality::DELTA;
            let points = $data.points.iter().filter(|point| point.flags & NO_RECORDED_VALUE == 0);
            let readings = points.map(|point| {
                let (start, time) = (point.start_time, point.time);
                (&point.attributes, PointReading { start, time, is_delta, values: $distribution(point) })
            });
            readings.collect()
        }};
    }
    match &metric.data {
        Data::Histogram(data) => of!(data, Distribution::explicit),
        Data::ExponentialHistogram(data) => of!(data, Distribution::exponential),
        _ => Vec::new(),
    }
}
