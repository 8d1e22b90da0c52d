//! How quickly the route's rejections come back.

use std::collections::VecDeque;

use crate::gate::history::{Attempt, JITTER, Outcome};
use crate::time::{Millis, Time};

/// How many of the latest rejections are remembered.
const SAMPLES: usize = 12;
/// Silence means acceptance once it is this many times as long as a slow rejection.
const QUIET_RATIO: f64 = 1.15;
/// Which rejection counts as slow, from 0 for the quickest to 1 for the slowest.
const SLOW: f64 = 0.8;
/// A request with a higher rejection probability than this must stay unanswered for twice as long as the slowest.
const LONG_SHOT: f64 = 0.8;
/// Anything slower was an error inside a stream, which no wait for silence would catch.
const LONGEST_QUIET: Millis = Millis::secs(5);
/// A rejection slower than any so far is expected this often, in samples, and less so as the silence grows.
const UNHEARD_OF: f64 = 1.0;
/// The trip is taken to vary by at least this much, and by the full jitter until there are enough samples.
const LEAST_SLACK: Millis = Millis(15);
const ENOUGH_SAMPLES: usize = 3;
/// Beyond this, the loads of accepts and rejections blur into each other.
const WIDEST_SLACK: Millis = Millis(700);

/// The round trips of recent rejections.
#[derive(Debug, Default)]
pub struct RejectionLatency {
    trips: VecDeque<Millis>,
    quiet: Millis,
    longer_quiet: Millis,
    /// How much the round trips differ.
    spread: Millis,
}

impl RejectionLatency {
    pub fn record(&mut self, trip: Millis) {
        self.trips.truncate(SAMPLES - 1);
        self.trips.push_front(trip.clamp(Millis::ZERO, LONGEST_QUIET));
        let mut sorted = Vec::from(self.trips.clone());
        sorted.sort_unstable();
        let (quickest, slowest) = (sorted[0], sorted[sorted.len() - 1]);
        let quiet_after = |trip: Millis| (trip.scale(QUIET_RATIO) + JITTER).min(LONGEST_QUIET);
        self.quiet = quiet_after(sorted[(SLOW * sorted.len() as f64) as usize]);
        self.longer_quiet = quiet_after(slowest * 2);
        self.spread = if sorted.len() < ENOUGH_SAMPLES { JITTER } else { slowest - quickest };
    }

    /// When an attempt that is still unanswered is taken as accepted.
    pub fn presumed_at(&self, attempt: &Attempt) -> Option<Time> {
        let quiet =
            if attempt.p_reject.is_some_and(|p_reject| p_reject > LONG_SHOT) { self.longer_quiet } else { self.quiet };
        (attempt.outcome == Outcome::Pending).then(|| attempt.at + quiet)
    }

    /// How likely it is that a rejection of this attempt would still not have been heard.
    pub fn chance_of_rejection(&self, attempt: &Attempt, now: Time) -> f64 {
        let silence = now - attempt.at;
        if attempt.outcome != Outcome::Pending || silence >= LONGEST_QUIET {
            return 0.0;
        }
        let slower = self.trips.iter().filter(|&&trip| trip >= silence).count() as f64;
        let unheard_of = UNHEARD_OF * self.quiet.as_f64() / silence.max(self.quiet).as_f64();
        (slower + unheard_of) / (self.trips.len() as f64 + UNHEARD_OF)
    }

    /// The longest that any attempt takes to be presumed accepted.
    pub fn longest_quiet(&self) -> Millis {
        self.longer_quiet
    }

    /// The mean time that a rejection takes.
    pub fn usual_trip(&self) -> f64 {
        self.trips.iter().map(|trip| trip.as_f64()).sum::<f64>() / self.trips.len().max(1) as f64
    }

    /// How much the trip to the provider usually varies.
    pub fn slack(&self) -> Millis {
        self.spread.clamp(LEAST_SLACK, JITTER)
    }

    /// How much it may vary behind a busy gateway, if the round trips leave room for that.
    pub fn wide_slack(&self) -> Option<Millis> {
        Some(self.spread.min(WIDEST_SLACK)).filter(|&slack| slack > JITTER)
    }
}
