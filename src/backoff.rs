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
        let doubled = (self.first * 2_i64.saturating_pow(earlier)).min(self.longest);
        let spread = 1.0 + self.jitter * (2.0 * rng.random::<f64>() - 1.0);
        Millis::from_f64((doubled.as_f64() * spread).round()).min(self.longest)
    }
}

#[cfg(test)]
mod tests;
