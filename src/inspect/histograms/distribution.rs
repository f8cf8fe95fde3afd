//! A histogram's buckets, with the arithmetic and the quantiles that Prometheus gives them.

use std::fmt;

use crate::otlp::{Buckets, ExponentialPoint, HistogramPoint};

/// Past this, neighbouring buckets are joined.
const MAX_BOUNDS: usize = 512;

#[derive(Clone, Default)]
pub struct Distribution {
    pub count: u64,
    pub sum: Option<f64>,
    /// Rising finite bounds, each with the number of values up to it.
    steps: Vec<(f64, u64)>,
    is_exponential: bool,
}

/// It displays as a time in seconds.
#[derive(Clone, Copy)]
pub struct QuantileEstimate {
    pub value: f64,
    /// `value` is then the last bound, and the truth is anywhere above it.
    pub is_past_last_bucket: bool,
}

impl fmt::Display for QuantileEstimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_past_last_bucket {
            write!(f, "over {} s", self.value)
        } else {
            write!(f, "{:.2} s", self.value)
        }
    }
}

impl Distribution {
    pub fn explicit(point: &HistogramPoint<'_>) -> Self {
        let buckets = point.explicit_bounds.iter().copied().zip(point.bucket_counts.iter().copied());
        Self::new(point.count, point.sum, buckets, false)
    }

    pub fn exponential(point: &ExponentialPoint<'_>) -> Self {
        let step = (-f64::from(point.scale.0)).exp2();
        // Each bucket's count, between its bounds nearer to and further from zero.
        let spans = |buckets: &Buckets<'_>| -> Vec<(f64, u64, f64)> {
            let bound = |index: usize| ((f64::from(buckets.offset.0) + index as f64) * step).exp2();
            let counts = buckets.bucket_counts.iter().enumerate();
            counts.map(|(index, count)| (bound(index), count.0, bound(index + 1))).collect()
        };
        let negative = spans(&point.negative).into_iter().rev();
        let positive = spans(&point.positive).into_iter();
        let buckets = (negative.flat_map(|(near, count, far)| [(-far, 0), (-near, count)]))
            .chain([(0.0, point.zero_count)])
            .chain(positive.flat_map(|(near, count, far)| [(near, 0), (far, count)]));
        Self::new(point.count, point.sum, buckets, true)
    }

    fn new(
        count: u64,
        sum: Option<f64>,
        buckets: impl Iterator<Item = (f64, u64)>,
        is_exponential: bool,
    ) -> Self {
        let (mut steps, mut so_far) = (Vec::<(f64, u64)>::new(), 0u64);
        for (bound, in_bucket) in buckets {
            so_far = so_far.saturating_add(in_bucket).min(count);
            if bound.is_finite() && steps.last().is_none_or(|&(last, _)| last < bound) {
                steps.push((bound, so_far));
            }
        }
        Self { count, sum, steps: thinned(steps), is_exponential }
    }

    /// Both together.
    pub fn plus(&self, other: &Self) -> Self {
        let steps = self.beside(other).map(|(bound, own, others)| (bound, own.saturating_add(others)));
        Self {
            count: self.count.saturating_add(other.count),
            sum: self.sum.zip(other.sum).map(|(own, others)| own + others),
            steps: thinned(steps.collect()),
            is_exponential: other.is_exponential,
        }
    }

    /// What came after `earlier`. None if any bucket has shrunk, which takes a restart.
    pub fn since(&self, earlier: &Self) -> Option<Self> {
        let count = self.count.checked_sub(earlier.count)?;
        let mut so_far = 0;
        let steps = self.beside(earlier).map(|(bound, own, before)| {
            so_far = own.checked_sub(before).filter(|gain| (so_far..=count).contains(gain))?;
            Some((bound, so_far))
        });
        Some(Self {
            count,
            sum: self.sum.zip(earlier.sum).map(|(own, before)| own - before),
            steps: steps.collect::<Option<_>>()?,
            is_exponential: self.is_exponential,
        })
    }

    pub fn mean(&self) -> Option<f64> {
        self.sum.filter(|_| self.count > 0).map(|sum| sum / self.count as f64)
    }

    /// As `histogram_quantile` does it: values lie evenly within a bucket (on a log scale, in an
    /// exponential histogram), the first bucket starts at 0, and the open one has no width.
    pub fn quantile(&self, share: f64) -> Option<QuantileEstimate> {
        if self.count == 0 {
            return None;
        }
        let rank = share * self.count as f64;
        let index = self.steps.partition_point(|&(_, up_to)| (up_to as f64) < rank);
        let Some(&(upper, up_to)) = self.steps.get(index) else {
            return Some(QuantileEstimate { value: self.steps.last()?.0, is_past_last_bucket: true });
        };
        let previous = index.checked_sub(1).and_then(|index| self.steps.get(index));
        let (lower, below) = previous.copied().unwrap_or((upper.min(0.0), 0));
        let fraction = (rank - below as f64) / (up_to - below) as f64;
        let value = match self.is_exponential {
            true if lower * upper > 0.0 => lower * (upper / lower).powf(fraction),
            true if upper == 0.0 => 0.0,
            _ => lower + (upper - lower) * fraction,
        };
        Some(QuantileEstimate { value, is_past_last_bucket: false })
    }

    /// The bounds at which both counts are known. Buckets change when a server restarts with other
    /// settings, and whenever an exponential histogram rescales.
    fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (f64, u64, u64)> + 'a {
        let mut bounds: Vec<_> = self.steps.iter().chain(&other.steps).map(|&(bound, _)| bound).collect();
        bounds.sort_by(f64::total_cmp);
        bounds.dedup();
        bounds.into_iter().filter_map(|bound| Some((bound, self.up_to(bound)?, other.up_to(bound)?)))
    }

    /// None if `bound` cuts through a bucket that is not empty.
    fn up_to(&self, bound: f64) -> Option<u64> {
        let (before, after) = self.steps.split_at(self.steps.partition_point(|&(own, _)| own <= bound));
        let (lower, below) = before.last().copied().unwrap_or((f64::NEG_INFINITY, 0));
        (lower == bound || after.first().map_or(self.count, |&(_, up_to)| up_to) == below).then_some(below)
    }
}

fn thinned(steps: Vec<(f64, u64)>) -> Vec<(f64, u64)> {
    match steps.len().div_ceil(MAX_BOUNDS) {
        0 | 1 => steps,
        stride => steps.chunks(stride).filter_map(|joined| joined.last().copied()).collect(),
    }
}
