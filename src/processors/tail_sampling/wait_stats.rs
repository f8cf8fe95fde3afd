//! What waiting has cost: traces that could not wait their time, and spans that came after it.

use std::time::Duration;

use super::config::{DecisionWait, SamplerConfig};
use super::trace::ArrivalTimes;
use crate::report::Counters;
use crate::wording::{counted, rounded};
use crate::{Timestamp, Warning};

#[derive(Clone, Copy)]
pub enum Limit {
    Traces,
    Bytes,
}

impl Limit {
    /// Advises no more than one instance can hold. WebAssembly has 4 GiB, and a Collector's `memory_limiter`
    /// needs twice what waits and 1 GiB besides.
    fn help(self, key: &str, value: f64, needed: f64) -> String {
        const MIB: f64 = (1 << 20) as f64;
        let (most, bytes_each) = match self {
            Self::Traces => (4e6, 256.0),
            Self::Bytes => (1024.0 * MIB, 1.0),
        };
        let memory_mib = (2.0 * needed * bytes_each / MIB + 1024.0).ceil();
        if !needed.is_finite() {
            format!("raise {key}, or shorten the waits")
        } else if needed > most {
            let replicas = (needed / value).ceil();
            format!(
                "one instance cannot hold all that would wait: shorten the waits, remove prompts before \
                 sampling, or balance the traces over about {replicas} times as many replicas"
            )
        } else if memory_mib > 2048.0 {
            format!(
                "raise {key} to about {needed} and the host's memory limit to {memory_mib} MiB, or shorten the waits"
            )
        } else {
            format!("raise {key} to about {needed}, or shorten the waits")
        }
    }
}

#[derive(Default)]
pub struct WaitStats {
    early: u64,
    /// The limit that was last reached, how long its trace had waited, and how long it should have.
    last_early: Option<(Limit, Duration, Duration)>,
    /// Traces that were discarded before all their spans had come.
    pub cut: u64,
    late: u64,
    /// Kept, though the rest of their trace was not.
    late_alone: u64,
    /// For each wait that has been too short, the longest that it had been running when a span came.
    needed: [Option<Duration>; 3],
    pub too_large: u64,
    pub forgotten: u64,
}

impl WaitStats {
    pub fn decided_early(&mut self, traces: u64, limit: Limit, waited: Duration, of: Duration) {
        self.early += traces;
        self.last_early = Some((limit, waited, of));
    }

    pub fn late_span(
        &mut self,
        is_kept_alone: bool,
        arrivals: &ArrivalTimes,
        config: &SamplerConfig,
        now: Timestamp,
    ) {
        self.late += 1;
        self.late_alone += u64::from(is_kept_alone);
        for (wait, needed) in DecisionWait::ALL.into_iter().zip(&mut self.needed) {
            let too_long = |elapsed: &Duration| config.wait(wait).is_some_and(|limit| *elapsed >= limit);
            *needed = (*needed).max(arrivals.elapsed(wait, now).filter(too_long));
        }
    }

    /// The settings that would have kept every trace whole, in seconds.
    fn better_waits(&self) -> impl Iterator<Item = (&'static str, u64)> {
        DecisionWait::ALL
            .into_iter()
            .zip(self.needed)
            .filter_map(|(wait, needed)| Some((wait.key(), needed?.as_secs() + 1)))
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        counters.add("traces_decided_early_total", &[], self.early);
        counters.add("traces_too_large_total", &[], self.too_large);
        counters.add("traces_forgotten_total", &[], self.forgotten);
        counters.add("traces_cut_total", &[], self.cut);
        counters.add("spans_late_total", &[], self.late);
        counters.add("spans_late_kept_alone_total", &[], self.late_alone);
        for (key, seconds) in self.better_waits() {
            counters.add("sampler_wait_needed_seconds", &[("wait", key)], seconds);
        }
    }

    pub fn diagnose(&self, id: &str, config: &SamplerConfig, warnings: &mut Vec<Warning>) {
        warnings.extend(self.early_warning(id, config));
        warnings.extend((self.late > 0).then(|| self.late_warning(id, config)));
        if self.too_large > 0 {
            let (traces, limit) = (counted(self.too_large, "trace"), config.max_trace_bytes);
            let message = format!(
                "{traces} grew past maximum_trace_size_bytes ({limit}) and got dropped, whatever the policies say"
            );
            let help = "raise the limit, or remove prompts before sampling with genai_redact";
            warnings
                .push(Warning::new("trace_too_large", id, message).help(help).past_events(self.too_large));
        }
    }

    fn early_warning(&self, id: &str, config: &SamplerConfig) -> Option<Warning> {
        let (limit, waited, wait) = self.last_early.filter(|_| self.early > 0)?;
        let (key, value) = match limit {
            Limit::Traces => ("num_traces", config.num_traces),
            Limit::Bytes => ("max_waiting_bytes", config.max_waiting_bytes),
        };
        let (waited, wait) = (waited.as_secs_f64(), wait.as_secs_f64());
        let help = limit.help(key, value as f64, (value as f64 * wait / waited).ceil());
        let message = format!(
            "{} had to be decided early, at the limit of {key}: {value}",
            counted(self.early, "trace")
        );
        let evidence = format!(
            "the last had waited {}s of {}s, and was decided on the spans that had come",
            rounded(waited),
            rounded(wait)
        );
        Some(
            Warning::new("decided_early", id, message)
                .cause(key)
                .evidence(evidence)
                .help(help)
                .past_events(self.early),
        )
    }

    fn late_warning(&self, id: &str, config: &SamplerConfig) -> Warning {
        let better: Vec<_> = self.better_waits().map(|(key, seconds)| format!("{key}: {seconds}s")).collect();
        let help = match better.join(" and ") {
            none if none.is_empty() => {
                "the waits are long enough; these traces were decided early, at a limit or a drain".to_owned()
            }
            better if config.wait(DecisionWait::Root).or(config.wait(DecisionWait::Idle)).is_some() => {
                format!("{better} would have kept these traces whole")
            }
            better => format!(
                "{better} would have kept these traces whole; without decision_wait, a trace waits for its root span"
            ),
        };
        let cut =
            if self.cut > 0 { format!(", which cut {}", counted(self.cut, "trace")) } else { String::new() };
        let message = format!("{} came after the trace was decided{cut}", counted(self.late, "span"));
        let evidence = format!(
            "{} got their trace's decision, and {} matched a policy alone and were kept",
            self.late - self.late_alone,
            self.late_alone,
        );
        Warning::new("late_spans", id, message).evidence(evidence).help(help).past_events(self.late)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_names_only_a_limit_that_fits() {
        let help = |needed: f64| Limit::Bytes.help("max_waiting_bytes", 3e8, needed);
        assert_eq!(help(5e8), "raise max_waiting_bytes to about 500000000, or shorten the waits");
        assert!(help(1e9).contains("memory limit to 2932 MiB"));
        assert!(help(2.4e9).contains("about 8 times as many replicas") && !help(2.4e9).contains("raise"));
    }
}
