//! `make bench`: spansieve and the Collector's own processors, on the same bytes, in one run.
//!
//! It runs from the repository's root, and takes the modules and the Go programs from `dist/`.

mod case;
mod cases;
mod configs;
mod outputs;
mod programs;
mod timing;
mod workload;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use serde_json::{Map, json};
use spansieve_host::Component;

use self::case::Case;
use self::cases::Bench;

const COMPONENT: &str = "dist/spansieve.wasm";
const DEFAULT_SPANS: usize = 400 * workload::BATCH_SPANS;

/// Measure spansieve against the Collector's own processors
#[derive(Parser)]
struct Args {
    /// What to measure [default: everything]
    #[arg(value_enum)]
    cases: Vec<Case>,
    /// The size of the input, which every case scales by
    #[arg(long, default_value_t = DEFAULT_SPANS, value_parser = at_least_one)]
    spans: usize,
    /// Timed runs of each side, after one to warm up
    #[arg(long, default_value_t = 5, value_parser = at_least_one)]
    runs: usize,
    /// Run only the component, as for profiling: there are then no ratios
    #[arg(long)]
    alone: bool,
    /// Have wasmtime write /tmp/perf-PID.map, so that perf can name the component's functions
    #[arg(long)]
    perf_map: bool,
    /// Where to write the figures [default: dist/bench.json, unless cases are named]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn at_least_one(text: &str) -> Result<usize> {
    Ok(text.parse::<std::num::NonZeroUsize>()?.get())
}

fn main() -> Result<()> {
    let Args { cases, spans, runs, alone, perf_map, out } = Args::parse();
    let out = out.or_else(|| cases.is_empty().then(|| "dist/bench.json".into()));
    let cases = if cases.is_empty() { Case::value_variants() } else { &cases };

    let mut engine = wasmtime::Config::new();
    if perf_map {
        engine.profiler(wasmtime::ProfilingStrategy::PerfMap);
    }
    let bench = Bench { component: Component::load(Path::new(COMPONENT), &engine)?, spans, runs, alone };

    let (mut ratios, mut figures, mut failed) = (Map::new(), Map::new(), Vec::new());
    for &case in cases.iter().filter(|case| !(alone && case.needs_host())) {
        let name = case.name();
        // A run takes many minutes, so a case that fails does not cost the figures of the others.
        let measured = bench.run(case).unwrap_or_else(|error| {
            failed.push(name.clone());
            json!({"error": format!("{error:#}")})
        });
        eprintln!("{name}: {measured:#}");
        if let Some(ratio) = measured.get("ratio") {
            ratios.insert(name.clone(), ratio.clone());
        }
        figures.insert(name, measured);
    }

    for case in cases {
        let Some(ratio) = ratios.get(&case.name()).and_then(|ratio| ratio.as_f64()) else { continue };
        let verdict = case.target().map_or(String::new(), |target| {
            format!("target {target}{}", if ratio < target { ": MISSED" } else { "" })
        });
        println!("{:<28}{ratio:>7.2}  {verdict}", case.name());
    }
    if let Some(out) = out {
        let results = json!({"ratios": ratios, "spans": spans, "runs": runs, "cases": figures});
        std::fs::write(&out, format!("{results:#}\n"))?;
        println!("wrote {}", out.display());
    }
    ensure!(failed.is_empty(), "these cases failed: {}", failed.join(", "));
    Ok(())
}
