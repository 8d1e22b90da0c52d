//! Decides when the ticket at the head of the queue goes.

use super::Gate;
use super::api::{Poll, Ticket, TicketId};
use super::closure::LONGEST_GAP;
use super::constraint::{Constraint, Opening, Query};
use super::demand::Demand;
use crate::time::{MINUTE, Millis, Time};

/// The most tickets that one poll releases while a limit is being followed, which bounds the cost of the call.
const BATCH: usize = 16;
/// A background request needs room for this many like it, unless the agents have gone quiet.
const SPARE_ROOM: u32 = 4;
/// The agents have gone quiet when none has had a request open for this long.
const QUIET_SPELL: Millis = MINUTE;

impl Gate {
    /// Releases what may go now. `wake_at` is `None` with tickets still queued only if a request is open.
    pub fn poll(&mut self, now: Time) -> Poll {
        self.history.notes.run_since = self.closure.run_since();
        self.learner.sleeps_at = self.closure.until().max(self.closure.rejected_at) + super::LINGER;
        self.queue.advance(now);
        let mut wake_at = earliest(self.learner.work(now, &self.history), self.queue.next_arrival());
        let mut released = Vec::new();
        while let Some(ticket) = self.queue.head(self.history.ends_in_rejection()) {
            let decision = match released.len() {
                BATCH.. if self.learner.is_awake() => Opening::from(now + Millis(1)),
                _ if ticket.background => self.judge_background(now, &ticket),
                _ => self.judge(now, &ticket),
            };
            if decision.earliest > now {
                wake_at = earliest(
                    wake_at,
                    Some(decision.earliest).filter(|&at| at != Time::NEVER || self.flights.is_empty()),
                );
                break;
            }
            self.send(now, ticket.id, decision.p_reject);
            released.push(ticket.id);
        }
        Poll { released, wake_at: wake_at.filter(|&at| at > now) }
    }

    /// When a queued ticket will probably be released.
    pub fn estimate(&self, now: Time, id: TicketId) -> Time {
        let Some(ticket) = self.queue.get(id) else { return now };
        let ahead = self.queue.ahead_of(&ticket);
        let (demand, waiting) = (self.demand(&ticket, ahead as f64 + 1.0), self.queue.ready());
        let so_far = Opening::from(self.closure.until().max(ticket.not_before).max(now));
        let mut query = Query { now, demand, waiting, history: &self.history, so_far };
        query.so_far = so_far.narrowed(self.limits.allows(&query));
        if ahead > 0 || !self.closure.owes_probe() {
            query.so_far = query.so_far.narrowed(self.reported.allows(&query));
            query.so_far = query.so_far.narrowed(self.learner.allows(&query));
        }
        query.so_far.earliest
    }

    fn judge(&mut self, now: Time, ticket: &Ticket) -> Opening {
        let (demand, waiting) = (self.demand(ticket, 1.0), self.queue.ready());
        let mut query =
            Query { now, demand, waiting, history: &self.history, so_far: Opening::from(self.closure.until()) };
        let probe = if self.closure.owes_probe() { Opening::by(now) } else { Opening::ANY_TIME };
        query.so_far = query.so_far.narrowed(self.limits.decide(&query)).narrowed(probe);
        query.so_far = query.so_far.narrowed(self.reported.decide(&query));
        query.so_far.narrowed(self.learner.decide(&query))
    }

    fn judge_background(&self, now: Time, ticket: &Ticket) -> Opening {
        let quiet_at = self.active_at.max(ticket.since) + QUIET_SPELL;
        let count = if self.flights.is_empty() && now >= quiet_at { 1 } else { SPARE_ROOM };
        let so_far = Opening::from(self.closure.until().max(now));
        let query =
            Query { now, demand: self.demand(ticket, count.into()), waiting: 1, history: &self.history, so_far };
        let all = [self.limits.allows(&query), self.reported.allows(&query), self.learner.allows(&query)];
        let opens = all.into_iter().fold(so_far, Opening::narrowed).earliest;
        Opening::from(if quiet_at > now { opens.min(quiet_at) } else { opens.min(now + LONGEST_GAP) })
    }

    fn demand(&self, ticket: &Ticket, count: f64) -> Demand {
        Demand { size: self.sizes.predict(ticket), count, may_drain: self.misfits.resumes_at(ticket.agent).is_none() }
    }
}

fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}
