//! The user's `limits`. A sliding minute satisfies a fixed window and a bucket of the same figure too.

use super::api::{Learned, Limits, Usage};
use super::demand::Demand;
use super::history::{History, JITTER};
use crate::signals::Unit;
use crate::time::{MINUTE, Millis, Time};

/// A request is counted for a little over the minute, in case it arrived late.
const COUNTED_FOR: Millis = Millis(MINUTE.0 + JITTER.0);

impl Limits {
    /// Whether `count` more requests may be open.
    pub(super) fn has_slots(&self, history: &History, count: u32) -> bool {
        self.concurrency.is_none_or(|most| history.open().saturating_add(count) <= most.max(1))
    }

    /// When the limits per minute leave room for `demand`.
    pub(super) fn opens_at(&self, now: Time, history: &History, demand: &Demand) -> Time {
        let by_requests = self.rpm.map(|rpm| minute_opens_at(now, history, demand, rpm, |_| 1.0));
        let by_tokens = self.tpm.map(|tpm| minute_opens_at(now, history, demand, tpm, Usage::total));
        by_requests.max(by_tokens).unwrap_or(now)
    }

    pub(super) fn describe(&self) -> impl Iterator<Item = Learned> {
        let per_minute = |unit, limit: Option<f64>| limit.map(|limit| Learned::Window { unit, limit, window: MINUTE });
        let slots = self.concurrency.map(|limit| Learned::Concurrency { limit: limit.into() });
        [per_minute(Unit::Requests, self.rpm), per_minute(Unit::Tokens, self.tpm), slots].into_iter().flatten()
    }
}

fn minute_opens_at(now: Time, history: &History, demand: &Demand, limit: f64, cost: fn(Usage) -> f64) -> Time {
    if limit.is_nan() || limit <= 0.0 {
        return now;
    }
    // Under one request a minute, the window stretches until it holds one.
    let (limit, span) =
        if limit < 1.0 { (1.0, Millis::from_f64(COUNTED_FOR.as_f64() / limit)) } else { (limit, COUNTED_FOR) };
    let (room, later) = demand.split(cost(demand.size), limit);
    let opens = history.sheds_to(limit - room, now - span, cost).map_or(now, |sent| sent + span);
    opens + Millis::from_f64(later / limit * span.as_f64())
}
