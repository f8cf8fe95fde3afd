//! `spansieve process`, which is also all of `replay`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::DecimalBytes;
use spansieve::{Counter, Encoding, Report, Request};

use crate::config::Config;
use crate::input::Inputs;
use crate::output::Destination;
use crate::status::{BadUsage, is_closed_pipe};
use crate::terminal::{ERROR, STRONG, counted, say};
use crate::{Host, Running, Status, summary};

/// Run OTLP files through a config's processors
#[derive(clap::Args)]
#[command(after_help = crate::status::HELP)]
pub struct Args {
    /// OTLP as JSON or protobuf, compressed or not, or Prometheus scrapes; several are merged by time
    /// [default: standard input]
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
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
    /// Write the books, each policy's figures and the warnings to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Exit with status 3 if a warning stands at the end
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// OTLP/JSON, one request a line
    Json,
    /// Protobuf, each request after its length in 4 big-endian bytes
    Proto,
}

pub fn run(args: &Args, host: &mut impl Host) -> Result<Status> {
    let mut config = Config::load_on(host, args.config.as_deref(), &args.pipeline)?;
    config.settings.output_encoding = Some(match args.format {
        Format::Json => Encoding::Json,
        Format::Proto => Encoding::Protobuf,
    });
    let mut pipeline = host.create(&config.text, &config.settings)?.map_err(|m| config.mistake(m))?;
    let (destination, report_file) = destinations(args, &config)?;
    let mut inputs = Inputs::open(&args.files)?;
    if destination.is_terminal {
        inputs.hide_progress();
    }

    let outlives_reader = args.strict || report_file.is_some();
    let mut data = Data { destination, outlives_reader, batches: 0, bytes: 0 };
    let unreadable = inputs.read(|request| pipeline.feed(request, |batches| data.write(batches)))?;
    pipeline.finish(|batches| data.write(batches))?;
    let mut report = pipeline.report()?;
    let (name, labels) = ("batches_unreadable_total".to_owned(), Vec::new());
    report.counters.push(Counter { name, labels, value: unreadable as f64 });

    // A mistyped name must not put an empty file in place of an earlier result.
    let has_items = |items| report.total(&format!("{items}_received_total")) > 0.0;
    if unreadable == 0 || summary::BOOKS.into_iter().any(has_items) {
        let headline = data.headline(&report, unreadable);
        data.destination.commit()?;
        say(format!("{headline}\n\n{}", summary::render(&report)).trim_end());
    }
    if let Some(mut file) = report_file {
        file.write(&[report.to_json().as_bytes(), b"\n"])?;
        file.commit()?;
    }
    Ok(Status::of(unreadable, args.strict, &report.warnings))
}

/// Those of the data and of the report. They are made first, so that a bad path costs no waiting.
fn destinations(args: &Args, config: &Config) -> Result<(Destination, Option<Destination>)> {
    let mut inputs = [&args.files[..], &config.paths].concat();
    if args.files.is_empty() {
        inputs.push("-".into());
    }
    let data = Destination::create(args.output.as_deref().unwrap_or(Path::new("-")), &inputs)?;
    if data.is_terminal && args.format == Format::Proto {
        return Err(BadUsage("protobuf would garble the terminal: add -o FILE, or a pipe".to_owned()).into());
    }
    let report = args.report.as_deref().map(|path| Destination::create(path, &inputs)).transpose()?;
    if report.as_ref().is_some_and(|report| report.collides_with(&data)) {
        return Err(BadUsage(format!("-o and --report both name {}", data.name)).into());
    }
    Ok((data, report))
}

/// The processed requests, framed as the Collector's file exporter frames them.
struct Data {
    destination: Destination,
    /// A verdict or a report is owed, so the run goes on even if a pipe's reader, such as `head`, leaves.
    outlives_reader: bool,
    batches: u64,
    bytes: u64,
}

impl Data {
    fn write(&mut self, batches: Vec<Request>) -> Result<()> {
        for Request { encoding, payload, .. } in batches {
            let length = u32::try_from(payload.len())?.to_be_bytes();
            let parts: [&[u8]; 2] = match encoding {
                Encoding::Json => [&payload, b"\n"],
                Encoding::Protobuf => [&length, &payload],
            };
            match self.destination.write(&parts) {
                Err(error) if self.outlives_reader && is_closed_pipe(&error) => continue,
                written => written?,
            }
            self.batches += 1;
            self.bytes += parts.iter().map(|part| part.len() as u64).sum::<u64>();
        }
        Ok(())
    }

    fn headline(&self, report: &Report, unreadable: u64) -> String {
        let read = counted(report.total("batches_accepted_total"), "batch", "batches");
        let (written, size) = (counted(self.batches as f64, "batch", "batches"), DecimalBytes(self.bytes));
        let name = &self.destination.name;
        let headline = format!("{STRONG}Read {read}, and wrote {written} ({size}) to {name}{STRONG:#}");
        if unreadable == 0 {
            return headline;
        }
        let lost = counted(unreadable as f64, "file or record", "files or records");
        format!("{headline}\n  {ERROR}{lost} could not be read{ERROR:#}")
    }
}
