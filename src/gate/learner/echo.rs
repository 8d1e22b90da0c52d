//! How quickly the route's rejections come back.

use std::collections::VecDeque;

use crate::gate::ledger::JITTER;
use crate::time::{Millis, SECOND};

/// How many of the latest rejections are remembered.
const SAMPLES: usize = 12;
/// Silence means acceptance once it is this many times as long as a slow rejection.
const QUIET_RATIO: f64 = 1.3;
/// Which rejection counts as slow, from 0 for the quickest to 1 for the slowest.
const SLOW: f64 = 0.8;
/// Anything slower was an error inside a stream, which no wait for silence would catch.
const LONGEST_QUIET: Millis = 5 * SECOND;
/// The trip is taken to vary by at least this much, and by the full jitter until there are enough samples.
const LEAST_SLACK: Millis = 15;
const ENOUGH_SAMPLES: usize = 3;

/// The round trips of recent rejections.
#[derive(Debug, Default)]
pub struct Echo {
    trips: VecDeque<Millis>,
    quiet: Millis,
    slack: Millis,
}

impl Echo {
    pub fn record(&mut self, trip: Millis) {
        self.trips.truncate(SAMPLES - 1);
        self.trips.push_front(trip.clamp(0, LONGEST_QUIET));
        let mut sorted = Vec::from(self.trips.clone());
        sorted.sort_unstable();
        let slow = sorted[(SLOW * sorted.len() as f64) as usize];
        self.quiet = ((QUIET_RATIO * slow as f64) as Millis + JITTER).min(LONGEST_QUIET);
        let spread = if sorted.len() < ENOUGH_SAMPLES { JITTER } else { sorted[sorted.len() - 1] - sorted[0] };
        self.slack = spread.clamp(LEAST_SLACK, JITTER);
    }

    /// How long a request must go unanswered to be taken as accepted.
    pub fn quiet(&self) -> Millis {
        self.quiet
    }

    /// How much the trip to the provider varies.
    pub fn slack(&self) -> Millis {
        self.slack
    }
}
