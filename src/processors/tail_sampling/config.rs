use std::time::Duration;

use crate::config::{Node, Table};
use crate::processors::{Access, Key, Setup};
use crate::{ConfigError, Warning};

const DEFAULT_LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);
const DEFAULT_WAIT_AFTER_ROOT: Duration = Duration::from_secs(30);
const DEFAULT_WAIT_AFTER_IDLE: Duration = Duration::from_secs(3 * 60);

/// Enough for vLLM's traces at 4,000 a second, when they have no root and so wait the idle time.
const DEFAULT_NUM_TRACES: usize = 1_000_000;
const DEFAULT_MAX_WAITING_BYTES: usize = 512 << 20;

const MIN_REMEMBERED: usize = 100_000;

/// Options that tune the Collector's internals, and what we do in their place.
const NOT_NEEDED: [(&str, &str); 5] = [
    ("expected_new_traces_per_sec", "memory grows as traces arrive"),
    ("block_on_overflow", "when there is no room, the trace that is due soonest is decided early"),
    ("drop_pending_traces_on_shutdown", "no waiting trace is discarded at shutdown"),
    ("tail_storage", "waiting traces are held in memory"),
    ("num_shards", "one pipeline is one instance"),
];

/// A trace is decided when the first of these runs out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DecisionWait {
    FirstSpan,
    Root,
    Idle,
}

pub struct SamplerConfig {
    decision_wait: Duration,
    wait_after_root: Option<Duration>,
    wait_after_idle: Option<Duration>,
    pub keep_together: Option<String>,
    pub num_traces: usize,
    pub max_waiting_bytes: usize,
    pub max_trace_bytes: u32,
    pub remembered_decisions: usize,
    /// `sampling_strategy: span-ingest`.
    pub decides_at_match: bool,
    pub first_match: bool,
    pub dry_run: bool,
    pub record_policy: bool,
}

impl DecisionWait {
    pub const ALL: [Self; 3] = [Self::FirstSpan, Self::Root, Self::Idle];

    pub fn key(self) -> &'static str {
        match self {
            Self::FirstSpan => "decision_wait",
            Self::Root => "decision_wait_after_root_received",
            Self::Idle => "decision_wait_after_idle",
        }
    }
}

impl SamplerConfig {
    /// All but the policies.
    pub fn read(table: &mut Table<'_>, setup: &mut Setup<'_>) -> Result<Self, ConfigError> {
        let strategies = [("trace-complete", false), ("span-ingest", true)];
        let strategy = table.node("sampling_strategy").map(|node| node.choice("strategy", &strategies));
        let max_trace_bytes = table.optional::<u64>("maximum_trace_size_bytes")?.filter(|&bytes| bytes > 0);
        // A config that sets `decision_wait` gets no other wait unasked, as in the Collector.
        let decision_wait = decision_wait(table, setup)?;
        let mut shorter_wait = |wait: DecisionWait, default| -> Result<_, ConfigError> {
            let given = table.optional::<Duration>(wait.key())?;
            Ok(given.or(decision_wait.is_none().then_some(default)).filter(|wait| !wait.is_zero()))
        };
        let wait_after_root = shorter_wait(DecisionWait::Root, DEFAULT_WAIT_AFTER_ROOT)?;
        let wait_after_idle = shorter_wait(DecisionWait::Idle, DEFAULT_WAIT_AFTER_IDLE)?;
        let longest = wait_after_root.max(wait_after_idle).unwrap_or_default().saturating_mul(2);
        let config = Self {
            decision_wait: decision_wait.unwrap_or(DEFAULT_LONGEST_WAIT.max(longest)),
            wait_after_root,
            wait_after_idle,
            keep_together: table.node("keep_together").map(|node| keep_together(node, setup)).transpose()?,
            num_traces: table.at_least("num_traces", 1, DEFAULT_NUM_TRACES)?,
            max_waiting_bytes: table.at_least("max_waiting_bytes", 1, DEFAULT_MAX_WAITING_BYTES)?,
            max_trace_bytes: max_trace_bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(u32::MAX),
            remembered_decisions: table.node("decision_cache").map_or(Ok(0), cache_size)?.max(MIN_REMEMBERED),
            decides_at_match: strategy.transpose()?.unwrap_or(false),
            first_match: table.or_default("sample_on_first_match")?,
            dry_run: table.or_default("dry_run")?,
            record_policy: table.or_default("record_policy")?,
        };
        for (key, instead) in NOT_NEEDED.into_iter().filter(|(key, _)| table.node(key).is_some()) {
            let message = format!("{key} has no effect here: {instead}");
            setup.warnings.push(Warning::note("option_not_needed", key, message));
        }
        Ok(config)
    }

    /// None if that wait is off.
    pub fn wait(&self, wait: DecisionWait) -> Option<Duration> {
        match wait {
            DecisionWait::FirstSpan => Some(self.decision_wait),
            DecisionWait::Root => self.wait_after_root,
            DecisionWait::Idle => self.wait_after_idle,
        }
    }

    /// Whether spans wait at all.
    pub fn holds_spans(&self) -> bool {
        !self.decision_wait.is_zero()
    }

    /// How long a conversation must have had no span to be idle.
    pub fn conversation_idle(&self) -> Duration {
        self.wait_after_idle.unwrap_or(Duration::MAX).min(self.decision_wait)
    }

    /// How long after its first span a turn may wait for its conversation. Without an idle time,
    /// `decision_wait` serves as that, and so cannot also be the bound.
    pub fn longest_turn_wait(&self) -> Option<Duration> {
        let bound = match self.wait_after_idle {
            Some(_) => self.decision_wait,
            None => self.decision_wait.max(DEFAULT_LONGEST_WAIT),
        };
        self.keep_together.as_ref().map(|_| bound)
    }

    /// The setting that keeps policies from seeing whole traces, if one does.
    pub fn only_parts(&self) -> Option<&'static str> {
        let ingest = self.decides_at_match.then_some("sampling_strategy: span-ingest");
        self.decision_wait.is_zero().then_some("decision_wait: 0s").or(ingest)
    }
}

fn decision_wait(table: &mut Table<'_>, setup: &mut Setup<'_>) -> Result<Option<Duration>, ConfigError> {
    let can_hold = setup.options.can_hold;
    let wait = match table.node(DecisionWait::FirstSpan.key()) {
        None if can_hold => return Ok(None),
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
        let message = "with decision_wait: 0s each batch is decided at once, so traces may come out partial";
        setup.warnings.push(Warning::note("partial_traces", setup.id, message));
    }
    Ok(Some(wait))
}

fn keep_together(node: &Node, setup: &mut Setup<'_>) -> Result<String, ConfigError> {
    let key = node.text().ok().filter(|key| !key.trim().is_empty() && node.read::<bool>().is_err());
    let key = key.ok_or_else(|| node.expected("the key of one attribute, such as gen_ai.conversation.id"))?;
    setup.uses(node, Access::Reads, Key::Named(key.to_owned()));
    Ok(key.to_owned())
}

fn cache_size(node: &Node) -> Result<usize, ConfigError> {
    node.table(|table| {
        let sampled: usize = table.or_default("sampled_cache_size")?;
        Ok(sampled.saturating_add(table.or_default("non_sampled_cache_size")?))
    })
}
