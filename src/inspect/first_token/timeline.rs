//! Counts over time, in periods that widen so that their number stays small.

use std::collections::BTreeMap;

use super::Counts;
use crate::Timestamp;

const MAX_PERIODS: u64 = 72;

/// Seconds that read well on a clock. Each divides the next, so widening is exact.
const WIDTHS: [u64; 11] = [1, 5, 10, 30, 60, 300, 600, 1800, 3600, 21_600, 86_400];

pub struct Timeline {
    width: u64,
    by_start: BTreeMap<u64, Counts>,
}

#[derive(serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Period {
    start: u64,
    end: u64,
    #[serde(flatten)]
    counts: Counts,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { width: 1, by_start: BTreeMap::new() }
    }
}

impl Timeline {
    pub fn add(&mut self, time: Timestamp, counts: Counts) {
        if time.is_known() {
            self.add_at(time.since(Timestamp(0)).as_secs(), counts);
        }
        while self.seconds_covered() >= self.width * MAX_PERIODS {
            self.width = WIDTHS.into_iter().find(|&width| width > self.width).unwrap_or(self.width * 2);
            for (start, counts) in std::mem::take(&mut self.by_start) {
                self.add_at(start, counts);
            }
        }
    }

    /// Those in which a request started.
    pub fn periods(&self) -> Vec<Period> {
        self.by_start
            .iter()
            .map(|(&start, &counts)| Period { start, end: start + self.width, counts })
            .collect()
    }

    fn add_at(&mut self, second: u64, counts: Counts) {
        self.by_start.entry(second - second % self.width).or_default().add(counts);
    }

    fn seconds_covered(&self) -> u64 {
        let ends = self.by_start.first_key_value().zip(self.by_start.last_key_value());
        ends.map_or(0, |((first, _), (last, _))| last - first)
    }
}
