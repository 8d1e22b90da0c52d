//! Learns which limiter a route runs and releases each request when it is likely to be accepted.
//!
//! The request at the head of the queue goes when four things agree: the route is not closed (`closure`), the user's
//! limits allow it (`configured`), the provider's counters have room (`reported`), and waiting longer would not pay
//! (`learner`). `docs/gate.md` explains each.

mod api;
mod closure;
mod configured;
mod demand;
mod history;
mod learner;
mod misfits;
mod queue;
mod release;
mod reported;
mod sizes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use api::{AgentKey, Learned, Limits, Poll, Rejection, Ticket, TicketId, Usage};
pub use closure::FALSE_HINTS;
use closure::{Closure, Stamp};
use history::{History, Outcome, Serial};
use learner::{Learner, Record};
use misfits::Misfits;
use queue::Queue;
use reported::{Counters, Response};
use sizes::Sizes;

use crate::signals::{Allowance, Class};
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
    fn response(&self, heard: Time) -> Response {
        Response { sent: self.left, heard, size: self.size }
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
    /// Absent while the gate sleeps.
    learner: Option<Box<Learner>>,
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
        self.limits.tpm.is_some() || self.reported.limits_tokens()
    }

    /// Whether it is learning nothing, having seen no rejection of late.
    pub fn is_asleep(&self) -> bool {
        self.learner.is_none()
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
            self.reconsider();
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
        if let Some(learner) = &mut self.learner {
            learner.departed();
        }
    }

    /// The provider has begun to answer. [`Gate::rejected`] may still follow, for an error inside the stream.
    pub fn accepted(&mut self, now: Time, id: TicketId, allowances: &[Allowance]) {
        let Some(flight) = self.flights.get_mut(&id).filter(|flight| !flight.accepted) else { return };
        (flight.accepted, flight.confirmed) = (true, !self.fails_in_stream);
        let flight = *flight;
        self.reported.accepted(flight.response(now), allowances);
        if flight.confirmed {
            self.confirm(now, &flight);
        }
    }

    /// The provider has throttled the ticket, which ends it.
    pub fn rejected(&mut self, now: Time, id: TicketId, rejection: &Rejection) {
        let Some(flight) = self.flights.remove(&id) else { return };
        let Flight { ticket, serial, sent, .. } = flight;
        if ticket.background {
            return self.history.refuse(serial, Outcome::Void);
        }
        self.active_at = now;
        self.fails_in_stream |= flight.accepted;
        self.doze(now);
        let stated_wait = rejection.stated_wait.unwrap_or(Millis::ZERO);
        let is_usage_window = rejection.class == Class::UsageWindow;
        if !is_usage_window && self.misfits.rejected(now, &ticket, stated_wait, &self.history) {
            self.history.refuse(serial, Outcome::Void);
            self.history.excuse(ticket.agent, ticket.since);
            self.closure.end_run();
            return self.reconsider();
        }
        let is_its_own = !is_usage_window && self.misfits.is_suspect(ticket.agent);
        let stated_wait =
            if is_its_own || self.closure.is_stock_answer(stated_wait) { Millis::ZERO } else { stated_wait };
        self.closure.rejected(now, sent, rejection.class, stated_wait);
        let reported = self.reported.rejected(flight.response(now), &rejection.allowances);
        let closed_for = surely_closed_for(stated_wait);
        self.history
            .refuse(serial, if is_usage_window { Outcome::Void } else { Outcome::Rejected { closed_for, reported } });
        self.learner.get_or_insert_with(|| Box::new(Learner::new(now))).rejected(now, flight.left, flight.p_reject);
        self.study(now);
    }

    /// The ticket has ended with no throttle: it succeeded, or was aborted, or failed in some other way.
    pub fn finished(&mut self, now: Time, id: TicketId, usage: Option<Usage>) {
        let Some(flight) = self.flights.remove(&id) else { return };
        let Flight { ticket, serial, sent: Stamp { at: sent, .. }, size, accepted, .. } = flight;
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
            self.reported.sized(flight.left, usage);
            self.history.resize(
                ticket.agent,
                if ticket.misses > 0 { ticket.since.min(sent) } else { sent },
                serial,
                usage,
            );
        }
        if let Some(learner) = &mut self.learner {
            learner.finished(now - sent, size, usage.unwrap_or(size));
        }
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
        let mut learned: Vec<_> = self.limits.describe().chain(self.reported.describe()).collect();
        learned.extend(self.learner.iter().filter(|_| !self.is_drowsy(now)).flat_map(|learner| learner.describe()));
        if learned.is_empty() { vec![Learned::Nothing] } else { learned }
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
        if let Some(learner) = &mut self.learner {
            learner.sent(now, size);
        }
    }

    /// Takes an acceptance as proof that the route was open.
    fn confirm(&mut self, now: Time, flight: &Flight) {
        self.history.accept(flight.serial);
        if let Some(learner) = &mut self.learner {
            learner.accepted(flight.serial, flight.p_reject);
        }
        if !flight.ticket.background {
            self.closure.accepted(now, flight.sent);
            self.misfits.accepted(flight.ticket.agent);
        }
    }

    fn is_drowsy(&self, now: Time) -> bool {
        now - self.closure.until().max(self.closure.rejected_at()) > LINGER
    }

    /// Falls asleep if the route has been calm for long enough.
    fn doze(&mut self, now: Time) {
        if self.is_drowsy(now) {
            self.learner = None;
        }
    }

    /// Gives the learner a slice of time, and tells when it wants another.
    fn study(&mut self, now: Time) -> Option<Time> {
        let mut learner = self.learner.take()?;
        let wake_at = learner.refit(now, &self.record());
        self.learner = Some(learner);
        wake_at
    }

    fn record(&self) -> Record<'_> {
        Record {
            history: &self.history,
            quotes: self.reported.quotes(),
            follows_counters: self.reported.is_counting(),
            run_since: self.closure.run_since(),
        }
    }

    /// Tells the learner that the past has been rewritten.
    fn reconsider(&mut self) {
        if let Some(learner) = &mut self.learner {
            learner.reconsider();
        }
    }
}

/// A stated wait may have been rounded up, to the second if it is a whole number of them.
fn surely_closed_for(stated_wait: Millis) -> Millis {
    (stated_wait - if stated_wait.0 % SECOND.0 == 0 { SECOND } else { SECOND / 10 }).max(Millis::ZERO)
}
