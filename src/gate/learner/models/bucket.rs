//! A token bucket, seen as a backlog that drains steadily. The ceiling on the backlog is the burst.

use std::ops::Range;

use super::{Model, Present};
use crate::gate::learned::Learned;
use crate::gate::learner::series::{Moment, Series};
use crate::signals::Unit;
use crate::time::MINUTE;

/// Room left in a deep bucket is not lost, and covers errors in its rate and in a request's size.
const RESERVE: f64 = 0.06;
/// A deep bucket keeps what a late request leaves in it, so a delay's cost is divided by up to one plus this.
const FORGIVES: f64 = 1.6;

#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    /// Cost drained each millisecond.
    rate: f64,
    /// This bucket stands for the rates within this ratio of its own.
    tolerance: f64,
    /// The backlog at `at`, with the bookings before `position` in it.
    backlog: f64,
    at: Moment,
    position: usize,
}

impl Bucket {
    pub fn new(rate: f64, tolerance: f64) -> Bucket {
        Bucket { rate, tolerance, backlog: 0.0, at: Moment::MIN, position: 0 }
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The same bucket with this backlog at `at`, the bookings before `position` included.
    pub fn resumed(&self, backlog: f64, at: Moment, position: usize) -> Bucket {
        Bucket { backlog, at, position, ..*self }
    }

    /// Adds the bookings up to `position`. The bucket is taken not to run dry between the first and the last.
    fn book_up_to(&mut self, position: usize, series: &Series) {
        if position > self.position {
            let at = series.time(position - 1);
            let first_at = series.time(self.position);
            let before = (self.backlog - self.rate * (first_at - self.at)).max(0.0);
            let drained = before + series.between(self.position, position) - self.rate * (at - first_at);
            (self.backlog, self.at) = (drained.max(series.between(position - 1, position)), at);
            self.position = position;
        }
    }
}

impl Model for Bucket {
    fn replay(&mut self, series: &Series, loads: &mut Vec<f64>) {
        loads.extend(series.trials.iter().map(|trial| {
            self.book_up_to(trial.position, series);
            let lean = if trial.was_accepted() { series.slack } else { -series.slack };
            (self.backlog - self.rate * (trial.at + lean - self.at)).max(0.0) + trial.cost
        }));
    }

    fn falls_to(&self, level: f64, series: &Series, _: &Present) -> Moment {
        let mut bucket = *self;
        (self.position..series.len()).for_each(|position| bucket.book_up_to(position + 1, series));
        bucket.at + (bucket.backlog - level) / self.rate + series.slack
    }

    fn pace(&self, _: f64, _: &Present) -> f64 {
        1.0 / self.rate
    }

    fn forgiveness(&self, fill: f64) -> f64 {
        1.0 + FORGIVES * (1.0 - fill).max(0.0)
    }

    fn reserve(&self, fill: f64) -> f64 {
        RESERVE * (1.0 - fill).max(0.0)
    }

    fn suits(&self, window: f64, limit: f64) -> bool {
        let ratio = self.rate * window / limit;
        ratio.max(1.0 / ratio) <= self.tolerance
    }

    /// Most buckets hold one minute's refill.
    fn usual_ceiling(&self) -> Option<Range<f64>> {
        let minute = self.rate * MINUTE.as_f64();
        Some(minute / self.tolerance..minute * self.tolerance)
    }

    fn describe(&self, unit: Unit, _: f64) -> Learned {
        Learned::Rate { unit, per_minute: self.rate * MINUTE.as_f64() }
    }
}
