//! Any bytes, as a protobuf request of each signal.

#![no_main]

use opentelemetry_proto::tonic::logs::v1::LogsData;
use opentelemetry_proto::tonic::metrics::v1::MetricsData;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use spansieve::Encoding::{Json, Protobuf};
use spansieve_fuzz::oracle::{Oracle, is_stricter, pass};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::<TracesData>(bytes);
    check::<MetricsData>(bytes);
    check::<LogsData>(bytes);
});

fn check<O: Oracle>(bytes: &[u8]) {
    if let Ok(json) = pass::<O>(bytes, Protobuf, Json) {
        serde_json::from_slice::<serde::de::IgnoredAny>(&json).expect("the output is JSON");
        assert!(str::from_utf8(&json).is_ok());
    }
    let Ok(expected) = O::decode(bytes) else { return };
    let meaning = |protobuf: Vec<u8>| O::decode(protobuf.as_slice()).expect("the oracle reads it").meaning();

    // The oracle no longer knows field 1000, the instrumentation libraries.
    let has_libraries = bytes.windows(2).any(|pair| pair[0] == 0xc2 && pair[1] & 0x7f == 0x3e);
    if let (Ok(output), false) = (pass::<O>(bytes, Protobuf, Protobuf), has_libraries) {
        assert_eq!(meaning(output), expected.meaning());
    }

    // What the oracle writes must be taken, and must survive a trip through JSON.
    let canonical = expected.encode_to_vec();
    match pass::<O>(&canonical, Protobuf, Json) {
        Ok(json) => assert_eq!(meaning(pass::<O>(&json, Json, Protobuf).unwrap()), meaning(canonical)),
        Err(error) => assert!(is_stricter(&error), "{error}"),
    }
}
