//! What a constraint says of itself.

use crate::signals::Unit;
use crate::time::{Millis, Time};

/// Something that the gate believes about its route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learned {
    /// So much in each window.
    Window {
        /// What is counted.
        unit: Unit,
        /// The ceiling.
        limit: f64,
        /// The window's length.
        window: Millis,
    },
    /// An allowance that refills steadily.
    Rate {
        /// What is counted.
        unit: Unit,
        /// The speed of the refill.
        per_minute: f64,
    },
    /// So many requests at once.
    Concurrency {
        /// The ceiling.
        limit: f64,
    },
    /// The limit before this one is for all of the account's models together.
    Shared,
    /// A request that meets the limit before this one shuts all out.
    Ban {
        /// For how long, at least.
        length: Millis,
    },
    /// Rejections that do not depend on what we send.
    Random {
        /// Their share of all attempts, from 0 to 1.
        rejected: f64,
    },
    /// Everything is rejected.
    Outage {
        /// The first of those rejections.
        since: Time,
    },
}
