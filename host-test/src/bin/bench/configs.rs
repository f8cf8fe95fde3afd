//! The configs that are measured.

use anyhow::{Context, Result};

/// It keeps a fifth of the vLLM recording's requests.
pub const LATENCY_POLICY: &str = "policies: [{name: slow, type: latency, latency: {threshold_ms: 10000}}]";

/// Both sides hash trace ids alike, so they keep the same fifth.
pub const CHANCE_POLICY: &str =
    "policies: [{name: fifth, type: probabilistic, probabilistic: {sampling_percentage: 20}}]";

pub const STOCK_AGENTS: &str = include_str!("stock-agents.yaml");

/// A config that changes nothing.
pub const PASS_THROUGH: &str = "processors: {genai_redact: {mode: keep}}";

/// The same for the Collector, which wants a processor.
pub const STOCK_PASS_THROUGH: &str = "processors: {batch: {}}";

pub fn rename() -> Result<String> {
    let example =
        std::fs::read_to_string("examples/configs/vllm.yaml").context("run this in the repository")?;
    Ok(example.split_once("  tail_sampling:").context("vllm.yaml has no sampler")?.0.to_owned())
}

/// The processors that we ship before the sampler.
pub fn production(metrics: &str) -> String {
    format!("processors:\n  genai:\n  genai_cost:\n  genai_redact:\n  genai_metrics: {{{metrics}}}\n")
}

pub fn with_sampler(config: &str, limits: &str, policies: &str) -> String {
    format!("{config}  tail_sampling: {{{limits}, {policies}}}\n")
}

pub fn tail(limits: &str) -> Result<String> {
    Ok(with_sampler(&rename()?, limits, LATENCY_POLICY))
}

/// A stock config as we run it: without the redaction that the Collector would not do.
pub fn unredacted(stock: &str) -> String {
    format!("{stock}  genai_redact: {{mode: keep}}\n")
}

/// Room for every trace, or the Collector would drop some unjudged, which is less work.
pub fn hold_all(spans: usize) -> String {
    format!("decision_wait: 30s, num_traces: {}", spans + 1)
}
