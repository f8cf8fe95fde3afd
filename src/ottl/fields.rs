//! The paths and the named constants, as tables.

mod forms;

use self::forms::{Bool, DoubleValue, HexId, Id, Int, IntValue, KindName, Str, Time};
use super::Level;
use super::datum::Datum;
use super::eval_context::EvalContext;
use super::fault::Outcome;
use super::path::{MapOf, PathField};
use crate::otlp::{Data, HistogramPoint, Value, with_points};

/// A field that has one value. `$as` says how it is read and written. Its place is under a slot of the
/// cx, under the current `event`, or under the current `point` of some kinds of metric.
macro_rules! field {
    ($as:ident: event $(.$part:tt)+) => {
        field!(@ $as, s => s.event()?$(.$part)+, s.event_mut()?$(.$part)+)
    };
    ($as:ident: point $(.$part:tt)+) => {
        field!(@ $as, s =>
            with_points!(&s.metric.get()?.data, data => data.points.get(s.index)?$(.$part)+, None?),
            *with_points!(&mut s.metric.get_mut()?.data, data => &mut data.points.get_mut(s.index)?$(.$part)+, None?))
    };
    ($as:ident: point in [$($kind:ident),+] $parts:tt) => {
        field!(@ $as, s =>
            match &s.metric.get()?.data {
                $(Data::$kind(data) => data.points.get(s.index)?.$parts,)+
                _ => None?,
            },
            *match &mut s.metric.get_mut()?.data {
                $(Data::$kind(data) => &mut data.points.get_mut(s.index)?.$parts,)+
                _ => None?,
            })
    };
    ($as:ident: $slot:ident $(.$part:tt)*) => {
        field!(@ $as, s => (*s.$slot.get()?)$(.$part)*, (*s.$slot.get_mut()?)$(.$part)*)
    };
    (@ $as:ident, $s:ident => $read:expr, $write:expr) => {
        PathField::Scalar {
            get: |$s| Some($as::read($read, $s.store)),
            set: Some(|$s, datum| match $as::write(datum) {
                Ok(new) => {
                    $write = new;
                    Some(Ok(()))
                }
                Err(fault) => Some(Err(fault)),
            }),
        }
    };
}

const fn read_only(get: super::path::Getter) -> PathField {
    PathField::Scalar { get, set: None }
}

pub fn fields(level: Level) -> &'static [(&'static str, PathField)] {
    match level {
        Level::Resource => RESOURCE,
        Level::Scope => SCOPE,
        Level::Span => SPAN,
        Level::SpanEvent => EVENT,
        Level::Metric => METRIC,
        Level::DataPoint => POINT,
        Level::Log => LOG,
    }
}

const CACHE: (&str, PathField) = ("cache", PathField::Map(MapOf::Cache));

const RESOURCE: &[(&str, PathField)] = &[
    CACHE,
    ("attributes", PathField::Map(MapOf::Resource)),
    ("dropped_attributes_count", field!(Int: resource.dropped_attributes_count)),
    ("schema_url", field!(Str: resource_schema_url)),
];

const SCOPE: &[(&str, PathField)] = &[
    CACHE,
    ("attributes", PathField::Map(MapOf::Scope)),
    ("name", field!(Str: scope.name)),
    ("version", field!(Str: scope.version)),
    ("dropped_attributes_count", field!(Int: scope.dropped_attributes_count)),
    ("schema_url", field!(Str: scope_schema_url)),
];

const SPAN: &[(&str, PathField)] = &[
    CACHE,
    ("attributes", PathField::Map(MapOf::Span)),
    ("name", field!(Str: span.name)),
    ("trace_id", field!(Id: span.trace_id.0)),
    ("trace_id.string", field!(HexId: span.trace_id.0)),
    ("span_id", field!(Id: span.span_id.0)),
    ("span_id.string", field!(HexId: span.span_id.0)),
    ("parent_span_id", field!(Id: span.parent_span_id.0)),
    ("parent_span_id.string", field!(HexId: span.parent_span_id.0)),
    ("trace_state", field!(Str: span.trace_state)),
    ("kind", field!(Int: span.kind.0)),
    ("kind.string", field!(KindName: span.kind.0)),
    ("start_time", field!(Time: span.start_time)),
    ("start_time_unix_nano", field!(Int: span.start_time.0)),
    ("end_time", field!(Time: span.end_time)),
    ("end_time_unix_nano", field!(Int: span.end_time.0)),
    ("status.code", field!(Int: span.status.code.0)),
    ("status.message", field!(Str: span.status.message)),
    ("flags", field!(Int: span.flags.0)),
    ("dropped_attributes_count", field!(Int: span.dropped_attributes_count)),
    ("dropped_events_count", field!(Int: span.dropped_events_count)),
    ("dropped_links_count", field!(Int: span.dropped_links_count)),
];

const EVENT: &[(&str, PathField)] = &[
    CACHE,
    ("attributes", PathField::Map(MapOf::Event)),
    ("name", field!(Str: event.name)),
    ("time", field!(Time: event.time)),
    ("time_unix_nano", field!(Int: event.time.0)),
    ("dropped_attributes_count", field!(Int: event.dropped_attributes_count)),
    ("event_index", read_only(|s| Some(Ok((s.index as i64).into())))),
];

const METRIC: &[(&str, PathField)] = &[
    CACHE,
    ("metadata", PathField::Map(MapOf::Metadata)),
    ("name", field!(Str: metric.name)),
    ("description", field!(Str: metric.description)),
    ("unit", field!(Str: metric.unit)),
    ("type", read_only(|s| Some(Ok(type_number(&s.metric.get()?.data).into())))),
    (
        "aggregation_temporality",
        field!(@ Int, s =>
        match &s.metric.get()?.data {
            Data::Gauge(_) | Data::Summary(_) => None?,
            data => with_points!(data, data => data.temporality.0, None?),
        },
        *match &mut s.metric.get_mut()?.data {
            Data::Gauge(_) | Data::Summary(_) => None?,
            data => with_points!(data, data => &mut data.temporality.0, None?),
        }),
    ),
    (
        "is_monotonic",
        field!(@ Bool, s =>
            if let Data::Sum(sum) = &s.metric.get()?.data { sum.is_monotonic } else { None? },
            *if let Data::Sum(sum) = &mut s.metric.get_mut()?.data { &mut sum.is_monotonic } else { None? }),
    ),
];

const POINT: &[(&str, PathField)] = &[
    CACHE,
    ("attributes", PathField::Map(MapOf::Point)),
    ("start_time", field!(Time: point.start_time)),
    ("start_time_unix_nano", field!(Int: point.start_time.0)),
    ("time", field!(Time: point.time)),
    ("time_unix_nano", field!(Int: point.time.0)),
    ("flags", field!(Int: point.flags)),
    ("value_int", field!(IntValue: point in [Gauge, Sum] value)),
    ("value_double", field!(DoubleValue: point in [Gauge, Sum] value)),
    ("count", field!(Int: point in [Histogram, ExponentialHistogram, Summary] count)),
    ("sum", PathField::Scalar { get: |s| Some(Ok(sum(s)?.into())), set: Some(set_sum) }),
    ("zero_count", field!(Int: point in [ExponentialHistogram] zero_count)),
    (
        "bucket_counts",
        read_only(|s| list(s, |point| &point.bucket_counts, |&count| Value::Int(count as i64))),
    ),
    (
        "explicit_bounds",
        read_only(|s| list(s, |point| &point.explicit_bounds, |&bound| Value::Double(bound))),
    ),
];

const LOG: &[(&str, PathField)] = &[
    CACHE,
    ("attributes", PathField::Map(MapOf::Log)),
    ("body", PathField::Scalar { get: |s| Some(Ok(s.log.get()?.body.get().into())), set: Some(set_body) }),
    (
        "body.string",
        PathField::Scalar {
            get: |s| {
                let body = s.log.get()?.body.get();
                Some(body.as_text().map_or_else(|| s.store.text(super::stringify(body)), Ok).map(Datum::from))
            },
            set: Some(set_body),
        },
    ),
    ("event_name", field!(Str: log.event_name)),
    ("severity_number", field!(Int: log.severity_number)),
    ("severity_text", field!(Str: log.severity_text)),
    ("time", field!(Time: log.time)),
    ("time_unix_nano", field!(Int: log.time.0)),
    ("observed_time", field!(Time: log.observed_time)),
    ("observed_time_unix_nano", field!(Int: log.observed_time.0)),
    ("trace_id", field!(Id: log.trace_id.0)),
    ("trace_id.string", field!(HexId: log.trace_id.0)),
    ("span_id", field!(Id: log.span_id.0)),
    ("span_id.string", field!(HexId: log.span_id.0)),
    ("flags", field!(Int: log.flags.0)),
    ("dropped_attributes_count", field!(Int: log.dropped_attributes_count)),
];

/// Lists of things that are not values, of which only `Len` can be asked.
pub const LENGTHS: &[(Level, &str, PathField)] = &[
    (Level::Span, "events", read_only(|s| Some(Ok((s.span.get()?.events.len() as i64).into())))),
    (Level::Span, "links", read_only(|s| Some(Ok((s.span.get()?.links.len() as i64).into())))),
    (
        Level::Metric,
        "data_points",
        read_only(|s| {
            Some(Ok((with_points!(&s.metric.get()?.data, data => data.points.len(), 0) as i64).into()))
        }),
    ),
];

/// Each name in a family is its prefix and one of the words, which count from 0.
const CONSTANTS: [(&str, &str); 6] = [
    ("SPAN_KIND_", "UNSPECIFIED INTERNAL SERVER CLIENT PRODUCER CONSUMER"),
    ("STATUS_CODE_", "UNSET OK ERROR"),
    ("AGGREGATION_TEMPORALITY_", "UNSPECIFIED DELTA CUMULATIVE"),
    ("METRIC_DATA_TYPE_", "NONE GAUGE SUM HISTOGRAM EXPONENTIAL_HISTOGRAM SUMMARY"),
    ("FLAG_", "NONE NO_RECORDED_VALUE"),
    (
        "SEVERITY_NUMBER_",
        "UNSPECIFIED TRACE TRACE2 TRACE3 TRACE4 DEBUG DEBUG2 DEBUG3 DEBUG4 INFO INFO2 INFO3 INFO4 \
         WARN WARN2 WARN3 WARN4 ERROR ERROR2 ERROR3 ERROR4 FATAL FATAL2 FATAL3 FATAL4",
    ),
];

pub fn constants() -> impl Iterator<Item = (String, i64)> {
    let family = |(prefix, words): (&'static str, &'static str)| {
        words.split(' ').map(move |word| format!("{prefix}{word}")).zip(0..)
    };
    CONSTANTS.into_iter().flat_map(family)
}

fn type_number(data: &Data<'_>) -> i64 {
    match data {
        Data::None => 0,
        Data::Gauge(_) => 1,
        Data::Sum(_) => 2,
        Data::Histogram(_) => 3,
        Data::ExponentialHistogram(_) => 4,
        Data::Summary(_) => 5,
    }
}

fn set_body<'a>(cx: &mut EvalContext<'_, 'a>, datum: Datum<'a>) -> Option<Outcome<()>> {
    let body = &mut cx.log.get_mut()?.body;
    Some(datum.value().map(|value| body.set(value)))
}

fn sum(cx: &EvalContext<'_, '_>) -> Option<f64> {
    match &cx.metric.get()?.data {
        Data::Histogram(data) => data.points.get(cx.index)?.sum.or(Some(0.0)),
        Data::ExponentialHistogram(data) => data.points.get(cx.index)?.sum.or(Some(0.0)),
        Data::Summary(data) => Some(data.points.get(cx.index)?.sum),
        _ => None,
    }
}

fn set_sum(cx: &mut EvalContext<'_, '_>, datum: Datum<'_>) -> Option<Outcome<()>> {
    let new = match datum.number() {
        Ok(new) => new,
        Err(fault) => return Some(Err(fault)),
    };
    match &mut cx.metric.get_mut()?.data {
        Data::Histogram(data) => data.points.get_mut(cx.index)?.sum = Some(new),
        Data::ExponentialHistogram(data) => data.points.get_mut(cx.index)?.sum = Some(new),
        Data::Summary(data) => data.points.get_mut(cx.index)?.sum = new,
        _ => {}
    }
    None
}

fn list<'a, T>(
    cx: &EvalContext<'_, 'a>,
    of: impl for<'p> Fn(&'p HistogramPoint<'a>) -> &'p Vec<T>,
    value: impl Fn(&T) -> Value<'a>,
) -> Option<Outcome<Datum<'a>>> {
    let Data::Histogram(data) = &cx.metric.get()?.data else { return None };
    Some(cx.store.array(of(data.points.get(cx.index)?).iter().map(value).map(Ok)).map(Datum::from))
}
