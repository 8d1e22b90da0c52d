//! What the provider says about its limits: counters in its headers, and figures quoted in its errors.

mod counter;
mod refill;

use counter::{Counter, Reading};

use super::api::{Learned, Usage};
use super::demand::{Demand, sane};
use super::history::{History, JITTER};
use crate::signals::{Allowance, Unit};
use crate::time::{Millis, Time};

/// The most counters, and the most quotes, kept for a route. Providers report up to four.
const MOST_LIMITS: usize = 8;

/// A limit that the provider has named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quote {
    pub unit: Unit,
    pub limit: f64,
    pub window: Option<Millis>,
}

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
    quotes: Vec<Quote>,
}

impl Counters {
    pub fn quotes(&self) -> &[Quote] {
        &self.quotes
    }

    /// Whether accepted responses say how much is left.
    pub fn is_counting(&self) -> bool {
        !self.counters.is_empty()
    }

    pub fn limits_tokens(&self) -> bool {
        let mut units = self.quotes.iter().map(|quote| quote.unit).chain(self.counters.iter().map(Counter::unit));
        units.any(|unit| !matches!(unit, Unit::Requests | Unit::Concurrency))
    }

    pub fn accepted(&mut self, response: Response, allowances: &[Allowance]) {
        self.note_quotes(allowances);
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
    pub fn rejected(&mut self, response: Response, allowances: &[Allowance]) -> bool {
        self.note_quotes(allowances);
        let mut accounted_for = false;
        for allowance in allowances.iter().take(MOST_LIMITS) {
            let Some(reading) = Reading::new(response, allowance) else { continue };
            accounted_for |= match self.counters.iter_mut().find(|counter| counter.follows(allowance)) {
                Some(counter) => counter.rejected(reading, response.size),
                None => {
                    self.counters.is_empty() && Counter::new(allowance, reading, response.size).lacks(response.size)
                }
            };
        }
        accounted_for
    }

    /// Takes in the true size of the request sent at `sent`.
    pub fn sized(&mut self, sent: Time, size: Usage) {
        self.counters.iter_mut().filter(|counter| counter.sent() == sent).for_each(|counter| counter.sized(size));
    }

    /// When every counter should have room for `demand`.
    pub fn opens_at(&self, now: Time, history: &History, demand: &Demand) -> Time {
        self.counters.iter().map(|counter| counter.opens_at(now, history, demand)).fold(now, Time::max)
    }

    pub fn describe(&self) -> impl Iterator<Item = Learned> {
        self.counters.iter().filter_map(Counter::describe)
    }

    fn note_quotes(&mut self, allowances: &[Allowance]) {
        for &Allowance { unit, limit, window, .. } in allowances.iter().take(MOST_LIMITS) {
            let Some(limit) = limit.map(sane).filter(|&limit| limit > 0.0) else { continue };
            let window = window.filter(|&window| window > Millis::ZERO);
            self.quotes.retain(|quote| (quote.unit, quote.window) != (unit, window));
            if self.quotes.len() < MOST_LIMITS {
                self.quotes.push(Quote { unit, limit, window });
            }
        }
    }
}
