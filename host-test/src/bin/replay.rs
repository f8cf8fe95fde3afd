//! `spansieve process`, through the component.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use spansieve_cli::{BadUsage, Status, process};
use spansieve_host::Component;

#[derive(Parser)]
#[command(name = "replay", version, about = "Run OTLP files through the spansieve component, under wasmtime")]
struct Args {
    #[command(flatten)]
    process: process::Args,
    /// The component [default: spansieve.wasm beside this program]
    #[arg(long, value_name = "FILE")]
    component: Option<PathBuf>,
}

fn main() -> ExitCode {
    spansieve_cli::exit(run(Args::parse()))
}

fn run(args: Args) -> Result<Status> {
    let path = match args.component {
        Some(path) => path,
        None => std::env::current_exe()?.with_file_name("spansieve.wasm"),
    };
    let component = Component::load(&path, &wasmtime::Config::new())
        .map_err(|error| BadUsage(format!("{error:#}; name it with --component")))?;
    process::run(&args.process, &mut component.instantiate()?)
}
