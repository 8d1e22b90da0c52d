//! The route's attempts as one kind of limiter would count them.

use crate::gate::history::JITTER;
use crate::gate::observation::Usage;
use crate::signals::Unit;

/// Milliseconds from the instant at which the evidence was gathered; negative in the past.
pub type Moment = f64;

/// A set of the rejections in the fit, one bit for each.
pub type Rejections = u128;

/// When rejections take widely varying times, these are the prior odds that the way to the limiter is the cause.
const UNSTEADY_TRIP: f64 = 0.1;

/// What a limiter may be counting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Requests,
    Tokens,
    /// Tokens other than cache reads.
    FreshTokens,
    /// Requests, rejected ones included.
    Attempts,
    /// Tokens, those of rejected requests included.
    AttemptedTokens,
}

impl Measure {
    pub const ALL: [Measure; 5] =
        [Measure::Requests, Measure::Tokens, Measure::FreshTokens, Measure::Attempts, Measure::AttemptedTokens];

    /// The share of providers' limits that count this way.
    fn prior(self) -> f64 {
        match self {
            Measure::Requests => 0.55,
            Measure::Tokens | Measure::FreshTokens => 0.3,
            Measure::Attempts => 0.1,
            Measure::AttemptedTokens => 0.03,
        }
    }

    pub fn cost(self, size: Usage) -> f64 {
        match self {
            Measure::Requests | Measure::Attempts => 1.0,
            Measure::Tokens | Measure::AttemptedTokens => size.total(),
            Measure::FreshTokens => size.fresh(),
        }
    }

    pub fn counts_rejections(self) -> bool {
        matches!(self, Measure::Attempts | Measure::AttemptedTokens)
    }

    pub fn unit(self) -> Unit {
        if matches!(self, Measure::Requests | Measure::Attempts) { Unit::Requests } else { Unit::Tokens }
    }
}

/// An attempt whose outcome every model is tested on.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub at: Moment,
    /// How many of the series' bookings came before it.
    pub position: usize,
    pub cost: f64,
    /// Its bit if it was rejected, and zero if it was accepted.
    pub rejection: Rejections,
    /// For an accept: the chance that a rejection still on its way will undo it, or lower the load that it met.
    pub slip: f64,
    /// The part of that which is its own rejection.
    pub own_slip: f64,
    /// How many accepts since the trial before are left out of the sample.
    pub skipped: u32,
    /// Other requests open when it arrived. Only a series of requests has it.
    pub open: f64,
    /// For a rejection that is placed after requests sent later: their cost, and the likelihood of that order.
    pub overtaken_by: f64,
    pub order_likelihood: f64,
}

impl Trial {
    pub fn was_accepted(&self) -> bool {
        self.rejection == 0
    }
}

/// Bookings with running totals, and the trials among them.
#[derive(Clone, Debug)]
pub struct Series {
    pub measure: Measure,
    pub trials: Vec<Trial>,
    /// How far a request's arrival may stray from its place in time.
    pub slack: f64,
    times: Vec<Moment>,
    /// The cost of all the bookings before each position; one longer than `times`.
    totals: Vec<f64>,
}

impl Series {
    /// An empty series with room for this many bookings.
    pub fn new(measure: Measure, slack: f64, room: usize) -> Series {
        let mut totals = Vec::with_capacity(room + 1);
        totals.push(0.0);
        Series { measure, trials: Vec::new(), slack, times: Vec::with_capacity(room), totals }
    }

    /// The share of providers' limits that count this way, and lie behind a trip that varies this much.
    pub fn prior(&self) -> f64 {
        self.measure.prior() * if self.is_loose() { UNSTEADY_TRIP } else { 1.0 }
    }

    /// Whether its slack is wider than usual.
    pub fn is_loose(&self) -> bool {
        self.slack > JITTER.as_f64()
    }

    pub fn book(&mut self, at: Moment, cost: f64) {
        self.totals.push(self.total_before(self.len()) + cost);
        self.times.push(at);
    }

    pub fn len(&self) -> usize {
        self.times.len()
    }

    pub fn time(&self, position: usize) -> Moment {
        self.times[position]
    }

    pub fn total_before(&self, position: usize) -> f64 {
        self.totals[position]
    }

    /// The cost of the bookings from `start` up to `end`.
    pub fn between(&self, start: usize, end: usize) -> f64 {
        (self.totals[end] - self.totals[start]).max(0.0)
    }

    /// The position of the first booking later than `at`, searching on from `start`.
    pub fn first_after(&self, at: Moment, start: usize) -> usize {
        /// Callers creep forward, so the answer is nearly always this close.
        const NEARBY: usize = 4;
        let rest = &self.times[start..];
        let nearby = rest.iter().take(NEARBY).position(|&time| time > at);
        start + nearby.unwrap_or_else(|| rest.partition_point(|&time| time <= at))
    }

    /// The time of the booking that must expire for the cost of the rest to fall to `level`, if it is higher.
    pub fn sheds_to(&self, level: f64) -> Option<Moment> {
        let excess = self.total_before(self.len()) - level.max(0.0);
        let kept_from = self.totals.partition_point(|&total| total < excess);
        self.times.get(kept_from.checked_sub(1)?).copied()
    }

    /// The mean time between bookings.
    pub fn typical_gap(&self) -> f64 {
        self.times.first().map_or(0.0, |first| -first / self.len() as f64).max(1.0)
    }

    /// The mean cost of a trial.
    pub fn typical_cost(&self) -> f64 {
        self.trials.iter().map(|trial| trial.cost).sum::<f64>() / self.trials.len().max(1) as f64
    }
}
