//! The pipeline's time: the host's clock on a live stream, and the data's own in a replay.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::time::Duration;

use fnv::FnvHasher;

use crate::Timestamp;
use crate::otlp::{Batch, Groups, Item, Message, with_groups};

/// Concurrent callers may read their clock a little out of order. A longer step back is a reset.
const MAX_DISORDER: Duration = Duration::from_secs(5);

/// A new sender whose data is further ahead than this is taken to have a clock that is ahead.
const FAR_AHEAD: i128 = Duration::from_secs(10).as_nanos() as i128;

/// Data this far behind, so many batches in a row, shows that a stray batch led the clock ahead.
const FAR_BEHIND: Duration = Duration::from_secs(60);
const MAX_BATCHES_BEHIND: u32 = 16;

const MAX_SENDERS: usize = 10_000;

#[derive(Default)]
pub struct Clock {
    now: Timestamp,
    wall_time: Timestamp,
    is_live: bool,
    /// The step to the next reading of the host's clock counts toward no wait.
    is_stopped: bool,
    batches_behind: u32,
    senders: Senders,
}

/// The clocks of a replay's senders. Each can be wrong, but they all run at the same speed. So a sender
/// moves the replay on by as much as its own clock has moved.
#[derive(Default)]
struct Senders {
    /// By a hash of the resource.
    clocks: BTreeMap<u64, SenderClock>,
    last_offset: i128,
    /// The last sender was new and far ahead. If the next one is too, time has really passed.
    last_was_ahead: bool,
}

struct SenderClock {
    /// How many nanoseconds it is ahead of the pipeline's time.
    offset: i128,
    batches_behind: u32,
}

impl Clock {
    /// For measuring waits. It never goes backwards.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// For stamping new data.
    pub fn wall_time(&self) -> Timestamp {
        self.wall_time
    }

    /// Whether the time comes from the host.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// Takes a reading of the host's clock. If that was set back, traces still wait only their time.
    pub fn read(&mut self, reading: Option<Timestamp>) {
        let Some(reading) = reading else { return };
        self.is_live = true;
        if std::mem::take(&mut self.is_stopped) {
            self.wall_time = reading;
        }
        self.now = self.now + reading.since(self.wall_time);
        if reading > self.wall_time || self.wall_time.since(reading) > MAX_DISORDER {
            self.wall_time = reading;
        }
    }

    /// Takes a reading that has jumped.
    pub fn set(&mut self, reading: Timestamp) {
        self.is_stopped = self.now.is_known();
        self.read(Some(reading));
    }

    /// Goes on from the time at which an earlier pipeline stopped.
    pub fn resume_at(&mut self, now: Timestamp) {
        (self.now, self.is_stopped) = (now, now.is_known());
    }

    /// Moves to the median time of a replayed batch.
    pub fn follow(&mut self, batch: &Batch<'_>) {
        let mut times = with_groups!(batch, groups => self.senders.times(groups, self.now));
        let Some(&(time, as_sent)) = median(&mut times) else { return };
        self.now = self.now.max(time);
        let is_behind = self.wall_time.since(as_sent) > FAR_BEHIND;
        self.batches_behind = if is_behind { self.batches_behind + 1 } else { 0 };
        if as_sent > self.wall_time || self.batches_behind >= MAX_BATCHES_BEHIND {
            self.wall_time = as_sent;
        }
    }
}

impl Senders {
    /// Each item's time on the pipeline's clock, and as it was sent.
    fn times<'a, T: Item<'a>>(
        &mut self,
        groups: &Groups<'a, T>,
        now: Timestamp,
    ) -> Vec<(Timestamp, Timestamp)> {
        let (mut times, mut resource) = (Vec::new(), Vec::new());
        for group in &groups.resources {
            let first = times.len();
            // A time that is negative, to a sender with signed integers, says nothing.
            let mut add = |time: Timestamp| times.extend((time.0.cast_signed() > 0).then_some((time, time)));
            group.scopes.iter().flat_map(|scoped| &scoped.items).for_each(|item| item.times(&mut add));
            let own = times.get_mut(first..).unwrap_or_default();
            let Some(&(middle, _)) = median(own) else { continue };

            resource.clear();
            group.resource.encode(&mut resource);
            let mut sender = FnvHasher::default();
            sender.write(&resource);
            let offset = self.offset(sender.finish(), middle, now);
            for (time, _) in own {
                time.0 = (i128::from(time.0) - offset).clamp(0, u64::MAX.into()) as u64;
            }
        }
        times
    }

    fn offset(&mut self, sender: u64, time: Timestamp, now: Timestamp) -> i128 {
        let lead = i128::from(time.0) - i128::from(now.0);
        let is_behind = |offset: i128| offset - lead > FAR_BEHIND.as_nanos() as i128;
        if let Some(clock) = self.clocks.get_mut(&sender) {
            clock.batches_behind = if is_behind(clock.offset) { clock.batches_behind + 1 } else { 0 };
            if clock.batches_behind >= MAX_BATCHES_BEHIND {
                clock.offset = lead;
            }
            (self.last_offset, self.last_was_ahead) = (clock.offset, false);
            return clock.offset;
        }
        let is_ahead = now.is_known() && lead - self.last_offset > FAR_AHEAD;
        if (is_ahead && !self.last_was_ahead) || is_behind(self.last_offset) {
            self.last_offset = lead;
        }
        self.last_was_ahead = is_ahead;
        if self.clocks.len() >= MAX_SENDERS {
            self.clocks.clear();
        }
        self.clocks.insert(sender, SenderClock { offset: self.last_offset, batches_behind: 0 });
        self.last_offset
    }
}

/// The lower of two middle values, so that one of a pair cannot drag the clock into the future.
fn median<T: Ord>(values: &mut [T]) -> Option<&T> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(values.select_nth_unstable(middle).1)
}
