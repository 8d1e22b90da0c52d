//! What goes into a gate and what comes out.

use serde::{Deserialize, Serialize};

use crate::signals::{Allowance, Class, Unit};
use crate::time::{Millis, Time};

/// Names one attempt, from the queue to the end of its response.
pub type TicketId = u64;

/// Names one agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AgentKey(pub u64);

/// The user's `limits` for a route, obeyed from the first request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// Requests in any minute.
    pub rpm: Option<f64>,
    /// Tokens in any minute.
    pub tpm: Option<f64>,
    /// Requests open at once.
    pub concurrency: Option<u32>,
}

/// A request that wants to be sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ticket {
    /// Unique among the gate's queued and open tickets.
    pub id: TicketId,
    /// Who asks: its earlier usage predicts the size of this request.
    pub agent: AgentKey,
    /// When this step first queued, so that a retry keeps its place.
    pub since: Time,
    /// Throttles in a row for this step.
    pub misses: u32,
    /// It is not released earlier. Tickets behind it may pass meanwhile.
    pub not_before: Time,
    /// Rough input tokens, given only when the gate asks for them.
    pub size_hint: Option<f64>,
    /// Nobody waits for it (a title request), so it takes only spare room.
    pub background: bool,
}

/// A throttle, as diagnosed.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    /// Its kind.
    pub class: Class,
    /// How long the provider asked us to wait.
    pub stated_wait: Option<Millis>,
    /// The limits that its headers or its text describe.
    pub allowances: Vec<Allowance>,
}

/// Tokens that a finished request used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Input tokens that did not come from the provider's cache.
    pub input: f64,
    /// Input tokens that did.
    pub cached: f64,
    /// Output tokens.
    pub output: f64,
}

/// The gate's decisions at one instant.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Poll {
    /// Tickets to send now, in order. The gate counts them as sent.
    pub released: Vec<TicketId>,
    /// When to poll again if nothing else happens; always in the future.
    pub wake_at: Option<Time>,
}

/// Something that the gate believes about its route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learned {
    /// No limit is known.
    Nothing,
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
