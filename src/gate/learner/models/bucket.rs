//! A token bucket, seen as a backlog that drains steadily. The ceiling on the backlog is the burst.

use super::*;

/// The range of the time in which a bucket gains room for one request.
const PACES: (f64, f64) = (50.0, 200_000.0);

/// It drains by `rate` each millisecond. At `at` it held `backlog`, with the bookings before `position` in it.
#[derive(Clone, Copy)]
struct Bucket {
    rate: f64,
    backlog: f64,
    at: Moment,
    position: usize,
}

pub fn spaces(setting: &Setting) -> Vec<Space> {
    let bucket = |rate| Bucket { rate, backlog: 0.0, at: Moment::MIN, position: 0 };
    // A rounded cost keeps the axis still from one refit to the next.
    let cost = f64::from((setting.series.typical_cost as u32).min(1 << 31).next_power_of_two());
    let any = setting.space(1.0, 1, move |[x, _]| bucket(cost / by_ratio(PACES, x)));
    setting.offer(false, vec![any], |share, window, limit| setting.space(share, 0, move |_| bucket(limit / window)))
}

impl Bucket {
    /// Adds the bookings up to `end`. The bucket is taken not to run dry between the first and the last.
    fn book(&mut self, series: &Series, end: usize) {
        if let [first, .., last] | [first @ last] = series.times[self.position..end] {
            let drained = self.backlog_at(first) + series.between(self.position, end) - self.rate * (last - first);
            (self.backlog, self.at, self.position) = (drained.max(series.between(end - 1, end)), last, end);
        }
    }

    fn backlog_at(&self, at: Moment) -> f64 {
        (self.backlog - self.rate * (at - self.at)).max(0.0)
    }
}

impl Model for Bucket {
    fn replay(&mut self, series: &Series) -> Vec<f64> {
        Vec::from_iter(series.trials.iter().map(|trial| {
            self.book(series, trial.position);
            self.backlog_at(trial.leaned)
        }))
    }

    fn falls_to(&self, level: f64, series: &Series, _: Moment) -> Moment {
        let mut bucket = *self;
        (self.position..series.times.len()).for_each(|position| bucket.book(series, position + 1));
        bucket.at + (bucket.backlog - level) / self.rate
    }

    fn pace(&self, _: f64, _: &Series) -> f64 {
        1.0 / self.rate
    }

    fn describe(&self, unit: Unit, _: f64) -> Learned {
        Learned::Rate { unit, per_minute: self.rate * MINUTE.as_f64() }
    }
}
