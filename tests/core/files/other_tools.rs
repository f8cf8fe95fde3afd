//! JSON that is not quite OTLP: Jaeger's, the Python SDK's, and resources without a request.

use opentelemetry_proto::tonic::trace::v1::TracesData;
use serde_json::{Value, json};
use spansieve::Signal;

use super::{case, notes, read, read_all};
use crate::run::{PASS_THROUGH, object, run};

/// The same run of the SDK wrote both files, one with its console exporters and one with its OTLP encoder.
#[test]
fn the_python_console_gives_what_the_sdk_would_have_sent() {
    let printed = case("python-console.txt");
    let windows = String::from_utf8(printed.clone()).unwrap().replace('\n', " \r\n").into_bytes();
    let sent = run(PASS_THROUGH, &read(&case("python-console.binpb")).0);
    for file in [printed, windows] {
        let (requests, errors) = read(&file);
        assert_eq!((requests.len(), errors), (4, vec![]));
        let ours = run(PASS_THROUGH, &requests);
        let mut spans = sent.spans();
        for span in &mut spans {
            // The console has no flags, and the encoder leaves out a link's trace state.
            span.flags = 0;
            span.links.iter_mut().for_each(|link| (link.flags, link.trace_state) = (0, "ot=th:8,a=b".into()));
        }
        assert_eq!(ours.spans(), spans);
        assert_eq!(ours.logs(), sent.logs());
        assert_eq!(ours.metrics(), sent.metrics());
        assert_eq!(notes(&file), ["f: skipped 5 lines of the program's other output"]);
    }
}

#[test]
fn a_console_span_that_is_cut_off_is_an_error_and_a_lone_surrogate_is_not() {
    let printed = String::from_utf8(case("python-console.txt")).unwrap();
    let file = format!("{}\n{}", &printed[..400], printed.replace("timed out", r"\ud83d"));
    let (requests, errors) = read(file.as_bytes());
    assert_eq!((requests.len(), errors), (4, vec!["f:2: this record is cut off".to_owned()]));
    assert_eq!(run(PASS_THROUGH, &requests).spans()[0].status.as_ref().unwrap().message, "\u{fffd}");
}

#[test]
fn jaegers_tags_and_references_become_otlp_fields_again() {
    let (requests, errors) = read(&case("jaeger.json"));
    assert_eq!((requests.len(), errors), (2, vec![]));
    let all = run(PASS_THROUGH, &requests);
    let [root, call, _] = &all.spans()[..] else { panic!() };
    assert_eq!(root.trace_id, 0xabc_u128.to_be_bytes());
    assert_eq!((root.kind, root.status.as_ref().unwrap().code, root.attributes.len()), (2, 1, 0));
    assert_eq!((&call.parent_span_id, &call.links[0].span_id[..]), (&root.span_id, &7_u64.to_be_bytes()[..]));
    assert_eq!((call.links.len(), call.kind, call.trace_state.as_str()), (1, 3, "ot=th:8"));
    assert_eq!(
        (call.start_time_unix_nano, call.end_time_unix_nano),
        (1_789_000_000_000_001_000, 1_789_000_001_250_001_000)
    );
    let status = call.status.as_ref().unwrap();
    assert_eq!((status.code, status.message.as_str()), (2, "timed out"));
    assert_eq!(
        object(&call.attributes),
        json!({
            "gen_ai.usage.input_tokens": 100,
            "gen_ai.request.seed": 9_007_199_254_740_993_u64,
            "gen_ai.request.temperature": 1.0,
            "gen_ai.response.finish_reasons": ["stop"],
        })
    );
    let event = &call.events[0];
    assert_eq!((event.name.as_str(), object(&event.attributes)), ("first token", json!({"index": 0})));

    let group = &all.decoded::<TracesData>(Signal::Traces)[0].resource_spans[1];
    let scope = group.scope_spans[0].scope.as_ref().unwrap();
    assert_eq!((scope.name.as_str(), scope.version.as_str()), ("openai", "2.1"));
    assert_eq!(
        object(&group.resource.as_ref().unwrap().attributes),
        json!({"service.name": "agent", "host.name": "a1"})
    );
}

#[test]
fn jaegers_traces_are_read_with_or_without_the_answer_around_them() {
    let answer: Value = serde_json::from_slice(&case("jaeger.json")).unwrap();
    let expected = run(PASS_THROUGH, &read(&case("jaeger.json")).0).spans();
    let (traces, mut sorted) = (&answer["data"], answer.clone());
    sorted.sort_all_objects();
    let reordered = json!({"total": 0, "data": traces});
    let lines = format!("{}\n{}", traces[0], traces[1]);
    let lines =
        lines.replace(":1789000000000001", r#":"1789000000000001""#).replace(":1250000", ":1250000.0");
    for file in
        [format!("{answer:#}"), format!("{sorted:#}"), format!("{traces:#}"), reordered.to_string(), lines]
    {
        let (requests, errors) = read(file.as_bytes());
        assert!(
            errors.is_empty() && run(PASS_THROUGH, &requests).spans() == expected,
            "{errors:?} in {file}"
        );
    }

    let text = answer.to_string();
    let (requests, errors) = read(&text.as_bytes()[..text.find("GET /").unwrap()]);
    assert_eq!((requests.len(), errors), (1, vec!["f:1: this record is cut off".to_owned()]));
}

#[test]
fn resources_are_read_without_their_request_also_after_damage() {
    let file = case("bare-resource-spans.jsonl");
    let (requests, errors) = read(&file);
    assert_eq!((run(PASS_THROUGH, &requests).spans().len(), errors), (2, vec![]));
    for cut in 12..200 {
        let (after, errors) = read(&[&file[..cut], b"\n", &file].concat());
        assert!(after == requests && errors == ["f:1: this record is cut off"], "{cut}: {errors:?}");
    }
    let (logs, _) = read(br#"{"scope_logs": [{"logRecords": [{"eventName": "a"}]}], "resource": {}}"#);
    assert_eq!(run(PASS_THROUGH, &logs).logs()[0].event_name, "a");
}

#[test]
fn damage_anywhere_is_never_met_with_silence_and_spares_a_whole_copy_after_it() {
    let mut random = fastrand::Rng::with_seed(7);
    for name in ["jaeger.json", "python-console.txt", "bare-resource-spans.jsonl"] {
        let whole = case(name);
        let (expected, _) = read_all([&whole[..]]);
        for _ in 0..100 {
            let mut damaged = whole.clone();
            let start = random.usize(20..whole.len());
            damaged.drain(start..random.usize(start..=whole.len()));
            let (requests, errors) = read_all([&damaged[..]]);
            assert!(!requests.is_empty() || !errors.is_empty());
            let (requests, _) = read_all([&[&damaged[..], b"\n", &whole].concat()[..]]);
            assert!(requests.ends_with(&expected), "{}", String::from_utf8_lossy(&damaged));
        }
    }
}

#[test]
fn a_format_that_we_do_not_read_is_named_with_a_way_to_get_otlp() {
    let files: [(&[u8], &str); _] = [
        (&case("langfuse-export.json"), "a Langfuse export; "),
        (br#"[{"id": "1", "trace_id": "1", "run_type": "llm"}]"#, "a LangSmith export; "),
        (br#"{"name": "a", "span_kind": "LLM", "context": {"trace_id": "1"}}"#, "a Phoenix export; "),
        (br#"{"Name": "a", "SpanContext": {"TraceID": "1"}}"#, "the Go SDK's stdout exporter; "),
        (b"{\n  traceId: '1',\n  name: 'a'\n}", "the JavaScript SDK's console output; "),
        (
            br#"{"data":null,"total":0,"errors":[{"code":404,"msg":"trace not found"}]}"#,
            "an error from Jaeger's API",
        ),
        (br#"{"data":[],"total":0,"limit":0,"offset":0,"errors":null}"#, "it has no spans"),
    ];
    for (file, kind) in files {
        let (_, errors) = read(file);
        assert!(matches!(&errors[..], [error] if error.contains(kind)), "{kind}: {errors:?}");
    }
}
