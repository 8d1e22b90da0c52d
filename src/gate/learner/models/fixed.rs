//! A fixed window: the count starts again at each edge.

use super::*;
use crate::gate::history::JITTER;

struct Fixed {
    length: f64,
    edge: Moment,
}

pub fn spaces(
    setting @ &Setting { origin, closures, tuning: &Tuning { minute_share, .. }, .. }: &Setting,
) -> Vec<Space> {
    let within = |length, (from, span): (f64, f64), at: f64| Fixed { length, edge: from + at * span };
    let known = |share, length, _| setting.space(share, 1, move |[x, _]| within(length, (-origin % length, length), x));
    // Of other lengths there are too many to search, but an edge lies where a closure has ended. That is about as
    // large a share of all edges as it is of the closure.
    let ends = closures.iter().filter(|it| !it.is_on() && it.longest > WINDOWS.0);
    let ends = ends.map(|it| (1.0 - it.shortest / it.longest, (it.since + it.shortest, it.longest - it.shortest)));
    let (share, span) = ends.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((1.0, (0.0, WINDOWS.1)));
    let any = setting.space(share * (1.0 - minute_share), 2, move |[x, y]| within(by_ratio(WINDOWS, x), span, y));
    setting.offer(false, vec![known(minute_share, MINUTE.as_f64(), 0.0), any], known)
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
