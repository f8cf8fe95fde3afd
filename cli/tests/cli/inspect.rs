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

#[test]
fn cost_is_shown_by_attribute_for_a_loop_and_before_sampling() {
    let sandbox = Sandbox::new();
    let span = |id: u8, attributes: Value| {
        let pairs = attributes.as_object().unwrap().iter().map(|(key, value)| {
            json!({"key": key, "value": {if value.is_string() { "stringValue" } else { "intValue" }: value}})
        });
        let parent = (id > 1).then_some("0000000000000001");
        json!({"traceId": "1".repeat(32), "spanId": format!("{id:016x}"), "parentSpanId": parent,
               "traceState": "ot=th:c", "attributes": Value::from_iter(pairs)})
    };
    let call = json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "own",
                      "gen_ai.usage.input_tokens": 1_000_000, "gen_ai.usage.output_tokens": 0});
    let tool = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find", "gen_ai.tool.call.arguments": "{}"});
    let mut spans = vec![span(1, json!({"tenant": "acme", "team": "search"})), span(2, call)];
    spans.extend((3..9).map(|id| span(id, tool.clone())));
    sandbox.write("run.json", json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string());
    sandbox.write(
        "prices.yaml",
        "processors: {genai: {}, genai_cost: {prices: [{model: own, input: 2, output: 2}]}}",
    );

    // A threshold of c keeps one trace in four.
    assert_shows(
        &sandbox.run("inspect run.json -c prices.yaml --by tenant --by team").exits(0),
        &[
            "acme 1 0 1,000,000 - 0 $2.00",
            "search 1 0 1,000,000 - 0 $2.00",
            "in this data, as below 1 1,000,000 0 $2.00",
            "estimated before sampling 4 4,000,000 0 $8.00",
            "6 $2.00 find",
        ],
    );
    sandbox.run("inspect run.json --by gen_ai.input.messages").exits(2).says("--by: ");
}

#[test]
fn costs_at_list_prices_come_with_the_date_of_those_prices() {
    let calls = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases/files/bare-resource-spans.jsonl");
    let (sandbox, source) = (Sandbox::new(), "List prices are from genai-prices ");
    assert_shows(&Ran::from(sandbox.command("inspect").arg(calls)).exits(0), &["2 calls cost", source]);
    Ran::from(sandbox.command("process").arg(calls)).exits(0).says(source);
    assert!(!sandbox.run("process traces.jsonl -c vllm.yaml").stderr.contains(source));
}
