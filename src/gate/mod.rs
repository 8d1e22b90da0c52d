//! Learns which limiter a route runs and releases each request when it is likely to be accepted.

mod api;

use std::collections::BTreeSet;

pub use api::{Learned, Limits, Poll, Rejection, Ticket, TicketId, Usage};

use crate::signals::{Allowance, Class};
use crate::time::{HOUR, MINUTE, Millis, SECOND, Time};

/// The gate of one route: obeys stated waits and the configured concurrency, and otherwise backs off.
#[derive(Debug, Default)]
pub struct Gate {
    limits: Limits,
    queue: Vec<Ticket>,
    open: BTreeSet<TicketId>,
    stated_until: Time,
    guessed_until: Time,
    gap: Millis,
}

impl Gate {
    /// A gate that holds nothing beyond `limits`.
    pub fn new(limits: Limits) -> Gate {
        Gate { limits, ..Gate::default() }
    }

    /// Whether tickets should carry a size hint.
    pub fn wants_size(&self) -> bool {
        self.limits.tpm.is_some()
    }

    /// Queues a ticket.
    pub fn enqueue(&mut self, _now: Time, ticket: Ticket) {
        let place = self.queue.partition_point(|other| other.since <= ticket.since);
        self.queue.insert(place, ticket);
    }

    /// Releases what may go now.
    pub fn poll(&mut self, now: Time) -> Poll {
        let opens = self.stated_until.max(self.guessed_until);
        let room = self.limits.concurrency.map_or(usize::MAX, |most| (most as usize).saturating_sub(self.open.len()));
        let ready = self.queue.iter().filter(|ticket| ticket.not_before.max(opens) <= now);
        let released: Vec<_> = ready.take(room).map(|ticket| ticket.id).collect();
        released.iter().for_each(|&id| self.force(now, id));
        let wake_at = self.queue.iter().map(|ticket| ticket.not_before.max(opens)).filter(|&at| at > now).min();
        Poll { released, wake_at }
    }

    /// Counts a queued ticket as sent.
    pub fn force(&mut self, now: Time, id: TicketId) {
        if self.queue.iter().any(|ticket| ticket.id == id) {
            self.cancel(now, id);
            self.open.insert(id);
        }
    }

    /// Drops a ticket that was never sent.
    pub fn cancel(&mut self, _now: Time, id: TicketId) {
        self.queue.retain(|ticket| ticket.id != id);
        self.open.remove(&id);
    }

    /// When a queued ticket will probably be released.
    pub fn estimate(&mut self, now: Time, id: TicketId) -> Time {
        let floor = self.queue.iter().find(|ticket| ticket.id == id).map_or(now, |ticket| ticket.not_before);
        now.max(floor).max(self.stated_until).max(self.guessed_until)
    }

    /// The end of a stated wait that is still in force.
    pub fn closed_until(&self, now: Time) -> Option<Time> {
        (self.stated_until > now).then_some(self.stated_until)
    }

    /// The provider has begun to answer.
    pub fn accepted(&mut self, now: Time, id: TicketId, _allowances: &[Allowance]) {
        if self.open.contains(&id) {
            (self.gap, self.guessed_until) = (0, now);
        }
    }

    /// The provider has throttled the ticket, which ends it.
    pub fn rejected(&mut self, now: Time, id: TicketId, rejection: &Rejection) {
        if !self.open.remove(&id) {
            return;
        }
        let (least, most) =
            if rejection.class == Class::UsageWindow { (10 * MINUTE, HOUR) } else { (SECOND, 4 * MINUTE) };
        match rejection.stated_wait {
            Some(wait) if wait > 0 => self.stated_until = self.stated_until.max(now + wait),
            _ if now >= self.guessed_until => {
                self.gap = (2 * self.gap).clamp(least, most);
                self.guessed_until = now + self.gap;
            }
            _ => {}
        }
    }

    /// The ticket has ended without a throttle.
    pub fn finished(&mut self, _now: Time, id: TicketId, _usage: Option<Usage>) {
        self.open.remove(&id);
    }

    /// Drops what is known of an agent.
    pub fn forget_lane(&mut self, _lane: u64) {}

    /// When the gate may be dropped if nothing more happens.
    pub fn idle_at(&self) -> Option<Time> {
        (self.queue.is_empty() && self.open.is_empty()).then(|| self.stated_until.max(self.guessed_until) + 10 * MINUTE)
    }

    /// What the gate believes.
    pub fn learned(&self, _now: Time) -> Vec<Learned> {
        vec![Learned::Nothing]
    }
}
