//! `-o` and `--report` never leave half a file or destroy an input.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::sandbox::{Ran, Sandbox};

#[test]
fn an_input_is_never_overwritten_under_any_name() {
    let sandbox = Sandbox::new();
    let before = [sandbox.read("traces.jsonl"), sandbox.read("vllm.yaml")];
    symlink("traces.jsonl", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("traces.jsonl"), sandbox.path("hard")).unwrap();
    for option in ["-o ./traces.jsonl", "-o soft", "-o hard", "-o vllm.yaml", "--report traces.jsonl"] {
        sandbox.run(&format!("process traces.jsonl -c vllm.yaml {option}")).exits(2).says("is also an input");
    }
    let input = || File::options().read(true).append(true).open(sandbox.path("traces.jsonl")).unwrap();
    Ran::from(sandbox.command("process -o traces.jsonl").stdin(input())).exits(2);
    Ran::from(sandbox.command("process traces.jsonl").stdout(input())).exits(2);
    sandbox.run("process traces.jsonl -o out --report ./out").exits(2).says("both name");
    sandbox.run("process traces.jsonl --report -").exits(2).says("both name standard output");

    assert!(before == [sandbox.read("traces.jsonl"), sandbox.read("vllm.yaml")]);
    assert_eq!(sandbox.file_count(), 5, "no draft is left");
}

#[test]
fn a_failed_run_leaves_the_earlier_result() {
    let sandbox = Sandbox::new();
    sandbox.write("out.jsonl", "earlier");
    sandbox.run("process absent.jsonl -o out.jsonl").exits(1);
    sandbox.write("empty.json", r#"{"resourceSpans": []}"#);
    sandbox.run("process empty.json -o out.jsonl").exits(1).says("no data");
    sandbox.run("process traces.jsonl -c absent.yaml -o out.jsonl").exits(2);
    assert_eq!((sandbox.read("out.jsonl").as_str(), sandbox.file_count()), ("earlier", 5));
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_run_leaves_nothing() {
    let sandbox = Sandbox::new();
    // The tests may themselves run with signals ignored, as under nohup, which a child would inherit.
    let mut command = Command::new("env");
    command.args(["--default-signal", env!("CARGO_BIN_EXE_spansieve"), "process", "-o", "out.jsonl"]);
    let mut child = command.current_dir(sandbox.path("")).stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so when it has been written the program is well under way.
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(sandbox.read("traces.jsonl").as_bytes()).unwrap();
    assert_eq!(sandbox.file_count(), 4, "there is a draft");

    Command::new("sh").arg("-c").arg(format!("kill {}", child.id())).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.file_count(), 3);
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_its_links() {
    let sandbox = Sandbox::new();
    sandbox.write("private.jsonl", "earlier");
    fs::set_permissions(sandbox.path("private.jsonl"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("private.jsonl", sandbox.path("latest")).unwrap();
    sandbox.run("process traces.jsonl -o latest").exits(0);

    assert!(sandbox.path("latest").is_symlink());
    assert_eq!(sandbox.read("private.jsonl").lines().count(), 130);
    assert_eq!(sandbox.path("private.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ran::from(sandbox.command("process traces.jsonl").stdout(writer)).exits(0).stderr, "");
}

#[test]
fn a_closed_pipe_does_not_hide_a_verdict_that_was_asked_for() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command("process traces.jsonl -c demo.yaml --strict --report report.json");
    Ran::from(command.stdout(writer)).exits(3);
    assert_eq!(sandbox.json("report.json")["spans"]["received"], 799);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let sandbox = Sandbox::new();
    let ran = Ran::from(sandbox.command("process traces.jsonl").stdout(full));
    ran.exits(1).says("error: cannot write to standard output: No space left on device");
}

#[test]
fn a_redirected_stream_is_appended_to_under_its_other_name() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "earlier\n");
    let log = || File::options().append(true).open(sandbox.path("log")).unwrap();
    Ran::from(sandbox.command("process traces.jsonl -o /dev/stdout").stdout(log())).exits(0);
    Ran::from(sandbox.command("process traces.jsonl --report /dev/stderr").stderr(log())).exits(0);
    let log = sandbox.read("log");
    assert!(log.starts_with("earlier\n{\"resourceSpans\"") && log.contains("\"counters\""));
}
