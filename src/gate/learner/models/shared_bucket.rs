//! A bucket shared with clients that we cannot see. They drain it only while it holds a request's worth, so the time
//! since a rejection says when there is room again, and room that is left for long may be gone.

use std::ops::Range;

use super::bucket::Bucket;
use crate::gate::learner::series::{Moment, Series, Trial};
use crate::time::MINUTE;

/// The most of the room left unused that the others take.
const MOST_TAKEN: f64 = 0.8;
/// The chance of a rejection where there should surely be room, and of an accept where there should be none.
const STOLEN: f64 = 0.06;
const WINDFALL: f64 = 0.03;

/// What is known of the room in the bucket: it is between `least` and `most` at `at`, with the bookings before
/// `position` taken out.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    least: f64,
    most: f64,
    at: Moment,
    position: usize,
}

impl Room {
    /// Follows the room from the first rejection on. Returns where it stands, and the likelihood of the outcomes.
    pub fn follow(bucket: &Bucket, series: &Series) -> Option<(Room, f64)> {
        let mut trials = series.trials.iter().skip_while(|trial| trial.was_accepted());
        let first = trials.next()?;
        let mut room = Room { least: 0.0, most: first.cost, at: first.at, position: first.position };
        let skipped: u32 = trials.clone().map(|trial| trial.skipped).sum();
        let likelihood = trials.map(|trial| {
            room.refill(bucket.rate(), trial, series);
            room.observe(trial, bucket.rate() * series.slack)
        });
        let likelihood = likelihood.product::<f64>() * libm::pow(1.0 - STOLEN, skipped.into());
        Some((room, likelihood))
    }

    /// A bucket of our own that behaves alike from here on, and the range of its ceiling.
    pub fn as_own(&self, bucket: &Bucket, cost: f64) -> (Bucket, Range<f64>) {
        (bucket.resumed(cost, self.at, self.position), cost + self.least..cost + self.most)
    }

    fn refill(&mut self, rate: f64, trial: &Trial, series: &Series) {
        let gain = rate * (trial.at - self.at) - series.between(self.position, trial.position);
        let most = (self.most + gain).clamp(0.0, (rate * MINUTE.as_f64()).max(2.0 * trial.cost));
        let unused = (most - self.most.max(trial.cost)).max(0.0);
        let least = (self.least + gain - MOST_TAKEN * unused).clamp(0.0, most);
        *self = Room { least, most, at: trial.at, position: trial.position };
    }

    /// Narrows the range by a trial's outcome, and returns the likelihood of that outcome.
    fn observe(&mut self, trial: &Trial, blur: f64) -> f64 {
        let fits = ((self.most + blur - trial.cost) / (self.most - self.least + 2.0 * blur)).clamp(0.0, 1.0);
        let accepted = WINDFALL + (1.0 - WINDFALL - STOLEN) * fits;
        if trial.was_accepted() {
            self.most = if self.most < trial.cost { 2.0 * trial.cost } else { self.most };
            self.least = self.least.max(trial.cost);
            accepted
        } else {
            self.least = if self.least > trial.cost { 0.0 } else { self.least };
            self.most = self.most.min(trial.cost);
            (1.0 - accepted) * trial.order_likelihood
        }
    }
}
