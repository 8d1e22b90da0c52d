//! Headers never name the algorithm behind them, but the way that the reset time moves gives it away.

use super::counter::Reading;
use crate::time::Millis;

/// What is kept of the old errors at each reading. A saturated limiter's readings fit several algorithms, so the
/// memory is long.
const KEPT: f64 = 0.995;

/// How a spent allowance comes back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refill {
    /// All at once: the reset stays at one instant.
    AtReset,
    /// Each request's share, one window after it: the reset stays one window away.
    Sliding,
    /// A little all the time: the time to the reset is in proportion to what is used.
    Steady,
}

/// From the slowest to the quickest, so that a tie goes to the safest.
const REFILLS: [Refill; 3] = [Refill::AtReset, Refill::Sliding, Refill::Steady];

/// How badly each kind of refill has predicted the resets so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Errors([f64; REFILLS.len()]);

impl Errors {
    /// Scores each kind on two successive readings of accepted requests.
    pub fn compare(&mut self, old: &Reading, new: &Reading, limit: f64) {
        let (Some(before), Some(after)) = (old.resets_in, new.resets_in) else { return };
        let elapsed: Millis = new.sent - old.sent;
        if elapsed >= before {
            return;
        }
        let growth = (limit - new.remaining).max(1.0) / (limit - old.remaining).max(1.0);
        for (error, refill) in self.0.iter_mut().zip(REFILLS) {
            let miss = match refill {
                // The reset may have been worked out on arrival or on answering.
                Refill::AtReset => {
                    let miss = |elapsed: Millis| (before.as_f64() - elapsed.as_f64() - after.as_f64()).abs();
                    miss(elapsed).min(miss(new.heard - old.heard))
                }
                Refill::Sliding => (before.as_f64() - after.as_f64()).abs(),
                Refill::Steady => (before.as_f64() * growth - after.as_f64()).abs(),
            };
            *error = KEPT * *error + miss / before.max(after).max(Millis(1)).as_f64();
        }
    }

    pub fn best(&self) -> Refill {
        let scored = REFILLS.into_iter().zip(self.0);
        scored.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(Refill::AtReset, |(refill, _)| refill)
    }
}
