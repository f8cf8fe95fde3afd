//! What an analysis has found, as `inspect --json` writes it.

use serde::Serialize;

use super::first_token::FirstToken;
use super::histograms::Histogram;
use super::loops::{ToolCallCounts, ToolLoop};
use super::soundness::Soundness;
use super::startup::Startup;
use super::usage::Usage;
use crate::Warning;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Answers {
    pub input: Input,
    pub headlines: Vec<Headline>,
    pub first_token: FirstToken,
    /// The longest first.
    pub startup: Vec<Startup>,
    pub histograms: Vec<Histogram>,
    pub usage: Usage,
    /// The version and date of the list prices, if any call was looked up in them.
    pub price_table: Option<String>,
    /// The longest first.
    pub tool_loops: Vec<ToolLoop>,
    pub tool_loop_count: u64,
    pub tool_calls: ToolCallCounts,
    pub soundness: Soundness,
    pub warnings: Vec<Warning>,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Input {
    pub spans: u64,
    pub traces: u64,
    pub data_points: u64,
    pub log_records: u64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Headline {
    /// The field that holds the figures.
    pub topic: &'static str,
    pub needs_attention: bool,
    pub title: String,
    pub detail: String,
}
