//! A fixed window: the count starts again at each edge.

use super::{Model, Present};
use crate::gate::api::Learned;
use crate::gate::learner::series::{Moment, Series};
use crate::signals::Unit;
use crate::time::Millis;

#[derive(Clone, Copy, Debug)]
pub struct Fixed {
    pub length: f64,
    /// Any one of the edges.
    pub edge: Moment,
}

impl Fixed {
    /// The first edge later than `at`.
    fn edge_after(&self, at: Moment) -> Moment {
        self.edge + (((at - self.edge) / self.length).floor() + 1.0) * self.length
    }
}

impl Model for Fixed {
    fn replay(&mut self, series: &Series, loads: &mut Vec<f64>) {
        // Each side keeps the end of the window that it is in, and that window's first booking.
        let (mut accepted, mut rejected) = ((Moment::MIN, 0), (Moment::MIN, 0));
        loads.extend(series.trials.iter().map(|trial| {
            let ((ends, first), lean) = match trial.was_accepted() {
                true => (&mut accepted, series.slack / 2.0),
                false => (&mut rejected, -series.slack / 2.0),
            };
            if trial.at + lean >= *ends {
                *ends = self.edge_after(trial.at + lean);
                *first = series.first_after(*ends - self.length + lean, *first);
            }
            series.between(*first, trial.position) + trial.cost
        }));
    }

    fn falls_to(&self, level: f64, series: &Series, _: &Present) -> Moment {
        let margin = series.slack / 2.0;
        series.sheds_to(level).map_or(Moment::MIN, |booked| self.edge_after(booked + margin) + margin)
    }

    fn pace(&self, ceiling: f64, _: &Present) -> f64 {
        self.length / ceiling
    }

    fn suits(&self, window: f64, _: f64) -> bool {
        self.length == window
    }

    fn describe(&self, unit: Unit, limit: f64) -> Learned {
        Learned::Window { unit, limit, window: self.length as Millis }
    }
}
