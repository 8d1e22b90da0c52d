//! Waits that double.

use rand::{Rng, RngExt};

use crate::time::Millis;

/// A ladder of doubling waits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backoff {
    /// The first wait.
    pub first: Millis,
    /// The cap, which applies after jitter.
    pub longest: Millis,
    /// Each wait is spread by this share, either way.
    pub jitter: f64,
}

impl Backoff {
    /// The wait after `earlier` others.
    pub fn wait(&self, earlier: u32, rng: &mut impl Rng) -> Millis {
        let doubled = self.first.saturating_mul(2_i64.saturating_pow(earlier)).min(self.longest);
        let spread = 1.0 + self.jitter * (2.0 * rng.random::<f64>() - 1.0);
        ((doubled as f64 * spread).round() as Millis).min(self.longest)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn waits_double_within_their_spread_and_never_pass_the_cap() {
        let (ladder, mut rng) =
            (Backoff { first: 100, longest: 1000, jitter: 0.2 }, Xoshiro256PlusPlus::seed_from_u64(1));
        for (earlier, range) in [(0, 80..=120), (2, 320..=480), (4, 800..=1000), (u32::MAX, 800..=1000)] {
            assert!((0..50).all(|_| range.contains(&ladder.wait(earlier, &mut rng))), "after {earlier}");
        }
    }
}
