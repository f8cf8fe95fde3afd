//! What a config takes from its surroundings, and how its mistakes are shown.

use crate::sandbox::{Ran, Sandbox};

#[test]
fn a_mistake_is_drawn_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.yaml", sandbox.read("vllm.yaml").replace("threshold_ms", "treshold_ms"));
    let ran = sandbox.run("process traces.jsonl -c typo.yaml").exits(2);
    let ran =
        ran.says("--> typo.yaml:22:11").says("22 | treshold_ms: 2500 | ^^^^^^^^^^^ processors.tail_sampling");
    assert_eq!(ran.says("threshold_ms").stdout, "");
}

#[test]
fn a_mistake_at_the_very_end_or_after_wide_characters_is_drawn_too() {
    let sandbox = Sandbox::new();
    for config in
        ["processors: {genai: [", "processors: {genai: [\r\n", "processors: {genai: {model: 模型, é: 1}}"]
    {
        sandbox.write("bad.yaml", config);
        sandbox.run("process traces.jsonl -c bad.yaml").exits(2).says("--> bad.yaml:");
    }
}

#[test]
fn values_come_from_the_environment() {
    let sandbox = Sandbox::new();
    sandbox.write("env.yaml", sandbox.read("vllm.yaml").replace("2500", "${env:SLOW_MS}"));
    let ran = Ran::from(sandbox.command("process traces.jsonl -c env.yaml").env("SLOW_MS", "10000"));
    ran.exits(0).says("kept 82 of 404 traces");
}

#[test]
fn a_config_saved_as_utf16_is_read() {
    let sandbox = Sandbox::new();
    let text = format!("\u{feff}{}", sandbox.read("vllm.yaml").replace('\n', "\r\n"));
    sandbox.write("notepad.yaml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.run("process traces.jsonl -c notepad.yaml").exits(0).says("kept 152 of 404 traces");
}

#[test]
fn one_of_several_pipelines_is_chosen_by_name() {
    let sandbox = Sandbox::new();
    let service = "service: {pipelines: {traces/all: {processors: [resource/name]}, \
                   traces/slow: {processors: [transform/tokens, tail_sampling]}}}";
    sandbox.write("two.yaml", sandbox.read("vllm.yaml") + service);
    sandbox.run("process traces.jsonl -c two.yaml").exits(2).says("traces/slow");
    sandbox.run("process traces.jsonl -c two.yaml --pipeline traces/slow").exits(0).says("kept 152 of 404");
    sandbox.run("process traces.jsonl -c two.yaml --pipeline traces/all").exits(0).says("spans 799 799");
}

#[test]
fn a_named_file_is_found_beside_the_config() {
    let sandbox = Sandbox::new();
    sandbox
        .write("etc/cost.yaml", "processors: {genai: {model: one}, genai_cost: {prices_file: prices.json}}");
    sandbox.run("process traces.jsonl -c etc/cost.yaml").exits(2).says("cannot read etc/prices.json");

    let models = r#"[{"id": "one", "match": {"equals": "one"}, "prices": {"input_mtok": 1}}]"#;
    let table = format!(r#"[{{"id": "acme", "name": "Acme", "api_pattern": "acme", "models": {models}}}]"#);
    sandbox.write("etc/prices.json", table);
    sandbox.run("process traces.jsonl -c etc/cost.yaml --report report.json").exits(0);
    assert!(sandbox.read("report.json").contains("prices.json sha256:"));
}
