//! Notices a probabilistic sampler that keeps nothing, or that cannot sample what it is sent.

use std::collections::BTreeSet;

use crate::probability::Randomness;
use crate::report::Counters;
use crate::wording::{counted, quoted, rounded};
use crate::{Signal, Warning};

/// With this many matches expected, chance alone gives none once in 22,000 times.
pub const ENOUGH_EXPECTED: f64 = 10.0;

/// `hash_seed` mode keeps nothing below one bucket in 16,384.
const MIN_PERCENT: f64 = 100.0 / 16384.0;

/// Enough to expect ten at the least percentage.
const MAX_TRACES: usize = 170_000;

/// Why an item cannot be sampled at the configured rate.
#[derive(Clone, Copy, PartialEq)]
pub enum SamplingError {
    NoTraceId,
    Unreadable,
    Inconsistent,
}

pub struct SignalStats {
    id: String,
    signal: Signal,
    percent: f64,
    seen: u64,
    kept: u64,
    /// One trace's spans share a decision, so it is traces that count. Kept only until something is.
    traces: BTreeSet<Randomness>,
    problems: u64,
    last_problem: Option<SamplingError>,
}

impl SignalStats {
    pub fn new(id: &str, signal: Signal, percent: f32) -> Self {
        let (id, percent) = (id.to_owned(), percent.into());
        Self {
            id,
            signal,
            percent,
            seen: 0,
            kept: 0,
            traces: BTreeSet::new(),
            problems: 0,
            last_problem: None,
        }
    }

    /// Returns `kept`.
    pub fn note(
        &mut self,
        randomness: Option<Randomness>,
        problem: Option<SamplingError>,
        kept: bool,
    ) -> bool {
        self.seen += 1;
        self.kept += u64::from(kept);
        self.problems += u64::from(problem.is_some());
        self.last_problem = problem.or(self.last_problem);
        if kept {
            self.traces.clear();
        } else if self.kept == 0 && self.traces.len() < MAX_TRACES {
            self.traces.extend(randomness);
        }
        kept
    }

    /// The sampler is its own one policy, so that one alert covers both kinds of sampler.
    pub fn count(signals: [&Self; 2], counters: &mut Counters<'_>) {
        let labels = &[("policy", signals[0].id.as_str())];
        let sum = |figure: fn(&Self) -> u64| signals.into_iter().map(figure).sum();
        counters.add("policy_evaluated_total", labels, sum(|stats| stats.seen));
        counters.add("policy_matched_total", labels, sum(|stats| stats.kept));
        counters.add("sampler_errors_total", &[], sum(|stats| stats.problems));
    }

    pub fn diagnose(&self, fail_closed: Option<bool>, warnings: &mut Vec<Warning>) {
        let (name, item) = (quoted(&self.id), self.signal.item());
        if let Some((cause, evidence, help)) =
            self.why_nothing(fail_closed).filter(|_| self.kept == 0 && self.seen > 0)
        {
            let message = format!("sampler {name} kept 0 of {}", counted(self.seen, item));
            warnings.push(
                Warning::new("zero_kept", &self.id, &message).cause(cause).evidence(evidence).help(help),
            );
            warnings.push(Warning::new("nothing_kept", &self.id, message));
        }
        if let Some((cause, evidence, help)) = self.last_problem.map(describe) {
            let fate = match fail_closed {
                Some(true) => "dropped them (fail_closed: true)",
                Some(false) => "kept them all (fail_closed: false)",
                None => "kept its percentage of them by a hash of its own",
            };
            let message = format!(
                "sampler {name} could not sample {} consistently, and {fate}",
                counted(self.problems, item)
            );
            warnings.push(
                Warning::new("cannot_sample", &self.id, message)
                    .cause(cause)
                    .evidence(evidence)
                    .help(help)
                    .past_events(self.problems),
            );
        }
    }

    fn why_nothing(&self, fail_closed: Option<bool>) -> Option<(&'static str, String, &'static str)> {
        let expected = self.traces.len() as f64 * self.percent / 100.0;
        if self.percent < MIN_PERCENT && self.traces.iter().eq([&Randomness::HIGHEST]) {
            let evidence = format!("sampling_percentage is {}", rounded(self.percent));
            Some((
                "no_budget",
                evidence,
                "raise it: 10 means one trace in ten, and hash_seed mode needs 0.0062 or more",
            ))
        } else if let Some((_, evidence, help)) = self
            .last_problem
            .filter(|_| self.problems == self.seen && fail_closed == Some(true))
            .map(describe)
        {
            Some(("vetoed", evidence.to_owned(), help))
        } else {
            let evidence = format!(
                "at {}%, about {expected:.0} traces were expected, so the ids are not random",
                rounded(self.percent)
            );
            (expected >= ENOUGH_EXPECTED).then_some((
                "no_such_value",
                evidence,
                "give traces random ids, and check sampling.priority",
            ))
        }
    }
}

/// Cause, evidence and help.
fn describe(problem: SamplingError) -> (&'static str, &'static str, &'static str) {
    match problem {
        SamplingError::NoTraceId => (
            "no_trace_id",
            "they have no trace id",
            "for logs, set from_attribute; without fail_closed, each is sampled by itself",
        ),
        SamplingError::Unreadable => (
            "bad_trace_state",
            "their tracestate is not valid",
            "fix the sender: a span with such a tracestate cannot carry its weight",
        ),
        SamplingError::Inconsistent => (
            "inconsistent",
            "they carry a threshold by which they would not have been kept",
            "check that the earlier sampler writes ot=rv, or that trace ids are random",
        ),
    }
}
