//! `spansieve inspect`.

use std::path::PathBuf;

use anyhow::Result;

use crate::config::Config;
use crate::findings::FindingsArgs;
use crate::input::Inputs;
use crate::status::Status;
use crate::summary;

/// Show what is slow, what it costs, and what a config would keep
#[derive(clap::Args)]
#[command(after_help = crate::status::HELP)]
pub struct Args {
    /// OTLP as JSON or protobuf, Jaeger's JSON, Python's console output or Prometheus scrapes,
    /// compressed or not [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also show what this config would keep, and use its prices and mappings
    #[arg(short, long)]
    config: Option<PathBuf>,
    /// Which of several service.pipelines of one signal to run; repeat it for other signals
    #[arg(long, value_name = "NAME", requires = "config")]
    pipeline: Vec<String>,
    #[command(flatten)]
    findings: FindingsArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let config = Config::load(args.config.as_deref(), &args.pipeline)?;
    let mut inspection = args.findings.inspection(&config)?;
    let mut has_data = false;
    let mut lost =
        Inputs::open(&args.files)?.read(|request| Ok(inspection.add(request).map(|()| has_data = true)))?;
    if has_data {
        let findings = inspection.finish();
        lost += findings.config.as_ref().map_or(0, summary::failed_items);
        args.findings.print(&findings, &config)?;
    }
    Ok(Status::of(lost, false, &[]))
}
