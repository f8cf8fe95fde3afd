//! `spansieve process`, which is also all of `replay`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use spansieve::Counter;

use crate::config::Config;
use crate::data::{DataFormat, DataWriter};
use crate::host::{Host, Running};
use crate::input::{Inputs, Reading};
use crate::output::{self, Destination};
use crate::status::{BadUsage, Status};
use crate::summary;
use crate::terminal::{ERROR, counted, say};

/// Run OTLP files through a config's processors
#[derive(clap::Args)]
#[command(after_help = crate::status::HELP)]
pub struct Args {
    /// OTLP as JSON or protobuf, Jaeger's JSON, Python's console output or Prometheus scrapes,
    /// compressed or not; several are merged by time [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Collector YAML, whole or in part [default: genai, genai_cost, genai_redact]
    #[arg(short, long)]
    config: Option<PathBuf>,
    /// Which of several service.pipelines of one signal to run; repeat it for other signals
    #[arg(long, value_name = "NAME")]
    pipeline: Vec<String>,
    /// Write the data to this file, whole or not at all [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// How to write the data
    #[arg(long, value_enum, default_value_t = DataFormat::Json)]
    format: DataFormat,
    /// Write the counts, each policy's figures and the warnings to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Exit with status 3 if a warning is active at the end
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args, host: &mut impl Host) -> Result<Status> {
    let mut config = Config::load_on(host, args.config.as_deref(), &args.pipeline)?;
    config.settings.output_encoding = Some(args.format.encoding());
    let mut pipeline = host.create(&config.text, &config.settings)?.map_err(|m| config.error(m))?;
    output::delete_drafts_on_interrupt();
    let (destination, report_file) = destinations(args, &config)?;
    let inputs = Inputs::open(&args.files)?;
    if destination.is_terminal {
        inputs.hide_progress();
    }

    let mut data = DataWriter::new(destination);
    data.outlives_reader = args.strict || report_file.is_some();
    let Reading { unreadable, notes } =
        inputs.read_with_notes(|request| pipeline.feed(request, |batches| data.write(batches)))?;
    pipeline.finish(|batches| data.write(batches))?;
    let mut report = pipeline.report()?;
    let (name, labels) = ("batches_unreadable_total".to_owned(), Vec::new());
    report.counters.push(Counter { name, labels, value: unreadable as f64 });
    report.warnings.extend(notes);

    let lost = unreadable + summary::failed_items(&report);
    let mut headline = data.finish(&report, lost > 0)?;
    if unreadable > 0 {
        let records = counted(unreadable as f64, "file or record", "files or records");
        headline += &format!("\n  {ERROR}{records} could not be read{ERROR:#}");
    }
    say(format!("{headline}\n\n{}", summary::render(&report)).trim_end());
    if let Some(mut file) = report_file {
        file.write(&[report.to_json().as_bytes(), b"\n"])?;
        file.commit()?;
    }
    Ok(Status::of(lost, args.strict, &report.warnings))
}

/// Those of the data and of the report. They are made first, so that a bad path costs no waiting.
fn destinations(args: &Args, config: &Config) -> Result<(Destination, Option<Destination>)> {
    let mut inputs = [&args.files[..], &config.paths].concat();
    if args.files.is_empty() {
        inputs.push("-".into());
    }
    let data = Destination::create(args.output.as_deref().unwrap_or(Path::new("-")), &inputs)?;
    if data.is_terminal && args.format == DataFormat::Proto {
        return Err(BadUsage("protobuf would garble the terminal: add -o FILE, or a pipe".to_owned()).into());
    }
    let report = args.report.as_deref().map(|path| Destination::create(path, &inputs)).transpose()?;
    if report.as_ref().is_some_and(|report| report.collides_with(&data)) {
        return Err(BadUsage(format!("-o and --report both name {}", data.name)).into());
    }
    Ok((data, report))
}
