//! `spansieve inspect`.

mod figures;
mod tables;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use spansieve::inspect::Inspection;

use crate::config::Config;
use crate::input::Inputs;
use crate::terminal::{STRONG, warning_text};
use crate::{Status, summary};

/// Show what is slow, what it costs, and what a config would keep
#[derive(clap::Args)]
#[command(after_help = crate::status::HELP)]
pub struct Args {
    /// OTLP as JSON or protobuf, compressed or not, or Prometheus scrapes [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also show what this config would keep, and use its prices and mappings
    #[arg(short, long)]
    config: Option<PathBuf>,
    /// Which of several service.pipelines of one signal to run; repeat it for other signals
    #[arg(long, value_name = "NAME", requires = "config")]
    pipeline: Vec<String>,
    /// Write all findings as JSON, instead of tables
    #[arg(long)]
    json: bool,
    /// A first token is slow if it took longer than this
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    slow: f64,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("give seconds, such as 0.5")
}

pub fn run(args: Args) -> Result<Status> {
    let config = Config::load(args.config.as_deref(), &args.pipeline)?;
    let text = args.config.is_some().then_some(config.text.as_str());
    let mut inspection =
        Inspection::new(text, &config.options(), args.slow).map_err(|error| config.mistake(error))?;
    let mut has_data = false;
    let unreadable =
        Inputs::open(&args.files)?.read(|request| Ok(inspection.add(request).map(|()| has_data = true)))?;
    let status = Status::of(unreadable, false, &[]);
    if !has_data {
        return Ok(status);
    }

    let findings = inspection.finish();
    let mut out = anstream::stdout().lock();
    if args.json {
        writeln!(out, "{}", findings.json)?;
        return Ok(status);
    }
    tables::write(&mut out, &serde_json::from_str(&findings.json)?)?;
    // The config's own report repeats what `genai` and `genai_cost` have to say, if it has them.
    let repeated = findings.config.as_ref().map_or(&[][..], |report| &report.warnings);
    for warning in findings.warnings.iter().filter(|warning| !repeated.contains(warning)) {
        writeln!(out, "{}", warning_text(warning))?;
    }
    if let Some(report) = &findings.config {
        write!(out, "{STRONG}What would {} keep?{STRONG:#}\n{}", config.name, summary::render(report))?;
    }
    Ok(status)
}
