//! Waits that grow with each failure.

use rand::{Rng, RngExt};

use crate::time::Millis;

/// Exponential backoff.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backoff {
    /// The first wait.
    pub first: Millis,
    /// The ratio of each wait to the one before.
    pub growth: f64,
    /// The cap, which applies after jitter.
    pub longest: Millis,
}

impl Backoff {
    /// The usual kind.
    pub const fn doubling(first: Millis, longest: Millis) -> Backoff {
        Backoff { first, growth: 2.0, longest }
    }

    /// The wait after `earlier` others.
    pub fn after(&self, earlier: u32) -> Millis {
        self.first.scale(libm::pow(self.growth, earlier.into())).min(self.longest)
    }

    /// The same, spread by the share `jitter` either way.
    pub fn jittered(&self, earlier: u32, jitter: f64, rng: &mut impl Rng) -> Millis {
        self.after(earlier).scale(1.0 + jitter * (2.0 * rng.random::<f64>() - 1.0)).min(self.longest)
    }
}

#[cfg(test)]
mod tests;
