//! The arithmetic of each kind of cumulative point.

use crate::Timestamp;
use crate::otlp::{
    Buckets, ExponentialPoint, HistogramPoint, NO_RECORDED_VALUE, Number, NumberPoint, Signed, Varint,
};

const MAX_BUCKETS: usize = 1024;

/// The totals of a series' last point.
pub enum Baseline {
    Number(Number),
    Histogram(Box<HistogramPoint<'static>>),
    Exponential(Box<ExponentialPoint<'static>>),
}

impl Baseline {
    /// A sum that is NaN says nothing, so the last real one stays the base.
    pub fn keep_sum_of(&mut self, last: &Self) {
        let (sum, last) = match (self, last) {
            (Self::Histogram(own), Self::Histogram(last)) => (&mut own.sum, last.sum),
            (Self::Exponential(own), Self::Exponential(last)) => (&mut own.sum, last.sum),
            _ => return,
        };
        if sum.is_some_and(f64::is_nan) {
            *sum = last;
        }
    }
}

/// Why a point does not follow from the last.
pub enum Break {
    Fell,
    NewBuckets,
}

pub trait Cumulative {
    /// What sets its series apart within the metric.
    fn identity(&self) -> Vec<u8>;

    /// Its start time, and its time.
    fn times(&self) -> (Timestamp, Timestamp);

    fn has_value(&self) -> bool;

    /// None if it is too large to remember.
    fn baseline(&self) -> Option<Baseline>;

    /// Leaves the point as it is on an error.
    fn subtract(&mut self, last: &Baseline) -> Result<(), Break>;

    /// Sets the start of the interval, and removes what holds only for the whole series.
    fn begin_at(&mut self, start: Timestamp);
}

impl Cumulative for NumberPoint<'_> {
    fn identity(&self) -> Vec<u8> {
        let is_int = matches!(self.value, Some(Number::Int(_)));
        [&self.attributes.identity()[..], &self.start_time.0.to_le_bytes(), &[is_int.into()]].concat()
    }

    fn times(&self) -> (Timestamp, Timestamp) {
        (self.start_time, self.time)
    }

    fn has_value(&self) -> bool {
        self.flags & NO_RECORDED_VALUE == 0 && self.value.is_some_and(|value| !value.as_f64().is_nan())
    }

    fn baseline(&self) -> Option<Baseline> {
        self.value.map(Baseline::Number)
    }

    fn subtract(&mut self, last: &Baseline) -> Result<(), Break> {
        match (&mut self.value, last) {
            (Some(Number::Int(own)), Baseline::Number(Number::Int(last))) if *own >= *last => {
                *own = own.saturating_sub(*last)
            }
            (Some(Number::Double(own)), Baseline::Number(Number::Double(last))) if *own >= *last => {
                *own -= last
            }
            _ => return Err(Break::Fell),
        }
        Ok(())
    }

    fn begin_at(&mut self, start: Timestamp) {
        self.start_time = start;
    }
}

/// The methods in which the two kinds of histogram agree.
macro_rules! as_any_histogram {
    () => {
        fn identity(&self) -> Vec<u8> {
            [&self.attributes.identity()[..], &self.start_time.0.to_le_bytes()].concat()
        }

        fn times(&self) -> (Timestamp, Timestamp) {
            (self.start_time, self.time)
        }

        fn has_value(&self) -> bool {
            self.flags & NO_RECORDED_VALUE == 0
        }

        fn begin_at(&mut self, start: Timestamp) {
            (self.start_time, self.min, self.max) = (start, None, None);
        }
    };
}

fn less(total: u64, last: u64) -> Result<u64, Break> {
    total.checked_sub(last).ok_or(Break::Fell)
}

fn sum_less(sum: Option<f64>, last: Option<f64>) -> Option<f64> {
    sum.map(|sum| match last.unwrap_or_default() {
        last if last.is_nan() => 0.0 * sum,
        last => sum - last,
    })
}

impl Cumulative for HistogramPoint<'_> {
    as_any_histogram!();

    fn baseline(&self) -> Option<Baseline> {
        (self.bucket_counts.len().max(self.explicit_bounds.len()) <= MAX_BUCKETS).then(|| {
            Baseline::Histogram(Box::new(HistogramPoint {
                count: self.count,
                sum: self.sum,
                bucket_counts: self.bucket_counts.clone(),
                explicit_bounds: self.explicit_bounds.clone(),
                ..HistogramPoint::default()
            }))
        })
    }

    fn subtract(&mut self, last: &Baseline) -> Result<(), Break> {
        let Baseline::Histogram(last) = last else { return Err(Break::NewBuckets) };
        let count = less(self.count, last.count)?;
        if self.explicit_bounds != last.explicit_bounds
            || self.bucket_counts.len() != last.bucket_counts.len()
        {
            return Err(Break::NewBuckets);
        }
        let buckets = self.bucket_counts.iter().zip(&last.bucket_counts).map(|(own, last)| less(*own, *last));
        self.bucket_counts = buckets.collect::<Result<_, _>>()?;
        (self.count, self.sum) = (count, sum_less(self.sum, last.sum));
        Ok(())
    }
}

impl Cumulative for ExponentialPoint<'_> {
    as_any_histogram!();

    fn baseline(&self) -> Option<Baseline> {
        let owned = |side: &Buckets| Buckets {
            offset: side.offset,
            bucket_counts: side.bucket_counts.clone(),
            ..Buckets::default()
        };
        (self.positive.bucket_counts.len() + self.negative.bucket_counts.len() <= MAX_BUCKETS).then(|| {
            Baseline::Exponential(Box::new(ExponentialPoint {
                count: self.count,
                sum: self.sum,
                scale: self.scale,
                zero_count: self.zero_count,
                zero_threshold: self.zero_threshold,
                positive: owned(&self.positive),
                negative: owned(&self.negative),
                ..ExponentialPoint::default()
            }))
        })
    }

    fn subtract(&mut self, last: &Baseline) -> Result<(), Break> {
        let Baseline::Exponential(last) = last else { return Err(Break::NewBuckets) };
        let count = less(self.count, last.count)?;
        // A histogram only ever grows coarser. An empty one has no buckets for its scale to matter to.
        if last.count > 0 && (self.scale.0 > last.scale.0 || self.zero_threshold != last.zero_threshold) {
            return Err(Break::NewBuckets);
        }
        let steps = last.scale.0.abs_diff(self.scale.0);
        let zero_count = less(self.zero_count, last.zero_count)?;
        let positive = buckets_less(&self.positive, &last.positive, steps)?;
        (self.negative.offset, self.negative.bucket_counts) =
            buckets_less(&self.negative, &last.negative, steps)?;
        (self.positive.offset, self.positive.bucket_counts) = positive;
        (self.count, self.zero_count, self.sum) = (count, zero_count, sum_less(self.sum, last.sum));
        Ok(())
    }
}

/// The offset and counts of the difference, without empty buckets at either end.
fn buckets_less(own: &Buckets<'_>, last: &Buckets<'_>, steps: u32) -> Result<(Signed, Vec<Varint>), Break> {
    let mut counts = own.bucket_counts.clone();
    for (index, count) in last.at_coarser_scale(steps) {
        let place = usize::try_from(index - i64::from(own.offset.0)).ok();
        let bucket = place.and_then(|place| counts.get_mut(place)).ok_or(Break::Fell)?;
        bucket.0 = less(bucket.0, count)?;
    }
    let Some(first) = counts.iter().position(|count| count.0 > 0) else { return Ok(Default::default()) };
    counts.truncate(counts.iter().rposition(|count| count.0 > 0).map_or(0, |last| last + 1));
    Ok((Signed(own.offset.0.saturating_add(first as i32)), counts.split_off(first)))
}
