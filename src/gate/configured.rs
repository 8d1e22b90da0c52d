//! The user's `limits`. A sliding minute satisfies a fixed window and a bucket of the same figure too.

use super::constraint::{Constraint, Opening, Query};
use super::demand::Demand;
use super::history::JITTER;
use super::learned::Learned;
use super::observation::{ModelKey, Usage};
use crate::signals::Unit;
use crate::time::{MINUTE, Millis, Time};

/// A request is counted for a little over the minute, in case it arrived late.
const COUNTED_FOR: Millis = Millis(MINUTE.0 + JITTER.0);
/// How long a request is taken to stay open, where nothing better is known.
pub const SLOT_GUESS: Millis = Millis::secs(5);

/// The user's `limits` for a model or an account, obeyed from the first request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// Requests in any minute.
    pub rpm: Option<f64>,
    /// Tokens in any minute.
    pub tpm: Option<f64>,
    /// Requests open at once.
    pub concurrency: Option<u32>,
}

impl Limits {
    /// How many rounds of requests must end before the last of the demand has a slot.
    fn rounds_ahead(&self, query: &Query) -> i64 {
        let ahead = i64::from(query.traffic().open()) + query.demand(query.scope).count as i64 - 1;
        self.concurrency.map_or(0, |slots| ahead / i64::from(slots.max(1)))
    }
}

impl Constraint for Limits {
    fn allows(&self, query: &Query) -> Opening {
        let by_requests = self.rpm.map(|rpm| minute_opens_at(query, rpm, |_| 1.0));
        let by_tokens = self.tpm.map(|tpm| minute_opens_at(query, tpm, Usage::total));
        let by_slots = query.now + SLOT_GUESS * self.rounds_ahead(query);
        Opening::from(by_requests.max(by_tokens).unwrap_or(by_slots).max(by_slots))
    }

    fn decide(&mut self, query: &Query) -> Opening {
        if self.rounds_ahead(query) > 0 { Opening::from(Time::NEVER) } else { self.allows(query) }
    }

    fn describe(&self, _: Time, _: ModelKey) -> Vec<Learned> {
        let per_minute = |unit, limit: Option<f64>| limit.map(|limit| Learned::Window { unit, limit, window: MINUTE });
        let slots = self.concurrency.map(|limit| Learned::Concurrency { limit: limit.into() });
        let all = [per_minute(Unit::Requests, self.rpm), per_minute(Unit::Tokens, self.tpm), slots];
        all.into_iter().flatten().collect()
    }
}

fn minute_opens_at(query: &Query, limit: f64, cost: fn(Usage) -> f64) -> Time {
    let (now, demand) = (query.now, query.demand(query.scope));
    if limit.is_nan() || limit <= 0.0 {
        return now;
    }
    // Under one request a minute, the window stretches until it holds one.
    let (limit, span) = if limit < 1.0 { (1.0, COUNTED_FOR.scale(1.0 / limit)) } else { (limit, COUNTED_FOR) };
    let (room, later) = Demand { may_drain: true, ..demand }.split(cost(demand.size), limit);
    let opens = query.traffic().sheds_to(limit - room, now - span, cost).map_or(now, |sent| sent + span);
    opens + span.scale(later / limit)
}
