use serde_json::{Value, json};
use spansieve::Options;
use spansieve::inspect::Workbench;

use super::{inspect, list, recorded};
use crate::run::vllm_traces;

const LONG: &str = "
processors:
  genai:
  tail_sampling: {decision_wait: 5m, policies: [{name: long, type: latency, latency: {threshold_ms: 10000}}]}";

/// With the findings, and the trial of [`LONG`].
fn workbench() -> (Workbench, Value, Value) {
    let mut workbench = Workbench::new(Options::new(2));
    vllm_traces().iter().for_each(|request| workbench.add(request).unwrap());
    let (findings, trial) = (workbench.inspect("", 1.0).unwrap(), workbench.try_config(LONG, 1.0).unwrap());
    (workbench, findings, trial)
}

fn search(workbench: &Workbench, text: &str, only: &str) -> Value {
    workbench
        .search(&json!({"text": text, "only": only, "order": "seconds", "limit": 5}).to_string())
        .unwrap()
}

#[test]
fn the_page_finds_what_the_command_finds() {
    let (_, mut findings, _) = workbench();
    findings["config"] = Value::Null;
    assert_eq!(findings, inspect(&vllm_traces()));
}

#[test]
fn a_trial_marks_each_trace_and_outlasts_a_bad_config() {
    let (mut workbench, _, trial) = workbench();
    let kept = &recorded("vllm/facts.json")["traces"]["duration_over"]["10"]["traces"];
    assert_eq!(trial["shares"]["traces"], json!({"all": 404, "kept": kept}));
    for point in list(&trial["points"]) {
        let is_long = point["seconds"].as_f64() > Some(10.0);
        assert_eq!(point["kept_spans"], if is_long { point["spans"].clone() } else { json!(0) });
        assert_eq!(point["matched"] == json!(["long"]), is_long);
    }
    assert!(workbench.try_config("processors: {nonsense: }", 1.0).is_err());
    assert_eq!(search(&workbench, "", "kept")["count"], *kept);
}

#[test]
fn a_search_needs_every_word_in_one_span_or_its_resource() {
    let (workbench, ..) = workbench();
    for (text, only, count) in [
        ("LOAD-client /v1/completions", "all", 132),
        ("load-client llm_request", "all", 0),
        ("/v1/completions", "errors", 3),
        ("http.response.status_code=400", "lost", 5),
        (".*", "all", 0),
    ] {
        assert_eq!(search(&workbench, text, only)["count"], count, "{text}");
    }
}

#[test]
fn kept_and_lost_spans_both_show_their_edits() {
    let (workbench, ..) = workbench();
    for only in ["kept", "lost"] {
        let found = search(&workbench, "llm_request", only);
        let trace = workbench.trace(found["traces"][0]["trace_id"].as_str().unwrap()).unwrap();
        let span = list(&trace["waterfall"]).last().unwrap();
        assert_eq!(span["kept"], only == "kept");
        let row =
            |key: &str| list(&span["sections"][0]["rows"]).iter().find(|row| row["key"] == key).unwrap();
        let (old, new) = (row("gen_ai.usage.prompt_tokens"), row("gen_ai.usage.input_tokens"));
        assert_eq!(
            (&old["after"], &new["before"], &new["after"]),
            (&Value::Null, &Value::Null, &old["before"])
        );
    }
    assert_eq!(workbench.trace("not an id"), None);
}
