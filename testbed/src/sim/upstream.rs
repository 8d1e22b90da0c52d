//! The simulated provider: its verdicts, its words and its timing.

use rand::{RngExt, SeedableRng};
use rideout::protocol::Failure;
use rideout::signals::Headers;

use super::client::{Agent, News};
use super::scenario::{Hint, Scenario};
use crate::clock::{Millis, SECOND};
use crate::limiter::{Limiter, Random};
use crate::provider::openai_allowance_headers;

/// With noisy timing, a request arrives up to this late, and a rejection takes between these, mostly near the first.
const NOISY_ARRIVAL: Millis = 100;
const NOISY_REJECTION: (f64, f64) = (50.0, 2000.0);

pub(super) struct Upstream<'a> {
    scenario: &'a Scenario,
    seed: u64,
    noise: Random,
    pub limiter: Limiter,
}

impl<'a> Upstream<'a> {
    pub fn new(scenario: &'a Scenario, seed: u64) -> Upstream<'a> {
        Upstream { scenario, seed, noise: Random::seed_from_u64(!seed), limiter: Limiter::new(&scenario.limiter, seed) }
    }

    /// The time that a request takes to leave its process.
    pub fn send_lag(&mut self) -> Millis {
        self.up_to(self.scenario.send_lag_ms)
    }

    /// The time that it then takes to arrive.
    pub fn trip(&mut self) -> Millis {
        self.up_to(self.scenario.transit_ms + if self.scenario.noisy { NOISY_ARRIVAL } else { 0 })
    }

    fn up_to(&mut self, most: Millis) -> Millis {
        if most > 0 { self.noise.random_range(0..most) } else { 0 }
    }

    /// A step's latency and how much its conversation grows. Every policy meets the same ones.
    pub fn step(&self, agent: Agent, step: usize) -> (Millis, f64) {
        let Scenario { latency_ms, latency_spread, tokens: (_, growth), growth_spread, .. } = *self.scenario;
        let mut random = Random::seed_from_u64(self.seed.rotate_left(44) ^ (agent as u64) << 24 ^ step as u64);
        let mut stray = |spread: f64| 1.0 + spread * random.random_range(-1.0..1.0);
        ((latency_ms as f64 * stray(latency_spread)) as Millis, (growth * stray(growth_spread)).round())
    }

    pub fn headers(&mut self, now: Millis) -> Headers {
        let allowances = if self.scenario.allowance_headers { self.limiter.allowances(now) } else { Vec::new() };
        openai_allowance_headers(&allowances)
    }

    /// Rejects a request that would fit after `wait`. Returns how long that takes, and what is said.
    pub fn reject(&mut self, now: Millis, tokens: f64, wait: Millis) -> (Millis, News) {
        if self.scenario.rejections_count {
            self.limiter.take(now, tokens);
            self.limiter.release();
        }
        let (least, most) = NOISY_REJECTION;
        let delay = match self.scenario.noisy {
            true => (least + (most - least) * self.noise.random::<f64>().powi(3)) as Millis,
            false => self.scenario.rejection_ms,
        };
        (delay, News::Rejected(failure(self.scenario, wait), self.headers(now)))
    }
}

/// A rejection as the host's adapters pass it on.
fn failure(&Scenario { hint, bare503, .. }: &Scenario, wait: Millis) -> Failure {
    if bare503 {
        return Failure { message: "503 Service Unavailable".into(), code: "SERVER".into(), ..Failure::default() };
    }
    let seconds = wait as f64 / SECOND as f64;
    let advice = match hint {
        Hint::None | Hint::Header => "later".to_owned(),
        Hint::Text => format!("in {seconds:.3}s"),
        Hint::AlwaysOneSecond => "in 1s".to_owned(),
    };
    Failure {
        message: format!("429 Rate limit reached. Please try again {advice}."),
        code: "RATE_LIMIT".into(),
        status: None,
        provider_retry_after_ms: (hint == Hint::Header).then(|| seconds.ceil() * SECOND as f64),
    }
}
