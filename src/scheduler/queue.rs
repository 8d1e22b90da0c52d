//! The tickets that wait for one route, and whose turn it is.

use std::collections::BTreeMap;

use super::{Outcome, Terms};
use crate::gate::{Gate, Limits, Observation, Permit, Seen, Ticket};
use crate::protocol::Id;
use crate::time::{Millis, Time};

/// The most tickets that one poll releases, which bounds the cost of the call.
const BATCH: usize = 16;
/// A ticket that has missed this often lets one with fewer misses follow a rejection, in case the fault is its own.
const MISSES_BEFORE_YIELDING: u32 = 2;

type Entry = (Ticket, Terms);

/// The oldest step goes first. A ticket that cannot go yet, for reasons of its own, lets the others pass.
pub struct Queue {
    pub gate: Gate,
    pub tickets: BTreeMap<Id, Entry>,
}

impl Queue {
    pub fn new(limits: Limits) -> Queue {
        Queue { gate: Gate::new(limits), tickets: BTreeMap::new() }
    }

    /// Settles the tickets that it can, and tells when to come back if nothing else happens.
    pub fn poll(&mut self, now: Time, settled: &mut Vec<(Id, Outcome)>) -> Time {
        let work_at = self.gate.work(now).unwrap_or(Time::NEVER);
        for _ in 0..BATCH {
            match self.next(now) {
                Ok((ticket, p_reject)) => {
                    self.tickets.remove(&ticket.id);
                    self.gate.observe(Observation { at: now, id: ticket.id, seen: Seen::Sent { ticket, p_reject } });
                    settled.push((ticket.id, Outcome::Sent));
                }
                Err(opens) => {
                    let overdue = self.tickets.extract_if(.., |_, (_, terms)| terms.deadline <= now);
                    let count = settled.len();
                    settled.extend(overdue.map(|(id, _)| (id, Outcome::Expired)));
                    if settled.len() == count {
                        return self.next_change(now).min(opens).min(work_at);
                    }
                }
            }
        }
        now + Millis(1)
    }

    /// When a ticket will probably go, whether it is queued already or about to be.
    pub fn estimate(&self, now: Time, entry: &Entry) -> Time {
        let (ticket, terms) = entry;
        let joins_at = self.joins_at(entry);
        let others = self.line(now).filter(|(other, _)| other.id != ticket.id);
        let (ahead, others) =
            others.fold((0, 0), |(ahead, all), other| (ahead + usize::from(place(other) < place(entry)), all + 1));
        self.gate.estimate(now, ticket, (joins_at, terms.insists_at), ahead, others + usize::from(joins_at <= now))
    }

    /// The ticket that goes now, or else when the line may move.
    fn next(&mut self, now: Time) -> Result<(Ticket, Option<f64>), Time> {
        let line: Vec<_> = self.line(now).collect();
        let oldest = line.iter().copied().min_by_key(|entry| place(entry)).ok_or(Time::NEVER)?;
        // If those that keep failing took turns, they could starve all the rest.
        let yields = oldest.0.misses >= MISSES_BEFORE_YIELDING && self.gate.has_just_refused();
        let luckiest = line.iter().copied().filter(|_| yields).min_by_key(|entry| (entry.0.misses, place(entry)));
        let insistent = line.iter().copied().filter(|(_, terms)| terms.insists_at <= now);
        let candidates = [Some(*luckiest.unwrap_or(oldest)), insistent.min_by_key(|entry| place(entry)).copied()];
        let (waiting, mut opens) = (line.len(), Time::NEVER);
        for (ticket, terms) in candidates.into_iter().flatten() {
            match self.gate.permit(now, &ticket, terms.insists_at, waiting) {
                Permit::Go(p_reject) => return Ok((ticket, p_reject)),
                Permit::Forbidden(until) => return Err(opens.min(until)),
                Permit::Inadvisable(until) => opens = until,
            }
        }
        Err(opens)
    }

    fn line(&self, now: Time) -> impl Iterator<Item = &Entry> {
        self.tickets.values().filter(move |entry| self.joins_at(entry) <= now)
    }

    fn joins_at(&self, (ticket, terms): &Entry) -> Time {
        let blocked_until = self.gate.block(ticket).map_or(Time::PAST, |block| block.until);
        blocked_until.min(terms.insists_at).max(terms.not_before)
    }

    /// When a ticket next joins the line, insists or expires.
    fn next_change(&self, now: Time) -> Time {
        let times =
            self.tickets.values().flat_map(|entry| [self.joins_at(entry), entry.1.insists_at, entry.1.deadline]);
        times.filter(|&at| at > now).min().unwrap_or(Time::NEVER)
    }
}

fn place((ticket, terms): &Entry) -> (bool, Time, Id) {
    (!terms.is_urgent, ticket.since, ticket.id)
}
