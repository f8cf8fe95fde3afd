use std::ops::Add;
use std::time::Duration;

use super::field::scalar;

/// Nanoseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// Zero if `earlier` is later.
    pub(crate) fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }

    /// OTLP writes an unknown time as 0.
    pub(crate) fn is_known(self) -> bool {
        self.0 != 0
    }
}

/// Saturates.
impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)))
    }
}

scalar!(Timestamp, fixed64 => Timestamp, put_fixed64 => |time: Timestamp| time.0);
