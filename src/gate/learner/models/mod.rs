//! The limiters that a provider may be running, one to a file.
//!
//! Windows, buckets and concurrency caps are limiter models: they work out the load that each request met, and leave
//! the ceiling on that load to be inferred. Outages and random rejection do not depend on load.

pub mod bucket;
pub mod change_point;
pub mod concurrency;
pub mod fixed;
pub mod outage;
pub mod random;
pub mod shared;
pub mod shared_bucket;
pub mod sliding;

use std::ops::Range;

use super::series::{Moment, Series};
use crate::gate::learned::Learned;
use crate::signals::Unit;
use crate::time::{MINUTE, Millis, SECOND};

/// The window lengths that people choose, and how often.
pub const USUAL_WINDOWS: [(Millis, f64); 14] = [
    (SECOND, 0.03),
    (Millis::secs(2), 0.005),
    (Millis::secs(5), 0.02),
    (Millis::secs(10), 0.04),
    (Millis::secs(15), 0.03),
    (Millis::secs(20), 0.03),
    (Millis::secs(30), 0.06),
    (Millis::secs(45), 0.03),
    (MINUTE, 0.6),
    (Millis::secs(90), 0.035),
    (Millis::minutes(2), 0.06),
    (Millis::minutes(3), 0.025),
    (Millis::minutes(5), 0.025),
    (Millis::minutes(10), 0.01),
];

/// The route at the instant of a forecast.
#[derive(Clone, Copy, Debug)]
pub struct Present {
    pub now: Moment,
    /// Requests open.
    pub open: f64,
    /// Requests open or waiting.
    pub agents: f64,
    /// How long a request usually stays open.
    pub duration: f64,
}

impl Present {
    /// What is assumed of a route until its requests have been timed.
    pub const TYPICAL: Present = Present { now: 0.0, open: 0.0, agents: 1.0, duration: 5000.0 };
}

/// A way of measuring load.
pub trait Model {
    /// Appends the load of each trial, its own cost included. Timing is uncertain, so an accept gets the least load
    /// that it may have met and a rejection the most: the true model is then never contradicted.
    fn replay(&mut self, series: &Series, loads: &mut Vec<f64>);

    /// When the load will surely have fallen to `level`, if nothing more is sent. It may be in the past.
    fn falls_to(&self, level: f64, series: &Series, present: &Present) -> Moment;

    /// The time in which a cost of one is served, in the long run.
    fn pace(&self, ceiling: f64, present: &Present) -> f64;

    /// How many times less a delay costs than that pace suggests, because the allowance waits for a late request.
    /// `fill` is the share of the ceiling that the request takes.
    fn forgiveness(&self, _fill: f64) -> f64 {
        1.0
    }

    /// The room worth keeping free beyond a request's own, as a share of it.
    fn reserve(&self, _fill: f64) -> f64 {
        0.0
    }

    /// Whether a limit quoted for `window` can be this model's ceiling.
    fn suits(&self, window: f64, limit: f64) -> bool;

    /// Where the ceiling is especially likely to lie.
    fn usual_ceiling(&self) -> Option<Range<f64>> {
        None
    }

    fn describe(&self, unit: Unit, ceiling: f64) -> Learned;
}

/// Any of the models, small enough to copy.
#[derive(Clone, Copy, Debug)]
pub enum Candidate {
    Sliding(sliding::Sliding),
    Fixed(fixed::Fixed),
    Bucket(bucket::Bucket),
    Concurrency(concurrency::Concurrency),
}

impl Candidate {
    pub fn model(&self) -> &dyn Model {
        match self {
            Candidate::Sliding(model) => model,
            Candidate::Fixed(model) => model,
            Candidate::Bucket(model) => model,
            Candidate::Concurrency(model) => model,
        }
    }

    pub fn model_mut(&mut self) -> &mut dyn Model {
        match self {
            Candidate::Sliding(model) => model,
            Candidate::Fixed(model) => model,
            Candidate::Bucket(model) => model,
            Candidate::Concurrency(model) => model,
        }
    }
}
