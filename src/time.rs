//! Instants and durations, in whole milliseconds.

use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

/// A duration.
pub type Millis = i64;

/// One second.
pub const SECOND: Millis = 1000;
/// One minute.
pub const MINUTE: Millis = 60 * SECOND;
/// One hour.
pub const HOUR: Millis = 60 * MINUTE;
/// One day.
pub const DAY: Millis = 24 * HOUR;

/// An instant, in milliseconds since the Unix epoch. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Time(#[cfg_attr(test, ts(type = "number"))] pub i64);

impl Add<Millis> for Time {
    type Output = Time;
    fn add(self, duration: Millis) -> Time {
        Time(self.0.saturating_add(duration))
    }
}

impl Sub<Millis> for Time {
    type Output = Time;
    fn sub(self, duration: Millis) -> Time {
        Time(self.0.saturating_sub(duration))
    }
}

impl Sub for Time {
    type Output = Millis;
    fn sub(self, earlier: Time) -> Millis {
        self.0.saturating_sub(earlier.0)
    }
}
