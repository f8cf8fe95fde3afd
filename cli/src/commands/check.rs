//! `spansieve check`.

use std::path::PathBuf;

use anyhow::Result;
use spansieve::Severity;

use crate::Status;
use crate::config::Config;
use crate::input::Inputs;
use crate::terminal::{GOOD, WARNING, counted, say};

/// Find mistakes in a config before they cost data
#[derive(clap::Args)]
#[command(after_help = crate::status::HELP)]
pub struct Args {
    /// Collector YAML, whole or in part, or a ConfigMap, an OpenTelemetryCollector or Helm values that hold it
    config: PathBuf,
    /// Telemetry to try it on, which shows the rules that never fire; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Exit with status 3 if there is a warning
    #[arg(long)]
    strict: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let config = Config::load_for_check(&args.config)?;
    let mut check =
        spansieve::check(&config.text, &config.options()).map_err(|error| config.error_in_any_file(error))?;
    let mut unreadable = 0;
    if !args.files.is_empty() {
        unreadable = Inputs::open(&args.files)?
            .read(|request| Ok(check.feed(request.signal, request.encoding, &request.payload)))?;
    }

    let mut warnings = Vec::new();
    for finding in check.finish() {
        say(format_args!("{}\n", config.draw_finding(&finding)));
        warnings.extend((finding.warning.severity == Severity::Warning).then_some(finding.warning));
    }
    match warnings.len() as f64 {
        0.0 => say(format_args!("{GOOD}{} loads, with no warnings{GOOD:#}", config.name)),
        count => {
            let warnings = counted(count, "warning", "warnings");
            say(format_args!("{WARNING}{} loads, with {warnings}{WARNING:#}", config.name));
        }
    }
    Ok(Status::of(unreadable, args.strict, &warnings))
}
