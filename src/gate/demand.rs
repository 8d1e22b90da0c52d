//! What requests ask of a limit.

use super::observation::{Ticket, Usage};

impl Usage {
    /// Every token, cached or not.
    pub(super) fn total(self) -> f64 {
        self.fresh() + self.cached
    }

    /// The tokens that a provider counts if its cache reads are free.
    pub(super) fn fresh(self) -> f64 {
        self.input + self.output
    }

    /// The same, with every figure made safe to add up.
    pub(super) fn sane(self) -> Usage {
        Usage { input: sane(self.input), cached: sane(self.cached), output: sane(self.output) }
    }
}

/// Far above any real count of requests or tokens, and far below the point where sums lose whole units.
const LARGEST_FIGURE: f64 = 1e12;

/// A count from outside, forced into range. Not-a-number becomes zero.
pub fn sane(figure: f64) -> f64 {
    if figure > 0.0 { figure.min(LARGEST_FIGURE) } else { 0.0 }
}

/// A request that has missed this often may never fit, so the others no longer wait while a limit empties for it.
const MOST_DRAINS: u32 = 3;

/// Room for `count` requests of one size.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub size: Usage,
    pub count: f64,
    /// Whether it is worth emptying a limit for a request that seems larger than the whole of it.
    pub may_drain: bool,
}

impl Demand {
    pub fn new(ticket: &Ticket, size: Usage, count: usize) -> Demand {
        Demand { size, count: count as f64, may_drain: ticket.misses < MOST_DRAINS }
    }

    /// How to meet this demand under a ceiling, when one request costs `each`: the room to wait for, and the cost
    /// that must be served in later rounds.
    pub fn split(&self, each: f64, ceiling: f64) -> (f64, f64) {
        if each > ceiling && !self.may_drain {
            return (0.0, 0.0);
        }
        let total = each * self.count;
        (total.min(ceiling), (total - ceiling.max(each)).max(0.0))
    }
}
