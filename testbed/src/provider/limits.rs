//! A limiter on the real clock, and what the provider tells of it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use rideout::signals::{Allowance, Unit};
use rideout::time;

use super::lock;
use super::scenario::{Hint, Scenario};
use super::wire::Wire;
use crate::clock::{Millis, SECOND};
use crate::limiter::Limiter;

/// One model's limits. Their clock starts with its first request, as a simulation's does.
pub(super) struct Limits {
    limiter: Arc<Mutex<Limiter>>,
    started: Option<Instant>,
}

/// An accepted request's place among the open ones, freed when its response ends or is abandoned.
pub(super) struct Slot(Arc<Mutex<Limiter>>);

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.0).release();
    }
}

impl Limits {
    pub fn new(scenario: &Scenario) -> Self {
        Self { limiter: Arc::new(Mutex::new(Limiter::new(&scenario.limiter, scenario.seed))), started: None }
    }

    fn now(&mut self) -> Millis {
        self.started.get_or_insert_with(Instant::now).elapsed().as_millis() as Millis
    }

    /// Books the request, or gives the time until it would fit.
    pub fn admit(&mut self, tokens: u64) -> Result<Slot, Millis> {
        let now = self.now();
        let mut limiter = lock(&self.limiter);
        match limiter.wait(now, tokens as f64) {
            0 => {
                limiter.take(now, tokens as f64);
                Ok(Slot(Arc::clone(&self.limiter)))
            }
            wait => Err(wait),
        }
    }

    /// True rate-limit headers, in the wire's own names and formats.
    pub fn headers(&mut self, wire: Wire) -> BTreeMap<String, String> {
        let now = self.now();
        lock(&self.limiter).allowances(now).iter().flat_map(|allowance| allowance_headers(wire, allowance)).collect()
    }
}

/// The headers in which OpenAI would report these allowances.
pub(crate) fn openai_allowance_headers(allowances: &[Allowance]) -> BTreeMap<String, String> {
    allowances.iter().flat_map(|allowance| allowance_headers(Wire::OpenAi, allowance)).collect()
}

fn allowance_headers(wire: Wire, allowance: &Allowance) -> impl Iterator<Item = (String, String)> {
    let unit = if allowance.unit == Unit::Requests { "requests" } else { "tokens" };
    let reset = allowance.resets_in.map(|time::Millis(millis)| match wire {
        Wire::OpenAi => format!("{millis}ms"),
        Wire::Anthropic => format!("{:.3}", Timestamp::now() + SignedDuration::from_millis(millis)),
    });
    let count = |count: Option<f64>| count.map(|count| count.to_string());
    let fields = [("limit", count(allowance.limit)), ("remaining", count(allowance.remaining)), ("reset", reset)];
    fields.into_iter().filter_map(move |(field, value)| {
        let name = match wire {
            Wire::OpenAi => format!("x-ratelimit-{field}-{unit}"),
            Wire::Anthropic => format!("anthropic-ratelimit-{unit}-{field}"),
        };
        Some((name, value?))
    })
}

/// States the wait as the scenario asks: adds a header, or returns the refusal's message.
pub(super) fn state_wait(hint: Hint, wait: Millis, headers: &mut BTreeMap<String, String>) -> Option<String> {
    let seconds = wait as f64 / SECOND as f64;
    match hint {
        Hint::None => None,
        Hint::Header => {
            headers.insert("retry-after".into(), seconds.ceil().to_string());
            None
        }
        Hint::Text => Some(format!("Rate limit reached. Please try again in {seconds}s.")),
    }
}
