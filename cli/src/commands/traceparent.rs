//! `spansieve traceparent`.

use std::io::Write;

use anyhow::{Result, anyhow};
use spansieve::TraceParent;

use crate::status::Status;
use crate::table::Align::Left;
use crate::table::Table;

/// Validate a W3C traceparent header, or make the header for a call within its trace
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 the header is valid, 1 it is not.")]
pub struct Args {
    /// Such as 00-9b39838045ebb8f2b3b5fcc446e49c14-04cf8d721b0c1d7f-01
    #[arg(allow_hyphen_values = true)]
    header: String,
    /// Print only a new header, with the same trace id and a fresh parent id
    #[arg(long)]
    child: bool,
}

pub fn run(args: Args) -> Result<Status> {
    // People copy the header's name along with its value.
    let named =
        args.header.split_once(':').filter(|(name, _)| name.trim().eq_ignore_ascii_case("traceparent"));
    let parent = TraceParent::parse(named.map_or(&args.header, |(_, value)| value))
        .map_err(|invalid| anyhow!("invalid traceparent ({}): {invalid}", invalid.rule))?;
    if args.child {
        writeln!(anstream::stdout(), "{}", parent.child(getrandom::u64()?))?;
        return Ok(Status::Done);
    }

    let sampled = if parent.is_sampled() { "sampled" } else { "not sampled" };
    let random = if parent.is_random() { ", random trace id" } else { "" };
    let mut table = Table::new(&[("", Left), ("", Left)]);
    table.row(["version", &format!("{:02x}", parent.version)]);
    table.row(["trace id", &parent.trace_id_hex()]);
    table.row(["parent id", &parent.parent_id_hex()]);
    table.row(["flags", &format!("{:02x} ({sampled}{random})", parent.flags)]);
    write!(anstream::stdout(), "valid traceparent\n{table}")?;
    Ok(Status::Done)
}
