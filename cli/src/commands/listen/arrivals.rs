//! What has arrived: its counts, and for the inspector the latest requests themselves.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use spansieve::{Request, Signal};

use crate::terminal::counted;

pub const MAX_KEPT_BYTES: usize = 128 << 20;

/// What it takes to keep even an empty request.
const OVERHEAD_BYTES: usize = 128;

pub type SharedArrivals = Arc<Mutex<Arrivals>>;

pub struct Arrivals {
    pub counts: ArrivalCounts,
    /// None if there is no inspector.
    kept: Option<VecDeque<Arc<Request>>>,
    kept_bytes: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ArrivalCounts {
    pub requests: u64,
    pub spans: u64,
    pub data_points: u64,
    pub log_records: u64,
    pub refused: u64,
    /// The oldest requests, which the inspector no longer has.
    pub left_out: u64,
}

/// A panic under the lock leaves what it guards usable here.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Arrivals {
    pub fn new(keeps_requests: bool) -> Self {
        Self { counts: ArrivalCounts::default(), kept: keeps_requests.then(VecDeque::new), kept_bytes: 0 }
    }

    pub fn add(&mut self, mut request: Request, items: u64) {
        self.counts.requests += 1;
        *match request.signal {
            Signal::Traces => &mut self.counts.spans,
            Signal::Metrics => &mut self.counts.data_points,
            Signal::Logs => &mut self.counts.log_records,
        } += items;

        let Some(kept) = &mut self.kept else { return };
        request.payload.shrink_to_fit();
        self.kept_bytes += request.payload.len() + OVERHEAD_BYTES;
        kept.push_back(Arc::new(request));
        while self.kept_bytes > MAX_KEPT_BYTES
            && let Some(oldest) = kept.pop_front()
        {
            self.kept_bytes -= oldest.payload.len() + OVERHEAD_BYTES;
            self.counts.left_out += 1;
        }
    }

    pub fn kept(&self) -> Vec<Arc<Request>> {
        self.kept.iter().flatten().cloned().collect()
    }
}

impl fmt::Display for ArrivalCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |count: u64, noun: &str| counted(count as f64, noun, &format!("{noun}s"));
        let [spans, points, logs] = [
            shown(self.spans, "span"),
            shown(self.data_points, "data point"),
            shown(self.log_records, "log record"),
        ];
        write!(f, "Received {spans}, {points} and {logs}")?;
        if self.refused > 0 {
            write!(f, "; refused {}", shown(self.refused, "request"))?;
        }
        if self.left_out > 0 {
            let (left_out, limit) = (shown(self.left_out, "request"), MAX_KEPT_BYTES >> 20);
            write!(f, "; the inspector holds {limit} MiB, and has left out the oldest {left_out}")?;
        }
        Ok(())
    }
}
