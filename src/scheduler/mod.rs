//! The only queue and the only timer: every request waits here until its route's gate lets it go, or its deadline passes.

mod queue;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::gate::{AgentKey, Gate, LINGER, Limits, Observation, Seen, Ticket};
use crate::protocol::{Id, Route};
use crate::time::Time;
use queue::Queue;

/// What a request's owner asks of the scheduler.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    /// The end of its own backoff.
    pub not_before: Time,
    /// From then on only the user's limits hold it.
    pub insists_at: Time,
    /// If it has not gone by then, it expires unsent.
    pub deadline: Time,
    /// A person is waiting for it, so it goes first.
    pub is_urgent: bool,
}

impl Default for Terms {
    fn default() -> Terms {
        Terms { not_before: Time::PAST, insists_at: Time::NEVER, deadline: Time::NEVER, is_urgent: false }
    }
}

/// How a ticket leaves the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It may go now, and counts as sent.
    Sent,
    /// It could not go by its deadline.
    Expired,
}

/// The user's limits, by lower-case `provider` or `provider/model`.
pub type LimitsByName = BTreeMap<String, Limits>;

struct Scope {
    queue: Queue,
    polls_at: Time,
    active_at: Time,
}

/// The queue and the gate of each route in use.
#[derive(Default)]
pub struct Scheduler {
    limits: LimitsByName,
    scopes: BTreeMap<Route, Scope>,
}

impl Scheduler {
    /// Puts the user's limits in force, also for those who already wait.
    pub fn set_limits(&mut self, limits: LimitsByName) {
        for (route, scope) in &mut self.scopes {
            (scope.queue.gate.limits, scope.polls_at) = (limits_for(&limits, route), Time::PAST);
        }
        self.limits = limits;
    }

    /// Queues a ticket, or changes the terms of one that is queued. Follow this, like every change, with a poll.
    pub fn enqueue(&mut self, now: Time, route: &Route, ticket: Ticket, terms: Terms) {
        self.touch(now, route).tickets.insert(ticket.id, (ticket, terms));
    }

    /// Counts a request that is not ours to hold.
    pub fn count(&mut self, now: Time, route: &Route, ticket: Ticket) {
        self.observe(now, route, ticket.id, Seen::Sent { ticket, p_reject: None });
    }

    /// Takes news of a ticket. One that is withdrawn may still be queued.
    pub fn observe(&mut self, now: Time, route: &Route, id: Id, seen: Seen) {
        let queue = self.touch(now, route);
        if seen != Seen::Withdrawn || queue.tickets.remove(&id).is_none() {
            queue.gate.observe(Observation { at: now, id, seen });
        }
    }

    /// The tickets that leave the queue now, in order.
    pub fn poll(&mut self, now: Time) -> Vec<(Id, Outcome)> {
        let mut settled = Vec::new();
        self.scopes.retain(|_, Scope { queue, polls_at, active_at }| {
            if *polls_at <= now {
                *polls_at = queue.poll(now, &mut settled);
            }
            if queue.gate.is_busy() || !queue.tickets.is_empty() {
                *active_at = now;
            }
            now - *active_at < LINGER
        });
        settled
    }

    /// When to poll again if nothing else happens.
    pub fn wake_at(&self) -> Option<Time> {
        self.scopes.values().map(|scope| scope.polls_at).min().filter(|&at| at != Time::NEVER)
    }

    /// When a ticket will probably go, whether it is queued already or about to be.
    pub fn estimate(&self, now: Time, route: &Route, ticket: Ticket, terms: Terms) -> Time {
        self.scopes.get(route).map_or(now, |scope| scope.queue.estimate(now, &(ticket, terms)))
    }

    /// The route's gate, if it is in use.
    pub fn gate(&self, route: &Route) -> Option<&Gate> {
        self.scopes.get(route).map(|scope| &scope.queue.gate)
    }

    /// The routes in use.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.scopes.keys()
    }

    /// Drops what is known of an agent.
    pub fn forget(&mut self, agent: AgentKey) {
        self.scopes.values_mut().for_each(|scope| scope.queue.gate.forget(agent));
    }

    /// The machine has slept.
    pub fn wake(&mut self) {
        self.scopes.values_mut().for_each(|scope| scope.queue.gate.wake());
    }

    fn touch(&mut self, now: Time, route: &Route) -> &mut Queue {
        let fresh = || Scope { queue: Queue::new(limits_for(&self.limits, route)), polls_at: now, active_at: now };
        let scope = self.scopes.entry(route.clone()).or_insert_with(fresh);
        (scope.polls_at, scope.active_at) = (now, now);
        &mut scope.queue
    }
}

/// A model's own figures override its provider's.
pub(crate) fn limits_for(limits: &LimitsByName, route: &Route) -> Limits {
    let entry = |name: String| limits.get(&name.to_lowercase()).copied().unwrap_or_default();
    let (own, general) = (entry(route.to_string()), entry(route.provider.clone()));
    Limits {
        rpm: own.rpm.or(general.rpm),
        tpm: own.tpm.or(general.tpm),
        concurrency: own.concurrency.or(general.concurrency),
    }
}
