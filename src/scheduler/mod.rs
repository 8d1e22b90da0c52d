//! The only queue and the only timer: every request waits here until its account's gate lets it go, or its deadline passes.

mod queue;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::config::LimitsByName;
use crate::gate::{AgentKey, Gate, LINGER, ModelKey, Observation, Seen, Ticket, Tuning};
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

/// A provider's id stands for its account.
struct Account {
    queue: Queue,
    polls_at: Time,
    /// When each of its routes was last in use.
    routes: BTreeMap<Route, Time>,
}

impl Account {
    fn admit(&mut self, route: &Route, limits: &LimitsByName) {
        self.queue.gate.admit(ModelKey::of(route), limits.of_model(route), limits.of_account(&route.provider));
    }
}

/// The queue and the gate of each account in use.
#[derive(Default)]
pub struct Scheduler {
    limits: LimitsByName,
    tuning: Tuning,
    accounts: BTreeMap<String, Account>,
}

impl Scheduler {
    /// A scheduler whose gates learn as `tuning` says.
    pub fn new(tuning: Tuning) -> Scheduler {
        Scheduler { tuning, ..Scheduler::default() }
    }

    /// Puts the user's limits in force, also for those who already wait.
    pub fn set_limits(&mut self, limits: LimitsByName) {
        for account in self.accounts.values_mut() {
            Vec::from_iter(account.routes.keys().cloned()).iter().for_each(|route| account.admit(route, &limits));
            account.polls_at = Time::PAST;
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
        self.accounts.retain(|_, Account { queue, polls_at, routes }| {
            if *polls_at <= now {
                *polls_at = queue.poll(now, &mut settled);
            }
            routes.retain(|route, used_at| {
                let model = ModelKey::of(route);
                if queue.is_in_use(model) {
                    *used_at = now;
                } else if now - *used_at >= LINGER {
                    queue.gate.retire(model);
                }
                now - *used_at < LINGER
            });
            !routes.is_empty()
        });
        settled
    }

    /// When to poll again if nothing else happens.
    pub fn wake_at(&self) -> Option<Time> {
        self.accounts.values().map(|account| account.polls_at).min().filter(|&at| at != Time::NEVER)
    }

    /// When a ticket will probably go, whether it is queued already or about to be.
    pub fn estimate(&self, now: Time, route: &Route, ticket: Ticket, terms: Terms) -> Time {
        self.accounts.get(&route.provider).map_or(now, |account| account.queue.estimate(now, &(ticket, terms)))
    }

    /// Whether the route's estimates will be better in a few milliseconds.
    pub fn is_learning(&self, route: &Route) -> bool {
        self.accounts.get(&route.provider).is_some_and(|account| account.queue.is_learning)
    }

    /// The gate of the route's account, if the route is in use.
    pub fn gate(&self, route: &Route) -> Option<&Gate> {
        let account = self.accounts.get(&route.provider).filter(|account| account.routes.contains_key(route));
        account.map(|account| &account.queue.gate)
    }

    /// The routes in use.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.accounts.values().flat_map(|account| account.routes.keys())
    }

    /// Drops what is known of an agent.
    pub fn forget(&mut self, agent: AgentKey) {
        self.accounts.values_mut().for_each(|account| account.queue.gate.forget(agent));
    }

    /// The machine has slept.
    pub fn wake(&mut self) {
        for Account { queue, routes, .. } in self.accounts.values_mut() {
            routes.keys().for_each(|route| queue.gate.wake(ModelKey::of(route)));
        }
    }

    fn touch(&mut self, now: Time, route: &Route) -> &mut Queue {
        let fresh = || Account { queue: Queue::new(self.tuning), polls_at: now, routes: BTreeMap::new() };
        let account = self.accounts.entry(route.provider.clone()).or_insert_with(fresh);
        if account.routes.insert(route.clone(), now).is_none() {
            account.admit(route, &self.limits);
        }
        account.polls_at = now;
        &mut account.queue
    }
}
