//! Random requests of each signal, which use every field of OTLP and the edges of each type.

use opentelemetry_proto::tonic::common::v1::*;
use opentelemetry_proto::tonic::logs::v1::*;
use opentelemetry_proto::tonic::metrics::v1::*;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use spansieve::Signal;

const CASES: u64 = 100;

/// A request as `opentelemetry-proto` has it.
pub trait Data:
    prost::Message + Default + PartialEq + std::fmt::Debug + Serialize + DeserializeOwned
{
    const SIGNAL: Signal;

    /// No resource or scope is without items.
    fn arbitrary() -> Self;

    /// The same requests on every run, each with its seed.
    fn cases() -> impl Iterator<Item = (u64, Self)> {
        (0..CASES).map(|seed| {
            fastrand::seed(seed);
            (seed, Self::arbitrary())
        })
    }
}

/// Calls a generic function once for each signal.
macro_rules! for_each_signal {
    ($check:ident) => {
        $check::<opentelemetry_proto::tonic::trace::v1::TracesData>();
        $check::<opentelemetry_proto::tonic::metrics::v1::MetricsData>();
        $check::<opentelemetry_proto::tonic::logs::v1::LogsData>();
    };
}
pub(crate) use for_each_signal;

macro_rules! request {
    ($data:ident . $resources:ident, $resource:ident . $scopes:ident, $scope:ident . $items:ident, $signal:ident, $item:ident) => {
        impl Data for $data {
            const SIGNAL: Signal = Signal::$signal;

            fn arbitrary() -> Self {
                let scope = || $scope { scope: maybe(scope), $items: some($item), schema_url: text() };
                let resource =
                    || $resource { resource: maybe(resource), $scopes: some(scope), schema_url: text() };
                Self { $resources: some(resource) }
            }
        }
    };
}

request!(TracesData.resource_spans, ResourceSpans.scope_spans, ScopeSpans.spans, Traces, span);
request!(MetricsData.resource_metrics, ResourceMetrics.scope_metrics, ScopeMetrics.metrics, Metrics, metric);
request!(LogsData.resource_logs, ResourceLogs.scope_logs, ScopeLogs.log_records, Logs, log_record);

/// A struct with a function for each group of fields.
macro_rules! fill {
    ($type:path { $($($field:ident)|+: $value:expr),* $(,)? }) => {{
        type Filled = $type;
        Filled { $($($field: $value,)+)* }
    }};
}

fn some<T>(make: impl Fn() -> T) -> Vec<T> {
    (0..fastrand::u8(1..3)).map(|_| make()).collect()
}

fn few<T>(make: impl Fn() -> T) -> Vec<T> {
    (0..fastrand::u8(..3)).map(|_| make()).collect()
}

fn maybe<T>(make: impl Fn() -> T) -> Option<T> {
    fastrand::bool().then(make)
}

fn one_of<T, const N: usize>(choices: [T; N]) -> T {
    fastrand::choice(choices).unwrap()
}

fn bits() -> u64 {
    one_of([0, 1, u64::MAX, 1 << 63, 1 << 31, fastrand::u64(..), fastrand::u64(..) >> fastrand::u8(..64)])
}

fn double() -> f64 {
    let any = Some(f64::from_bits(fastrand::u64(..))).filter(|double| double.is_finite());
    one_of([0.0, 1.0, f64::MAX, 5e-324, fastrand::f64(), any.unwrap_or_default()])
}

/// Some are long enough to widen the lengths of the messages around them.
fn text() -> String {
    let length = if fastrand::u16(..500) == 0 { 17_000 } else { one_of([0, 3, 8, 11, 16, 130]) };
    let odd = one_of(['a', 'a', '"', '\\', '\n', '\0', '\x1f', '\x7f', 'é', '\u{d7ff}', '😀']);
    let at = fastrand::usize(..=length);
    (0..length).map(|index| if index == at { odd } else { fastrand::alphanumeric() }).collect()
}

fn id(length: usize) -> Vec<u8> {
    maybe(|| (0..length).map(|_| fastrand::u8(1..)).collect()).unwrap_or_default()
}

fn value(depth: u8) -> AnyValue {
    use any_value::Value::*;
    let value = match fastrand::u8(..if depth < 3 { 7 } else { 5 }) {
        0 => StringValue(text()),
        1 => BoolValue(fastrand::bool()),
        2 => IntValue(bits() as i64),
        3 => DoubleValue(double()),
        4 => BytesValue(few(|| fastrand::u8(..))),
        5 => ArrayValue(self::ArrayValue { values: few(|| value(depth + 1)) }),
        _ => KvlistValue(KeyValueList { values: pairs(depth + 1) }),
    };
    AnyValue { value: Some(value) }
}

fn pairs(depth: u8) -> Vec<KeyValue> {
    few(|| KeyValue { key: text(), value: Some(value(depth)), ..Default::default() })
}

fn resource() -> Resource {
    let entity = || fill!(EntityRef { schema_url | r#type: text(), id_keys | description_keys: few(text) });
    Resource { attributes: pairs(0), dropped_attributes_count: bits() as u32, entity_refs: few(entity) }
}

fn scope() -> InstrumentationScope {
    fill!(InstrumentationScope { name | version: text(), attributes: pairs(0), dropped_attributes_count: bits() as u32 })
}

fn span() -> Span {
    fill!(Span {
        trace_id: id(16),
        span_id | parent_span_id: id(8),
        trace_state | name: text(),
        kind: bits() as i32,
        start_time_unix_nano | end_time_unix_nano: bits(),
        attributes: pairs(0),
        flags | dropped_attributes_count | dropped_events_count | dropped_links_count: bits() as u32,
        events: few(event),
        links: few(link),
        status: maybe(|| Status { message: text(), code: bits() as i32 }),
    })
}

fn event() -> span::Event {
    span::Event {
        time_unix_nano: bits(),
        name: text(),
        attributes: pairs(0),
        dropped_attributes_count: bits() as u32,
    }
}

fn link() -> span::Link {
    fill!(span::Link {
        trace_id: id(16),
        span_id: id(8),
        trace_state: text(),
        attributes: pairs(0),
        flags | dropped_attributes_count: bits() as u32,
    })
}

fn log_record() -> LogRecord {
    fill!(LogRecord {
        time_unix_nano | observed_time_unix_nano: bits(),
        severity_number: bits() as i32,
        severity_text | event_name: text(),
        body: maybe(|| value(0)),
        attributes: pairs(0),
        flags | dropped_attributes_count: bits() as u32,
        trace_id: id(16),
        span_id: id(8),
    })
}

fn metric() -> Metric {
    let (aggregation_temporality, is_monotonic) = (fastrand::i32(0..3), fastrand::bool());
    let data = match fastrand::u8(..5) {
        0 => metric::Data::Gauge(Gauge { data_points: some(number_point) }),
        1 => {
            metric::Data::Sum(Sum { data_points: some(number_point), aggregation_temporality, is_monotonic })
        }
        2 => {
            metric::Data::Histogram(Histogram { data_points: some(histogram_point), aggregation_temporality })
        }
        3 => metric::Data::Summary(Summary { data_points: some(summary_point) }),
        _ => metric::Data::ExponentialHistogram(ExponentialHistogram {
            data_points: some(exponential_point),
            aggregation_temporality,
        }),
    };
    fill!(Metric { name | description | unit: text(), metadata: pairs(0), data: Some(data) })
}

fn number_point() -> NumberDataPoint {
    use number_data_point::Value::*;
    fill!(NumberDataPoint {
        attributes: pairs(0),
        start_time_unix_nano | time_unix_nano: bits(),
        exemplars: few(exemplar),
        flags: bits() as u32,
        value: maybe(|| one_of([AsInt(bits() as i64), AsDouble(double())])),
    })
}

fn histogram_point() -> HistogramDataPoint {
    fill!(HistogramDataPoint {
        attributes: pairs(0),
        start_time_unix_nano | time_unix_nano | count: bits(),
        sum | min | max: maybe(double),
        bucket_counts: (0..one_of([0, 2, 40])).map(|_| bits()).collect(),
        explicit_bounds: few(double),
        exemplars: few(exemplar),
        flags: bits() as u32,
    })
}

fn exponential_point() -> ExponentialHistogramDataPoint {
    let buckets =
        || exponential_histogram_data_point::Buckets { offset: bits() as i32, bucket_counts: few(bits) };
    fill!(ExponentialHistogramDataPoint {
        attributes: pairs(0),
        start_time_unix_nano | time_unix_nano | count | zero_count: bits(),
        sum | min | max: maybe(double),
        scale: bits() as i32,
        positive | negative: maybe(buckets),
        flags: bits() as u32,
        exemplars: few(exemplar),
        zero_threshold: double(),
    })
}

fn summary_point() -> SummaryDataPoint {
    fill!(SummaryDataPoint {
        attributes: pairs(0),
        start_time_unix_nano | time_unix_nano | count: bits(),
        sum: double(),
        quantile_values: few(|| summary_data_point::ValueAtQuantile { quantile: double(), value: double() }),
        flags: bits() as u32,
    })
}

fn exemplar() -> Exemplar {
    use exemplar::Value::*;
    Exemplar {
        filtered_attributes: pairs(0),
        time_unix_nano: bits(),
        span_id: id(8),
        trace_id: id(16),
        value: maybe(|| one_of([AsInt(bits() as i64), AsDouble(double())])),
    }
}
