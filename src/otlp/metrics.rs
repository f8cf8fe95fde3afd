use std::marker::PhantomData;

pub use super::field::Varint;
use super::field::{Field, Limits, Message, message, scalar};
use super::wire::{Malformed, Reader, Tag, Writer};
use super::{Attributes, Item, SpanId, Text, Timestamp, TraceId};

/// The flag of a point that only marks its series as stale.
pub const NO_RECORDED_VALUE: u32 = 1;

message! {
    pub struct Metric<'a> {
        1 => name: Text<'a>,
        2 => description: Text<'a>,
        3 => unit: Text<'a>,
        5 | 7 | 9 | 10 | 11 => data: Data<'a>,
        12 => metadata: Attributes<'a>,
    }
    LENGTH_BYTES = 2
}

#[derive(Clone, Debug, Default)]
pub enum Data<'a> {
    #[default]
    None,
    Gauge(Points<'a, NumberPoint<'a>>),
    Sum(Points<'a, NumberPoint<'a>>),
    Histogram(Points<'a, HistogramPoint<'a>>),
    ExponentialHistogram(Points<'a, ExponentialPoint<'a>>),
    Summary(Points<'a, SummaryPoint<'a>>),
}

message! {
    /// The five kinds of metric agree on these field numbers, and leave out those they have no use for.
    pub struct Points<'a, P> {
        1 => points: Vec<P>,
        2 => temporality: Temporality,
        3 => is_monotonic: bool,
    }
    unsent {
        lifetime: PhantomData<&'a ()>,
    }
    LENGTH_BYTES = 2
}

message! {
    pub struct NumberPoint<'a> {
        2 => start_time: Timestamp,
        3 => time: Timestamp,
        4 | 6 => value: Option<Number>,
        5 => exemplars: Vec<Exemplar<'a>>,
        7 => attributes: Attributes<'a>,
        8 => flags: u32,
    }
    LENGTH_BYTES = 1
}

message! {
    pub struct HistogramPoint<'a> {
        2 => start_time: Timestamp,
        3 => time: Timestamp,
        4 => count: u64,
        5 => sum: Option<f64>,
        6 => bucket_counts: Vec<u64>,
        7 => explicit_bounds: Vec<f64>,
        8 => exemplars: Vec<Exemplar<'a>>,
        9 => attributes: Attributes<'a>,
        10 => flags: u32,
        11 => min: Option<f64>,
        12 => max: Option<f64>,
    }
    LENGTH_BYTES = 2
}

message! {
    pub struct ExponentialPoint<'a> {
        1 => attributes: Attributes<'a>,
        2 => start_time: Timestamp,
        3 => time: Timestamp,
        4 => count: u64,
        5 => sum: Option<f64>,
        6 => scale: Signed,
        7 => zero_count: u64,
        8 => positive: Buckets<'a>,
        9 => negative: Buckets<'a>,
        10 => flags: u32,
        11 => exemplars: Vec<Exemplar<'a>>,
        12 => min: Option<f64>,
        13 => max: Option<f64>,
        14 => zero_threshold: f64,
    }
    LENGTH_BYTES = 2
}

message! {
    pub struct Buckets<'a> {
        1 => offset: Signed,
        2 => bucket_counts: Vec<Varint>,
    }
    unsent {
        lifetime: PhantomData<&'a ()>,
    }
    LENGTH_BYTES = 1
}

message! {
    pub struct SummaryPoint<'a> {
        2 => start_time: Timestamp,
        3 => time: Timestamp,
        4 => count: u64,
        5 => sum: f64,
        6 => quantile_values: Vec<Quantile<'a>>,
        7 => attributes: Attributes<'a>,
        8 => flags: u32,
    }
    LENGTH_BYTES = 1
}

message! {
    pub struct Quantile<'a> {
        1 => quantile: f64,
        2 => value: f64,
    }
    unsent {
        lifetime: PhantomData<&'a ()>,
    }
    LENGTH_BYTES = 1
}

message! {
    pub struct Exemplar<'a> {
        2 => time: Timestamp,
        3 | 6 => value: Option<Number>,
        4 => span_id: SpanId,
        5 => trace_id: TraceId,
        7 => filtered_attributes: Attributes<'a>,
    }
    LENGTH_BYTES = 1
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Temporality(pub i32);

impl Temporality {
    pub const DELTA: Self = Self(1);
    pub const CUMULATIVE: Self = Self(2);
}

/// A `sint32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signed(pub i32);

scalar!(Temporality, varint => |n| Temporality(n as i32), put_varint => |t: Temporality| i64::from(t.0) as u64);
scalar!(
    Signed,
    varint => |n| Signed((n as u32 >> 1) as i32 ^ -(n as i32 & 1)),
    put_varint => |Signed(n)| u64::from((n << 1 ^ n >> 31) as u32)
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Double(f64),
}

impl Number {
    /// The field of an int, in both messages that hold a number. A double's differs.
    const INT: u32 = 6;

    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Double(double) => double,
        }
    }
}

impl<'a> Field<'a> for Option<Number> {
    fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, _: &mut Limits) -> Result<(), Malformed> {
        let bits = reader.fixed64(tag)?;
        let is_int = tag.number() == Number::INT;
        *self = Some(if is_int { Number::Int(bits as i64) } else { Number::Double(f64::from_bits(bits)) });
        Ok(())
    }

    fn write(&self, number: u32, out: &mut Vec<u8>) {
        match *self {
            Some(Number::Int(int)) => out.put_fixed64(Number::INT, int as u64),
            Some(Number::Double(double)) => out.put_fixed64(number, double.to_bits()),
            None => {}
        }
    }
}

impl Data<'_> {
    const GAUGE: u32 = 5;
    const SUM: u32 = 7;
    const HISTOGRAM: u32 = 9;
    const EXPONENTIAL_HISTOGRAM: u32 = 10;
    const SUMMARY: u32 = 11;
}

impl<'a> Field<'a> for Data<'a> {
    fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, limits: &mut Limits) -> Result<(), Malformed> {
        let bytes = reader.bytes(tag)?;
        // The same kind again adds to it, and another kind replaces it.
        match (tag.number(), &mut *self) {
            (Self::GAUGE, Self::Gauge(data)) | (Self::SUM, Self::Sum(data)) => data.merge(bytes, limits)?,
            (Self::HISTOGRAM, Self::Histogram(data)) => data.merge(bytes, limits)?,
            (Self::EXPONENTIAL_HISTOGRAM, Self::ExponentialHistogram(data)) => data.merge(bytes, limits)?,
            (Self::SUMMARY, Self::Summary(data)) => data.merge(bytes, limits)?,
            (Self::GAUGE, _) => *self = Self::Gauge(Points::decode(bytes, limits)?),
            (Self::SUM, _) => *self = Self::Sum(Points::decode(bytes, limits)?),
            (Self::HISTOGRAM, _) => *self = Self::Histogram(Points::decode(bytes, limits)?),
            (Self::SUMMARY, _) => *self = Self::Summary(Points::decode(bytes, limits)?),
            _ => *self = Self::ExponentialHistogram(Points::decode(bytes, limits)?),
        }
        Ok(())
    }

    fn write(&self, _: u32, out: &mut Vec<u8>) {
        match self {
            Self::None => {}
            Self::Gauge(data) => data.put(Self::GAUGE, out),
            Self::Sum(data) => data.put(Self::SUM, out),
            Self::Histogram(data) => data.put(Self::HISTOGRAM, out),
            Self::ExponentialHistogram(data) => data.put(Self::EXPONENTIAL_HISTOGRAM, out),
            Self::Summary(data) => data.put(Self::SUMMARY, out),
        }
    }
}

/// Evaluates `$body` with `$points` bound to the [`Points`] of any kind of [`Data`], or else `$none`.
/// Every kind of point has `attributes`, `start_time`, `time` and `flags`.
macro_rules! with_points {
    ($data:expr, $points:ident => $body:expr, $none:expr) => {
        match $data {
            $crate::otlp::Data::None => $none,
            $crate::otlp::Data::Gauge($points) | $crate::otlp::Data::Sum($points) => $body,
            $crate::otlp::Data::Histogram($points) => $body,
            $crate::otlp::Data::ExponentialHistogram($points) => $body,
            $crate::otlp::Data::Summary($points) => $body,
        }
    };
}
pub(crate) use with_points;

impl<'a> Metric<'a> {
    pub fn for_each_point_attributes(&mut self, mut each: impl FnMut(&mut Attributes<'a>)) {
        with_points!(&mut self.data, data => data.points.iter_mut().for_each(|point| each(&mut point.attributes)), ());
    }
}

impl<'a> Item<'a> for Metric<'a> {
    fn count(&self) -> usize {
        with_points!(&self.data, data => data.points.len(), 0)
    }

    fn breadth(&self) -> (usize, usize) {
        (self.metadata.len(), self.count())
    }

    fn times(&self, each: &mut impl FnMut(Timestamp)) {
        with_points!(&self.data, data => data.points.iter().for_each(|point| each(point.time)), ());
    }
}
