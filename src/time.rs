//! Instants and durations, in whole milliseconds.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

use serde::{Deserialize, Serialize};

/// A duration, which may be negative. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Millis(#[cfg_attr(test, ts(type = "number"))] pub i64);

/// One second.
pub const SECOND: Millis = Millis::secs(1);
/// One minute.
pub const MINUTE: Millis = Millis::minutes(1);
/// One hour.
pub const HOUR: Millis = Millis::hours(1);
/// One day.
pub const DAY: Millis = Millis::hours(24);

impl Millis {
    /// No time at all.
    pub const ZERO: Millis = Millis(0);
    /// The longest duration.
    pub const MAX: Millis = Millis(i64::MAX);

    /// So many seconds.
    pub const fn secs(count: i64) -> Millis {
        Millis(count.saturating_mul(1000))
    }

    /// So many minutes.
    pub const fn minutes(count: i64) -> Millis {
        Millis::secs(count.saturating_mul(60))
    }

    /// So many hours.
    pub const fn hours(count: i64) -> Millis {
        Millis::minutes(count.saturating_mul(60))
    }

    /// The number of milliseconds.
    pub fn as_f64(self) -> f64 {
        self.0 as f64
    }

    /// Rounds toward zero and saturates. Not-a-number becomes zero.
    pub fn from_f64(millis: f64) -> Millis {
        Millis(millis as i64)
    }

    /// Multiplies by `factor`, rounding toward zero.
    pub fn scale(self, factor: f64) -> Millis {
        Millis::from_f64(self.as_f64() * factor)
    }
}

impl Add for Millis {
    type Output = Millis;
    fn add(self, other: Millis) -> Millis {
        Millis(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Millis {
    fn add_assign(&mut self, other: Millis) {
        *self = *self + other;
    }
}

impl Sub for Millis {
    type Output = Millis;
    fn sub(self, other: Millis) -> Millis {
        Millis(self.0.saturating_sub(other.0))
    }
}

impl Mul<i64> for Millis {
    type Output = Millis;
    fn mul(self, factor: i64) -> Millis {
        Millis(self.0.saturating_mul(factor))
    }
}

impl Div<i64> for Millis {
    type Output = Millis;
    fn div(self, divisor: i64) -> Millis {
        Millis(self.0.saturating_div(divisor))
    }
}

/// An instant, in milliseconds since the Unix epoch. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Time(#[cfg_attr(test, ts(type = "number"))] pub i64);

impl Time {
    /// Before anything.
    pub const PAST: Time = Time(i64::MIN);
    /// After everything.
    pub const NEVER: Time = Time(i64::MAX);
}

impl Add<Millis> for Time {
    type Output = Time;
    fn add(self, duration: Millis) -> Time {
        Time(self.0.saturating_add(duration.0))
    }
}

impl Sub<Millis> for Time {
    type Output = Time;
    fn sub(self, duration: Millis) -> Time {
        Time(self.0.saturating_sub(duration.0))
    }
}

impl Sub for Time {
    type Output = Millis;
    fn sub(self, earlier: Time) -> Millis {
        Millis(self.0.saturating_sub(earlier.0))
    }
}
