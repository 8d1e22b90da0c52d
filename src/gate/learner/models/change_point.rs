//! Whatever caused the rejections may have gone since the last one. Without this suspect, a limit that has lifted
//! would be replaced by ever stranger ones that still fit its old rejections.

use super::random::Likelihood;
use crate::gate::learner::evidence::Evidence;
use crate::gate::learner::explanation::{Cause, Explanation};
use crate::time::{Millis, Time};

/// A limit lasts about this many milliseconds.
const LIFETIME: f64 = 20_000_000.0;
/// Once a change point has held this share of the posterior for this long, the rejections before it are forgotten.
const CONVINCED: f64 = 0.97;
const CONVINCED_FOR: Millis = Millis::secs(15);

/// The case for a change point, built up from refit to refit.
#[derive(Clone, Debug, Default)]
pub struct ChangePoint {
    /// The posterior of a change point since the latest rejection: the sum over each stretch of time of the chance of a
    /// change point in it, times the posterior that the other hypotheses had then.
    posterior: f64,
    others: f64,
    weighed_at: Time,
    convinced_since: Option<Time>,
    forgotten_until: Time,
}

impl ChangePoint {
    /// Rejections up to this time are no longer evidence.
    pub fn forgotten_until(&self) -> Time {
        self.forgotten_until
    }

    /// A rejection shows that nothing has lifted, unless it comes so late that it must be a new story.
    pub fn rejected(&mut self, sent: Time) {
        let lifted_at = self.convinced_since.filter(|&since| sent - since >= CONVINCED_FOR);
        *self = ChangePoint { forgotten_until: lifted_at.unwrap_or(self.forgotten_until), ..ChangePoint::default() };
    }

    /// Its explanation of all the rejections.
    pub fn explanation(&mut self, evidence: &Evidence, likelihood: &Likelihood) -> Option<Explanation> {
        self.posterior += self.others * ((evidence.origin - self.weighed_at).as_f64() / LIFETIME).min(1.0);
        let rejections = evidence.all_rejections();
        let prior = self.posterior / likelihood.of(0);
        (prior > 0.0 && prior.is_finite()).then_some(Explanation { rejections, prior, cause: Cause::Past })
    }

    /// Takes the `total` posterior of a refit's hypotheses, its own among them.
    pub fn weighed(&mut self, evidence: &Evidence, total: f64) {
        (self.others, self.weighed_at) = ((total - self.posterior).max(0.0), evidence.origin);
        if self.posterior > CONVINCED * total {
            self.convinced_since.get_or_insert(evidence.origin);
        }
    }
}
