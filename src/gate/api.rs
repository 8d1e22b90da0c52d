//! What goes into a gate and what comes out.

use super::observation::AgentKey;
use crate::time::Time;

/// Names one attempt, from the queue to the end of its response.
pub type TicketId = u64;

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

/// The gate's decisions at one instant.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Poll {
    /// Tickets to send now, in order. The gate counts them as sent.
    pub released: Vec<TicketId>,
    /// When to poll again if nothing else happens; always in the future.
    pub wake_at: Option<Time>,
}
