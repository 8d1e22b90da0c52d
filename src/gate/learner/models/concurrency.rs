//! A cap on open requests.

use super::{Model, Present};
use crate::gate::learned::Learned;
use crate::gate::learner::series::{Moment, Series};
use crate::signals::Unit;

#[derive(Clone, Copy, Debug)]
pub struct Concurrency;

impl Model for Concurrency {
    fn replay(&mut self, series: &Series, loads: &mut Vec<f64>) {
        loads.extend(series.trials.iter().map(|trial| trial.open + 1.0));
    }

    /// Nobody knows when a request will end, so this is a guess that recedes until one does.
    fn falls_to(&self, level: f64, _: &Series, present: &Present) -> Moment {
        let must_end = present.open - level.floor();
        if must_end > 0.0 { present.now + must_end * present.duration / present.open } else { Moment::MIN }
    }

    fn pace(&self, ceiling: f64, present: &Present) -> f64 {
        present.duration / ceiling
    }

    fn suits(&self, _: f64, _: f64) -> bool {
        true
    }

    fn describe(&self, _: Unit, limit: f64) -> Learned {
        Learned::Concurrency { limit: limit.max(1.0) }
    }
}
