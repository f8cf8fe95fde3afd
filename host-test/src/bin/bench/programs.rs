//! The Go side: `peer` runs the Collector's processors in process, and `hostbench` runs whole hosts.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use spansieve::{Encoding, Request};
use tempfile::TempDir;

use crate::workload;

/// Our config, the stock processors' and an input, as files.
pub struct Job {
    folder: TempDir,
    /// The Go programs tell the encoding by it.
    extension: &'static str,
}

impl Job {
    pub fn new(ours: &str, stock: &str, input: &[Request]) -> Result<Self> {
        let is_json = input.iter().any(|request| request.encoding == Encoding::Json);
        let job = Self { folder: TempDir::new()?, extension: if is_json { "jsonl" } else { "binpb" } };
        fs::write(job.config("ours"), ours)?;
        fs::write(job.config("stock"), stock)?;
        let mut file = BufWriter::new(File::create(job.data("input"))?);
        for Request { payload, .. } in input {
            let length = u32::try_from(payload.len())?.to_be_bytes();
            let parts: [&[u8]; 2] = if is_json { [payload, b"\n"] } else { [&length, payload] };
            parts.iter().try_for_each(|part| file.write_all(part))?;
        }
        file.flush()?;
        Ok(job)
    }

    /// The peer's figures and its output.
    pub fn time_peer(&self, runs: usize) -> Result<(Value, Vec<Request>)> {
        let output = self.data("output");
        let mut peer = Command::new("dist/peer");
        let figures = self.run(peer.args(["bench", "-runs", &runs.to_string(), "-o"]).arg(&output))?;
        Ok((figures, workload::read(&output)?))
    }

    pub fn peer_memory(&self) -> Result<Value> {
        self.run(Command::new("dist/peer").arg("memory"))
    }

    /// `hostbench` lists the comparisons.
    pub fn time_host(&self, comparison: &str, runs: usize) -> Result<Value> {
        let mut hostbench = Command::new("dist/hostbench");
        self.run(hostbench.args([comparison, "-runs", &runs.to_string(), "-ours"]).arg(self.config("ours")))
    }

    fn run(&self, command: &mut Command) -> Result<Value> {
        command.arg("-c").arg(self.config("stock")).arg(self.data("input"));
        Ok(serde_json::from_slice(&output_of(command)?)?)
    }

    fn config(&self, side: &str) -> PathBuf {
        self.folder.path().join(side).with_extension("yaml")
    }

    fn data(&self, name: &str) -> PathBuf {
        self.folder.path().join(name).with_extension(self.extension)
    }
}

pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", output.status);
    Ok(output.stdout)
}

pub fn figure(figures: &Value, key: &str) -> Result<f64> {
    figures[key].as_f64().with_context(|| format!("no {key} in {figures}"))
}
