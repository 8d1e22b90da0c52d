//! What a provider tells us about its limits: `diagnose` reads it, the gate uses it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::time::Millis;

/// Response headers by lower-case name.
pub type Headers = BTreeMap<String, String>;

/// The kinds of failure that we have an opinion on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// Requests, tokens or concurrency; clears in seconds or minutes.
    RateLimit,
    /// An hourly, daily or weekly allowance that resets by itself.
    UsageWindow,
    /// The provider is out of capacity.
    Overloaded,
    /// A replayed signature or encrypted reasoning was rejected.
    ThinkingBinding,
    /// Waiting cannot help: billing, a zero limit, an oversized request, a bad key.
    Terminal,
}

impl Class {
    /// Every class.
    pub const ALL: [Class; 5] =
        [Class::RateLimit, Class::UsageWindow, Class::Overloaded, Class::ThinkingBinding, Class::Terminal];

    /// The name that config and reports use.
    pub fn name(self) -> &'static str {
        match self {
            Class::RateLimit => "rate-limit",
            Class::UsageWindow => "usage-window",
            Class::Overloaded => "overloaded",
            Class::ThinkingBinding => "thinking-binding",
            Class::Terminal => "terminal",
        }
    }

    /// Whether waiting cures it.
    pub fn is_throttle(self) -> bool {
        matches!(self, Class::RateLimit | Class::UsageWindow | Class::Overloaded)
    }
}

/// What a limit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// Requests sent.
    Requests,
    /// Input and output tokens together.
    Tokens,
    /// Input tokens alone.
    InputTokens,
    /// Output tokens alone.
    OutputTokens,
    /// Requests open at once.
    Concurrency,
}

/// One limit as a response describes it, in headers or in an error's text. Any part may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    /// What the figures count.
    pub unit: Unit,
    /// The ceiling.
    pub limit: Option<f64>,
    /// The span that `limit` applies to, when the provider names it.
    pub window: Option<Millis>,
    /// What was left when the provider answered.
    pub remaining: Option<f64>,
    /// Time from the response to the reset. Most providers mean a full refill, not the first free slot.
    pub resets_in: Option<Millis>,
}
