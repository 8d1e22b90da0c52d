//! A fixed window: the count starts again at each edge.

use super::{Model, Present};
use crate::gate::learned::Learned;
use crate::gate::learner::series::{Moment, Series};
use crate::signals::Unit;
use crate::time::Millis;

/// Everyone goes at the edge, so missing it by a hair costs a rejection for each. Going later costs next to nothing.
const EDGE_MARGIN: f64 = 70.0;

#[derive(Clone, Copy, Debug)]
pub struct Fixed {
    pub length: f64,
    /// Any one of the edges.
    pub edge: Moment,
    /// This window stands for those whose edges are up to this much earlier or later.
    pub tolerance: f64,
}

impl Fixed {
    /// The first edge later than `at`.
    fn edge_after(&self, at: Moment) -> Moment {
        self.edge + (((at - self.edge) / self.length).floor() + 1.0) * self.length
    }
}

impl Model for Fixed {
    fn replay(&mut self, series: &Series, loads: &mut Vec<f64>) {
        // For accepts and for rejections: the end of the window that the last one was in, and its first booking.
        let (mut accepted, mut rejected) = ((Moment::MIN, 0), (Moment::MIN, 0));
        loads.extend(series.trials.iter().map(|trial| {
            let ((ends, first), at) = match trial.was_accepted() {
                true => (&mut accepted, trial.at),
                false => (&mut rejected, trial.at - series.slack),
            };
            if at >= *ends {
                *ends = self.edge_after(at);
                *first = series.first_after(*ends - self.length, *first);
            }
            series.between(*first, trial.position) + trial.cost
        }));
    }

    fn falls_to(&self, level: f64, series: &Series, _: &Present) -> Moment {
        let margin = self.tolerance + series.slack + EDGE_MARGIN;
        series.sheds_to(level).map_or(Moment::MIN, |booked| self.edge_after(booked) + margin)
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
