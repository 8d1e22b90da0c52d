//! Learns which limiter a route runs and releases each request when it is likely to be accepted.
//!
//! The request at the head of the queue goes when four things agree: the route is not closed (`closure`), the user's
//! limits allow it (`configured`), the provider's counters have room (`reported`), and waiting longer would not pay
//! (`learner`). `docs/gate.md` explains each.

mod api;
mod closure;
mod configured;
mod constraint;
mod counters;
mod demand;
mod history;
mod learned;
mod learner;
mod misfits;
mod observation;
mod queue;
mod release;
mod sizes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use api::{Poll, Ticket, TicketId};
pub use closure::FALSE_HINTS;
use closure::{Closure, Stamp};
pub use configured::Limits;
use constraint::Constraint;
use counters::Counters;
use history::{History, Outcome, Serial};
pub use learned::Learned;
use learner::Learning;
use misfits::Misfits;
use observation::Seen;
pub use observation::{AgentKey, Refusal, Usage};
use queue::Queue;
use sizes::Sizes;

use crate::signals::{Allowance, Class, Unit};
use crate::time::{Millis, SECOND, Time};

/// How long a gate stays awake after its last rejection or closure, and how long it is kept after its last request.
const LINGER: Millis = Millis::minutes(10);

/// A ticket that has been released and has not ended.
#[derive(Clone, Copy, Debug)]
struct Flight {
    ticket: Ticket,
    serial: Serial,
    sent: Stamp,
    left: Time,
    size: Usage,
    p_reject: Option<f64>,
    accepted: bool,
    /// Its acceptance has been believed.
    confirmed: bool,
}

impl Flight {
    fn public(&self) -> constraint::Flight {
        let Flight {
            ticket: Ticket { id, agent, since, misses, size_hint, background, .. },
            serial,
            left,
            size,
            p_reject,
            ..
        } = *self;
        let ticket =
            observation::Ticket { id, agent: (!background).then_some(agent), since, queued: since, misses, size_hint };
        constraint::Flight { ticket, serial, sent: self.sent.at, left, size, p_reject }
    }
}

/// The gate of one route. Time never goes backwards for it, and it ignores ids that it does not know.
#[derive(Debug, Default)]
pub struct Gate {
    limits: Limits,
    queue: Queue,
    flights: BTreeMap<TicketId, Flight>,
    history: History,
    sizes: Sizes,
    misfits: Misfits,
    closure: Closure,
    reported: Counters,
    learner: Learning,
    /// The route has throttled a request after accepting it, so for now only a finished response is good news.
    fails_in_stream: bool,
    /// When an agent's request last began or ended.
    active_at: Time,
}

impl Gate {
    /// A gate that holds nothing beyond `limits` until the provider gives it cause.
    pub fn new(limits: Limits) -> Gate {
        Gate { limits, ..Gate::default() }
    }

    /// Whether tickets should carry a size hint: a token limit is configured or reported.
    pub fn wants_size(&self) -> bool {
        self.limits.tpm.is_some()
            || self.history.notes.quotes.iter().any(|it| !matches!(it.unit, Unit::Requests | Unit::Concurrency))
    }

    /// Queues a ticket. Follow this, like every other change, with [`Gate::poll`].
    pub fn enqueue(&mut self, now: Time, mut ticket: Ticket) {
        if self.flights.contains_key(&ticket.id) {
            return;
        }
        if ticket.misses > 0 {
            ticket.not_before = ticket.not_before.max(self.misfits.resumes_at(ticket.agent).unwrap_or(now));
        }
        ticket.size_hint = self.sizes.hint_for(&ticket);
        self.queue.push(now, ticket);
    }

    /// Counts a queued ticket as sent, whatever the gate thinks. Its acceptance lifts a stated closure.
    pub fn force(&mut self, now: Time, id: TicketId) {
        self.send(now, id, None);
    }

    /// Drops a ticket that is queued, or was released and never sent.
    pub fn cancel(&mut self, now: Time, id: TicketId) {
        self.queue.remove(id);
        if let Some(flight) = self.flights.remove(&id) {
            self.history.refuse(flight.serial, Outcome::Void);
            self.closure.abandoned(now, flight.sent.at);
            self.teach(now, &flight, &Seen::Withdrawn);
        }
    }

    /// The end of a stated wait that is still in force.
    pub fn closed_until(&self, now: Time) -> Option<Time> {
        Some(self.closure.stated_until()).filter(|&until| until > now)
    }

    /// The request has left this machine. Without this news it is taken to have left on its release.
    pub fn departed(&mut self, now: Time, id: TicketId) {
        let Some(flight) = self.flights.get_mut(&id).filter(|flight| !flight.accepted) else { return };
        flight.left = now;
        self.history.depart(now, flight.serial);
        let flight = *flight;
        self.teach(now, &flight, &Seen::Departed);
    }

    /// The provider has begun to answer. [`Gate::rejected`] may still follow, for an error inside the stream.
    pub fn accepted(&mut self, now: Time, id: TicketId, allowances: &[Allowance]) {
        let Some(flight) = self.flights.get_mut(&id).filter(|flight| !flight.accepted) else { return };
        (flight.accepted, flight.confirmed) = (true, !self.fails_in_stream);
        let flight = *flight;
        self.reported.observe(now, &flight.public(), &Seen::Accepted(allowances.to_vec()), &mut self.history);
        if flight.confirmed {
            self.confirm(now, &flight);
        }
    }

    /// The provider has throttled the ticket, which ends it.
    pub fn rejected(&mut self, now: Time, id: TicketId, rejection: &Refusal) {
        let Some(flight) = self.flights.remove(&id) else { return };
        let Flight { ticket, serial, sent, .. } = flight;
        if ticket.background {
            return self.history.refuse(serial, Outcome::Void);
        }
        self.active_at = now;
        self.fails_in_stream |= flight.accepted;
        let stated_wait = rejection.stated_wait.unwrap_or(Millis::ZERO);
        let is_usage_window = rejection.class == Class::UsageWindow;
        if !is_usage_window && self.misfits.rejected(now, &ticket, stated_wait, &self.history) {
            self.history.refuse(serial, Outcome::Void);
            self.history.excuse(ticket.agent, ticket.since);
            self.closure.end_run();
            return self.teach(now, &flight, &Seen::Withdrawn);
        }
        let is_its_own = !is_usage_window && self.misfits.is_suspect(ticket.agent);
        let stated_wait =
            if is_its_own || self.closure.is_stock_answer(stated_wait) { Millis::ZERO } else { stated_wait };
        self.closure.rejected(now, sent, rejection.class, stated_wait);
        let rejected = Outcome::Rejected { closed_for: surely_closed_for(stated_wait), reported: false };
        self.history.refuse(serial, if is_usage_window { Outcome::Void } else { rejected });
        let seen = Seen::Refused(rejection.clone());
        self.reported.observe(now, &flight.public(), &seen, &mut self.history);
        self.teach(now, &flight, &seen);
    }

    /// The ticket has ended with no throttle: it succeeded, or was aborted, or failed in some other way.
    pub fn finished(&mut self, now: Time, id: TicketId, usage: Option<Usage>) {
        let Some(flight) = self.flights.remove(&id) else { return };
        let Flight { ticket, serial, sent: Stamp { at: sent, .. }, accepted, .. } = flight;
        if accepted && !flight.confirmed {
            self.confirm(now, &flight);
            self.fails_in_stream = false;
        }
        self.history.finish(now, serial);
        if ticket.background {
            return;
        }
        self.active_at = now;
        if !accepted {
            self.closure.abandoned(now, sent);
        }
        let usage = usage.map(Usage::sane).filter(|usage| usage.total() > 0.0);
        if let Some(usage) = usage {
            if !self.sizes.is_informed() {
                self.history.fill_in_sizes(usage);
            }
            self.sizes.learn(&ticket, usage);
            self.reported.observe(now, &flight.public(), &Seen::Ended(Some(usage)), &mut self.history);
            self.history.resize(
                ticket.agent,
                if ticket.misses > 0 { ticket.since.min(sent) } else { sent },
                serial,
                usage,
            );
        }
        self.teach(now, &flight, &Seen::Ended(usage));
    }

    /// Drops what is known of an agent.
    pub fn forget_agent(&mut self, agent: AgentKey) {
        self.sizes.forget(agent);
        self.misfits.forget(agent);
    }

    /// When the gate may be dropped if nothing more happens; `None` while tickets are queued or open.
    pub fn idle_at(&self) -> Option<Time> {
        (self.queue.is_empty() && self.flights.is_empty()).then(|| self.active_at.max(self.closure.until()) + LINGER)
    }

    /// What the gate goes by: the user's limits, the provider's counters and its own best theory.
    pub fn learned(&self, now: Time) -> Vec<Learned> {
        [self.limits.describe(now), self.reported.describe(now), self.learner.describe(now)].concat()
    }

    /// Moves a ticket from the queue into flight.
    fn send(&mut self, now: Time, id: TicketId, p_reject: Option<f64>) {
        let Some(ticket) = self.queue.remove(id) else { return };
        let size = self.sizes.predict(&ticket);
        let serial = self.history.record(now, ticket.agent, size, p_reject);
        self.flights.insert(
            id,
            Flight {
                ticket,
                serial,
                sent: self.closure.stamp(now),
                left: now,
                size,
                p_reject,
                accepted: false,
                confirmed: false,
            },
        );
        if !ticket.background {
            self.active_at = now;
            self.closure.sent(now);
        }
        let flight = self.flights[&id];
        self.teach(now, &flight, &Seen::Sent { ticket: flight.public().ticket, p_reject });
    }

    /// Takes an acceptance as proof that the route was open.
    fn confirm(&mut self, now: Time, flight: &Flight) {
        self.history.accept(flight.serial);
        self.teach(now, flight, &Seen::Accepted(Vec::new()));
        if !flight.ticket.background {
            self.closure.accepted(now, flight.sent);
            self.misfits.accepted(flight.ticket.agent);
        }
    }

    fn teach(&mut self, now: Time, flight: &Flight, seen: &Seen) {
        self.history.notes.run_since = self.closure.run_since();
        self.learner.observe(now, &flight.public(), seen, &mut self.history);
    }
}

/// A stated wait may have been rounded up, to the second if it is a whole number of them.
fn surely_closed_for(stated_wait: Millis) -> Millis {
    (stated_wait - if stated_wait.0 % SECOND.0 == 0 { SECOND } else { SECOND / 10 }).max(Millis::ZERO)
}
