use crate::sandbox::Sandbox;

#[test]
fn a_sound_config_passes_even_when_strict() {
    let sandbox = Sandbox::new();
    sandbox.write("sound.yaml", "processors: {genai: {}, genai_redact: {}}");
    sandbox.run("check sound.yaml --strict").exits(0).says("sound.yaml loads, with no warnings");
}

#[test]
fn a_config_that_does_not_load_is_status_2() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.yaml", "processors:\n  tail_smapling:\n");
    sandbox.run("check typo.yaml").exits(2).says("--> typo.yaml:2:3").says("tail_sampling");
}

#[test]
fn a_finding_points_at_its_line_and_fails_only_when_strict() {
    let sandbox = Sandbox::new();
    let config =
        "processors:\n  genai:\n  genai_redact:\nservice: {pipelines: {traces: {processors: [genai]}}}";
    sandbox.write("unused.yaml", config);
    sandbox.run("check unused.yaml").exits(0).says("--> unused.yaml:3:3").says("with 1 warning");
    sandbox.run("check unused.yaml --strict").exits(3);
}

#[test]
fn files_show_a_policy_that_never_fires() {
    let sandbox = Sandbox::new();
    assert!(!sandbox.run("check demo.yaml").exits(0).stderr.contains("zero_kept"));
    sandbox.run("check demo.yaml traces.jsonl").exits(0).says("warning[zero_kept]").says("slow-start");
    sandbox.run("check demo.yaml absent.jsonl").exits(1).says("absent.jsonl");
}

#[test]
fn a_spansieve_processor_is_followed_into_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "collector.yaml",
        "processors: {k8sattributes: , spansieve: {config_file: /etc/absent/own.yaml}}",
    );
    sandbox.run("check collector.yaml").exits(0).says("note[not_run]").says("warning[file_unread]");
    sandbox.write("own.yaml", "processors:\n  genai_cost:\n    prices_file: prices.json");
    sandbox.run("check collector.yaml").exits(2).says("cannot read prices.json");
    sandbox.write("prices.json", "[]");
    sandbox.run("check collector.yaml --strict").exits(0);
    sandbox.write("own.yaml", "processors:\n  genai_cost:\n    atribute: cost");
    sandbox.run("check collector.yaml").exits(2).says("--> own.yaml:3:5").says("atribute: cost");
}
