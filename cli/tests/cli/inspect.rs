use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

const METRICS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/recordings/vllm/metrics.jsonl");

#[track_caller]
fn assert_shows(ran: &Ran, lines: &[&str]) {
    let words = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for line in lines {
        assert!(words.contains(line), "{line:?} is not in:\n{}", ran.stdout);
    }
}

#[test]
fn the_tables_answer_each_question() {
    let ran = Ran::from(Sandbox::new().command("inspect traces.jsonl -c vllm.yaml").arg(METRICS)).exits(0);
    assert_shows(
        &ran,
        &[
            "slow, over 1 s 119 12.75 s 11.61 s 0.68 s 0.46 s 99",
            "Executor init 30.37 s 44.01 s 34.56 s",
            "vllm:time_to_first_token_seconds 395 4.09 0.45 17.16",
            "(not named) 384 0 36,985",
            "404 unknown_service:python",
            "What would vllm.yaml keep?",
            "of 404 traces",
        ],
    );
}

#[test]
fn json_follows_the_threshold_and_survives_a_bad_file() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.json", "{\"resourceSpans\": [");
    let ran = sandbox.run("inspect bad.json traces.jsonl --json --slow 10").exits(1).says("bad.json");
    let findings: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(findings["first_token"]["slow"]["count"], 71);
    assert_eq!(sandbox.run("inspect bad.json").exits(1).stdout, "");
    sandbox.run("inspect traces.jsonl --slow 500ms").exits(2).says("give seconds");
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    let attributes = json!([{"key": "service.name", "value": {"stringValue": "\u{7}bell\rback"}}]);
    let scope = json!({"scope": {"name": "vllm.worker"}, "spans": [{"name": "\u{1b}[2Jclear"}]});
    let request = json!({"resourceSpans": [{"resource": {"attributes": attributes}, "scopeSpans": [scope]}]});
    sandbox.write("odd.json", request.to_string());
    assert_shows(&sandbox.run("inspect odd.json").exits(0), &[r"\u{7}bell\rback", r"\u{1b}[2Jclear"]);
}
