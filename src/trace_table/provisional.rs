//! Holds back a finding about a call, such as "it has no price", which a later span may still correct.

use std::collections::VecDeque;
use std::time::Duration;

use super::call::CallId;
use crate::Timestamp;

/// SDKs export every five seconds, so the other spans of a call have come by then.
pub const USUAL_DELAY: Duration = Duration::from_secs(30);

/// Past this many, the oldest are due at once.
const MAX_FINDINGS: usize = 100_000;

pub struct Provisional<T> {
    queue: VecDeque<(Timestamp, Option<CallId>, T)>,
    delay: Duration,
}

impl<T> Provisional<T> {
    pub fn new(delay: Duration) -> Self {
        Self { queue: VecDeque::new(), delay }
    }

    pub fn push(&mut self, call: Option<CallId>, finding: T, now: Timestamp) {
        self.queue.push_back((now + self.delay, call, finding));
    }

    pub fn pop_due(&mut self, now: Timestamp, draining: bool) -> Option<(Option<CallId>, T)> {
        let is_full = self.queue.len() > MAX_FINDINGS;
        let (_, call, finding) = self.queue.pop_front_if(|(due, ..)| draining || is_full || *due <= now)?;
        Some((call, finding))
    }
}
