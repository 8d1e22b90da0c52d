//! Decides when the ticket at the head of the queue goes.

use super::Gate;
use super::api::{Poll, Ticket, TicketId};
use super::closure::LONGEST_GAP;
use super::demand::Demand;
use super::learner::Decision;
use crate::time::{MINUTE, Millis, Time};

/// The most tickets that one poll releases while a limit is being followed, which bounds the cost of the call.
const BATCH: usize = 16;
/// A background request needs room for this many like it, unless the agents have gone quiet.
const SPARE_ROOM: u32 = 4;
/// The agents have gone quiet when none has had a request open for this long.
const QUIET_SPELL: Millis = MINUTE;
/// How long a request is taken to stay open, for a countdown that depends on a free slot.
const SLOT_GUESS: Millis = Millis::secs(5);

impl Gate {
    /// Releases what may go now. `wake_at` is `None` with tickets still queued only if a request is open.
    pub fn poll(&mut self, now: Time) -> Poll {
        self.doze(now);
        self.queue.advance(now);
        let mut wake_at = earliest(self.study(now), self.queue.next_arrival());
        let mut released = Vec::new();
        while let Some(ticket) = self.queue.head(self.history.ends_in_rejection()) {
            let verdict = match released.len() {
                BATCH.. if self.learner.is_some() => Decision::Hold(Some(now + Millis(1))),
                _ if ticket.background => self.judge_background(now, &ticket),
                _ => self.judge(now, &ticket),
            };
            match verdict {
                Decision::Send { p_reject } => self.send(now, ticket.id, p_reject),
                Decision::Hold(until) => {
                    wake_at = earliest(wake_at, until);
                    break;
                }
            }
            released.push(ticket.id);
        }
        Poll { released, wake_at: wake_at.filter(|&at| at > now) }
    }

    /// When a queued ticket will probably be released.
    pub fn estimate(&self, now: Time, id: TicketId) -> Time {
        let Some(ticket) = self.queue.get(id) else { return now };
        let ahead = self.queue.ahead_of(&ticket);
        let demand = self.demand(&ticket, ahead as f64 + 1.0);
        let mut opens =
            self.closure.until().max(ticket.not_before).max(self.limits.opens_at(now, &self.history, &demand));
        if let Some(slots) = self.limits.concurrency.map(|slots| i64::from(slots.max(1))) {
            let turns = (i64::from(self.history.open()) + ahead as i64) / slots;
            opens = opens.max(now + SLOT_GUESS * turns);
        }
        if ahead == 0 && self.closure.owes_probe() {
            return opens;
        }
        let opens = opens.max(self.reported.opens_at(now, &self.history, &demand));
        let Some(learner) = &self.learner else { return opens };
        learner.estimate(now, opens, &self.record(), &demand, self.queue.ready())
    }

    fn judge(&mut self, now: Time, ticket: &Ticket) -> Decision {
        if !self.limits.has_slots(&self.history, 1) {
            return Decision::Hold(None);
        }
        let demand = self.demand(ticket, 1.0);
        let owes_probe = self.closure.owes_probe();
        let mut opens = self.closure.until().max(self.limits.opens_at(now, &self.history, &demand));
        if !owes_probe {
            opens = opens.max(self.reported.opens_at(now, &self.history, &demand));
        }
        match &mut self.learner {
            _ if opens > now => Decision::Hold(Some(opens)),
            Some(learner) if owes_probe => {
                Decision::Send { p_reject: Some(learner.p_reject(now, &self.history, &demand)) }
            }
            Some(learner) => learner.judge(now, &self.history, &demand, self.queue.ready()),
            None => Decision::Send { p_reject: None },
        }
    }

    fn judge_background(&self, now: Time, ticket: &Ticket) -> Decision {
        let quiet_at = self.active_at.max(ticket.since) + QUIET_SPELL;
        let count = if self.flights.is_empty() && now >= quiet_at { 1 } else { SPARE_ROOM };
        let demand = self.demand(ticket, count.into());
        let opens = (self.closure.until())
            .max(self.limits.opens_at(now, &self.history, &demand))
            .max(self.reported.opens_at(now, &self.history, &demand));
        let is_unsure = self.learner.as_ref().is_some_and(|learner| !learner.has_room(now, &self.history, &demand));
        if opens <= now && !is_unsure && self.limits.has_slots(&self.history, count) {
            return Decision::Send { p_reject: Some(0.0) };
        }
        let later = [opens, quiet_at, now + LONGEST_GAP].into_iter().filter(|&at| at > now);
        Decision::Hold(later.min())
    }

    fn demand(&self, ticket: &Ticket, count: f64) -> Demand {
        Demand { size: self.sizes.predict(ticket), count, may_drain: self.misfits.resumes_at(ticket.agent).is_none() }
    }
}

fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}
