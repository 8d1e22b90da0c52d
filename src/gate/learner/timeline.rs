//! One scope's attempts, in the order in which they probably arrived.

use super::evidence::{Moment, Rejections};
use super::hypothesis::{Cause, Explanation};
use super::{Tuning, closure::Closure};
use crate::gate::observation::{Scope, Usage};
use crate::gate::{configured::SLOT_GUESS, history::JITTER};

#[derive(Clone, Copy, Default)]
pub struct Arrival {
    pub left: Moment,
    pub at: Moment,
    pub ended: Option<Moment>,
    pub size: Usage,
    pub takes_room: bool,
    pub is_accepted: bool,
    pub is_tested: bool,
    /// Its bit, if it is a rejection that is to be explained.
    pub rejection: Rejections,
    /// Until when the provider's word makes sure that it stayed closed.
    pub closed_until: Moment,
    /// How many requests it was put after, and the likelihood of that order.
    pub overtakers: f64,
    pub order_likelihood: f64,
}

pub struct Timeline {
    pub scope: Scope,
    pub arrivals: Vec<Arrival>,
    pub ends: Vec<(Moment, Usage)>,
    pub closures: Vec<Closure>,
    /// How long a request usually stays open, and how far an arrival may stray from its time.
    pub duration: f64,
    pub slack: f64,
}

impl Timeline {
    /// Puts each rejection after the admitted requests that left just after it, since they may have overtaken it.
    pub fn new(scope: Scope, mut arrivals: Vec<Arrival>, slack: f64, tuning: &Tuning) -> Timeline {
        let mut admitted = 0.0;
        for arrival in &mut arrivals {
            admitted += f64::from(arrival.takes_room);
            (arrival.overtakers, arrival.at) = (-admitted, arrival.left + slack * f64::from(!arrival.takes_room));
        }
        arrivals.sort_by(|a, b| a.at.total_cmp(&b.at));
        let (mut admitted, mut moved, mut passed, mut at) = (0.0, 0.0, 0.0_f64, Moment::MIN);
        for it in &mut arrivals {
            (admitted, moved, passed) =
                if it.takes_room { (admitted + 1.0, 0.0, 0.0) } else { (admitted, moved, passed) };
            at = at.max(it.left);
            (it.at, it.overtakers, it.order_likelihood) = (at, it.overtakers + admitted, 1.0);
            if it.overtakers > 0.0 && it.is_tested {
                // Over a row, these multiply to one in the number of ways to order the burst.
                (moved, passed) = (moved + 1.0, passed.max(it.overtakers));
                it.order_likelihood = moved / (moved + passed) * if moved == 1.0 { tuning.lucky_timing } else { 1.0 };
            }
        }
        let mut ends = Vec::from_iter(arrivals.iter().filter_map(|it| Some((it.ended?, it.size))));
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut durations =
            Vec::from_iter(arrivals.iter().rev().filter_map(|it| Some(it.ended? - it.left)).take(tuning.accepts));
        durations.sort_by(f64::total_cmp);
        let duration = durations.get(durations.len() / 2).map_or(SLOT_GUESS.as_f64(), |it| it.max(JITTER.as_f64()));
        Timeline { scope, closures: Closure::all(&arrivals), arrivals, ends, duration, slack }
    }

    /// Each closure as an outage. One that is on at the first request may have begun at any time before.
    pub fn outages(&self, tuning: &Tuning) -> impl Iterator<Item = Explanation> {
        self.closures.iter().map(|it| {
            let onsets = if self.arrivals[0].rejection & it.rejections == 0 { 1 } else { tuning.early_accepts };
            let prior = onsets as f64 * tuning.outage_prior * it.likelihood * it.prior(tuning);
            (it.rejections, prior, Cause::Outage(self.scope, *it))
        })
    }
}
