use std::path::{Path, PathBuf};

use spansieve::{Options, Pipeline, Signal};

use crate::run::{PASS_THROUGH, Run, recording, vllm_traces};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = [root.to_owned(), root.join("docs"), root.join("docs/guides")]
        .into_iter()
        .flat_map(|folder| folder.read_dir().unwrap());
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|own| own == "md"))
        .collect()
}

/// The YAML blocks of a page that start with `processors:`, comments aside. Those headed "# In the …"
/// belong in another program's file.
fn configs(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let blocks = text.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let is_config =
        |block: &&str| block.lines().find(|line| !line.starts_with('#')).unwrap().starts_with("processors:");
    blocks.filter(is_config).filter(|block| !block.starts_with("# In the ")).map(str::to_owned).collect()
}

#[test]
fn every_config_in_the_docs_loads_and_runs() {
    let requests = [
        &vllm_traces()[..20],
        &recording(Signal::Metrics, "vllm/metrics.jsonl")[10..],
        &recording(Signal::Traces, "sdks/otel-genai/traces.jsonl"),
        &recording(Signal::Logs, "sdks/otel-genai/logs.jsonl"),
    ]
    .concat();
    // Transcoded once, and not for every config.
    let requests = crate::run::run(PASS_THROUGH, &requests).batches;
    let mut count = 0;
    for (page, config) in
        pages().iter().flat_map(|page| configs(page).into_iter().map(move |config| (page, config)))
    {
        let place = format!("{}:\n{config}", page.display());
        let mut options = Options::new(1);
        for name in Pipeline::named_files(&config, &options).unwrap_or_else(|error| panic!("{place}{error}"))
        {
            options.set_file(name, b"[]".to_vec());
        }
        for variable in config.split("${env:").skip(1).map(|rest| rest.split_once('}').unwrap().0) {
            options.set_env(variable, "a value of the reader's own, long enough for a key");
        }
        Pipeline::new(&config, &options).map(drop).unwrap_or_else(|error| panic!("{place}{error}"));
        let mut run = Run::new(&config, options);
        for request in &requests {
            let outcome = run.pipeline.process(request.signal, request.encoding, &request.payload, None);
            assert!(
                outcome.as_ref().err().is_none_or(|error| error.code == "no_pipeline"),
                "{place}{outcome:?}"
            );
        }
        run.drain();
        let failures = [
            "spans_failed_total",
            "data_points_failed_total",
            "log_records_failed_total",
            "ottl_errors_total",
        ];
        assert_eq!(failures.map(|counter| run.total(counter)), [0; 4], "{place}");
        count += 1;
    }
    assert!(count >= 8, "only {count} configs were found");
}

fn rust_sources(folder: &Path) -> String {
    let read = |path: PathBuf| match path.extension() {
        None => rust_sources(&path),
        Some(own) if own == "rs" => std::fs::read_to_string(path).unwrap(),
        Some(_) => String::new(),
    };
    folder.read_dir().into_iter().flatten().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn the_page_of_warnings_has_every_code_and_no_other() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source =
        ["src", "cli/src", "plugins/envoy/src"].map(|folder| rust_sources(&root.join(folder))).concat();
    let page = std::fs::read_to_string(root.join("docs/warnings.md")).unwrap();
    let raised = regex::Regex::new(r#"(?:Warning::new|\bnote|\bwarning)\(\s*"([a-z_]+)""#).unwrap();
    for code in raised.captures_iter(&source).map(|found| found[1].to_owned()) {
        assert!(page.contains(&format!("\n| `{code}`")), "docs/warnings.md lacks {code}");
    }
    for code in page.split("\n| `").skip(1).map(|row| row.split_once('`').unwrap().0) {
        assert!(source.contains(&format!("\"{code}\"")), "nothing raises {code}");
    }
}

#[test]
fn every_link_between_pages_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let mut broken = Vec::new();
    for page in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |wanted: regex::Match| {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
