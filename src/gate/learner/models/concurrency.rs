//! A cap on open requests. In its series the end of a request takes back what its arrival booked.

use super::*;

struct Concurrency;

pub fn spaces(setting: &Setting) -> Vec<Space> {
    let cap = |share, _, _| setting.space(share, 0, |_| Concurrency);
    // It stands beside three kinds of limit on a rate, and is as common as they together.
    setting.offer(true, vec![cap(3.0, 0.0, 0.0)], cap)
}

impl Model for Concurrency {
    fn replay(&mut self, series: &Series) -> Vec<f64> {
        // An accept may owe its slot to an end that was heard of just after it left.
        let soon = |trial: &Trial| trial.position..series.first_after(trial.leaned, trial.position);
        let ends = |trial| soon(trial).filter(|&it| series.between(it, it + 1) == 0.0).count() as f64;
        series.trials.iter().map(|trial| series.totals[trial.position] - ends(trial)).collect()
    }

    /// Nobody knows when a request will end, so this is a guess that recedes until one does.
    fn falls_to(&self, level: f64, series: &Series, now: Moment) -> Moment {
        let open = series.between(0, series.times.len());
        if open > level { now + (open - level.floor()) * series.duration / open } else { Moment::MIN }
    }

    fn pace(&self, ceiling: f64, series: &Series) -> f64 {
        series.duration / ceiling
    }

    fn describe(&self, _: Unit, limit: f64) -> Learned {
        Learned::Concurrency { limit }
    }
}
