//! A fixed window: the count starts again at each edge.

use super::*;
use crate::gate::history::JITTER;

struct Fixed {
    length: f64,
    edge: Moment,
}

pub fn spaces(setting @ &Setting { woke, tuning, .. }: &Setting) -> Vec<Space> {
    let fixed = move |length, phase: f64| Fixed { length, edge: woke + phase * length };
    let known = |share, length, _| setting.space(share, 1, move |[x, _]| fixed(length, x));
    let any = setting.space(1.0 - tuning.minute_share, 2, move |[x, y]| fixed(by_ratio(WINDOWS, x), y));
    setting.offer(false, vec![known(tuning.minute_share, MINUTE.as_f64(), 0.0), any], known)
}

impl Fixed {
    fn edge_after(&self, at: Moment) -> Moment {
        self.edge + (((at - self.edge) / self.length).floor() + 1.0) * self.length
    }
}

impl Model for Fixed {
    fn replay(&mut self, series: &Series) -> Vec<f64> {
        // For rejections and for accepts: the end of the window that the last one was in, and its first booking.
        let mut windows = [(Moment::MIN, 0); 2];
        let load = |trial: &Trial| {
            let ((ends, first), at) = (&mut windows[usize::from(trial.rejections == 0)], trial.leaned.min(trial.at));
            if at >= *ends {
                *ends = self.edge_after(at);
                *first = series.first_after(*ends - self.length, *first);
            }
            series.between(*first, trial.position)
        };
        series.trials.iter().map(load).collect()
    }

    /// Everyone goes at the edge, so missing it by a hair would cost a rejection for each.
    fn falls_to(&self, level: f64, series: &Series, _: Moment) -> Moment {
        series.sheds_to(level).map_or(Moment::MIN, |booked| self.edge_after(booked) + series.slack + JITTER.as_f64())
    }

    fn pace(&self, ceiling: f64, _: &Series) -> f64 {
        self.length / ceiling
    }

    fn describe(&self, unit: Unit, limit: f64) -> Learned {
        Learned::Window { unit, limit, window: Millis::from_f64(self.length) }
    }
}
