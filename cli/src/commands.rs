//! One module for each command, with its `Args` and its `run`.

mod check;
mod inspect;
#[cfg(feature = "listen")]
mod listen;
pub mod process;
mod traceparent;

use std::process::ExitCode;

use clap::Parser;

use crate::host::Native;
use crate::status::exit;

/// Normalizes, prices, scrubs and samples OpenTelemetry data from LLM systems.
#[derive(Parser)]
#[command(name = "spansieve", version, after_help = crate::status::HELP)]
enum Command {
    #[cfg(feature = "listen")]
    Listen(listen::Args),
    Process(process::Args),
    Check(check::Args),
    Inspect(inspect::Args),
    Traceparent(traceparent::Args),
}

pub fn main() -> ExitCode {
    exit(match Command::parse() {
        #[cfg(feature = "listen")]
        Command::Listen(args) => listen::run(args),
        Command::Process(args) => process::run(&args, &mut Native),
        Command::Check(args) => check::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Traceparent(args) => traceparent::run(args),
    })
}
