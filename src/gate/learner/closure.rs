//! Spells in which everything is rejected: outages, which begin by chance, and bans, which begin at a limit.

use super::evidence::{Moment, Rejections};
use super::{Tuning, series::Series, timeline::Arrival};
use crate::time::MINUTE;

/// Rejections with no accept between them. The longer a closure has lasted, the longer it is expected to go on.
#[derive(Clone, Copy)]
pub struct Closure {
    pub rejections: Rejections,
    /// That of their order.
    pub likelihood: f64,
    pub since: Moment,
    /// The range of its length, which has no end while it is still on.
    pub shortest: f64,
    pub longest: f64,
}

impl Closure {
    pub fn all(arrivals: &[Arrival]) -> Vec<Closure> {
        let (mut all, mut current) = (Vec::new(), None);
        for &Arrival { at, takes_room, is_accepted, rejection, closed_until, order_likelihood, .. } in arrivals {
            if !takes_room {
                let fresh =
                    Closure { rejections: 0, likelihood: 1.0, since: at, shortest: 0.0, longest: f64::INFINITY };
                let it = current.get_or_insert(fresh);
                (it.rejections, it.likelihood) = (it.rejections | rejection, it.likelihood * order_likelihood);
                it.shortest = it.shortest.max(closed_until - it.since);
            } else if let Some(it) = current.take_if(|_| is_accepted) {
                all.push(Closure { shortest: it.shortest.min(at - it.since), longest: at - it.since, ..it });
            }
        }
        all.into_iter().chain(current).filter(|closure| closure.rejections != 0).collect()
    }

    /// One ban that fits the longest closure, and every other that it can. Under a minute it is a window's wait.
    pub fn ban(all: &[Closure]) -> Option<Closure> {
        let shortest = all.iter().map(|it| it.shortest).reduce(f64::max).filter(|&it| it > MINUTE.as_f64())?;
        let longest = all.iter().map(|it| it.longest).filter(|&it| it > shortest).reduce(f64::min)?;
        let last = all.last()?;
        Some(Closure { since: if last.is_on() { last.since } else { Moment::MIN }, shortest, longest, ..*last })
    }

    /// Leaves a limiter only the first rejection of each ban to explain. The rest of the ban then follows.
    pub fn impose(self, all: &[Closure], series: &mut Series) {
        let mut explained = 0;
        series.trials.retain_mut(|trial| {
            let Some(closure) = all.iter().find(|it| it.rejections & trial.rejections != 0) else { return true };
            let is_start = closure.longest > self.shortest && explained & trial.rejections == 0;
            (trial.rejections, explained) = (closure.rejections, explained | closure.rejections);
            is_start
        });
        series.ban = Some(self);
    }

    pub fn is_on(self) -> bool {
        self.longest.is_infinite()
    }

    /// The prior probability of about such a length. A stated wait's precision must not count against it.
    pub fn prior(self, &Tuning { typical_closure: typical, .. }: &Tuning) -> f64 {
        tail(self.shortest, typical) - tail(self.longest.max(self.shortest + typical), typical)
    }

    pub fn length(self, quantile: f64, &Tuning { typical_closure: typical, .. }: &Tuning) -> f64 {
        let chance = (1.0 - quantile) * tail(self.shortest, typical) + quantile * tail(self.longest, typical);
        typical / (chance * chance) - typical
    }
}

/// The chance of more than `value`, under a Pareto prior of shape one half.
pub fn tail(value: f64, typical: f64) -> f64 {
    (typical / (typical + value)).sqrt()
}
