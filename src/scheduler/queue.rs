//! The tickets that wait for one account, and whose turn it is.

use std::collections::BTreeMap;

use super::{Outcome, Terms};
use crate::gate::{Gate, ModelKey, Observation, Permit, Place, Seen, Ticket, Tuning};
use crate::protocol::Id;
use crate::time::{Millis, Time};

/// The most tickets that one poll releases, which bounds the cost of the call.
const BATCH: usize = 16;
/// A ticket that has missed this often lets one with fewer misses follow a rejection, in case the fault is its own.
const MISSES_BEFORE_YIELDING: u32 = 2;

type Entry = (Ticket, Terms);

/// The oldest step goes first. A ticket that cannot go yet, for reasons of its own or of its model's, lets the others pass.
pub struct Queue {
    pub gate: Gate,
    pub tickets: BTreeMap<Id, Entry>,
    /// The gate has yet to take in the latest news.
    pub is_learning: bool,
}

impl Queue {
    pub fn new(tuning: Tuning) -> Queue {
        Queue { gate: Gate::new(tuning), tickets: BTreeMap::new(), is_learning: false }
    }

    /// Settles the tickets that it can, and tells when to come back if nothing else happens.
    pub fn poll(&mut self, now: Time, settled: &mut Vec<(Id, Outcome)>) -> Time {
        let work_at = self.gate.work(now).unwrap_or(Time::NEVER);
        self.is_learning = work_at != Time::NEVER;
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
        let (mut ahead, mut waiting) = ((0, 0), usize::from(joins_at <= now));
        for other in others {
            let is_ahead = place(other) < place(entry);
            ahead = (ahead.0 + usize::from(is_ahead && other.0.model == ticket.model), ahead.1 + usize::from(is_ahead));
            waiting += 1;
        }
        self.gate.estimate(now, ticket, (joins_at, terms.insists_at), Place { passed: &[], ahead, waiting })
    }

    /// Whether a request for the model is queued or open.
    pub fn is_in_use(&self, model: ModelKey) -> bool {
        self.gate.is_busy(model) || self.tickets.values().any(|(ticket, _)| ticket.model == model)
    }

    /// The ticket that goes now, or else when the line may move.
    fn next(&mut self, now: Time) -> Result<(Ticket, Option<f64>), Time> {
        let mut lines: Vec<Vec<&Entry>> = Vec::new();
        for entry in self.line(now) {
            match lines.iter_mut().find(|line| line[0].0.model == entry.0.model) {
                Some(line) => line.push(entry),
                None => lines.push(vec![entry]),
            }
        }
        let waiting = lines.iter().map(Vec::len).sum();
        let mut heads: Vec<_> = lines.iter().filter_map(|line| self.heads(now, line)).collect();
        heads.sort_unstable_by_key(|(first, _)| place(first));
        let (mut passed, mut opens) = (Vec::new(), Time::NEVER);
        for (first, insistent) in heads {
            for (ticket, terms) in [first].into_iter().chain(insistent) {
                let place = Place { passed: &passed, ahead: (0, 0), waiting };
                match self.gate.permit(now, &ticket, terms.insists_at, place) {
                    Permit::Go(p_reject) => return Ok((ticket, p_reject)),
                    Permit::Inadvisable(until) => opens = opens.min(until),
                    Permit::Forbidden(until) => {
                        opens = opens.min(until);
                        break;
                    }
                }
            }
            passed.push(first.0);
        }
        Err(opens)
    }

    /// Whose turn it is in one model's line, and the first there who insists.
    fn heads(&self, now: Time, line: &[&Entry]) -> Option<(Entry, Option<Entry>)> {
        let oldest = line.iter().copied().min_by_key(|entry| place(entry))?;
        // If those that keep failing took turns, they could starve all the rest.
        let yields = oldest.0.misses >= MISSES_BEFORE_YIELDING && self.gate.has_just_refused(oldest.0.model);
        let luckiest = line.iter().copied().filter(|_| yields).min_by_key(|entry| (entry.0.misses, place(entry)));
        let insistent = line.iter().copied().filter(|(_, terms)| terms.insists_at <= now);
        Some((*luckiest.unwrap_or(oldest), insistent.min_by_key(|entry| place(entry)).copied()))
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
