//! Inputs, the summary, the report and the exit status.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use crate::sandbox::{Ran, Sandbox};

#[test]
fn data_goes_to_standard_output_and_the_counts_to_standard_error() {
    let ran = Sandbox::new().run("process traces.jsonl").exits(0);
    let ran = ran.says("Read 130 batches").says("spans 799 799 0 0 0").says("What changed");
    assert_eq!(ran.stdout.matches(r#""spanId""#).count(), 799);
    assert!(!ran.stderr.contains('\x1b'), "no colour and no progress bar in a pipe");
}

#[test]
fn the_summary_and_the_report_show_a_policy_that_keeps_nothing() {
    let sandbox = Sandbox::new();
    (sandbox.run("process traces.jsonl -c demo.yaml --report report.json").exits(0))
        .says("errors 11 ")
        .says("slow 82 ")
        .says("← keeps nothing")
        .says("Of the slowest 5% of traces, 20 of 20 survived")
        .says(r#"warning[zero_kept]: policy "slow-start" kept 0 of 404 traces"#);

    let report = sandbox.json("report.json");
    assert_eq!((&report["spans"]["received"], &report["traces"]["decided"]), (&json!(799), &json!(404)));
    let warning = report["warnings"].as_array().unwrap().iter().find(|w| w["code"] == "zero_kept").unwrap();
    assert_eq!((&warning["subject"], &warning["cause"]), (&json!("slow-start"), &json!("out_of_range")));
}

#[test]
fn the_summary_shows_cut_traces_and_the_rate_of_each_group() {
    let sandbox = Sandbox::new();
    let policy = json!({"name": "budget", "type": "adaptive", "adaptive": {"spans_per_second": 1, "group_by": ["service.name"]}});
    let config = json!({"processors": {"tail_sampling": {"decision_wait": "1s", "policies": [policy]}}});
    sandbox.write("hasty.yaml", config.to_string());
    (sandbox.run("process traces.jsonl -c hasty.yaml").exits(0))
        .says("as protobuf in out saved by redaction saved by sampling spans 403.59 kB")
        .says("discarded before the last span had come; decision_wait: ")
        .says("Spans a second for budget: the budget is 1,")
        .says("group spans kept rate rate now");
}

#[test]
fn strict_counts_only_warnings_that_stand_at_the_end() {
    let sandbox = Sandbox::new();
    sandbox.run("process traces.jsonl -c demo.yaml --strict").exits(3);

    // The first request to queue for so long comes after more than 100 traces.
    let policy = "{name: queued, type: numeric_attribute, numeric_attribute: \
                  {key: gen_ai.latency.time_in_queue, min_value: 29}}";
    sandbox.write(
        "late.yaml",
        format!("processors: {{tail_sampling: {{decision_wait: 90s, policies: [{policy}]}}}}"),
    );
    let ran = sandbox.run("process traces.jsonl -c late.yaml --strict").exits(0);
    assert!(!ran.stderr.contains("zero_kept"), "{}", ran.stderr);
}

#[test]
fn standard_input_and_protobuf_give_what_the_file_gives() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run("process traces.jsonl -c vllm.yaml").exits(0).stdout;
    for args in ["process -c vllm.yaml", "process - -c vllm.yaml"] {
        let stdin = File::open(sandbox.path("traces.jsonl")).unwrap();
        assert!(Ran::from(sandbox.command(args).stdin(stdin)).exits(0).stdout == expected, "{args}");
    }

    sandbox.write("none.yaml", "processors: {batch: {}}");
    sandbox.run("process traces.jsonl -c none.yaml --format proto -o traces.binpb").exits(0);
    assert!(sandbox.run("process traces.binpb -c vllm.yaml").exits(0).stdout == expected);
}

#[test]
fn a_trace_that_is_split_over_files_stays_whole() {
    let sandbox = Sandbox::new();
    let recording = sandbox.read("traces.jsonl");
    let (client, server): (Vec<_>, Vec<_>) = recording.lines().partition(|line| line.contains("load-client"));
    sandbox.write("client.jsonl", client.join("\n"));
    sandbox.write("server.jsonl", server.join("\n"));
    sandbox.run("process traces.jsonl -c vllm.yaml --report whole.json").exits(0);
    let ran = sandbox.run("process client.jsonl server.jsonl -c vllm.yaml --report split.json");
    ran.exits(0).says("kept 152 of 404 traces");
    assert_eq!(sandbox.json("split.json")["spans"], sandbox.json("whole.json")["spans"]);
}

#[test]
fn what_cannot_be_read_is_named_and_costs_nothing_else() {
    let sandbox = Sandbox::new();
    let recording = sandbox.read("traces.jsonl");
    let (first, rest) = recording.split_once('\n').unwrap();
    sandbox.write("damaged.jsonl", format!("{first}\n{{\"resourceSpans\": 7}}\n{rest}"));
    (sandbox.run("process absent.jsonl damaged.jsonl -c demo.yaml --strict --report report.json").exits(1))
        .says("error: absent.jsonl: ")
        .says("error: damaged.jsonl:2: ")
        .says("2 files or records could not be read");
    let report = sandbox.json("report.json");
    assert_eq!((&report["spans"]["received"], &report["batches"]["unreadable"]), (&json!(799), &json!(2)));
}

#[test]
fn a_batch_that_a_processor_fails_on_is_status_1_and_empties_no_file() {
    let sandbox = Sandbox::new();
    let statement = r#"set(span.attributes["a"], ParseJSON("not JSON"))"#;
    let transform = json!({"error_mode": "propagate", "trace_statements": [statement]});
    sandbox.write("failing.yaml", json!({"processors": {"transform": transform}}).to_string());
    sandbox.write("out.jsonl", "earlier");
    let ran = sandbox.run("process traces.jsonl -c failing.yaml -o out.jsonl").exits(1);
    ran.says("wrote nothing to out.jsonl").says("spans 799 0 0 0 799");
    assert_eq!(sandbox.read("out.jsonl"), "earlier");
    sandbox.run("inspect traces.jsonl -c failing.yaml").exits(1);
}

#[test]
fn there_may_be_more_files_than_can_be_open() {
    let sandbox = Sandbox::new();
    for (number, line) in sandbox.read("traces.jsonl").lines().enumerate() {
        sandbox.write(&format!("parts/{number}.json"), line);
    }
    let script = format!("ulimit -n 20; exec '{}' process parts/*", env!("CARGO_BIN_EXE_spansieve"));
    Ran::from(Command::new("sh").args(["-c", &script]).current_dir(sandbox.path("")))
        .exits(0)
        .says("spans 799 799");
    sandbox.run("process parts").exits(1).says("this is a folder; name its files, as in parts/*");
}

#[test]
fn a_note_on_a_file_is_shown_and_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("rotated.jsonl", "\0".repeat(100) + &sandbox.read("traces.jsonl"));
    for command in ["process rotated.jsonl --report report.json", "inspect rotated.jsonl"] {
        sandbox.run(command).exits(0).says("note[padding_skipped]: rotated.jsonl: skipped 100 NUL bytes");
    }
    assert!(sandbox.json("report.json")["notes"].to_string().contains("padding_skipped"));
}

#[test]
fn names_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    let policy = r#"{name: "a\e[2J\ab", type: always_sample}"#;
    sandbox.write("loud.yaml", format!("processors: {{tail_sampling: {{policies: [{policy}]}}}}"));
    let ran =
        Ran::from(sandbox.command("process traces.jsonl \x07.jsonl -c loud.yaml").env("CLICOLOR_FORCE", "1"));
    assert!(ran.stderr.contains("[2J") && !ran.stderr.contains("\x1b[2J") && !ran.stderr.contains('\x07'));
}

#[test]
fn bad_usage_is_status_2() {
    let sandbox = Sandbox::new();
    sandbox.run("process traces.jsonl --format xml").exits(2).says("json, proto");
    sandbox.run("process - -").exits(2).says("only once");
    sandbox.run("process traces.jsonl -o absent/out.jsonl").exits(2).says("cannot write to absent/out.jsonl");
}
