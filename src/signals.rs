//! What a provider tells us about its limits: `diagnose` reads it, the gate uses it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::time::{MINUTE, Millis};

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
    /// The connection, the server or the answer failed.
    Outage,
    /// A replayed signature or encrypted reasoning was rejected.
    ThinkingBinding,
    /// Waiting cannot help: billing, a zero limit, an oversized request, a bad key.
    Terminal,
}

impl Class {
    /// Every class.
    pub const ALL: [Class; 6] = [
        Class::RateLimit,
        Class::UsageWindow,
        Class::Overloaded,
        Class::Outage,
        Class::ThinkingBinding,
        Class::Terminal,
    ];

    /// The name that config and reports use.
    pub fn name(self) -> &'static str {
        match self {
            Class::RateLimit => "rate-limit",
            Class::UsageWindow => "usage-window",
            Class::Overloaded => "overloaded",
            Class::Outage => "outage",
            Class::ThinkingBinding => "thinking-binding",
            Class::Terminal => "terminal",
        }
    }

    /// Whether the provider is there, and wants us to wait.
    pub fn is_throttle(self) -> bool {
        matches!(self, Class::RateLimit | Class::UsageWindow | Class::Overloaded)
    }
}

/// How an outage shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Symptom {
    /// This machine has no way to the provider's.
    NoNetwork,
    /// The provider's name cannot be looked up.
    NameNotFound,
    /// Nothing listens at its address.
    ConnectionRefused,
    /// The connection failed in any other way.
    ConnectionLost,
    /// Nothing came for too long.
    TimedOut,
    /// Something else answered, such as a network's login page.
    NotTheApi,
    /// The server reported an error of its own.
    ServerError {
        /// None for an error in a response whose status was 200.
        status: Option<u16>,
    },
    /// The answer was cut, empty or unreadable.
    BrokenAnswer,
    /// Only keep-alives came for too long.
    Stalled,
}

impl Symptom {
    /// The longest gap between probes where no API answers. They cost the provider nothing.
    pub const UNREACHABLE_GAP: Millis = Millis::secs(15);

    /// Whether the API, or a gateway before it, took the request.
    pub fn has_reached_server(self) -> bool {
        matches!(self, Symptom::ServerError { .. } | Symptom::BrokenAnswer | Symptom::Stalled)
    }

    /// The longest gap between probes.
    pub fn longest_gap(self) -> Millis {
        if self.has_reached_server() { MINUTE } else { Symptom::UNREACHABLE_GAP }
    }

    /// Limiters such as nginx's answer 503 too.
    pub fn may_be_limit(self) -> bool {
        self == Symptom::ServerError { status: Some(503) }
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
