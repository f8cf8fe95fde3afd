//! What `inspect` and `listen` ask of an inspection, and how they print its answers.

mod figures;
mod tables;

use std::io::Write;

use anyhow::Result;
use spansieve::inspect::{Findings, Inspection};

use crate::config::Config;
use crate::status::BadUsage;
use crate::summary;
use crate::terminal::{STRONG, warning_text};

#[derive(clap::Args)]
pub struct FindingsArgs {
    /// Write all findings as JSON, instead of tables
    #[arg(long)]
    json: bool,
    /// A first token is slow if it took longer than this
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    slow: f64,
    /// Also show usage and cost by this attribute, which a call may inherit from an ancestor; may be repeated
    #[arg(long, value_name = "KEY")]
    by: Vec<String>,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("give seconds, such as 0.5")
}

impl FindingsArgs {
    pub fn inspection(&self, config: &Config) -> Result<Inspection> {
        let mut inspection = Inspection::new(config.given_text(), &config.options(), self.slow)
            .map_err(|error| config.error(error))?;
        for key in &self.by {
            inspection.group_by(key).map_err(|error| BadUsage(format!("--by: {error}")))?;
        }
        Ok(inspection)
    }

    pub fn print(&self, findings: &Findings, config: &Config) -> Result<()> {
        let mut out = anstream::stdout().lock();
        if self.json {
            return Ok(writeln!(out, "{}", findings.json)?);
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
        Ok(())
    }
}
