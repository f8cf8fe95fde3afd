//! One histogram's series through time, and what the findings show of it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::Serialize;

use super::distribution::Distribution;
use crate::Timestamp;
use crate::inspect::names::{Name, Sender};
use crate::inspect::tree::epoch_seconds;
use crate::wording::plain;

const MAX_WINDOWS: usize = 60;
const MAX_LABELS_SHOWN: usize = 4;

pub type Labels = BTreeMap<Name, Name>;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Identity {
    pub name: Name,
    #[serde(flatten)]
    pub(super) sender: Sender,
    pub(super) attributes: Labels,
    pub(super) unit: Name,
    /// The resource and scope. Two workers of one service, taken for one, would seem to restart endlessly.
    #[serde(skip)]
    pub(super) source: Arc<(Labels, Name)>,
}

impl Identity {
    /// Prometheus has the unit only in the name.
    fn is_in_seconds(&self) -> bool {
        &*self.unit == "s" || self.name.ends_with("_seconds")
    }

    /// The labels that tell it from `others`, such as `engine=1`.
    pub(super) fn apart_from<'i>(&self, others: impl Iterator<Item = &'i Self> + Clone) -> String {
        let (attributes, resource) = (&self.attributes, &self.source.0);
        let on_point = attributes
            .iter()
            .filter(|&(key, own)| others.clone().any(|other| other.attributes.get(key) != Some(own)));
        let on_resource = resource
            .iter()
            .filter(|&(key, own)| others.clone().any(|other| other.source.0.get(key) != Some(own)));
        let shown = on_point.chain(on_resource).take(MAX_LABELS_SHOWN);
        let shown: Vec<_> =
            shown.map(|(key, value)| format!("{}={}", plain(&**key), plain(&**value))).collect();
        if shown.is_empty() { plain(&*self.sender.service) } else { shown.join(" ") }
    }

    fn is_first_token(&self) -> bool {
        let times = |what| self.name.contains(what);
        self.is_in_seconds() && (times("time_to_first_token") || times("time_to_first_chunk"))
    }
}

pub struct PointReading {
    pub start: Timestamp,
    pub time: Timestamp,
    pub is_delta: bool,
    pub values: Distribution,
}

pub struct RunningSeries {
    latest: PointReading,
    total: Distribution,
    last_window: Distribution,
    restarts: u64,
    windows: VecDeque<Window>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Histogram {
    #[serde(flatten)]
    pub identity: Identity,
    pub(super) in_seconds: bool,
    pub is_first_token: bool,
    restarts: u64,
    pub total: Statistics,
    /// None until a cumulative series has two points.
    pub last_window: Option<Window>,
    /// The latest few, oldest first.
    #[cfg_attr(feature = "typescript", ts(as = "Vec<Window>"))]
    windows: VecDeque<Window>,
    #[serde(skip)]
    pub(super) total_values: Distribution,
    #[serde(skip)]
    pub(super) last_window_values: Distribution,
}

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Window {
    pub(super) start: f64,
    pub(super) end: f64,
    #[serde(flatten)]
    values: Statistics,
}

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Statistics {
    pub count: u64,
    sum: Option<f64>,
    mean: Option<f64>,
    p50: Option<f64>,
    p90: Option<f64>,
    p99: Option<f64>,
    /// The quantiles that lie in the open last bucket. Their figure is that bucket's lower bound.
    past_last_bucket: Vec<&'static str>,
}

impl Statistics {
    fn of(values: &Distribution) -> Self {
        let quantiles =
            [("p50", 0.5), ("p90", 0.9), ("p99", 0.99)].map(|(name, share)| (name, values.quantile(share)));
        let [p50, p90, p99] = quantiles.map(|(_, quantile)| quantile.map(|quantile| quantile.value));
        let past = quantiles
            .into_iter()
            .filter_map(|(name, quantile)| quantile?.is_past_last_bucket.then_some(name));
        let past_last_bucket = past.collect();
        Self { count: values.count, sum: values.sum, mean: values.mean(), p50, p90, p99, past_last_bucket }
    }
}

impl RunningSeries {
    pub fn new(first: PointReading) -> Self {
        let window = first.is_delta.then(|| window(first.start, first.time, &first.values));
        Self {
            total: first.values.clone(),
            last_window: first.values.clone(),
            restarts: 0,
            windows: window.into_iter().collect(),
            latest: first,
        }
    }

    pub fn advance(&mut self, next: PointReading) {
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
            (self.latest, self.last_window) = (next, gain);
        }
    }

    pub fn finish(self, identity: Identity) -> Histogram {
        Histogram {
            in_seconds: identity.is_in_seconds(),
            is_first_token: identity.is_first_token(),
            identity,
            restarts: self.restarts,
            total: Statistics::of(&self.total),
            last_window: self.windows.back().cloned(),
            windows: self.windows,
            total_values: self.total,
            last_window_values: self.last_window,
        }
    }
}

fn window(start: Timestamp, end: Timestamp, values: &Distribution) -> Window {
    Window { start: epoch_seconds(start), end: epoch_seconds(end), values: Statistics::of(values) }
}
