//! Writes processed requests, framed as the Collector's file exporter frames them.

use anyhow::Result;
use indicatif::DecimalBytes;
use spansieve::{Encoding, Report, Request};

use crate::output::Destination;
use crate::status::is_closed_pipe;
use crate::terminal::{STRONG, counted};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DataFormat {
    /// OTLP/JSON, one request a line
    Json,
    /// Protobuf, each request after its length in 4 big-endian bytes
    Proto,
}

impl DataFormat {
    pub fn encoding(self) -> Encoding {
        match self {
            Self::Json => Encoding::Json,
            Self::Proto => Encoding::Protobuf,
        }
    }
}

pub struct DataWriter {
    destination: Destination,
    /// An exit status or a report is owed, so the run goes on even if a pipe's reader, such as `head`, leaves.
    pub outlives_reader: bool,
    batches: u64,
    bytes: u64,
}

impl DataWriter {
    pub fn new(destination: Destination) -> Self {
        Self { destination, outlives_reader: false, batches: 0, bytes: 0 }
    }

    pub fn write(&mut self, batches: Vec<Request>) -> Result<()> {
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

    /// Puts the file in place, and returns a line that says so. A run that has lost data and has
    /// nothing to show does not put an empty file in place of an earlier result.
    pub fn finish(self, report: &Report, has_lost_data: bool) -> Result<String> {
        let read = counted(report.total("batches_accepted_total"), "batch", "batches");
        let name = self.destination.name.clone();
        if has_lost_data && self.batches == 0 {
            return Ok(format!("{STRONG}Read {read}, and wrote nothing to {name}{STRONG:#}"));
        }
        self.destination.commit()?;
        let (written, size) = (counted(self.batches as f64, "batch", "batches"), DecimalBytes(self.bytes));
        Ok(format!("{STRONG}Read {read}, and wrote {written} ({size}) to {name}{STRONG:#}"))
    }
}
