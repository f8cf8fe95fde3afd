//! Changes to a whole metric, which both OTTL and `metrics_transform` make.

use std::collections::BTreeMap;
use std::ops::{Add, Div};

use super::value::put_pair;
use super::{
    Attributes, Buckets, Data, Exemplar, ExponentialPoint, HistogramPoint, Item, Message, Metric, Number,
    NumberPoint, Points, Signed, Temporality, Varint,
};

impl Metric<'_> {
    /// About how much memory a copy takes, in the model and on the wire.
    pub fn footprint(&self) -> usize {
        let mut encoded = Vec::new();
        self.encode(&mut encoded);
        // Not `size_of`, which differs between targets while output must not.
        const POINT_BYTES: usize = 256;
        (self.count() + 1).saturating_mul(POINT_BYTES).saturating_add(encoded.len().saturating_mul(2))
    }
}

impl Data<'_> {
    /// Multiplies every measurement. An int stays an int, cut toward zero. An exponential histogram's
    /// buckets cannot be scaled exactly, so it is left as it is.
    pub fn scale(&mut self, factor: f64) {
        let scale_number = |value: &mut Option<Number>| match value {
            Some(Number::Int(int)) => *int = (*int as f64 * factor) as i64,
            Some(Number::Double(double)) => *double *= factor,
            None => {}
        };
        let scale_exemplars =
            |exemplars: &mut [Exemplar]| exemplars.iter_mut().for_each(|own| scale_number(&mut own.value));
        match self {
            Self::Gauge(data) | Self::Sum(data) => data.points.iter_mut().for_each(|point| {
                scale_number(&mut point.value);
                scale_exemplars(&mut point.exemplars);
            }),
            Self::Histogram(data) => data.points.iter_mut().for_each(|point| {
                let summary = [&mut point.sum, &mut point.min, &mut point.max].into_iter().flatten();
                summary.chain(&mut point.explicit_bounds).for_each(|value| *value *= factor);
                scale_exemplars(&mut point.exemplars);
            }),
            Self::Summary(data) => data.points.iter_mut().for_each(|point| {
                point.sum *= factor;
                point.quantile_values.iter_mut().for_each(|quantile| quantile.value *= factor);
            }),
            Self::ExponentialHistogram(_) | Self::None => {}
        }
    }
}

/// How the values of points that are merged become one. Histograms are always added up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aggregation {
    Sum,
    Mean,
    Min,
    Max,
    Count,
    Median,
}

impl Aggregation {
    pub const NAMES: [(&str, Self); 6] = [
        ("sum", Self::Sum),
        ("mean", Self::Mean),
        ("min", Self::Min),
        ("max", Self::Max),
        ("count", Self::Count),
        ("median", Self::Median),
    ];

    /// Ints give an int, cut toward zero.
    fn of(self, numbers: &[Number]) -> Option<Number> {
        let ints = numbers
            .iter()
            .map(|number| if let Number::Int(int) = number { Some(i128::from(*int)) } else { None });
        if let Some(mut ints) = ints.collect::<Option<Vec<_>>>() {
            ints.sort_unstable();
            return self
                .of_sorted(&ints, ints.iter().sum(), |count| count as i128)
                .map(|int| Number::Int(int as i64));
        }
        let mut doubles: Vec<_> = numbers.iter().map(|number| number.as_f64()).collect();
        let sum = doubles.iter().sum();
        doubles.sort_unstable_by(f64::total_cmp);
        self.of_sorted(&doubles, sum, |count| count as f64).map(Number::Double)
    }

    fn of_sorted<T: Copy + Add<Output = T> + Div<Output = T>>(
        self,
        sorted: &[T],
        sum: T,
        number: fn(usize) -> T,
    ) -> Option<T> {
        let (least, count) = (*sorted.first()?, sorted.len());
        Some(match self {
            Self::Sum => sum,
            Self::Mean => sum / number(count),
            Self::Min => least,
            Self::Max => *sorted.last()?,
            Self::Count => number(count),
            Self::Median => (*sorted.get((count - 1) / 2)? + *sorted.get(count / 2)?) / number(2),
        })
    }
}

impl Attributes<'_> {
    /// Bytes that are the same for the same attributes, in whatever order they came.
    pub fn identity(&self) -> Vec<u8> {
        let mut pairs: Vec<_> = self.iter().collect();
        pairs.sort_by_key(|(key, _)| *key);
        let mut bytes = Vec::new();
        pairs.into_iter().for_each(|(key, value)| put_pair(1, key, value, &mut bytes));
        bytes
    }
}

/// Merges the points that agree on attributes, time and `$layout`, with `$merge`.
macro_rules! merge_points {
    ($data:ident, |$point:ident| $layout:expr, $merge:expr) => {{
        let is_delta = $data.temporality == Temporality::DELTA;
        let mut places = BTreeMap::new();
        let mut groups = Vec::new();
        for $point in $data.points.drain(..) {
            let key =
                ($point.attributes.identity(), $point.time, is_delta.then_some($point.start_time), $layout);
            let place = *places.entry(key).or_insert(groups.len());
            match groups.get_mut(place) {
                None => groups.push(($point, Vec::new())),
                Some((first, others)) => {
                    let mut $point = $point;
                    first.start_time = first.start_time.min($point.start_time);
                    first.exemplars.append(&mut $point.exemplars);
                    others.push($point);
                }
            }
        }
        for (mut first, others) in groups {
            $merge(&mut first, others);
            $data.points.push(first);
        }
    }};
}

/// Adds the count, sum and extremes of one histogram point to another's.
macro_rules! add_totals {
    ($to:ident, $from:ident) => {
        if $from.count > 0 {
            $to.count = $to.count.saturating_add($from.count);
            $to.sum = $to.sum.zip($from.sum).map(|(a, b)| a + b);
            $to.min = $to.min.into_iter().chain($from.min).reduce(f64::min);
            $to.max = $to.max.into_iter().chain($from.max).reduce(f64::max);
        }
    };
}

impl<'a> Data<'a> {
    /// Merges the points that have the same attributes and time. A summary's quantiles cannot be merged,
    /// so it is left as it is.
    pub fn aggregate(&mut self, how: Aggregation) {
        match self {
            Self::Gauge(data) | Self::Sum(data) => {
                merge_points!(data, |point| (), |first: &mut NumberPoint, others: Vec<NumberPoint>| {
                    let values = first.value.into_iter().chain(others.iter().filter_map(|point| point.value));
                    first.value = how.of(&values.collect::<Vec<_>>());
                });
            }
            Self::Histogram(data) => merge_points!(
                data,
                |point| (
                    point.flags,
                    point.explicit_bounds.iter().map(|bound| bound.to_bits()).collect::<Vec<_>>()
                ),
                |first: &mut HistogramPoint, others: Vec<HistogramPoint>| for other in others {
                    add_totals!(first, other);
                    first.bucket_counts.resize(first.bucket_counts.len().max(other.bucket_counts.len()), 0);
                    first
                        .bucket_counts
                        .iter_mut()
                        .zip(other.bucket_counts)
                        .for_each(|(a, b)| *a = a.saturating_add(b));
                }
            ),
            Self::ExponentialHistogram(data) => {
                merge_points!(data, |point| (point.flags, point.zero_threshold.to_bits()), merge_exponential);
            }
            Self::Summary(_) | Self::None => {}
        }
    }

    /// Takes out the points whose attributes are `wanted`, as data of the same kind.
    pub fn split_off(&mut self, wanted: impl Fn(&Attributes<'a>) -> bool) -> Self {
        macro_rules! split {
            ($data:ident) => {{
                let points = $data.points.extract_if(.., |point| wanted(&point.attributes)).collect();
                Points {
                    points,
                    temporality: $data.temporality,
                    is_monotonic: $data.is_monotonic,
                    ..Points::default()
                }
            }};
        }
        match self {
            Self::None => Self::None,
            Self::Gauge(data) => Self::Gauge(split!(data)),
            Self::Sum(data) => Self::Sum(split!(data)),
            Self::Histogram(data) => Self::Histogram(split!(data)),
            Self::ExponentialHistogram(data) => Self::ExponentialHistogram(split!(data)),
            Self::Summary(data) => Self::Summary(split!(data)),
        }
    }

    /// Adds the points of data that is of the same kind.
    pub fn append(&mut self, other: Self) {
        match (self, other) {
            (Self::Gauge(a), Self::Gauge(b)) | (Self::Sum(a), Self::Sum(b)) => a.points.extend(b.points),
            (Self::Histogram(a), Self::Histogram(b)) => a.points.extend(b.points),
            (Self::ExponentialHistogram(a), Self::ExponentialHistogram(b)) => a.points.extend(b.points),
            (Self::Summary(a), Self::Summary(b)) => a.points.extend(b.points),
            _ => {}
        }
    }
}

/// Merges at the finest scale that all the points have, or coarser if their buckets lie far apart.
fn merge_exponential<'a>(first: &mut ExponentialPoint<'a>, others: Vec<ExponentialPoint<'a>>) {
    if others.is_empty() {
        return;
    }
    let points = || std::iter::once(&*first).chain(&others);
    let mut scale = points().map(|point| point.scale.0).min().unwrap_or_default();
    let mut sides = [BTreeMap::new(), BTreeMap::new()];
    for point in points() {
        for (side, buckets) in sides.iter_mut().zip([&point.positive, &point.negative]) {
            tally(side, buckets.at_coarser_scale(point.scale.0.abs_diff(scale)));
        }
    }
    let width = |side: &BTreeMap<i64, u64>| {
        side.keys().last().zip(side.keys().next()).map_or(0, |(hi, lo)| hi - lo + 1)
    };
    while sides.iter().any(|side| width(side) > (side.len() as i64 * 4).max(320)) {
        scale = scale.saturating_sub(1);
        for side in &mut sides {
            let finer = std::mem::take(side);
            tally(side, finer.into_iter().map(|(index, count)| (index >> 1, count)));
        }
    }
    first.scale = Signed(scale);
    for (side, buckets) in sides.iter().zip([&mut first.positive, &mut first.negative]) {
        let lowest = side.keys().next().copied().unwrap_or_default();
        let counts =
            (lowest..lowest + width(side)).map(|index| Varint(side.get(&index).copied().unwrap_or_default()));
        (buckets.offset, buckets.bucket_counts) = (Signed(lowest as i32), counts.collect());
    }
    for other in others {
        add_totals!(first, other);
        first.zero_count = first.zero_count.saturating_add(other.zero_count);
    }
}

fn tally(side: &mut BTreeMap<i64, u64>, buckets: impl Iterator<Item = (i64, u64)>) {
    for (index, count) in buckets {
        let total = side.entry(index).or_default();
        *total = total.saturating_add(count);
    }
}

impl Buckets<'_> {
    /// The index and count of each bucket that is not empty, on a scale that is `steps` lower.
    pub fn at_coarser_scale(&self, steps: u32) -> impl Iterator<Item = (i64, u64)> {
        let buckets = (i64::from(self.offset.0)..).zip(&self.bucket_counts);
        buckets.filter(|(_, count)| count.0 > 0).map(move |(index, count)| (index >> steps.min(63), count.0))
    }
}
