use std::time::Duration;

use super::policy::{self, TopPolicy};
use crate::config::{Node, Table};
use crate::processors::Setup;
use crate::{ConfigError, Warning};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
const FEWEST_REMEMBERED: usize = 100_000;

/// Options that tune the Collector's internals, and what we do in their place.
const NOT_NEEDED: [(&str, &str); 5] = [
    ("expected_new_traces_per_sec", "memory grows as traces arrive"),
    ("block_on_overflow", "when there is no room, the oldest trace is decided early"),
    ("drop_pending_traces_on_shutdown", "every waiting trace is decided at shutdown"),
    ("tail_storage", "waiting traces are held in memory"),
    ("num_shards", "one pipeline is one instance"),
];

pub struct Settings {
    pub decision_wait: Duration,
    pub wait_after_root: Option<Duration>,
    pub num_traces: usize,
    pub max_waiting_bytes: usize,
    pub max_trace_bytes: u32,
    pub remembered_decisions: usize,
    /// `sampling_strategy: span-ingest`.
    pub judges_batches: bool,
    pub first_match: bool,
    pub dry_run: bool,
    pub record_policy: bool,
    /// Whether a policy needs each model call counted once.
    pub counts_calls: bool,
}

impl Settings {
    pub fn read(node: &Node, setup: &mut Setup<'_>) -> Result<(Self, Vec<TopPolicy>), ConfigError> {
        node.table(|table| {
            let strategies = [("trace-complete", false), ("span-ingest", true)];
            let strategy = table.node("sampling_strategy").map(|node| node.choice("strategy", &strategies));
            let max_trace_bytes =
                table.optional::<u64>("maximum_trace_size_bytes")?.filter(|&bytes| bytes > 0);
            let mut settings = Self {
                decision_wait: decision_wait(table, setup)?,
                wait_after_root: table
                    .optional::<Duration>("decision_wait_after_root_received")?
                    .filter(|wait| !wait.is_zero()),
                num_traces: table.at_least("num_traces", 1, 50_000)?,
                max_waiting_bytes: table.at_least("max_waiting_bytes", 1, 256 << 20)?,
                max_trace_bytes: max_trace_bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(u32::MAX),
                remembered_decisions: table
                    .node("decision_cache")
                    .map_or(Ok(0), cache_size)?
                    .max(FEWEST_REMEMBERED),
                judges_batches: strategy.transpose()?.unwrap_or(false),
                first_match: table.or_default("sample_on_first_match")?,
                dry_run: table.or_default("dry_run")?,
                record_policy: table.or_default("record_policy")?,
                counts_calls: false,
            };
            for (key, instead) in NOT_NEEDED.into_iter().filter(|(key, _)| table.node(key).is_some()) {
                let note =
                    Warning::note("option_not_needed", key, format!("{key} has no effect here: {instead}"));
                setup.warnings.push(note);
            }
            let policies = policy::read_all(table.required("policies")?, &mut settings, setup)?;
            Ok((settings, policies))
        })
    }

    /// The setting that keeps policies from seeing whole traces, if one does.
    pub fn only_parts(&self) -> Option<&'static str> {
        let ingest = self.judges_batches.then_some("sampling_strategy: span-ingest");
        self.decision_wait.is_zero().then_some("decision_wait: 0s").or(ingest)
    }
}

fn decision_wait(table: &mut Table<'_>, setup: &mut Setup<'_>) -> Result<Duration, ConfigError> {
    let can_hold = setup.options.can_hold;
    let wait = match table.node("decision_wait") {
        None if can_hold => DEFAULT_WAIT,
        None => Duration::ZERO,
        Some(node) if can_hold || node.read::<Duration>()?.is_zero() => node.read()?,
        Some(node) => {
            return Err(node.error(
                "this host cannot send waiting spans at shutdown, so decision_wait must be 0s; to sample whole \
                 traces, run spansieve in an OpenTelemetry Collector",
            ));
        }
    };
    if wait.is_zero() {
        let message = "with decision_wait: 0s each batch is judged at once, so traces may come out partial";
        setup.warnings.push(Warning::note("partial_traces", setup.id, message));
    }
    Ok(wait)
}

fn cache_size(node: &Node) -> Result<usize, ConfigError> {
    node.table(|table| {
        let sampled: usize = table.or_default("sampled_cache_size")?;
        Ok(sampled.saturating_add(table.or_default("non_sampled_cache_size")?))
    })
}
