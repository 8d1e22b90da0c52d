//! A sliding window: each request counts for one window length from its arrival.

use super::*;

struct Sliding(f64);

pub fn spaces(setting: &Setting) -> Vec<Space> {
    let known = |share, length, _| setting.space(share, 0, move |_| Sliding(length));
    let any = setting.space(1.0 - setting.tuning.minute_share, 1, |[x, _]| Sliding(by_ratio(WINDOWS, x)));
    setting.offer(false, vec![known(setting.tuning.minute_share, MINUTE.as_f64(), 0.0), any], known)
}

impl Model for Sliding {
    fn replay(&mut self, series: &Series) -> Vec<f64> {
        // Rejections and accepts lean opposite ways, so each has its own oldest booking.
        let mut oldest = [0, 0];
        let load = |trial: &Trial| {
            let oldest = &mut oldest[usize::from(trial.rejections == 0)];
            *oldest = series.first_after(trial.leaned - self.0, *oldest);
            series.between(*oldest, trial.position)
        };
        series.trials.iter().map(load).collect()
    }

    fn falls_to(&self, level: f64, series: &Series, _: Moment) -> Moment {
        series.sheds_to(level).map_or(Moment::MIN, |booked| booked + self.0 + series.slack)
    }

    fn pace(&self, ceiling: f64, _: &Series) -> f64 {
        self.0 / ceiling
    }

    fn describe(&self, unit: Unit, limit: f64) -> Learned {
        Learned::Window { unit, limit, window: Millis::from_f64(self.0) }
    }
}
