//! The `replay` program. Its flags and its summary are `spansieve process`'s, and are tested there.

use std::process::Command;

use crate::run::*;

fn replay_program(component: &str) -> std::process::Output {
    let args = ["examples/recordings/vllm/traces.jsonl", "-c", "examples/configs/demo.yaml", "--strict"];
    let mut command = Command::new(env!("CARGO_BIN_EXE_replay"));
    command.current_dir(path("")).args(args).args(["--component", component]).output().unwrap()
}

#[test]
fn the_demo_reports_the_policy_that_keeps_nothing() {
    let output = replay_program("dist/spansieve.wasm");
    let summary = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(3), "{summary}");
    assert_eq!(summary.matches("warning[zero_kept]").count(), 1, "{summary}");

    let expected = replay(&example_config("demo.yaml"), &vllm_traces()).text();
    assert!(String::from_utf8(output.stdout).unwrap().replace('\n', "") == expected);
}

#[test]
fn a_missing_component_is_named() {
    let output = replay_program("absent.wasm");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("cannot load the component absent.wasm"));
}
