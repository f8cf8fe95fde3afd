//! The inputs of `tests/cases/content`, and the recordings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde_json::{Value, json};
use spansieve::inspect::Inspection;
use spansieve::{Encoding, Options, Request, Signal};

use crate::run::{Run, example, object, plain, run};

fn requests_in(file: &Path) -> Vec<Request> {
    let request = |line: &str| {
        let signals = [("resourceSpans", Signal::Traces), ("resourceLogs", Signal::Logs)];
        let signal = signals.into_iter().find(|(field, _)| line.contains(field));
        let signal = signal.map_or(Signal::Metrics, |(_, signal)| signal);
        Request { signal, encoding: Encoding::Json, payload: line.into() }
    };
    std::fs::read_to_string(file).unwrap().lines().map(request).collect()
}

fn cases() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/cases/content")
}

fn case(name: &str) -> Vec<Request> {
    requests_in(&cases().join(name).with_extension("jsonl"))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let paths: BTreeSet<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.into_iter().collect()
}

fn recordings(group: &str) -> Vec<PathBuf> {
    entries(&example("recordings").join(group)).into_iter().filter(|path| path.is_dir()).collect()
}

/// Spans first, since an unknown library's log lines are known by its spans.
fn requests_of(folder: &Path) -> Vec<Request> {
    let files = ["traces.jsonl", "logs.jsonl", "metrics.jsonl"].map(|name| folder.join(name));
    files.iter().filter(|file| file.exists()).flat_map(|file| requests_in(file)).collect()
}

/// Each marker, as often as it occurs.
fn markers<'t>(texts: impl IntoIterator<Item = &'t [u8]>) -> Vec<String> {
    let marker = Regex::new(r"(?-u)(LEAK|CANARY|1EA[45]0123)[\w.-]*|\w@example\.com").unwrap();
    let found = texts.into_iter().flat_map(|text| marker.find_iter(text));
    found.map(|marker| marker.as_bytes().as_bstr().to_string()).collect()
}

fn leaks(run: &Run) -> Vec<String> {
    let said = format!("{:?}{}", run.news, run.report().to_json());
    markers(run.batches.iter().map(|batch| batch.payload.as_slice()).chain([said.as_bytes()]))
}

fn inspected(requests: &[Request]) -> String {
    let mut inspection = Inspection::new(None, &Options::new(1), 1.0).unwrap();
    requests.iter().for_each(|request| inspection.add(request).unwrap());
    inspection.finish().json
}

fn soundness_headline(requests: &[Request]) -> Value {
    let findings: Value = serde_json::from_str(&inspected(requests)).unwrap();
    findings["headlines"].as_array().unwrap().iter().find(|own| own["topic"] == "soundness").unwrap().clone()
}

#[test]
fn no_marker_of_any_case_leaves_any_pipeline() {
    let gateway = std::fs::read_to_string(example("configs/gateway.yaml")).unwrap();
    let files = entries(&cases());
    assert_eq!(files.len(), 19);
    for file in files {
        let requests = requests_in(&file);
        for config in ["", "processors: {genai_cost: }", "processors: {genai_redact: {strict: true}}"] {
            assert_eq!(leaks(&run(config, &requests)), [""; 0], "{file:?} through {config:?}");
        }
        let spans: Vec<_> = requests.iter().filter(|own| own.signal == Signal::Traces).cloned().collect();
        assert_eq!(leaks(&run(&gateway, &spans)), [""; 0], "{file:?}");
    }
}

#[test]
fn inspect_finds_the_content_of_every_case_and_shows_none() {
    for file in entries(&cases()).iter().filter(|file| !file.ends_with("label-collision.jsonl")) {
        let requests = requests_in(file);
        assert_eq!(markers([inspected(&requests).as_bytes()]), [""; 0], "{file:?}");
        let headline = soundness_headline(&requests);
        assert!(headline["title"].as_str().unwrap().contains("content"), "{file:?}: {headline}");
    }
}

#[test]
fn inspect_says_what_it_did_not_check() {
    let line = super::log_line("shop", "my diagnosis is type 2 diabetes");
    let headline = soundness_headline(&[line]);
    assert!(
        headline["detail"].as_str().unwrap().contains("1 record with free text but no sign of a model"),
        "{headline}"
    );
    assert!(!headline.to_string().contains("parent"), "logs have no parents to check: {headline}");
}

#[test]
fn no_marker_of_any_agent_s_recording_leaves_even_if_its_logs_come_first() {
    for folder in recordings("agents") {
        let mut requests = requests_of(&folder);
        requests.sort_by_key(|request| request.signal == Signal::Traces);
        assert_eq!(leaks(&run("", &requests)), [""; 0], "{folder:?}");
    }
}

#[test]
fn a_second_pass_changes_nothing() {
    let all = entries(&cases()).into_iter().map(|file| requests_in(&file));
    for requests in all.chain(recordings("unknown").iter().map(|folder| requests_of(folder))) {
        let once = run("processors: {}", &requests);
        let twice = run("processors: {}", &once.batches);
        assert_eq!((twice.spans(), twice.logs()), (once.spans(), once.logs()));
    }
}

#[test]
fn what_stays_of_the_cases_is_still_of_use() {
    let body = |name: &str, index: usize| plain(run("", &case(name)).logs()[index].body.as_ref().unwrap());
    assert_eq!(body("plain-log", 1), "calling model with messages=[REMOVED]");
    assert_eq!(body("claude-code-logs", 0), "claude_code.user_prompt");
    assert_eq!(run("", &case("span-name")).spans()[0].name, "invoke_agent");

    let url = object(&run("", &case("secrets")).spans()[1].attributes)["url.full"].clone();
    assert!(url.as_str().unwrap().ends_with("/gemini-2.5-pro:generateContent?key=[API_KEY]"), "{url}");

    let failed = run("", &case("error-text")).spans().remove(1);
    assert_eq!(
        (failed.name.as_str(), failed.status.unwrap().message.as_str()),
        ("POST /ask", "ValidationError")
    );
    let exception = object(&failed.events[0].attributes);
    assert_eq!(exception["exception.type"], "pydantic_core._pydantic_core.ValidationError");
    assert!(
        exception["exception.stacktrace"]
            .as_str()
            .unwrap()
            .contains("\n  File \"/app/real.py\", line 14, in <module>\n")
    );

    let users: BTreeSet<_> = super::labels(&run("", &case("label-collision")))
        .iter()
        .map(|labels| labels["traceloop.association.properties.user_id"].to_string())
        .collect();
    assert_eq!(users.len(), 2);
}

/// Renames a library's keys, scopes, spans and events, so that no dialect knows them. The words at their
/// ends stay, and so do the keys of the general conventions.
fn disguise(json: &mut Value) {
    const GENERAL: [&str; 12] = [
        "service",
        "telemetry",
        "exception",
        "error",
        "http",
        "url",
        "server",
        "network",
        "code",
        "event",
        "process",
        "deployment",
    ];
    let rename = |name: &mut Value| {
        let Some(text) = name.as_str().filter(|text| !text.is_empty()) else { return };
        if !GENERAL.contains(&text.split('.').next().unwrap()) {
            *name = json!(format!("x_{text}"));
        }
    };
    match json {
        Value::Array(items) => items.iter_mut().for_each(disguise),
        Value::Object(fields) => {
            if let Some(scope) = fields.get_mut("scope").and_then(|scope| scope.get_mut("name")) {
                let library = scope.as_str().unwrap().rsplit("instrumentation.").next().unwrap();
                *scope = json!(format!("x{library}"));
            }
            let list = |name| fields.get(name).and_then(Value::as_array).map_or(0, Vec::len);
            for (name, length) in ["attributes", "events", "spans", "metrics"].map(|name| (name, list(name)))
            {
                for index in 0..length {
                    let item = &mut fields[name][index];
                    if item["key"] == "event.name" {
                        rename(&mut item["value"]["stringValue"]);
                    }
                    rename(&mut item[if name == "attributes" { "key" } else { "name" }]);
                }
            }
            fields.get_mut("eventName").map(rename);
            fields.values_mut().for_each(disguise);
        }
        _ => {}
    }
}

/// The figures of `docs/redaction.md`; `--nocapture` prints them.
#[test]
fn the_general_rule_alone_stops_nearly_every_marker() {
    let mut passed = Vec::new();
    for folder in ["sdks", "agents"].map(recordings).concat() {
        let mut requests = requests_of(&folder);
        for request in &mut requests {
            let mut json: Value = serde_json::from_slice(&request.payload).unwrap();
            disguise(&mut json);
            request.payload = json.to_string().into();
        }
        let sent = markers(requests.iter().map(|request| request.payload.as_slice())).len();
        let (name, leaks) = (folder.file_name().unwrap().display(), leaks(&run("processors: {}", &requests)));
        println!("{name}: {} of {sent} {:?}", leaks.len(), BTreeSet::from_iter(&leaks));
        passed.extend((!leaks.is_empty()).then(|| format!("{name}: {}", leaks.len())));
    }
    // The spans of its decorators have a scope of their own, and no sign of a model.
    assert_eq!(passed, ["openllmetry: 8", "openllmetry-2025: 72"]);
}

#[test]
fn libraries_without_a_dialect_lose_their_content_and_the_application_nothing() {
    for folder in recordings("unknown") {
        let run = run("", &requests_of(&folder));
        assert_eq!(leaks(&run), [""; 0], "{folder:?}");
        let root = run.spans().into_iter().find(|span| span.name == "POST /chat").unwrap();
        assert_eq!(object(&root.attributes)["shop.note"], "came from the help page");
        assert_eq!(
            plain(run.logs()[0].body.as_ref().unwrap()),
            "user 'u17' opened a chat: scenario answered"
        );
    }
}
