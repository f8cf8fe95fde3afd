use std::time::Duration;

use crate::Timestamp;

/// Concurrent callers may read their clock a little out of order. A longer step back is a reset.
const MOST_DISORDER: Duration = Duration::from_secs(5);

/// The pipeline's time, which never goes backwards.
#[derive(Default)]
pub struct Clock {
    wall_time: Timestamp,
    /// How far the host's clock has been set back in all. Without this, every waiting trace would
    /// wait that much longer.
    set_back: Duration,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        self.wall_time + self.set_back
    }

    pub fn wall_time(&self) -> Timestamp {
        self.wall_time
    }

    /// Takes a reading of the host's clock.
    pub fn read(&mut self, reading: Option<Timestamp>) {
        match reading {
            Some(reading) if self.wall_time.since(reading) > MOST_DISORDER => {
                self.set_back = self.set_back.saturating_add(self.wall_time.since(reading));
                self.wall_time = reading;
            }
            _ => self.advance_to(reading),
        }
    }

    pub fn advance_to(&mut self, time: Option<Timestamp>) {
        self.wall_time = self.wall_time.max(time.unwrap_or_default());
    }
}
