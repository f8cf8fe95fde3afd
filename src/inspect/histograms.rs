//! What is happening now: each histogram since start, beside its latest window.

mod distribution;

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::Serialize;
use sha2::{Digest, Sha256};

use self::distribution::Distribution;
use super::names::{Name, Sender, name};
use super::tree::epoch_seconds;
use super::values::shown;
use crate::Timestamp;
use crate::genai::content;
use crate::otlp::{Attributes, Data, Groups, Metric, NO_RECORDED_VALUE, Temporality, Value};

pub const MAX_SERIES: usize = 10_000;
const MAX_LABELS: usize = 64;
const MAX_WINDOWS: usize = 60;

type Labels = BTreeMap<Name, Name>;

#[derive(Default)]
pub struct Histograms {
    series: BTreeMap<Identity, Series>,
    /// Points of series beyond the limit.
    pub left_out: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Identity {
    pub name: Name,
    #[serde(flatten)]
    sender: Sender,
    attributes: Labels,
    unit: Name,
    /// The resource and scope. Two workers of one service, taken for one, would seem to restart endlessly.
    #[serde(skip)]
    source: Arc<(Labels, Name)>,
}

impl Identity {
    /// Prometheus has the unit only in the name.
    fn is_in_seconds(&self) -> bool {
        &*self.unit == "s" || self.name.ends_with("_seconds")
    }

    fn is_first_token(&self) -> bool {
        let times = |what| self.name.contains(what);
        self.is_in_seconds() && (times("time_to_first_token") || times("time_to_first_chunk"))
    }
}

struct Reading {
    start: Timestamp,
    time: Timestamp,
    is_delta: bool,
    values: Distribution,
}

struct Series {
    latest: Reading,
    total: Distribution,
    restarts: u64,
    windows: VecDeque<Window>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Histogram {
    #[serde(flatten)]
    pub identity: Identity,
    in_seconds: bool,
    pub is_first_token: bool,
    restarts: u64,
    pub total: Statistics,
    /// None until a cumulative series has two points.
    pub last_window: Option<Window>,
    /// The latest few, oldest first.
    #[cfg_attr(feature = "typescript", ts(as = "Vec<Window>"))]
    windows: VecDeque<Window>,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Window {
    start: f64,
    end: f64,
    #[serde(flatten)]
    pub values: Statistics,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Statistics {
    pub count: u64,
    sum: Option<f64>,
    mean: Option<f64>,
    p50: Option<f64>,
    pub p90: Option<f64>,
    p99: Option<f64>,
}

impl Statistics {
    fn of(values: &Distribution) -> Self {
        let Distribution { count, sum, .. } = *values;
        let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|share| values.quantile(share));
        Self { count, sum, mean: sum.filter(|_| count > 0).map(|sum| sum / count as f64), p50, p90, p99 }
    }
}

impl Histograms {
    pub fn add(&mut self, metrics: &Groups<'_, Metric<'_>>) {
        for group in &metrics.resources {
            let (sender, resource) =
                (Sender::of(&group.resource.attributes), labels(&group.resource.attributes));
            for scope in &group.scopes {
                let source = Arc::new((resource.clone(), name(scope.scope.name)));
                for metric in &scope.items {
                    for (attributes, reading) in readings(metric) {
                        let (name, unit, attributes) =
                            (name(metric.name), name(metric.unit), labels(attributes));
                        let (sender, source) = (sender.clone(), source.clone());
                        self.read(Identity { name, sender, attributes, unit, source }, reading);
                    }
                }
            }
        }
    }

    fn read(&mut self, identity: Identity, reading: Reading) {
        let is_full = self.series.len() >= MAX_SERIES;
        match self.series.get_mut(&identity) {
            Some(series) => series.advance(reading),
            None if is_full => self.left_out += 1,
            None => drop(self.series.insert(identity, Series::new(reading))),
        }
    }

    /// The busiest series of first tokens leads, and durations come before other measures.
    pub fn finish(self) -> Vec<Histogram> {
        let all =
            self.series.into_iter().map(|(identity, Series { total, restarts, windows, .. })| Histogram {
                in_seconds: identity.is_in_seconds(),
                is_first_token: identity.is_first_token(),
                identity,
                restarts,
                total: Statistics::of(&total),
                last_window: windows.back().copied(),
                windows,
            });
        let mut all: Vec<_> = all.collect();
        let busiest = all.iter().filter(|row| row.is_first_token).max_by_key(|row| row.total.count);
        let leader = busiest.map(|row| row.identity.name.clone());
        all.sort_by_key(|row| {
            let lead = (leader.as_ref() == Some(&row.identity.name)).then_some(row.total.count);
            (Reverse(lead), !row.is_first_token, row.identity.name.starts_with("http"), !row.in_seconds)
        });
        all
    }
}

fn labels(attributes: &Attributes<'_>) -> Labels {
    attributes.iter().take(MAX_LABELS).map(|(key, value)| (name(key), label(key, value))).collect()
}

/// Content is never quoted. Two bytes of its hash keep most series apart, and give nothing away.
fn label(key: &[u8], value: Value<'_>) -> Name {
    let mut text = shown(value);
    if content::is_content(key) {
        text =
            format!("(content {})", hex::encode(Sha256::digest(text).first_chunk::<2>().unwrap_or(&[0; 2])));
    }
    name(text.as_bytes())
}

/// None for a metric that is no histogram.
fn readings<'m, 'a>(metric: &'m Metric<'a>) -> Vec<(&'m Attributes<'a>, Reading)> {
    macro_rules! of {
        ($data:expr, $distribution:path) => {{
            let is_delta = $data.temporality == Temporality::DELTA;
            let points = $data.points.iter().filter(|point| point.flags & NO_RECORDED_VALUE == 0);
            let readings = points.map(|point| {
                let (start, time) = (point.start_time, point.time);
                (&point.attributes, Reading { start, time, is_delta, values: $distribution(point) })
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

impl Series {
    fn new(first: Reading) -> Self {
        let window = first.is_delta.then(|| window(first.start, first.time, &first.values));
        Self {
            total: first.values.clone(),
            restarts: 0,
            windows: window.into_iter().collect(),
            latest: first,
        }
    }

    fn advance(&mut self, next: Reading) {
        let latest = &self.latest;
        let (start, gain) = if next.is_delta {
            (next.start, next.values.clone())
        } else if next.time.is_known() && next.time <= latest.time {
            // A later point has told all that this one can.
            return;
        } else {
            let began_again = latest.start.is_known() && next.start > latest.start;
            let gain = next.values.since(&latest.values).filter(|_| !began_again);
            self.restarts += u64::from(gain.is_none());
            (latest.time, gain.unwrap_or_else(|| next.values.clone()))
        };
        self.total = self.total.plus(&gain);
        if next.time >= latest.time {
            if self.windows.len() == MAX_WINDOWS {
                self.windows.pop_front();
            }
            self.windows.push_back(window(start, next.time, &gain));
            self.latest = next;
        }
    }
}

fn window(start: Timestamp, end: Timestamp, values: &Distribution) -> Window {
    Window { start: epoch_seconds(start), end: epoch_seconds(end), values: Statistics::of(values) }
}
