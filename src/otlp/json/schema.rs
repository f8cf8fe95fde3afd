//! The fields of OTLP's messages: their numbers, their JSON keys and their types.

use self::FieldType::*;
use self::MessageShape::*;
use crate::Signal;
use crate::otlp::same_key;

pub struct JsonField {
    pub number: u32,
    pub key: &'static str,
    /// `"key":`, ready to write.
    pub label: &'static str,
    pub shape: MessageShape,
    pub kind: FieldType,
    /// What older versions of OTLP, or other tools, call it.
    alias: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MessageShape {
    /// Left out when it has its default value.
    One,
    /// Sent even as zero.
    Optional,
    List,
    /// A list of numbers.
    Packed,
}

#[derive(Clone, Copy)]
pub enum FieldType {
    Text,
    Bytes,
    /// Of this many bytes.
    Id(usize),
    /// An id that counts as absent if it is not valid.
    IdOrNothing(usize),
    Bool,
    Double,
    Uint32,
    Sint32,
    Fixed32,
    Int64,
    Uint64,
    Fixed64,
    Sfixed64,
    /// The prefix that its names share, and the rest of each name, counting from 0.
    Enum(&'static str, &'static [&'static str]),
    Message(&'static [JsonField]),
    /// A message that the model copies as it is, so that its fields must be put in order.
    Verbatim(&'static [JsonField]),
    /// `KeyValue`
    Pair,
    /// `AnyValue`
    Value,
    /// A message that takes values one level deeper.
    Nested(&'static [JsonField]),
}

/// The field for a key, however it is spelt.
#[inline(always)]
pub fn find(fields: &'static [JsonField], key: &[u8]) -> Option<&'static JsonField> {
    fields.iter().find(|field| same_key(field.key.as_bytes(), key)).or_else(|| find_respelt(fields, key))
}

#[inline(never)]
fn find_respelt(fields: &'static [JsonField], key: &[u8]) -> Option<&'static JsonField> {
    let spells = |name: &str| {
        let letters = key.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase);
        letters.eq(name.bytes().map(|byte| byte.to_ascii_lowercase()))
    };
    fields.iter().find(|field| spells(field.key) || field.alias.is_some_and(spells))
}

pub fn request(signal: Signal) -> &'static [JsonField] {
    match signal {
        Signal::Traces => &TRACES,
        Signal::Metrics => &METRICS,
        Signal::Logs => &LOGS,
    }
}

macro_rules! messages {
    ($($visibility:vis $name:ident {
        $($number:literal $key:literal $(| $alias:literal)?: $shape:ident $kind:expr,)*
    })*) => {$(
        $visibility static $name: [JsonField; [$($number),*].len()] = [$(JsonField {
            number: $number,
            key: $key,
            label: concat!('"', $key, "\":"),
            shape: $shape,
            kind: $kind,
            alias: <[&str]>::first(&[$($alias)?]).copied(),
        }),*];
    )*};
}

const TRACE_ID: FieldType = Id(16);
const SPAN_ID: FieldType = Id(8);
const SPAN_KIND: FieldType =
    Enum("SPAN_KIND_", &["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"]);
const STATUS_CODE: FieldType = Enum("STATUS_CODE_", &["UNSET", "OK", "ERROR"]);
const TEMPORALITY: FieldType = Enum("AGGREGATION_TEMPORALITY_", &["UNSPECIFIED", "DELTA", "CUMULATIVE"]);
#[rustfmt::skip]
const SEVERITY: FieldType = Enum("SEVERITY_NUMBER_", &[
    "UNSPECIFIED",
    "TRACE", "TRACE2", "TRACE3", "TRACE4", "DEBUG", "DEBUG2", "DEBUG3", "DEBUG4",
    "INFO", "INFO2", "INFO3", "INFO4", "WARN", "WARN2", "WARN3", "WARN4",
    "ERROR", "ERROR2", "ERROR3", "ERROR4", "FATAL", "FATAL2", "FATAL3", "FATAL4",
]);

messages! {
    pub PAIR {
        1 "key": One Text,
        2 "value": One Value,
    }
    pub VALUE {
        1 "stringValue": Optional Text,
        2 "boolValue": Optional Bool,
        3 "intValue": Optional Int64,
        4 "doubleValue": Optional Double,
        5 "arrayValue": One Nested(&ARRAY),
        6 "kvlistValue": One Nested(&MAP),
        7 "bytesValue": Optional Bytes,
    }
    ARRAY {
        1 "values": List Value,
    }
    MAP {
        1 "values": List Pair,
    }
    RESOURCE {
        1 "attributes": List Pair,
        2 "droppedAttributesCount": One Uint32,
        3 "entityRefs": List Verbatim(&ENTITY),
    }
    ENTITY {
        1 "schemaUrl": One Text,
        2 "type": One Text,
        3 "idKeys": List Text,
        4 "descriptionKeys": List Text,
    }
    SCOPE {
        1 "name": One Text,
        2 "version": One Text,
        3 "attributes": List Pair,
        4 "droppedAttributesCount": One Uint32,
    }

    TRACES {
        1 "resourceSpans" | "batches": List Message(&RESOURCE_SPANS),
    }
    RESOURCE_SPANS {
        1 "resource": One Message(&RESOURCE),
        2 "scopeSpans" | "instrumentationLibrarySpans": List Message(&SCOPE_SPANS),
        3 "schemaUrl": One Text,
    }
    SCOPE_SPANS {
        1 "scope" | "instrumentationLibrary": One Message(&SCOPE),
        2 "spans": List Message(&SPAN),
        3 "schemaUrl": One Text,
    }
    SPAN {
        1 "traceId": One TRACE_ID,
        2 "spanId": One SPAN_ID,
        3 "traceState": One Text,
        4 "parentSpanId": One SPAN_ID,
        5 "name": One Text,
        6 "kind": One SPAN_KIND,
        7 "startTimeUnixNano": One Fixed64,
        8 "endTimeUnixNano": One Fixed64,
        9 "attributes": List Pair,
        10 "droppedAttributesCount": One Uint32,
        11 "events": List Message(&EVENT),
        12 "droppedEventsCount": One Uint32,
        13 "links": List Message(&LINK),
        14 "droppedLinksCount": One Uint32,
        15 "status": One Message(&STATUS),
        16 "flags": One Fixed32,
    }
    EVENT {
        1 "timeUnixNano": One Fixed64,
        2 "name": One Text,
        3 "attributes": List Pair,
        4 "droppedAttributesCount": One Uint32,
    }
    LINK {
        1 "traceId": One TRACE_ID,
        2 "spanId": One SPAN_ID,
        3 "traceState": One Text,
        4 "attributes": List Pair,
        5 "droppedAttributesCount": One Uint32,
        6 "flags": One Fixed32,
    }
    STATUS {
        2 "message": One Text,
        3 "code": One STATUS_CODE,
    }

    LOGS {
        1 "resourceLogs": List Message(&RESOURCE_LOGS),
    }
    RESOURCE_LOGS {
        1 "resource": One Message(&RESOURCE),
        2 "scopeLogs" | "instrumentationLibraryLogs": List Message(&SCOPE_LOGS),
        3 "schemaUrl": One Text,
    }
    SCOPE_LOGS {
        1 "scope" | "instrumentationLibrary": One Message(&SCOPE),
        2 "logRecords" | "logs": List Message(&LOG_RECORD),
        3 "schemaUrl": One Text,
    }
    LOG_RECORD {
        1 "timeUnixNano": One Fixed64,
        2 "severityNumber": One SEVERITY,
        3 "severityText": One Text,
        5 "body": One Value,
        6 "attributes": List Pair,
        7 "droppedAttributesCount": One Uint32,
        8 "flags": One Fixed32,
        9 "traceId": One IdOrNothing(16),
        10 "spanId": One IdOrNothing(8),
        11 "observedTimeUnixNano": One Fixed64,
        12 "eventName": One Text,
    }

    METRICS {
        1 "resourceMetrics": List Message(&RESOURCE_METRICS),
    }
    RESOURCE_METRICS {
        1 "resource": One Message(&RESOURCE),
        2 "scopeMetrics" | "instrumentationLibraryMetrics": List Message(&SCOPE_METRICS),
        3 "schemaUrl": One Text,
    }
    SCOPE_METRICS {
        1 "scope" | "instrumentationLibrary": One Message(&SCOPE),
        2 "metrics": List Message(&METRIC),
        3 "schemaUrl": One Text,
    }
    METRIC {
        1 "name": One Text,
        2 "description": One Text,
        3 "unit": One Text,
        5 "gauge": One Message(&GAUGE),
        7 "sum": One Message(&SUM),
        9 "histogram": One Message(&HISTOGRAM),
        10 "exponentialHistogram": One Message(&EXPONENTIAL_HISTOGRAM),
        11 "summary": One Message(&SUMMARY),
        12 "metadata": List Pair,
    }
    GAUGE {
        1 "dataPoints": List Message(&NUMBER_POINT),
    }
    SUM {
        1 "dataPoints": List Message(&NUMBER_POINT),
        2 "aggregationTemporality": One TEMPORALITY,
        3 "isMonotonic": One Bool,
    }
    HISTOGRAM {
        1 "dataPoints": List Message(&HISTOGRAM_POINT),
        2 "aggregationTemporality": One TEMPORALITY,
    }
    EXPONENTIAL_HISTOGRAM {
        1 "dataPoints": List Message(&EXPONENTIAL_POINT),
        2 "aggregationTemporality": One TEMPORALITY,
    }
    SUMMARY {
        1 "dataPoints": List Message(&SUMMARY_POINT),
    }
    NUMBER_POINT {
        2 "startTimeUnixNano": One Fixed64,
        3 "timeUnixNano": One Fixed64,
        4 "asDouble": Optional Double,
        5 "exemplars": List Message(&EXEMPLAR),
        6 "asInt": Optional Sfixed64,
        7 "attributes": List Pair,
        8 "flags": One Uint32,
    }
    HISTOGRAM_POINT {
        2 "startTimeUnixNano": One Fixed64,
        3 "timeUnixNano": One Fixed64,
        4 "count": One Fixed64,
        5 "sum": Optional Double,
        6 "bucketCounts": Packed Fixed64,
        7 "explicitBounds": Packed Double,
        8 "exemplars": List Message(&EXEMPLAR),
        9 "attributes": List Pair,
        10 "flags": One Uint32,
        11 "min": Optional Double,
        12 "max": Optional Double,
    }
    EXPONENTIAL_POINT {
        1 "attributes": List Pair,
        2 "startTimeUnixNano": One Fixed64,
        3 "timeUnixNano": One Fixed64,
        4 "count": One Fixed64,
        5 "sum": Optional Double,
        6 "scale": One Sint32,
        7 "zeroCount": One Fixed64,
        8 "positive": One Message(&BUCKETS),
        9 "negative": One Message(&BUCKETS),
        10 "flags": One Uint32,
        11 "exemplars": List Message(&EXEMPLAR),
        12 "min": Optional Double,
        13 "max": Optional Double,
        14 "zeroThreshold": One Double,
    }
    BUCKETS {
        1 "offset": One Sint32,
        2 "bucketCounts": Packed Uint64,
    }
    SUMMARY_POINT {
        2 "startTimeUnixNano": One Fixed64,
        3 "timeUnixNano": One Fixed64,
        4 "count": One Fixed64,
        5 "sum": One Double,
        6 "quantileValues": List Message(&QUANTILE),
        7 "attributes": List Pair,
        8 "flags": One Uint32,
    }
    QUANTILE {
        1 "quantile": One Double,
        2 "value": One Double,
    }
    EXEMPLAR {
        2 "timeUnixNano": One Fixed64,
        3 "asDouble": Optional Double,
        4 "spanId": One SPAN_ID,
        5 "traceId": One TRACE_ID,
        6 "asInt": Optional Sfixed64,
        7 "filteredAttributes": List Pair,
    }
}
