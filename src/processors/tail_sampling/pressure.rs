//! What waiting has cost: traces that could not wait their time, and spans that came after it.

use std::time::Duration;

use super::settings::Settings;
use super::verdict::Fate;
use crate::Warning;
use crate::report::Counters;
use crate::wording::{counted, rounded};

#[derive(Clone, Copy)]
pub enum Limit {
    Traces,
    Bytes,
}

#[derive(Default)]
pub struct Pressure {
    early: u64,
    /// The limit that was last reached, and how long its trace had waited.
    last_early: Option<(Limit, Duration)>,
    late: u64,
    /// Kept, though the rest of their trace was not.
    late_alone: u64,
    longest_delay: Duration,
    pub too_large: u64,
    pub forgotten: u64,
}

impl Pressure {
    pub fn decided_early(&mut self, limit: Limit, waited: Duration) {
        self.early += 1;
        self.last_early = Some((limit, waited));
    }

    /// `delay` is from the first span of the trace.
    pub fn late(&mut self, delay: Duration, trace: Fate, span: Fate) {
        self.late += 1;
        self.late_alone += u64::from(trace != Fate::Kept && span == Fate::Kept);
        self.longest_delay = self.longest_delay.max(delay);
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        counters.add("traces_decided_early_total", &[], self.early);
        counters.add("traces_too_large_total", &[], self.too_large);
        counters.add("traces_forgotten_total", &[], self.forgotten);
        counters.add("spans_late_total", &[], self.late);
        counters.add("spans_late_kept_alone_total", &[], self.late_alone);
    }

    pub fn diagnose(&self, id: &str, settings: &Settings, warnings: &mut Vec<Warning>) {
        warnings.extend(self.early_warning(id, settings));
        warnings.extend((self.late > 0).then(|| self.late_warning(id, settings)));
        if self.too_large > 0 {
            let (traces, limit) = (counted(self.too_large, "trace"), settings.max_trace_bytes);
            let message =
                format!("{traces} grew past maximum_trace_size_bytes ({limit}) and got dropped unjudged");
            let help = "raise the limit, or remove prompts before sampling with genai_redact";
            warnings
                .push(Warning::new("trace_too_large", id, message).help(help).past_events(self.too_large));
        }
    }

    fn early_warning(&self, id: &str, settings: &Settings) -> Option<Warning> {
        let (limit, waited) = self.last_early?;
        let (key, value) = match limit {
            Limit::Traces => ("num_traces", settings.num_traces),
            Limit::Bytes => ("max_waiting_bytes", settings.max_waiting_bytes),
        };
        let (waited, wait) = (waited.as_secs_f64(), settings.decision_wait.as_secs_f64());
        let help = match value as f64 * wait / waited {
            needed if needed.is_finite() => {
                format!("raise {key} to about {:.0}, or shorten decision_wait", needed.ceil())
            }
            _ => format!("raise {key}, or shorten decision_wait"),
        };
        let message = format!(
            "{} had to be decided early, at the limit of {key}: {value}",
            counted(self.early, "trace")
        );
        let evidence = format!(
            "the last had waited {}s of {}s, and was judged on what had come",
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

    fn late_warning(&self, id: &str, settings: &Settings) -> Warning {
        let followed = self.late - self.late_alone;
        let better = self.longest_delay.as_secs() + 1;
        let help = match settings.wait_after_root {
            _ if self.longest_delay >= settings.decision_wait => {
                format!("decision_wait: {better}s would have judged these traces whole")
            }
            Some(_) => {
                format!("decision_wait_after_root_received: {better}s would have judged these traces whole")
            }
            None => "decision_wait is long enough; their traces were decided early, at a limit or a drain"
                .to_owned(),
        };
        Warning::new("late_spans", id, format!("{} came after the trace was decided", counted(self.late, "span")))
            .evidence(format!(
                "{followed} followed the trace and {} earned a keep alone; the latest came {}s after the first span",
                self.late_alone,
                rounded(self.longest_delay.as_secs_f64()),
            ))
            .help(help)
            .past_events(self.late)
    }
}
