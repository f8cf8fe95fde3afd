//! What `spansieve check` finds in the config, with the open input as its sample.

use serde::Serialize;

use super::config::PageConfig;
use super::input::KeptInput;
use crate::{ConfigError, Finding, Options, Warning};

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ConfigFinding {
    /// 0 for a finding about the config as a whole.
    line: u32,
    column: u32,
    warning: Warning,
}

pub fn of(config: &PageConfig, host: &Options, input: &KeptInput) -> Result<Vec<ConfigFinding>, ConfigError> {
    let mut check = crate::check(&config.text, &config.options(host))?;
    for request in &input.requests {
        // Only a signal that has no pipeline is refused, and the trial warns of that.
        check.feed(request.signal, request.encoding, &request.payload).ok();
    }
    let shown = |Finding { line, column, warning, .. }| ConfigFinding { line, column, warning };
    Ok(check.finish().into_iter().map(shown).collect())
}
