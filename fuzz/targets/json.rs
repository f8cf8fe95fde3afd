//! Any bytes, as an OTLP/JSON request of each signal.

#![no_main]

use opentelemetry_proto::tonic::logs::v1::LogsData;
use opentelemetry_proto::tonic::metrics::v1::MetricsData;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use spansieve::Encoding::{Json, Protobuf};
use spansieve_fuzz::oracle::{Oracle, has_understood, pass};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::<TracesData>(bytes);
    check::<MetricsData>(bytes);
    check::<LogsData>(bytes);
});

fn check<O: Oracle>(bytes: &[u8]) {
    let Ok(json) = pass::<O>(bytes, Json, Json) else { return };
    assert_eq!(pass::<O>(&json, Json, Json).as_ref(), Ok(&json), "our own JSON comes back unchanged");

    let Ok(text) = str::from_utf8(bytes) else { return };
    let protobuf = pass::<O>(bytes, Json, Protobuf).unwrap();
    let ours = O::decode(protobuf.as_slice()).expect("the oracle reads it");

    if let (Ok(expected), Ok(sent)) = (serde_json::from_str::<O>(text), serde_json::from_str(text))
        && has_understood(&expected, sent)
    {
        assert_eq!(ours.meaning(), expected.meaning());
    }
}
