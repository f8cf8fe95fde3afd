//! Spreads the traces of one batch over the time that it took to fill.
//!
//! They all fall due at one moment. But a batch may hold a minute of traffic, or a whole file, and should get the
//! budget of all that time.

use std::time::Duration;

use crate::Timestamp;
use crate::otlp::{Groups, Span};

#[derive(Default)]
pub struct Pace {
    /// When the latest batch came, how long it took to fill, and how many spans it had.
    arrival: Timestamp,
    period: Duration,
    spans: u64,
    /// No other batch bounds its period.
    is_only_batch: bool,
    /// It lags behind the real time by at most the period.
    time: Timestamp,
}

impl Pace {
    pub fn arrive(&mut self, batch: &Groups<'_, Span<'_>>, now: Timestamp) {
        let senders = batch.resources.iter().flat_map(|group| &group.scopes);
        let period = senders.map(|scoped| period_of(&scoped.items)).max().unwrap_or_default();
        self.is_only_batch = self.spans == 0;
        self.period = if self.is_only_batch { period } else { period.min(now.since(self.arrival)) };
        (self.arrival, self.spans) = (now, batch.count());
    }

    /// The time at which to charge these spans, which have fallen due.
    pub fn charge(&mut self, spans: u32, due: Timestamp) -> Timestamp {
        // Until it has waited, a first batch may be one of many, with spans that only end at odd times.
        let period = if self.is_only_batch && due <= self.arrival { Duration::ZERO } else { self.period };
        let nanos = period.as_nanos() as u64;
        let earliest = Timestamp(due.0.saturating_sub(nanos));
        let step = Duration::from_nanos((nanos / self.spans.max(1)).saturating_mul(spans.into()));
        self.time = (self.time.max(earliest) + step).min(due);
        self.time
    }
}

/// A span is exported when it ends. Quartiles leave wild timestamps out.
fn period_of(spans: &[Span<'_>]) -> Duration {
    let mut ends: Vec<_> = spans.iter().map(|span| span.end_time).filter(|end| end.is_known()).collect();
    ends.sort_unstable();
    let middle_half =
        ends.get(ends.len() / 4..ends.len() - ends.len() / 4).filter(|half| half.len() < ends.len());
    match middle_half {
        Some([first, .., last]) => last.since(*first).saturating_mul(2),
        _ => Duration::ZERO,
    }
}
