//! `spansieve listen`.
//!
//! One thread serves all ports and scrapes, and passes what arrives to the main thread, which does
//! the work and then answers the sender.

#![allow(clippy::disallowed_methods, reason = "this is a live host, and it has a clock")]

mod arrivals;
mod grpc;
mod guard;
mod http;
mod intake;
mod network;
mod ports;
mod recording;
mod scrape;
mod session;
mod ui;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use self::arrivals::Arrivals;
use self::intake::Intake;
use self::network::Network;
use self::ports::Ports;
use self::recording::Recording;
use self::scrape::ScrapeTarget;
use self::session::Session;
use self::ui::Inspector;
use crate::config::Config;
use crate::data::DataFormat;
use crate::findings::FindingsArgs;
use crate::status::Status;
use crate::terminal::say;

/// Receive telemetry from a running server, and on Ctrl-C show what is slow and what it costs
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 done, 1 the -o file lacks data that was accepted, 2 bad usage or config, or a port in use."
)]
pub struct Args {
    /// Where to receive OTLP over gRPC: a port on 127.0.0.1, or HOST:PORT
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4317", value_parser = ports::address)]
    grpc: SocketAddr,
    /// Where to receive OTLP over HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4318", value_parser = ports::address)]
    http: SocketAddr,
    /// Serve the inspector on what has arrived [default ADDR: 127.0.0.1:4319]
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "127.0.0.1:4319")]
    #[arg(value_parser = ports::loopback_address)]
    ui: Option<SocketAddr>,
    /// Read this Prometheus page every 5 seconds, such as http://localhost:8000/metrics; may be repeated
    #[arg(long, value_name = "URL")]
    scrape: Vec<ScrapeTarget>,
    /// Collector YAML, for the -o file and the findings [default: genai, genai_cost, genai_redact]
    #[arg(short, long)]
    config: Option<PathBuf>,
    /// Which of several service.pipelines of one signal to run; repeat it for other signals
    #[arg(long, value_name = "NAME", requires = "config")]
    pipeline: Vec<String>,
    /// Write what arrives, once processed, to this file. It appears when listening ends
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write that file
    #[arg(long, value_enum, default_value_t = DataFormat::Json, requires = "output")]
    format: DataFormat,
    #[command(flatten)]
    findings: FindingsArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let config = Config::load(args.config.as_deref(), &args.pipeline)?;
    let inspection = args.findings.inspection(&config)?;
    let ports = Ports::bind(args.grpc, args.http, args.ui)?;
    let recording =
        args.output.as_deref().map(|path| Recording::new(path, args.format, &config)).transpose()?;

    let arrivals = Arc::new(Mutex::new(Arrivals::new(args.ui.is_some())));
    let inspector = Inspector::new(arrivals.clone(), &config, ports.hint());
    let greeting = ports.greeting(&args.scrape);
    let (intake, events) = Intake::new();
    let network = Network::start(ports, args.scrape, intake, inspector)?;
    say(greeting);

    let mut session = Session::new(inspection, recording, arrivals)?;
    session.run(&events);
    network.join()?;
    let (findings, status) = session.finish();
    if let Some(findings) = findings {
        args.findings.print(&findings, &config)?;
    }
    Ok(status)
}
