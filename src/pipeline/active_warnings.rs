//! Turns the active warnings into news: what is new, what is due again, and what has cleared.

use std::collections::BTreeMap;
use std::time::Duration;

use super::clock::Clock;
use super::counts::PipelineCounts;
use crate::{Severity, Timestamp, Warning};

const REVIEW_EVERY: Duration = Duration::from_secs(1);
const REVIEW_EVERY_ITEMS: u64 = 1000;

/// A new stream is reviewed at every batch, since that is when someone is watching the log.
const FIRST_BATCHES: u64 = 256;

const FIRST_REPEAT: Duration = Duration::from_secs(5 * 60);
const MAX_REPEAT_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// On a live stream, a warning about past events clears when there has been no new one for this long.
const QUIET_TIME: Duration = Duration::from_secs(10 * 60);

#[derive(Default)]
pub struct ActiveWarnings {
    /// By code and subject.
    announced: BTreeMap<(String, String), Announced>,
    /// When each warning about past events reached its present total.
    events: BTreeMap<((String, String), u64), Timestamp>,
    next_review: Timestamp,
    received_at_review: u64,
    failed_at_review: u64,
}

struct Announced {
    severity: Severity,
    cause: String,
    headline: String,
    at: Timestamp,
    repeat_after: Duration,
}

fn key_of(warning: &Warning) -> (String, String) {
    (warning.code.clone(), warning.subject.clone())
}

impl ActiveWarnings {
    /// A diagnosis can cost more than a small batch, so it is not made at every call.
    pub fn is_due(&self, now: Timestamp, counts: &PipelineCounts) -> bool {
        now >= self.next_review
            || counts.accepted <= FIRST_BATCHES
            || counts.received() >= self.received_at_review + REVIEW_EVERY_ITEMS
            || counts.failed() > self.failed_at_review
    }

    /// Leaves out the warnings about events that have stopped. A replay keeps them, since its reader sees
    /// only the end.
    pub fn without_quiet(&self, mut warnings: Vec<Warning>, clock: &Clock) -> Vec<Warning> {
        warnings.retain_mut(|warning| {
            let Some(total) = warning.events.take().filter(|_| clock.is_live()) else { return true };
            self.last_event(warning, total).is_none_or(|at| clock.now().since(at) < QUIET_TIME)
        });
        warnings
    }

    /// When the warning's total reached `total`, if it had at the last review.
    fn last_event(&self, warning: &Warning, total: u64) -> Option<Timestamp> {
        self.events.get(&(key_of(warning), total)).copied()
    }

    pub fn review(&mut self, found: Vec<Warning>, clock: &Clock, counts: &PipelineCounts) -> Vec<Warning> {
        let now = clock.now();
        let events = found.iter().filter_map(|warning| {
            let total = warning.events?;
            Some(((key_of(warning), total), self.last_event(warning, total).unwrap_or(now)))
        });
        self.events = events.collect();
        let active = self.without_quiet(found, clock);
        self.next_review = now + REVIEW_EVERY;
        (self.received_at_review, self.failed_at_review) = (counts.received(), counts.failed());

        let mut before = std::mem::take(&mut self.announced);
        let mut news = Vec::new();
        for warning in active {
            let key = key_of(&warning);
            if self.announced.contains_key(&key) {
                continue;
            }
            let same = before
                .remove(&key)
                .filter(|old| old.severity == warning.severity && old.cause == warning.cause);
            let repeat_after = match same {
                Some(old) if old.severity == Severity::Note || now < old.at + old.repeat_after => {
                    self.announced.insert(key, old);
                    continue;
                }
                Some(old) => MAX_REPEAT_INTERVAL.min(old.repeat_after * 2),
                None => FIRST_REPEAT,
            };
            let headline = warning.message.lines().next().unwrap_or_default().to_owned();
            let (severity, cause) = (warning.severity, warning.cause.clone());
            self.announced.insert(key, Announced { severity, cause, headline, at: now, repeat_after });
            news.push(warning);
        }
        for ((code, subject), old) in before.into_iter().filter(|(_, old)| old.severity == Severity::Warning)
        {
            let message = format!("this no longer holds: {}", old.headline);
            news.push(Warning {
                severity: Severity::Cleared,
                cause: old.cause,
                ..Warning::new(code, subject, message)
            });
        }
        news
    }
}
