use std::time::Duration;

use crate::Timestamp;

/// Concurrent callers may read their clock a little out of order. A longer step back is a reset.
const MAX_DISORDER: Duration = Duration::from_secs(5);

/// A replay whose batches stay this far behind, so many times in a row, was led ahead by a stray one.
/// Senders whose clocks differ take turns, and so never get there.
const FAR_BEHIND: Duration = Duration::from_secs(60);
const MAX_BATCHES_BEHIND: u32 = 16;

/// The pipeline's time, which never goes backwards.
#[derive(Default)]
pub struct Clock {
    wall_time: Timestamp,
    /// How far the host's clock has been set back in all. Without this, every waiting trace would
    /// wait that much longer.
    set_back: Duration,
    batches_behind: u32,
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
        if let Some(reading) = reading {
            self.move_to(reading, self.wall_time.since(reading) > MAX_DISORDER);
        }
    }

    /// Takes the time of a replayed batch. One that is negative, to a sender with signed integers, says nothing.
    pub fn follow(&mut self, time: Option<Timestamp>) {
        let Some(time) = time.filter(|time| time.0.cast_signed() > 0) else { return };
        let is_behind = self.wall_time.since(time) > FAR_BEHIND;
        self.batches_behind = if is_behind { self.batches_behind + 1 } else { 0 };
        self.move_to(time, self.batches_behind >= MAX_BATCHES_BEHIND);
    }

    fn move_to(&mut self, time: Timestamp, is_reset: bool) {
        if is_reset {
            self.set_back = self.set_back.saturating_add(self.wall_time.since(time));
            self.wall_time = time;
        }
        self.wall_time = self.wall_time.max(time);
    }
}
