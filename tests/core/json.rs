//! The JSON transcoder.

use opentelemetry_proto::tonic::trace::v1::Span;
use serde_json::{Value, json};
use spansieve::{BatchError, Encoding, Options, Pipeline, Signal};

use crate::arbitrary::{Data, for_each_signal};
use crate::build::protobuf;
use crate::run::{PASS_THROUGH, recording, run, vllm_traces};

fn convert(signal: Signal, payload: &[u8], from: Encoding, to: Encoding) -> Result<Vec<u8>, BatchError> {
    let mut pipeline = Pipeline::new(PASS_THROUGH, Options::new(1).set_output_encoding(to)).unwrap();
    let batches = pipeline.process(signal, from, payload, None)?.batches;
    Ok(batches.into_iter().flat_map(|batch| batch.payload).collect())
}

fn standard_form(signal: Signal, json: impl AsRef<[u8]>) -> Result<String, BatchError> {
    convert(signal, json.as_ref(), Encoding::Json, Encoding::Json)
        .map(|json| String::from_utf8(json).unwrap())
}

const BEFORE_SPAN: &str = r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"#;
const AFTER_SPAN: &str = "}]}]}]}";

/// The members of one span, as they come out.
fn span_members(members: impl AsRef<[u8]>) -> Result<String, BatchError> {
    let json = standard_form(
        Signal::Traces,
        [BEFORE_SPAN.as_bytes(), members.as_ref(), AFTER_SPAN.as_bytes()].concat(),
    )?;
    Ok(json[BEFORE_SPAN.len()..json.len() - AFTER_SPAN.len()].to_owned())
}

fn attribute(value: &str) -> String {
    format!(r#""attributes":[{{"key":"a","value":{value}}}]"#)
}

#[test]
fn the_recording_as_json_gives_the_bytes_of_its_protobuf() {
    assert!(run(PASS_THROUGH, &recording(Signal::Traces, "vllm/traces.jsonl")).batches == vllm_traces());
}

/// Shuffles the keys, and writes some in snake case and some numbers the other way.
fn respell(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(respell).collect(),
        Value::Number(number) if fastrand::bool() => number.to_string().into(),
        Value::Object(members) => {
            let snake = |c: char| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() };
            let key = |key: String| if fastrand::bool() { key.chars().map(snake).collect() } else { key };
            let mut members: Vec<_> =
                members.into_iter().map(|(name, value)| (key(name), respell(value))).collect();
            members.push(("fromTheFuture".to_owned(), json!([{"key": null}])));
            fastrand::shuffle(&mut members);
            members.into_iter().collect()
        }
        other => other,
    }
}

#[test]
fn the_oracles_json_gives_the_oracles_protobuf_however_it_is_spelt() {
    fn check<D: Data>() {
        for (seed, data) in D::cases() {
            let json = serde_json::to_value(&data).unwrap();
            for json in [json.to_string(), format!("{:#}", respell(json))] {
                let ours = convert(D::SIGNAL, json.as_bytes(), Encoding::Json, Encoding::Protobuf).unwrap();
                assert!(ours == data.encode_to_vec(), "seed {seed}");
            }
        }
    }
    for_each_signal!(check);
}

/// The oracle cannot read all valid JSON, but writes it: ours must say the same, less the defaults.
fn assert_same(ours: &Value, oracles: &Value, key: &str) {
    match (ours, oracles) {
        (Value::Object(ours), Value::Object(oracles)) => {
            assert!(ours.keys().all(|key| oracles.contains_key(key)), "{key}");
            for (key, value) in oracles {
                assert_same(ours.get(key).unwrap_or(&Value::Null), value, key);
            }
        }
        (Value::Array(ours), Value::Array(oracles)) => {
            assert_eq!(ours.len(), oracles.len(), "{key}");
            ours.iter().zip(oracles).for_each(|(ours, oracles)| assert_same(ours, oracles, key));
        }
        (Value::Null, _) => {
            assert!(json!([null, 0, 0.0, "0", "", false, []]).as_array().unwrap().contains(oracles), "{key}")
        }
        // The oracle leaves some 64-bit integers unquoted.
        (Value::String(ours), Value::Number(oracles)) if !oracles.is_f64() => {
            assert_eq!(*ours, oracles.to_string())
        }
        _ => assert_eq!(ours, oracles, "{key}"),
    }
}

#[test]
fn our_json_says_what_the_oracles_does_and_reads_back() {
    fn check<D: Data>() {
        for (seed, data) in D::cases() {
            let bytes = data.encode_to_vec();
            let json = convert(D::SIGNAL, &bytes, Encoding::Protobuf, Encoding::Json).unwrap();
            assert_same(&serde_json::from_slice(&json).unwrap(), &serde_json::to_value(&data).unwrap(), "");
            assert!(
                convert(D::SIGNAL, &json, Encoding::Json, Encoding::Protobuf) == Ok(bytes),
                "seed {seed}"
            );
        }
    }
    for_each_signal!(check);
}

#[test]
fn other_spellings_of_a_span_come_out_standard() {
    let ids = r#""traceId":"9b39838045ebb8f2b3b5fcc446e49c14","spanId":"fbff8d721b0c1d7f""#;
    let time = r#""endTimeUnixNano":"1798218547389887203""#;
    for (written, standard) in [
        (r#""trace_id":"9B39838045EBB8F2B3B5FCC446E49C14","SpanID":"0xfbff8d721b0c1d7f""#, ids),
        (r#""traceId":"mzmDgEXruPKztfzERuScFA==","spanId":"+\/+NchsMHX8=""#, ids),
        (r#""traceId":"mzmDgEXruPKztfzERuScFA","spanId":"-_-NchsMHX8""#, ids),
        (r#""endTimeUnixNano":1798218547389887203"#, time),
        (r#""endTimeUnixNano":1.798218547389887203e+18"#, time),
        (r#""kind":"SPAN_KIND_INTERNAL","status":{"code":"Error"}"#, r#""kind":1,"status":{"code":2}"#),
        (
            r#""kind":17,"flags":"256","droppedLinksCount":5.0"#,
            r#""kind":17,"droppedLinksCount":5,"flags":256"#,
        ),
        (
            r#""traceId":null,"parentSpanId":"","name":null,"kind":null,"status":null,"links":null,"events":[null]"#,
            "",
        ),
    ] {
        assert_eq!(span_members(written).unwrap(), standard);
    }
}

#[test]
fn other_spellings_of_a_value_come_out_standard() {
    for (written, standard) in [
        (r#"{"intValue":-9223372036854775807}"#, r#"{"intValue":"-9223372036854775807"}"#),
        (r#"{"intValue":"1e3"}"#, r#"{"intValue":"1000"}"#),
        (r#"{"doubleValue":NaN}"#, r#"{"doubleValue":"NaN"}"#),
        (r#"{"doubleValue":1}"#, r#"{"doubleValue":1.0}"#),
        (r#"{"doubleValue":"NaN"}"#, r#"{"doubleValue":"NaN"}"#),
        (r#"{"doubleValue":"-Infinity"}"#, r#"{"doubleValue":"-Infinity"}"#),
        (r#"{"bytesValue":"-_8"}"#, r#"{"bytesValue":"+/8="}"#),
        (r#"{"stringValue":"\ud83d \ude00 \ud83d\ude00"}"#, r#"{"stringValue":"� � 😀"}"#),
        (r#"{"stringValue":"a","intValue":1,"boolValue":null}"#, r#"{"intValue":"1"}"#),
        (r#"{"arrayValue":{"values":[null,{}]}}"#, r#"{"arrayValue":{"values":[{},{}]}}"#),
        (r#"{"kvlistValue":{}}"#, r#"{"kvlistValue":{"values":[]}}"#),
        ("null", "{}"),
    ] {
        assert_eq!(span_members(attribute(written)).unwrap(), attribute(standard));
    }
}

#[test]
fn older_and_wrapped_requests_come_out_standard() {
    let standard = r#"{"resourceSpans":[{"scopeSpans":[{"scope":{"name":"s"},"spans":[{"name":"a"}]}]}]}"#;
    let old = standard.replace("scope", "instrumentationLibrary");
    for written in [
        old.replace("resourceSpans", "batches"),
        old.replace("nLibrarySpans", "n_library_spans"),
        format!(r#"{{"trace":{standard},"metrics":{{}}}}"#),
        format!("\u{feff}{{\"resourceLogs\":[],{}", &standard[1..]),
    ] {
        assert_eq!(standard_form(Signal::Traces, written).unwrap(), standard);
    }
    let logs = r#"{"resourceLogs":[{"instrumentationLibraryLogs":[{"logs":[{"severityNumber":"SEVERITY_NUMBER_WARN2"}]}]}]}"#;
    assert_eq!(
        standard_form(Signal::Logs, logs).unwrap(),
        r#"{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"severityNumber":14}]}]}]}"#
    );
}

#[test]
fn invalid_utf8_does_not_sink_its_batch() {
    assert_eq!(span_members(b"\"name\":\"caf\xe9\",\"\xff\":\"\xff\"").unwrap(), r#""name":"caf�""#);
}

#[test]
fn a_lone_surrogate_becomes_valid_utf8_in_protobuf() {
    let json = format!(r#"{BEFORE_SPAN}"name":"\ud83d"{AFTER_SPAN}"#);
    let bytes = convert(Signal::Traces, json.as_bytes(), Encoding::Json, Encoding::Protobuf).unwrap();
    let expected = Span { name: "\u{fffd}".to_owned(), ..Span::default() };
    assert_eq!(run(PASS_THROUGH, &[protobuf(Signal::Traces, bytes)]).spans(), [expected]);
}

#[test]
fn an_error_names_the_field_and_never_quotes_the_data() {
    for (members, expected) in [
        (
            r#""traceId":"secret""#.to_owned(),
            "spans.traceId: expected 32 hex digits, or 16 bytes as base64 (column 55)",
        ),
        (r#""traceId":"9b39838045ebb8f2b3b5f0""#.to_owned(), "spans.traceId: expected 32 hex digits"),
        (r#""kind":"secret""#.to_owned(), "spans.kind: expected a whole number or a known SPAN_KIND_ name"),
        (
            r#""endTimeUnixNano":18446744073709551616"#.to_owned(),
            "spans.endTimeUnixNano: expected a whole number",
        ),
        (r#""attributes":"secret""#.to_owned(), "spans.attributes: expected a list"),
        (r#""attributes":{"secret":1}"#.to_owned(), "spans.attributes: expected a list"),
        (r#""name":"secret", "#.to_owned(), "spans: expected no comma before this closing bracket"),
        (r#""name":secret"#.to_owned(), "spans.name: expected a string"),
        (attribute(r#""secret""#), "attributes.value: expected an object such as"),
        (attribute(r#"{"intValue":1.5}"#), "value.intValue: expected a whole number"),
        (attribute(r#"{"stringValue":["secret"]}"#), "value.stringValue: expected a string"),
    ] {
        let error = span_members(members).unwrap_err();
        assert!(error.message.contains(expected) && !error.message.contains("secret"), "{error}");
    }
}

#[test]
fn a_request_that_would_be_read_as_empty_is_refused() {
    for (json, expected) in [
        (r#"{"resourceLogs":[{}]}"#, "it holds logs (resourceLogs)"),
        (r#"{"resourceSpans":[],"resource_metrics":[{}]}"#, "it holds metrics (resourceMetrics)"),
        (r#"{"data":[]}"#, r#"it has no "resourceSpans""#),
        (r#""secret""#, "expected a JSON object (column 1)"),
        ("{} {}", "expected nothing after the request (column 4)"),
        ("", "the JSON is cut off"),
    ] {
        let error = standard_form(Signal::Traces, json).unwrap_err();
        assert_eq!(error.message, format!("not an OTLP traces request: {expected}"));
    }
    assert_eq!(standard_form(Signal::Traces, "{}").unwrap(), "");
}

#[test]
fn values_nest_up_to_the_limit() {
    let nested = |depth: usize| {
        attribute(
            &(r#"{"kvlistValue":{"values":[{"key":"k","value":"#.repeat(depth)
                + "{}"
                + &"}]}}".repeat(depth)),
        )
    };
    assert_eq!(span_members(nested(32)).unwrap(), nested(32));
    for depth in [33, 100_000] {
        assert_eq!(span_members(nested(depth)).unwrap_err().code, "too_large");
    }
    assert_eq!(
        span_members(format!(r#""unknown":{}{}"#, "[".repeat(100_000), "]".repeat(100_000))).unwrap(),
        ""
    );
}

#[test]
fn a_request_with_any_punctuation_missing_or_cut_off_is_refused() {
    let json =
        format!(r#"{BEFORE_SPAN}"name":"a\n","kind":1,"new":[1,{{}}],{}{AFTER_SPAN}"#, attribute("null"));
    assert!(standard_form(Signal::Traces, &json).is_ok());
    for (at, byte) in json.bytes().enumerate() {
        assert!(standard_form(Signal::Traces, &json[..at]).is_err(), "{at}");
        if br#"{}[]:,""#.contains(&byte) {
            assert!(standard_form(Signal::Traces, [&json[..at], &json[at + 1..]].concat()).is_err(), "{at}");
        }
    }
}
