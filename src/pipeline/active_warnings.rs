//! Turns the warnings that stand into news: what is new, what is due again, and what has cleared.

use std::collections::BTreeMap;
use std::time::Duration;

use super::books::Books;
use crate::{Severity, Timestamp, Warning};

const REVIEW_EVERY: Duration = Duration::from_secs(1);
const REVIEW_EVERY_ITEMS: u64 = 1000;

/// A new stream is reviewed at every batch, since that is when someone is watching the log.
const FIRST_BATCHES: u64 = 256;

const FIRST_REPEAT: Duration = Duration::from_secs(5 * 60);
const RAREST_REPEAT: Duration = Duration::from_secs(60 * 60);

#[derive(Default)]
pub struct Board {
    /// By code and subject.
    posted: BTreeMap<(String, String), Posted>,
    next_review: Timestamp,
    received_at_review: u64,
    failed_at_review: u64,
}

struct Posted {
    severity: Severity,
    cause: String,
    headline: String,
    at: Timestamp,
    repeat_after: Duration,
}

impl Board {
    /// A diagnosis can cost more than a small batch, so it is not made at every call.
    pub fn is_due(&self, now: Timestamp, books: &Books) -> bool {
        now >= self.next_review
            || books.accepted <= FIRST_BATCHES
            || books.received() >= self.received_at_review + REVIEW_EVERY_ITEMS
            || books.failed() > self.failed_at_review
    }

    pub fn review(&mut self, standing: Vec<Warning>, now: Timestamp, books: &Books) -> Vec<Warning> {
        self.next_review = now + REVIEW_EVERY;
        (self.received_at_review, self.failed_at_review) = (books.received(), books.failed());

        let mut before = std::mem::take(&mut self.posted);
        let mut news = Vec::new();
        for warning in standing {
            let key = (warning.code.clone(), warning.subject.clone());
            if self.posted.contains_key(&key) {
                continue;
            }
            let same = before
                .remove(&key)
                .filter(|old| old.severity == warning.severity && old.cause == warning.cause);
            let repeat_after = match same {
                Some(old) if old.severity == Severity::Note || now < old.at + old.repeat_after => {
                    self.posted.insert(key, old);
                    continue;
                }
                Some(old) => RAREST_REPEAT.min(old.repeat_after * 2),
                None => FIRST_REPEAT,
            };
            let headline = warning.message.lines().next().unwrap_or_default().to_owned();
            let (severity, cause) = (warning.severity, warning.cause.clone());
            self.posted.insert(key, Posted { severity, cause, headline, at: now, repeat_after });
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
