//! Whatever caused the rejections may have gone since the last one. Without this suspect, a limit that has lifted
//! would be replaced by ever stranger ones that still fit its old rejections.

use super::random::Chance;
use crate::gate::learner::claim::{Cause, Claim};
use crate::gate::learner::evidence::Evidence;
use crate::time::{Millis, Time};

/// A limit lasts about this many milliseconds.
const LIFETIME: f64 = 20_000_000.0;
/// Once a lift has held this share of the weight for this long, the rejections before it are forgotten.
const CONVINCED: f64 = 0.97;
const CONVINCED_FOR: Millis = Millis::secs(15);

/// The case for a lift, built up from sweep to sweep.
#[derive(Clone, Debug, Default)]
pub struct Lift {
    /// The weight of a lift since the latest rejection: the sum over each stretch of time of the chance of a lift in
    /// it, times the weight that the other theories had then.
    weight: f64,
    others: f64,
    weighed_at: Time,
    convinced_since: Option<Time>,
    forgotten_until: Time,
}

impl Lift {
    /// Rejections up to this time are no longer evidence.
    pub fn forgotten_until(&self) -> Time {
        self.forgotten_until
    }

    /// A rejection shows that nothing has lifted, unless it comes so late that it must be a new story.
    pub fn rejected(&mut self, sent: Time) {
        let lifted_at = self.convinced_since.filter(|&since| sent - since >= CONVINCED_FOR);
        *self = Lift { forgotten_until: lifted_at.unwrap_or(self.forgotten_until), ..Lift::default() };
    }

    /// Its claim on all the rejections.
    pub fn claim(&mut self, evidence: &Evidence, chance: &Chance) -> Option<Claim> {
        self.weight += self.others * ((evidence.origin - self.weighed_at).as_f64() / LIFETIME).min(1.0);
        let rejections = evidence.all_rejections();
        let odds = self.weight / chance.of(0);
        (odds > 0.0 && odds.is_finite()).then_some(Claim { rejections, odds, cause: Cause::Past })
    }

    /// Takes the `total` weight of a sweep's theories, its own among them.
    pub fn weighed(&mut self, evidence: &Evidence, total: f64) {
        (self.others, self.weighed_at) = ((total - self.weight).max(0.0), evidence.origin);
        if self.weight > CONVINCED * total {
            self.convinced_since.get_or_insert(evidence.origin);
        }
    }
}
