//! Runs the commands in `docs/guides`, and checks the output that the pages show.
//!
//! - In a `console` block, each line that starts with `$ spansieve` is run by `sh`, in a folder that
//!   is the page's own and has `examples` and `collector/examples`. A `\` continues a line.
//! - The lines below it must be in its output, in that order, with any lines between them. Runs of
//!   spaces are equal, and `...` stands for any text.
//! - Its status must be 0, unless `$ echo $?` and another status follow.
//! - A `yaml` block that starts with `# NAME.yaml` is saved under that name.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::sandbox::Ran;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[test]
fn every_guide_shows_what_its_commands_print() {
    let mut commands = 0;
    for page in fs::read_dir(format!("{ROOT}/docs/guides")).unwrap().map(|entry| entry.unwrap().path()) {
        if page.extension().is_some_and(|extension| extension == "md") {
            commands += follow(&page);
        }
    }
    assert!(commands > 0);
}

#[test]
fn a_shown_line_must_match_whole_but_for_its_gaps() {
    assert!(matches("kept  12 of 40", " kept 12 of 40") && matches("kept ... of ...", "kept 12 of 40"));
    assert!(!matches("kept 12 of 4", "kept 12 of 40") && !matches("12 ... 40", "kept 12 of 40"));
}

/// Returns the number of commands that it has run.
fn follow(page: &Path) -> usize {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("collector")).unwrap();
    for examples in ["examples", "collector/examples"] {
        symlink(format!("{ROOT}/{examples}"), folder.path().join(examples)).unwrap();
    }
    let mut commands = 0;
    for block in fs::read_to_string(page).unwrap().split("\n```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap_or_default();
        let name = body.lines().next().and_then(|line| line.strip_prefix("# "));
        match (language, name) {
            ("yaml", Some(name)) if name.ends_with(".yaml") => {
                fs::write(folder.path().join(name), body).unwrap()
            }
            ("console", _) => commands += run_block(page, body, folder.path()),
            _ => {}
        }
    }
    commands
}

fn run_block(page: &Path, block: &str, folder: &Path) -> usize {
    let block = format!("\n{}", block.replace("\\\n", ""));
    let mut steps = block.split("\n$ ").map(|step| step.split_once('\n').unwrap_or((step, ""))).peekable();
    let mut commands = 0;
    while let Some((command, shown)) = steps.next() {
        if !command.starts_with("spansieve ") {
            continue;
        }
        let status = steps
            .next_if(|(next, _)| *next == "echo $?")
            .map_or(0, |(_, status)| status.trim().parse().unwrap());
        let ran = run(command, folder);
        let context = format!("{}: `{command}` printed:\n{}", page.display(), ran.stdout);
        assert_eq!(ran.status, status, "{context}");
        let mut printed = ran.stdout.lines();
        for line in shown.lines().filter(|line| !matches!(line.trim(), "" | "...")) {
            assert!(
                printed.any(|printed| matches(line, printed)),
                "{line:?} is missing or out of order. {context}"
            );
        }
        commands += 1;
    }
    commands
}

fn run(command: &str, folder: &Path) -> Ran {
    let programs = Path::new(env!("CARGO_BIN_EXE_spansieve")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let script = format!("exec 2>&1; {command}");
    Ran::from(Command::new("sh").args(["-c", &script]).current_dir(folder).env_clear().env("PATH", path))
}

fn matches(shown: &str, printed: &str) -> bool {
    let [shown, printed] = [shown, printed].map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut parts = Vec::from_iter(shown.split("...")).into_iter();
    let Some(rest) = printed.strip_prefix(parts.next().unwrap()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let rest = parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}
