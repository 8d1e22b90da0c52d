//! What the provider says about its limits: counters in its headers, and figures quoted in its errors.

mod counter;
mod refill;

use counter::{Counter, Reading};

use super::constraint::{Constraint, Flight, Opening, Query};
use super::demand::{Demand, sane};
use super::history::{History, JITTER, Outcome, Quote};
use super::learned::Learned;
use super::observation::{ModelKey, Scope, Seen, Usage};
use crate::signals::Allowance;
use crate::time::{Millis, Time};

/// The most counters, and the most quotes, kept for a route. Providers report up to four.
const MOST_LIMITS: usize = 8;

/// The response that allowances came with.
#[derive(Clone, Copy, Debug)]
pub struct Response {
    pub sent: Time,
    pub heard: Time,
    pub size: Usage,
}

/// Everything that the provider has reported.
#[derive(Debug, Default)]
pub struct Counters {
    counters: Vec<Counter>,
}

impl Constraint for Counters {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let response = Response { sent: flight.left, heard: now, size: flight.size };
        let model = flight.ticket.model;
        match seen {
            Seen::Sent { ticket, .. } => {
                let (demand, traffic) = (Demand::new(ticket, flight.size, 1), history.of(Scope::Model(model)));
                self.counters.iter_mut().for_each(|counter| counter.sending(now, flight.serial, traffic, &demand));
            }
            Seen::Accepted(allowances) => {
                self.counters.iter_mut().for_each(|counter| counter.passed(flight.serial));
                note_quotes(&mut history.notes_mut(model).quotes, allowances);
                self.accepted(response, allowances);
            }
            Seen::Refused(refusal) => {
                note_quotes(&mut history.notes_mut(model).quotes, &refusal.allowances);
                let is_accounted_for = self.rejected(response, &refusal.allowances);
                if let Some(Outcome::Rejected { reported, .. }) = history.outcome_mut(flight.serial) {
                    *reported = is_accounted_for;
                }
            }
            &Seen::Ended(Some(size)) => {
                let read_by_it = self.counters.iter_mut().filter(|counter| counter.sent() == flight.left);
                read_by_it.for_each(|counter| counter.sized(size));
            }
            _ => {}
        }
        let follows = self.counters.iter().any(Counter::is_believed);
        let followed = std::mem::replace(&mut history.notes_mut(model).follows_counters, follows);
        history.revision += u32::from(followed != follows);
    }

    fn allows(&self, query @ &Query { now, ref of_model, .. }: &Query) -> Opening {
        let believed = self.counters.iter().filter(|counter| counter.is_believed());
        Opening::from(believed.map(|counter| counter.opens_at(now, query.traffic(), of_model)).fold(now, Time::max))
    }

    fn describe(&self, _: Time, _: ModelKey) -> Vec<Learned> {
        self.counters.iter().filter_map(Counter::describe).collect()
    }
}

impl Counters {
    fn accepted(&mut self, response: Response, allowances: &[Allowance]) {
        // A counter that is no longer reported has gone, or cannot be followed.
        self.counters.retain(|counter| {
            counter.sent() + JITTER >= response.sent || allowances.iter().any(|allowance| counter.follows(allowance))
        });
        for allowance in allowances.iter().take(MOST_LIMITS) {
            let Some(reading) = Reading::new(response, allowance) else { continue };
            if let Some(counter) = self.counters.iter_mut().find(|counter| counter.follows(allowance)) {
                counter.accepted(reading, response.size);
            } else if self.counters.len() < MOST_LIMITS {
                self.counters.push(Counter::new(allowance, reading, response.size));
            }
        }
    }

    /// Takes in a rejection's figures, and tells whether one of them accounts for it.
    fn rejected(&mut self, response: Response, allowances: &[Allowance]) -> bool {
        let mut is_accounted_for = false;
        for allowance in allowances.iter().take(MOST_LIMITS) {
            let Some(reading) = Reading::new(response, allowance) else { continue };
            let is_first = self.counters.is_empty();
            is_accounted_for |= match self.counters.iter_mut().find(|counter| counter.follows(allowance)) {
                Some(counter) => counter.rejected(reading, response.size),
                None => is_first && Counter::new(allowance, reading, response.size).rejected(reading, response.size),
            };
        }
        is_accounted_for
    }
}

fn note_quotes(quotes: &mut Vec<Quote>, allowances: &[Allowance]) {
    for &Allowance { unit, limit, window, .. } in allowances.iter().take(MOST_LIMITS) {
        let Some(limit) = limit.map(sane).filter(|&limit| limit > 0.0) else { continue };
        let window = window.filter(|&window| window > Millis::ZERO);
        quotes.retain(|quote| (quote.unit, quote.window) != (unit, window));
        if quotes.len() < MOST_LIMITS {
            quotes.push(Quote { unit, limit, window });
        }
    }
}
