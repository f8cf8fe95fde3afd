//! Files in every form give what a clean one gives, and damage loses nothing but what it touches.

mod large;
mod other_tools;

use std::io::{self, Read, Write};

use opentelemetry_proto::tonic::logs::v1::LogsData;
use prost::Message;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};
use spansieve::files::{self, ReadError};
use spansieve::{Request, Signal};

use crate::build::{NOON, SECOND, span, traces};
use crate::run::{PASS_THROUGH, config_error, example, recording, run, vllm_traces};

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = into.len().min(1 + self.0.len() % 23);
        self.0.read(&mut into[..count])
    }
}

pub fn read_all<R: Read>(readers: impl IntoIterator<Item = R>) -> (Vec<Request>, Vec<ReadError>) {
    let (mut requests, mut errors) = (Vec::new(), Vec::new());
    for found in files::read(readers.into_iter().map(|reader| ("f".to_owned(), reader))) {
        match found {
            Ok(record) => requests.push(record.request),
            Err(error) => errors.push(error),
        }
    }
    (requests, errors)
}

/// A file's requests as protobuf, and its errors.
pub fn read(file: &[u8]) -> (Vec<Request>, Vec<String>) {
    let (requests, errors) = read_all([Trickle(file)]);
    (run(PASS_THROUGH, &requests).batches, errors.iter().map(ToString::to_string).collect())
}

pub fn case(name: &str) -> Vec<u8> {
    std::fs::read(example("../tests/cases/files").join(name)).unwrap()
}

/// The first line of each.
fn notes(file: &[u8]) -> Vec<String> {
    let mut records = files::read([("f".to_owned(), file)]);
    records.by_ref().for_each(drop);
    records.notes().iter().map(|note| note.message.lines().next().unwrap().to_owned()).collect()
}

/// Four requests of the vLLM recording, as JSON and as protobuf.
fn sample() -> (Vec<String>, Vec<Request>) {
    let lines = recording(Signal::Traces, "vllm/traces.jsonl").into_iter().take(4);
    (lines.map(|line| String::from_utf8(line.payload).unwrap()).collect(), vllm_traces()[..4].to_vec())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

fn prefixed(record: &[u8]) -> Vec<u8> {
    [&(record.len() as u32).to_be_bytes(), record].concat()
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn every_form_of_a_file_gives_the_same_requests() {
    let (lines, expected) = sample();
    let clean = lines.join("\n");
    let values: Vec<Value> = lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    let pretty = serde_json::to_string_pretty(&values).unwrap();
    let each_line =
        |write: &dyn Fn(&[u8]) -> Vec<u8>| lines.iter().flat_map(|line| write(line.as_bytes())).collect();
    let each_message = |write: &dyn Fn(&[u8]) -> Vec<u8>| {
        expected.iter().flat_map(|request| write(&request.payload)).collect::<Vec<_>>()
    };
    let forms: [(&str, Vec<u8>); _] = [
        ("lines", clean.clone().into()),
        ("blank lines and CRLF", format!("\n{}\r\n\r\n", lines.join("\r\n\r\n")).into()),
        ("comments", format!("```json\n# saved\n// {}\n{clean}\n```", lines[0]).into()),
        ("no line ends", lines.concat().into()),
        ("empty requests", lines.join("\n{}\n").into()),
        ("array", format!("[{}]", lines.join(",")).into()),
        ("indented array", pretty.clone().into()),
        ("array with no indent", pretty.lines().map(str::trim).collect::<Vec<_>>().join("\n").into()),
        ("indented requests", values.iter().flat_map(|value| format!("\n{value:#}").into_bytes()).collect()),
        ("byte-order marks", each_line(&|line| [b"\xef\xbb\xbf", line, b"\n"].concat())),
        ("UTF-16LE", utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes)),
        ("UTF-16BE, gzipped", gzip(&utf16(&format!("\u{feff}{clean}"), u16::to_be_bytes))),
        ("gzip members", each_line(&gzip)),
        ("zstd frames", each_line(&zstd)),
        (
            "zstd after a skippable frame",
            [b"\x50\x2a\x4d\x18\x01\0\0\0x", &zstd(clean.as_bytes())[..]].concat(),
        ),
        ("exporter's zstd JSON", each_line(&|line| prefixed(&zstd(line)))),
        ("length-prefixed", each_message(&prefixed)),
        (
            "length-prefixed with empty requests",
            each_message(&|message| [prefixed(&[]), prefixed(message)].concat()),
        ),
        ("length-prefixed, zstd, gzip", gzip(&zstd(&each_message(&prefixed)))),
        ("exporter's zstd protobuf", each_message(&|message| prefixed(&zstd(message)))),
    ];
    for (form, file) in forms {
        let (requests, errors) = read(&file);
        assert!(errors.is_empty() && requests == expected, "{form}: {errors:?}");
    }
}

#[test]
fn nul_bytes_that_rotation_has_left_are_skipped_with_a_note() {
    let file = case("leading-nul.jsonl");
    let (requests, errors) = read(&file);
    assert_eq!((run(PASS_THROUGH, &requests).spans().len(), errors), (3, vec![]));
    assert_eq!(notes(&file), ["f: skipped 4096 NUL bytes"]);

    let (lines, expected) = sample();
    let indented = format!("{:#}", serde_json::from_str::<Value>(&lines[0]).unwrap());
    for record in [lines[0].clone().into(), indented.into(), prefixed(&expected[0].payload)] {
        for zeros in 4..9 {
            assert!(read(&[vec![0; zeros], record.clone()].concat()) == (expected[..1].to_vec(), vec![]));
        }
    }
    assert!(read(lines.join("\n\0\0\0").as_bytes()) == (expected, vec![]));
}

#[test]
fn a_log_record_with_an_invalid_id_is_read_without_it() {
    let (requests, errors) = read(&case("log-short-trace-id.jsonl"));
    let logs = run(PASS_THROUGH, &requests).logs();
    assert_eq!((logs.len(), logs[1].trace_id.len(), errors), (2, 0, vec![]));

    let mut data: LogsData = run(PASS_THROUGH, &requests).decoded(Signal::Logs).remove(0);
    let record = &mut data.resource_logs[0].scope_logs[0].log_records[1];
    (record.trace_id, record.span_id) = (vec![1; 8], vec![1; 3]);
    assert_eq!(
        run(PASS_THROUGH, &[Request { payload: data.encode_to_vec(), ..requests[0].clone() }]).logs(),
        logs
    );
}

#[test]
fn the_signal_of_protobuf_is_told_from_its_content() {
    for signal in [Signal::Traces, Signal::Metrics, Signal::Logs] {
        for folder in ["sdks/litellm", "sdks/otel-genai"] {
            let requests =
                run(PASS_THROUGH, &recording(signal, &format!("{folder}/{}.jsonl", signal.name()))).batches;
            let file: Vec<_> = requests.iter().flat_map(|request| prefixed(&request.payload)).collect();
            assert!(read(&file) == (requests.clone(), vec![]));
            assert!(read(&requests[0].payload) == (requests[..1].to_vec(), vec![]));
        }
    }
    // A name and a description as long as a span's two ids.
    let metric = json!({"name": "sixteen_letters_", "description": "eight___", "gauge": {"dataPoints": [{"timeUnixNano": 1}]}});
    let (requests, _) =
        read(json!({"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]}).to_string().as_bytes());
    assert_eq!(read(&requests[0].payload).0, requests);
}

#[test]
fn bare_protobuf_may_start_with_a_line_feed_and_a_brace() {
    let mut requests = (0..60).map(|length| traces(vec![span(1, &json!({"a": "x".repeat(length)}))]));
    let request = requests.find(|request| request.payload.starts_with(b"\n{")).unwrap();
    assert_eq!(read(&request.payload), (vec![request], vec![]));
}

#[test]
fn a_line_cut_off_anywhere_is_reported_and_the_rest_is_read() {
    let line = r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"a \" {\\","kind":1}]}]}]}"#;
    for cut in 1..line.len() {
        for (after, line_of_last) in [("\n", 3), ("", 2)] {
            let file = format!("{line}\n{}{after}{line}\n", &line[..cut]);
            let found = files::read([("f".to_owned(), file.as_bytes())]);
            let found: Vec<_> = found
                .map(|found| found.map_or_else(|error| error.to_string(), |record| record.place.to_string()))
                .collect();
            assert_eq!(found, ["f:1", "f:2: this record is cut off", &format!("f:{line_of_last}")], "{file}");
        }
    }
}

#[test]
fn stray_text_and_foreign_records_are_reported_by_line() {
    let (lines, expected) = sample();
    let file = format!(
        "of a line\"}}]}}\n{}\n{{\"level\": \"info\"}}\n{}\noops\n\nagain\n{}",
        lines[0], lines[1], lines[2]
    );
    let (requests, errors) = read(file.as_bytes());
    assert!(requests == expected[..3]);
    assert_eq!(
        errors,
        [
            "f:1: this is not OTLP/JSON",
            r#"f:3: this record has no "resourceSpans", "resourceMetrics" or "resourceLogs""#,
            "f:5: this is not OTLP/JSON, nor is anything up to line 7",
        ]
    );
    assert_eq!(read(format!("[\n{},\n", lines[0]).as_bytes()).1, ["f:3: the array of requests is cut off"]);
}

#[test]
fn damaged_protobuf_loses_only_the_records_that_it_touches() {
    let (_, expected) = sample();
    let records: Vec<_> = expected.iter().map(|request| prefixed(&request.payload)).collect();
    let second = records[0].len();
    for cut in [2, 5, 100] {
        let (requests, errors) = read(&[&records[0], &records[1][..cut]].concat());
        assert!(requests == expected[..1]);
        assert_eq!(errors, [format!("f, byte {second}: this record is cut off")]);
    }
    let (requests, errors) = read(&[&records[0], &records[1][9..], &records[2], &records[3]].concat());
    assert!(requests == [&expected[..1], &expected[2..]].concat());
    let third = second + records[1].len() - 9;
    assert_eq!(errors, [format!("f, byte {second}: no record starts here, or before byte {third}")]);

    let (requests, errors) = read(&[&expected[0].payload, &expected[1].payload[..50]].concat());
    assert!(requests == expected[..1]);
    assert_eq!(errors, [format!("f, byte {}: this record is cut off", second - 4)]);
}

#[test]
fn a_compressed_file_that_is_cut_off_gives_what_came_before() {
    let file = std::fs::read(example("recordings/vllm/traces.binpb")).unwrap();
    for compressed in [gzip(&file), compress_to_vec(&file[..], CompressionLevel::Uncompressed)] {
        let (requests, errors) = read_all([&compressed[..compressed.len() - 1000]]);
        assert!(requests.len() > 100 && vllm_traces().starts_with(&requests), "{}", requests.len());
        assert_eq!(errors.last().unwrap().to_string(), "f: the compressed data is cut off");
    }
    let mut damaged = zstd(sample().0[0].as_bytes());
    *damaged.last_mut().unwrap() ^= 1;
    assert!(read(&damaged).1[0].contains("checksum"));
}

#[test]
fn a_file_with_no_data_is_named_for_what_it_looks_like() {
    let files: [(&[u8], &str); _] = [
        (b"", "it is empty"),
        (b"\n \n", "it is empty"),
        (b"[]", "it has no spans"),
        (br#"{"resourceSpans": [{"spans": [{"name": "misplaced"}]}]}"#, "it has no spans"),
        (br#"[{"traceId": "1", "id": "2", "timestamp": 3}, {"traceId": "1"}]"#, "Zipkin JSON"),
        (b"{\"level\": 1}\n{\"level\": 2}\n", "JSON of another kind"),
        (b"processors:\n  batch: {}\n", "a Collector config"),
        (b"<!doctype html>", "HTML"),
        (b"trace,span,name,start\n1,2,a,3\n", "CSV"),
        (b"PK\x03\x04\x14\0", "a zip archive"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary data"),
        (&utf16(r#"{"resourceSpans": []}"#, u16::to_be_bytes), "UTF-16 without a byte-order mark"),
    ];
    for (file, kind) in files {
        let (_, errors) = read_all([file]);
        assert!(
            matches!(&errors[..], [error] if error.code == "no_data" && error.message.contains(kind)),
            "{kind}: {errors:?}"
        );
    }
}

#[test]
fn an_endless_line_is_refused_by_the_limit() {
    let (requests, errors) = read_all([br#"{"resourceSpans": ""#.chain(io::repeat(b'x'))]);
    assert!(requests.is_empty());
    assert_eq!(errors[0].to_string(), "f:1: this record is over the limit of 64 MiB");
    assert!(errors[1].code == "too_large" && errors[1].message.ends_with("the rest was not read"));
}

#[test]
fn a_decompression_bomb_is_refused_and_the_next_record_is_read() {
    // A frame with a window of 128 KiB, then blocks that each repeat one byte 131,072 times: 1 GiB in all.
    let bomb = [&b"\x28\xb5\x2f\xfd\x00\x38"[..], &b"\x02\x00\x10x".repeat(8192), b"\x01\0\0"].concat();
    let good = traces(vec![span(1, &json!({}))]);
    let (requests, errors) = read(&[prefixed(&bomb), prefixed(&good.payload)].concat());
    assert_eq!(
        (requests, errors),
        (vec![good], vec!["f, byte 0: this record is over the limit of 64 MiB".into()])
    );
    assert!(read(&gzip(&gzip(&gzip(b"{}")))).1[0].contains("limit of 2 times"));
}

#[test]
fn an_endless_array_streams() {
    struct Endless<'a>(std::iter::Cycle<std::slice::Iter<'a, u8>>);
    impl Read for Endless<'_> {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            Ok(into.iter_mut().zip(&mut self.0).map(|(to, from)| *to = *from).count())
        }
    }
    let element = format!("{},", sample().0[0]);
    let array = b"[".chain(Endless(element.as_bytes().iter().cycle()));
    assert_eq!(files::read([("f".to_owned(), array)]).take(100).flatten().count(), 100);
}

#[test]
fn files_are_merged_by_time() {
    let at = |second: u64| {
        let mut span = span(second, &json!({}));
        span.end_time_unix_nano = NOON + second * SECOND;
        traces(vec![span])
    };
    let file = |seconds: &[u64]| {
        seconds.iter().flat_map(|&second| prefixed(&at(second).payload)).collect::<Vec<_>>()
    };
    let (requests, errors) = read_all([&file(&[2, 3, 7, 8])[..], b"", &file(&[1, 4, 6]), &file(&[5])]);
    assert_eq!(requests, (1..=8).map(at).collect::<Vec<_>>());
    assert_eq!(errors.len(), 1);
}

#[test]
fn a_config_may_have_a_byte_order_mark_or_be_utf16() {
    let config = "# café\nprocessors: {}\n";
    let marked = format!("\u{feff}{config}");
    for bytes in [
        config.into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ] {
        assert_eq!(files::config_text(&bytes), config);
    }
}

#[test]
fn a_config_that_was_pasted_or_saved_in_another_encoding_is_refused_with_the_cause() {
    let configs: [(&[u8], &str); _] = [
        (b"processors:\n  genai:\n    model:\xc2\xa0a\n    service_name: b\n", "line 3 has a no-break space"),
        (b"```yaml\nprocessors: {}\n```\n", "line 1 is a Markdown fence"),
        (
            b"# caf\xe9\nprocessors: {genai: {service_name: caf\xe9}}",
            "line 2, column 36: this value is not UTF-8",
        ),
    ];
    for (bytes, cause) in configs {
        let error = config_error(&files::config_text(bytes)).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// The fuzzer's configs are loaded only when it runs, so nothing else would notice them going stale.
#[test]
fn the_configs_that_seed_the_fuzzer_load_and_run() {
    let seeds = example("../fuzz/seeds");
    let open = |folder| {
        std::fs::read_dir(seeds.join(folder))
            .unwrap()
            .map(|entry| std::fs::read(entry.unwrap().path()).unwrap())
    };
    let (requests, errors) = read_all(open("json").map(io::Cursor::new));
    assert_eq!((requests.len(), errors), (3, vec![]));
    for config in open("config") {
        let config = files::config_text(&config);
        assert!(spansieve::check(&config, &spansieve::Options::new(1)).is_ok(), "{config}");
        // A manifest holds several configs, which only `check` takes at once.
        if config.starts_with("processors:") {
            assert_eq!(run(&config, &requests).total("spans_received_total"), 2);
        }
    }
}
