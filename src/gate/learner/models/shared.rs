//! A window or a cap shared with clients that we cannot see: the part of it that is ours wanders. We mostly keep what
//! we hold, and sometimes find more, though seldom just after a rejection.

use crate::gate::learner::series::{Moment, Series};

/// Accepts and rejections assumed before any are seen, within our part and beyond it.
const KEPT: f64 = 10.0;
const LOST: f64 = 1.0;
const FOUND: f64 = 1.0;
const MISSED: f64 = 2.0;
/// After a rejection, the chance of finding more is half restored in the time of this many of our requests.
const RECOVERY_IN_REQUESTS: f64 = 1.6;
/// What is left of that chance at once.
const LEAST_RECOVERY: f64 = 0.03;

/// A load this share of a request above our part is still within it.
const LEEWAY: f64 = 0.12;

/// Counts of accepts and rejections, which give the chance of an accept.
#[derive(Clone, Copy, Debug)]
struct Tally(f64, f64);

impl Tally {
    fn chance(self) -> f64 {
        self.0 / (self.0 + self.1)
    }
}

/// Our part of a model's ceiling.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub level: f64,
    /// The cost of the latest request.
    step: f64,
    keeps: f64,
    finds: f64,
    /// The latest trial, if it was rejected.
    rejected_at: Moment,
    recovery: f64,
}

impl Share {
    /// Follows our part through the loads of a model's trials, from the first rejection on. Returns where it stands,
    /// and the likelihood of the outcomes.
    pub fn follow(series: &Series, loads: &[f64]) -> Option<(Share, f64)> {
        let mut tried = series.trials.iter().zip(loads).skip_while(|(trial, _)| trial.was_accepted());
        let (first, &load) = tried.next()?;
        let recovery = RECOVERY_IN_REQUESTS * series.typical_gap();
        let (mut level, mut step, mut rejected_at) = (load - first.cost, first.cost, first.at);
        let (mut within, mut beyond, mut likelihood) = (Tally(KEPT, LOST), Tally(FOUND, MISSED), 1.0);
        for (trial, &load) in tried {
            let (tally, recovered) = match load <= level + LEEWAY * trial.cost {
                true => (&mut within, 1.0),
                false => (&mut beyond, (1.0 - recovery / (recovery + trial.at - rejected_at)).max(LEAST_RECOVERY)),
            };
            // The accepts left out just before it are taken to have met a like load.
            for _ in 0..trial.skipped {
                (likelihood, tally.0) = (likelihood * tally.chance(), tally.0 + 1.0);
            }
            let chance = tally.chance() * recovered;
            if trial.was_accepted() {
                (likelihood, tally.0) = (likelihood * chance, tally.0 + 1.0);
                (level, rejected_at) = (level.max(load), Moment::MIN);
            } else {
                (likelihood, tally.1) = (likelihood * (1.0 - chance) * trial.order_likelihood, tally.1 + recovered);
                (level, rejected_at) = (level.min(load - trial.cost), trial.at);
            }
            step = trial.cost;
        }
        Some((Share { level, step, keeps: within.chance(), finds: beyond.chance(), rejected_at, recovery }, likelihood))
    }

    /// The possibility at `quantile`, from the most hopeful to the least.
    pub fn draw(&self, quantile: f64) -> Part {
        let delay = |recovered: f64| self.recovery * recovered / (1.0 - recovered);
        let ceiling = self.level + LEEWAY * self.step;
        if ceiling < self.step {
            Part::Nothing { since: self.rejected_at, until: self.rejected_at + delay(quantile) / self.finds }
        } else if quantile < self.finds {
            Part::Some { ceiling, spare_at: self.rejected_at + delay(quantile / self.finds) }
        } else {
            let lost = if quantile > self.keeps && ceiling >= 2.0 * self.step { self.step } else { 0.0 };
            Part::Some { ceiling: ceiling - lost, spare_at: Moment::MAX }
        }
    }
}

/// What is ours of a shared limit.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// This much, and from `spare_at` on room for one request more.
    Some { ceiling: f64, spare_at: Moment },
    /// Not even room for one request, for now.
    Nothing { since: Moment, until: Moment },
}
