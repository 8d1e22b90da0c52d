//! The attempts as one limiter would count them.

use super::evidence::{Moment, Rejections};
use super::timeline::{Arrival, Timeline};
use super::{Tuning, closure::Closure};
use crate::gate::observation::{Scope, Usage};
use crate::signals::Unit;

/// What a limiter may be counting, and over which models.
#[derive(Clone, Copy, PartialEq)]
pub struct Measure {
    pub scope: Scope,
    pub unit: Unit,
    /// The weights of a token read from the cache, and of one written.
    pub weights: (f64, f64),
    pub counts_rejections: bool,
    pub bans: bool,
}

impl Measure {
    /// Those that a timeline can tell apart, each with the factor on a limiter's prior.
    pub fn all(&Timeline { scope, ref arrivals, ref closures, .. }: &Timeline, tuning: &Tuning) -> Vec<(Measure, f64)> {
        let has = |part: fn(Usage) -> f64| f64::from(arrivals.iter().any(|arrival| part(arrival.size) > 0.0));
        let (tokens, writes) = (tuning.token_prior * has(Usage::total), has(|size| size.output));
        let of = |unit, weights| Measure { scope, unit, weights, counts_rejections: false, bans: false };
        let (requests, weighted) = (of(Unit::Requests, (0.0, 0.0)), tuning.output_prior * writes);
        let mut all = vec![(requests, 1.0), (Measure { counts_rejections: true, ..requests }, tuning.attempt_prior)];
        all.extend([(of(Unit::Concurrency, (0.0, 0.0)), 1.0), (of(Unit::OutputTokens, (0.0, 1.0)), weighted)]);
        for (cached, differs) in [(1.0, 1.0), (0.0, has(|size| size.cached))] {
            let outputs = tuning.output_weights.map(|weight| (weight, weighted));
            let outputs = [(0.0, tokens), (1.0, tokens * writes)].into_iter().chain(outputs);
            all.extend(outputs.map(|(output, prior)| (of(Unit::Tokens, (cached, output)), differs * prior)));
        }
        let ban = Closure::ban(closures).map_or(0.0, |ban| tuning.ban_prior * ban.prior(tuning));
        let factor = if scope == Scope::Account { tuning.account_prior } else { 1.0 };
        let both = |(it, prior): (_, f64)| [(it, prior * factor), (Measure { bans: true, ..it }, prior * factor * ban)];
        all.into_iter().flat_map(both).filter(|&(_, prior)| prior > 0.0).collect()
    }

    /// What is charged when a request arrives, and when it ends.
    pub fn charges(self, size: Usage) -> [f64; 2] {
        match self.unit {
            Unit::Requests => [1.0, 0.0],
            Unit::Concurrency => [1.0, -1.0],
            Unit::OutputTokens => [0.0, size.output],
            _ => [size.input + self.weights.0 * size.cached, self.weights.1 * size.output],
        }
    }

    /// The room that a request takes.
    pub fn cost(self, size: Usage) -> f64 {
        self.charges(size).iter().map(|charge| charge.max(0.0)).sum::<f64>().max(1.0)
    }
}

/// An attempt whose outcome every limiter is tested on.
#[derive(Clone, Copy)]
pub struct Trial {
    pub at: Moment,
    /// Timing is uncertain, so an accept is taken as late and a rejection as early. The true limiter then always fits.
    pub leaned: Moment,
    /// How many of the series' bookings came before it.
    pub position: usize,
    pub cost: f64,
    /// None if it was accepted.
    pub rejections: Rejections,
    /// The load that it owes to having been put after later requests, and the likelihood of that order.
    pub overtaken_by: f64,
    pub order_likelihood: f64,
}

/// Bookings with running totals, and the trials among them.
#[derive(Clone)]
pub struct Series {
    pub measure: Measure,
    pub trials: Vec<Trial>,
    pub typical_cost: f64,
    pub duration: f64,
    pub slack: f64,
    pub ban: Option<Closure>,
    pub times: Vec<Moment>,
    /// The cost of all the bookings before each position; one longer than `times`.
    pub totals: Vec<f64>,
}

impl Series {
    pub fn new(
        measure: Measure,
        &Timeline { ref arrivals, ref ends, ref closures, duration, slack, .. }: &Timeline,
    ) -> Series {
        let typical_cost = arrivals.iter().map(|it| measure.cost(it.size)).sum::<f64>() / arrivals.len() as f64;
        let (trials, times, totals, mut ends) = (Vec::new(), Vec::new(), vec![0.0], ends.iter().peekable());
        let mut series = Series { measure, trials, typical_cost, duration, slack, ban: None, times, totals };
        for (index, arrival @ &Arrival { rejection: rejections, order_likelihood, .. }) in arrivals.iter().enumerate() {
            let (position, [cost, _]) = (series.times.len(), measure.charges(arrival.size));
            let next = arrivals.get(index + 1).map_or(Moment::MAX, |next| next.at);
            if arrival.is_tested {
                // A stated wait says the most at its end, unless something was sent before then.
                let at = if measure.bans { arrival.at } else { arrival.closed_until.min(next).max(arrival.at) };
                let leaned = at + if rejections == 0 { slack } else { -slack };
                let since = series.times.partition_point(|&time| time < arrival.left);
                let overtaken_by = series.between(since, position).min(arrival.overtakers * cost);
                series.trials.push(Trial { at, leaned, position, cost, rejections, overtaken_by, order_likelihood });
            }
            series.book(arrival.at, cost * f64::from(arrival.takes_room || measure.counts_rejections));
            while let Some(&(at, size)) = ends.next_if(|&&(at, _)| at <= next) {
                series.book(at, measure.charges(size)[1]);
            }
        }
        Closure::ban(closures).filter(|_| measure.bans).inspect(|ban| ban.impose(closures, &mut series));
        series
    }

    pub fn book(&mut self, at: Moment, cost: f64) {
        if cost != 0.0 {
            self.totals.push(self.totals[self.times.len()] + cost);
            self.times.push(at);
        }
    }

    /// The cost of the bookings from `start` up to `end`.
    pub fn between(&self, start: usize, end: usize) -> f64 {
        (self.totals[end] - self.totals[start]).max(0.0)
    }

    /// The position of the first booking later than `at`, searching on from `start`.
    pub fn first_after(&self, at: Moment, start: usize) -> usize {
        // Callers creep forward, so it is mostly close.
        let (rest, is_past) = (&self.times[start..], |&time: &Moment| time <= at);
        start + rest.iter().take(4).position(|time| !is_past(time)).unwrap_or_else(|| rest.partition_point(is_past))
    }

    /// The time of the booking that must expire for the cost of the rest to fall to `level`, if it is higher.
    pub fn sheds_to(&self, level: f64) -> Option<Moment> {
        let kept_from = self.totals.partition_point(|&total| total < self.totals[self.times.len()] - level);
        self.times.get(kept_from.checked_sub(1)?).copied()
    }
}
