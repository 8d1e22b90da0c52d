//! Providers' limiters, shared by the HTTP provider and the simulator.
//! Times are milliseconds since the start of the run, and never go backwards.

mod models;
mod spec;
#[cfg(test)]
mod tests;

use rand::{RngExt, SeedableRng};
use rideout::signals::Allowance;
use rideout::time;

use crate::clock::{MINUTE, Millis};
pub use spec::{Kind, LimitSpec, LimiterSpec, Metered};

/// The testbed's seeded generator.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// All the limits of one key.
pub struct Limiter {
    limits: Vec<Limit>,
    random: Random,
}

struct Limit {
    spec: LimitSpec,
    model: Box<dyn models::Model>,
    /// The neighbour has a generator of its own, so that it behaves alike whatever the client does.
    neighbour: Random,
    neighbour_at: Millis,
}

impl Limiter {
    /// Starts the limits unused. The seed sets window edges, outage lengths, neighbours and random rejections.
    pub fn new(spec: &LimiterSpec, seed: u64) -> Limiter {
        let mut random = Random::seed_from_u64(seed);
        let limits = spec.0.iter().map(|&spec| Limit::new(spec, &mut random)).collect();
        Limiter { limits, random }
    }

    /// Zero if a request of this size may enter now, else the time until it may. Random rejection is drawn anew on
    /// each call.
    pub fn wait(&mut self, now: Millis, tokens: f64) -> Millis {
        let waits = in_force(&mut self.limits, now)
            .map(|limit| limit.model.wait(now, limit.spec.unit.cost(tokens), &mut self.random));
        waits.max().unwrap_or(0)
    }

    /// Books a request. Follow it with `release` when the response ends, or at once for a rejection that counts.
    pub fn take(&mut self, now: Millis, tokens: f64) {
        in_force(&mut self.limits, now).for_each(|limit| limit.model.take(now, limit.spec.unit.cost(tokens)));
    }

    /// Books tokens that are known only when a response ends. They may overdraw a limit.
    pub fn charge(&mut self, now: Millis, tokens: f64) {
        let on_tokens = in_force(&mut self.limits, now).filter(|limit| limit.spec.unit == Metered::Tokens);
        on_tokens.for_each(|limit| limit.model.take(now, tokens));
    }

    /// Frees the request's concurrency slot.
    pub fn release(&mut self) {
        self.limits.iter_mut().for_each(|limit| limit.model.release());
    }

    /// What true headers would say of each window and bucket: its limit, what remains, and the time to a full refill.
    pub fn allowances(&mut self, now: Millis) -> Vec<Allowance> {
        let allowances = in_force(&mut self.limits, now).filter_map(|limit| {
            let reading = limit.model.reading(now)?;
            Some(Allowance {
                unit: limit.spec.unit.into(),
                limit: Some(reading.limit),
                window: None,
                remaining: Some(reading.remaining.floor().max(0.0)),
                resets_in: Some(time::Millis(reading.resets_in)),
            })
        });
        allowances.collect()
    }
}

/// The limits that have not lifted, with their neighbours' traffic booked up to `now`.
fn in_force(limits: &mut [Limit], now: Millis) -> impl Iterator<Item = &mut Limit> {
    let applies = move |limit: &&mut Limit| limit.spec.lifts_at_ms.is_none_or(|lifts| now < lifts);
    limits.iter_mut().filter(applies).for_each(|limit| limit.serve_neighbour(now));
    limits.iter_mut().filter(applies)
}

impl Limit {
    fn new(spec: LimitSpec, random: &mut Random) -> Limit {
        let model = models::start(spec.kind, random);
        let mut limit = Limit { spec, model, neighbour: Random::from_rng(random), neighbour_at: 0 };
        limit.schedule_neighbour();
        limit
    }

    fn serve_neighbour(&mut self, now: Millis) {
        while self.neighbour_at <= now {
            if self.model.wait(self.neighbour_at, 1.0, &mut self.neighbour) == 0 {
                self.model.take(self.neighbour_at, 1.0);
                self.model.release();
            }
            self.schedule_neighbour();
        }
    }

    fn schedule_neighbour(&mut self) {
        let gap = self.spec.neighbour_per_minute.filter(|&rate| rate > 0.0).map_or(Millis::MAX, |rate| {
            (-(1.0 - self.neighbour.random::<f64>()).ln() * MINUTE as f64 / rate).ceil() as Millis
        });
        self.neighbour_at = self.neighbour_at.saturating_add(gap);
    }
}
