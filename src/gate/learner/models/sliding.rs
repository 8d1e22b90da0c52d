//! A sliding window: each request counts for one window length from its arrival.

use super::{Model, Present};
use crate::gate::learned::Learned;
use crate::gate::learner::series::{Moment, Series};
use crate::signals::Unit;
use crate::time::Millis;

#[derive(Clone, Copy, Debug)]
pub struct Sliding {
    pub length: f64,
}

impl Model for Sliding {
    fn replay(&mut self, series: &Series, loads: &mut Vec<f64>) {
        let (mut surely_in, mut maybe_in) = (0, 0);
        loads.extend(series.trials.iter().map(|trial| {
            let (oldest, reach) = match trial.was_accepted() {
                true => (&mut surely_in, self.length - series.slack),
                false => (&mut maybe_in, self.length + series.slack),
            };
            *oldest = series.first_after(trial.at - reach, *oldest);
            series.between(*oldest, trial.position) + trial.cost
        }));
    }

    fn falls_to(&self, level: f64, series: &Series, _: &Present) -> Moment {
        series.sheds_to(level).map_or(Moment::MIN, |booked| booked + self.length + series.slack)
    }

    fn pace(&self, ceiling: f64, _: &Present) -> f64 {
        self.length / ceiling
    }

    fn suits(&self, window: f64, _: f64) -> bool {
        self.length == window
    }

    fn describe(&self, unit: Unit, limit: f64) -> Learned {
        Learned::Window { unit, limit, window: Millis::from_f64(self.length) }
    }
}
