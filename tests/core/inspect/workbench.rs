use serde_json::{Value, json};
use spansieve::inspect::Workbench;
use spansieve::{Encoding, Options, Request, Signal};

use super::{inspect, list, recorded};
use crate::run::vllm_traces;

const LONG: &str = "
processors:
  genai:
  tail_sampling: {decision_wait: 5m, policies: [{name: long, type: latency, latency: {threshold_ms: 10000}}]}";

fn workbench(requests: &[Request]) -> Workbench {
    let mut workbench = Workbench::new(Options::new(2));
    requests.iter().for_each(|request| workbench.add(request).unwrap());
    workbench
}

fn request(spans: Value) -> Request {
    let payload = json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string().into_bytes();
    Request { signal: Signal::Traces, encoding: Encoding::Json, payload }
}

fn spans(spans: Value) -> Workbench {
    workbench(&[request(spans)])
}

fn ask_bytes(workbench: &mut Workbench, config: &str, mut question: Value) -> serde_json::Result<Vec<u8>> {
    question["config"] = json!({"text": config, "pipelines": []});
    workbench.answer(question.to_string().as_bytes())
}

fn ask(workbench: &mut Workbench, config: &str, question: Value) -> Value {
    serde_json::from_slice(&ask_bytes(workbench, config, question).unwrap()).unwrap()
}

fn retention(workbench: &mut Workbench, config: &str) -> Value {
    ask(workbench, config, json!({"ask": "retention", "slow_seconds": 1}))["value"].take()
}

fn search(workbench: &mut Workbench, text: &str, only: &str) -> Value {
    let search = json!({"text": text, "only": only, "order": "seconds", "limit": 5});
    ask(workbench, LONG, json!({"ask": "search", "search": search}))["value"].take()
}

fn trace(workbench: &mut Workbench, config: &str, id: &Value, search: &str) -> Value {
    let request = json!({"id": id, "search": search, "span": null});
    ask(workbench, config, json!({"ask": "trace", "request": request}))["value"].take()
}

fn changes(trace: &Value) -> Vec<&Value> {
    let rows = list(&trace["comparison"]["sections"]).iter().flat_map(|section| list(&section["rows"]));
    rows.filter(|row| row["differs"] == true).collect()
}

#[test]
fn the_page_finds_what_the_command_finds_even_if_its_config_has_an_error() {
    let mut workbench = workbench(&vllm_traces());
    let expected = inspect(&vllm_traces());
    for (config, error_line) in [("", Value::Null), ("processors:\n  genai_redact: {mode: kep}", json!(2))] {
        let mut answer =
            ask(&mut workbench, config, json!({"ask": "findings", "slow_seconds": 1, "by": null}));
        answer["findings"]["config"] = Value::Null;
        assert_eq!((&answer["findings"], &answer["error"]["line"]), (&expected, &error_line));
    }
}

#[test]
fn an_answer_is_of_its_own_config_whatever_was_asked_before() {
    let mut workbench = spans(json!([{"traceId": "ab".repeat(16), "name": "chat", "attributes": [
        {"key": "gen_ai.input.messages", "value": {"stringValue": "my secret"}}]}]));
    let keep = "processors: {genai_redact: {mode: keep}}";
    let mut output =
        |config| ask_bytes(&mut workbench, config, json!({"ask": "output"})).map(String::from_utf8);
    for (config, has_prompt) in [(keep, true), ("", false), (keep, true)] {
        assert_eq!(output(config).unwrap().unwrap().contains("my secret"), has_prompt);
    }
    assert!(output("processors: {genai_redact: {mode: kep}}").is_err());
    assert_eq!(retention(&mut workbench, keep)["items_with_content"], 1);
    assert_eq!(retention(&mut workbench, "")["items_with_content"], 0);
}

#[test]
fn redacted_output_raises_no_warning_of_content() {
    for library in ["pydantic-ai", "openinference", "litellm", "vercel-ai-7"] {
        let path = format!("{}/examples/recordings/sdks/{library}/traces.jsonl", env!("CARGO_MANIFEST_DIR"));
        let mut workbench = workbench(&[]);
        workbench.read(vec![(path.clone(), std::fs::File::open(path).unwrap())]).unwrap();
        let retention = retention(&mut workbench, "");
        assert_ne!(retention["spans"]["kept"], 0);
        assert_eq!(retention["items_with_content"], 0, "{library}");
    }
}

#[test]
fn each_trace_is_marked_as_the_output_has_it() {
    let retention = retention(&mut workbench(&vllm_traces()), LONG);
    let kept = &recorded("vllm/facts.json")["traces"]["duration_over"]["10"]["traces"];
    assert_eq!(retention["traces"], json!({"all": 404, "kept": kept, "in_part": 0}));
    assert_eq!(retention["slowest"], json!({"all": 21, "kept": 21, "in_part": 0}));
    for point in list(&retention["points"]) {
        let is_long = point["seconds"].as_f64() > Some(10.0);
        assert_eq!(point["kept_spans"], if is_long { point["spans"].clone() } else { json!(0) });
        assert_eq!(point["matched"] == json!(["long"]), is_long);
    }
}

#[test]
fn a_search_needs_every_term_in_one_span_or_its_resource() {
    let mut workbench = workbench(&vllm_traces());
    for (text, only, count) in [
        ("LOAD-client /v1/completions", "all", 132),
        ("load-client llm_request", "all", 0),
        ("/v1/completions", "errors", 3),
        ("http.response.status_code=400", "lost", 5),
        ("http.response.status_code=40", "all", 0),
        ("error", "all", 11),
        (".*", "all", 0),
    ] {
        assert_eq!(search(&mut workbench, text, only)["count"], count, "{text}");
    }
}

#[test]
fn a_search_takes_pairs_phrases_and_headers() {
    let span = |id: &str, key: &str, value: Value| json!({"traceId": id.repeat(16), "spanId": id.repeat(8), "attributes": [{"key": key, "value": value}]});
    let mut workbench = spans(json!([
        span("01", "app.max_tokens", json!({"intValue": 1})),
        span("02", "app.max_tokens", json!({"intValue": 16})),
        span("03", "app.max_tokens", json!({"doubleValue": 1.5})),
        span("04", "app.step", json!({"stringValue": "Load the model"})),
        span("05", "app.step", json!({"stringValue": "the model load"})),
        span(
            "06",
            "app.tags",
            json!({"arrayValue": {"values": [{"stringValue": "a"}, {"stringValue": "b"}]}})
        ),
    ]));
    let header = format!("traceparent: 00-{}-{}-01", "02".repeat(16), "02".repeat(8));
    for (text, id) in [
        ("max_tokens=1", "01"),
        ("app.max_tokens=1.5", "03"),
        ("\"load the\"", "04"),
        ("step=\"the model load\"", "05"),
        ("tags=b", "06"),
        (&header, "02"),
    ] {
        let found = search(&mut workbench, text, "all");
        let found_id = &found["traces"][0]["trace_id"];
        assert_eq!((&found["count"], found_id), (&json!(1), &json!(id.repeat(16))), "{text}");
        assert_eq!(trace(&mut workbench, LONG, found_id, text)["rows"][0]["is_found"], true, "{text}");
    }
}

#[test]
fn kept_and_lost_spans_both_show_their_edits() {
    let mut workbench = workbench(&vllm_traces());
    for only in ["kept", "lost"] {
        let found = search(&mut workbench, "prompt_tokens input_tokens", only);
        let trace = trace(&mut workbench, LONG, &found["traces"][0]["trace_id"], "");
        let span = list(&trace["rows"]).last().unwrap();
        assert_eq!(span["kept"], only == "kept");
        assert_eq!(span["dropped_by"] == "tail_sampling", only == "lost");
        let row = |key: &str| changes(&trace).into_iter().find(|row| row["key"] == key).unwrap();
        let (old, new) = (row("gen_ai.usage.prompt_tokens"), row("gen_ai.usage.input_tokens"));
        assert_eq!(
            (&old["after"], &new["before"], &new["after"]),
            (&Value::Null, &Value::Null, &old["before"])
        );
    }
    assert_eq!(trace(&mut workbench, LONG, &json!("not an id"), ""), Value::Null);
}

#[test]
fn a_change_shows_on_a_link_and_behind_many_events() {
    let prompt = json!([{"key": "gen_ai.input.messages", "value": {"stringValue": "my secret"}}]);
    let mut events = vec![json!({"name": "tick"}); 500];
    events.push(json!({"name": "last", "attributes": prompt}));
    let id = json!("ab".repeat(16));
    let link = json!({"traceId": "cd".repeat(16), "spanId": "cd".repeat(8), "attributes": prompt});
    for span in [json!({"traceId": id, "events": events}), json!({"traceId": id, "links": [link]})] {
        let trace = trace(&mut spans(json!([span])), "", &id, "");
        let removed = json!({"key": "gen_ai.input.messages", "before": "\"my secret\"", "after": null, "differs": true});
        assert!(changes(&trace).contains(&&removed), "{:?}", changes(&trace));
    }
}

#[test]
fn no_output_is_given_that_lacks_a_processors_work() {
    let mut workbench = spans(json!([{"traceId": "ab".repeat(16)}]));
    let config = "processors: {k8sattributes: , genai: }";
    let retention = retention(&mut workbench, config);
    assert_eq!(
        (&retention["traces"]["kept"], &retention["omission"]["subject"]),
        (&json!(1), &json!("k8sattributes"))
    );
    assert!(ask_bytes(&mut workbench, config, json!({"ask": "output"})).is_err());
}
