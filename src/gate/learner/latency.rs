//! What the round trips of rejections say about timing.

use super::Tuning;
use crate::gate::{breaker::SLOWEST_REJECTION, history::JITTER};
use crate::time::Millis;

#[derive(Default)]
pub struct Latency {
    quickest: Option<Millis>,
    pub slow: Millis,
    /// A request that has met no rejection for this long is taken as accepted.
    pub quiet: Millis,
    /// How much the trip to the provider varies.
    pub slack: f64,
}

impl Latency {
    pub fn record(&mut self, trip: Millis, tuning: &Tuning) {
        let quickest = *self.quickest.insert(self.quickest.unwrap_or(trip).min(trip));
        self.slow = trip.max(self.slow.scale(tuning.trip_memory)).min(SLOWEST_REJECTION);
        self.quiet = self.slow.scale(tuning.quiet_ratio) + JITTER;
        self.slack = (self.slow - quickest).clamp(JITTER / 8, JITTER).as_f64();
    }
}
