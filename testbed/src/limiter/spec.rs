//! How a scenario file describes a provider's limits.

use rideout::signals::Unit;
use serde::{Deserialize, Serialize};

use crate::clock::{MINUTE, Millis};

/// Limits that all apply. A file gives one limit or a list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "OneOrMany")]
pub struct LimiterSpec(pub Vec<LimitSpec>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a limit with a known `kind` and its fields, or a list of them")]
enum OneOrMany {
    One(LimitSpec),
    Many(Vec<LimitSpec>),
}

impl From<OneOrMany> for LimiterSpec {
    fn from(given: OneOrMany) -> LimiterSpec {
        match given {
            OneOrMany::One(limit) => LimiterSpec(vec![limit]),
            OneOrMany::Many(limits) => LimiterSpec(limits),
        }
    }
}

/// One limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LimitSpec {
    /// The algorithm and its figures.
    #[serde(flatten)]
    pub kind: Kind,
    /// What a window or a bucket counts.
    #[serde(default)]
    pub unit: Metered,
    /// When the limit goes away.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lifts_at_ms: Option<Millis>,
    /// Requests from an unseen client of the same key, arriving at random. For request limits only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub neighbour_per_minute: Option<f64>,
}

impl From<Kind> for LimitSpec {
    fn from(kind: Kind) -> LimitSpec {
        LimitSpec { kind, unit: Metered::Requests, lifts_at_ms: None, neighbour_per_minute: None }
    }
}

/// What a limit counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metered {
    /// Each request costs one.
    #[default]
    Requests,
    /// Each request costs its tokens.
    Tokens,
}

impl Metered {
    /// What a request of this size costs.
    pub fn cost(self, tokens: f64) -> f64 {
        match self {
            Metered::Requests => 1.0,
            Metered::Tokens => tokens,
        }
    }
}

impl From<Metered> for Unit {
    fn from(metered: Metered) -> Unit {
        match metered {
            Metered::Requests => Unit::Requests,
            Metered::Tokens => Unit::Tokens,
        }
    }
}

/// The algorithms that providers run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Kind {
    /// A counter that empties at each window's edge. The seed sets where the edges fall.
    FixedWindow {
        /// The most in one window.
        limit: f64,
        /// The window's length; a minute by default.
        #[serde(default = "minute")]
        window_ms: Millis,
    },
    /// A log of the last window.
    SlidingWindow {
        /// The most in any window.
        limit: f64,
        /// The window's length; a minute by default.
        #[serde(default = "minute")]
        window_ms: Millis,
    },
    /// An allowance that refills steadily.
    TokenBucket {
        /// The refill over one window.
        limit: f64,
        /// The most that can be saved up; `limit` by default.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        burst: Option<f64>,
        /// The window's length; a minute by default.
        #[serde(default = "minute")]
        window_ms: Millis,
    },
    /// A cap on open requests.
    Concurrency {
        /// The most at once.
        limit: u32,
    },
    /// A spell in which everything is rejected.
    Outage {
        /// Its start.
        from_ms: Millis,
        /// Its mean length. The seed moves it by up to a quarter either way.
        for_ms: Millis,
    },
    /// A crowded upstream: any request may bounce, whatever this client does.
    Crowded {
        /// The share that bounces.
        reject_ratio: f64,
    },
}

fn minute() -> Millis {
    MINUTE
}
