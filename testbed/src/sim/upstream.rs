//! The simulated provider: its verdicts, its words and its timing.

use rand::{RngExt, SeedableRng};
use rideout::protocol::Failure;
use rideout::signals::Headers;

use super::client::{Agent, News};
use super::scenario::{Hint, Scenario};
use crate::clock::{Millis, SECOND};
use crate::limiter::{Limiter, LimiterSpec, Random};
use crate::provider::openai_allowance_headers;

/// With noisy timing, a request arrives up to this late, and a rejection takes between these, mostly near the first.
const NOISY_ARRIVAL: Millis = 100;
const NOISY_REJECTION: (f64, f64) = (50.0, 2000.0);
/// Most answers are near the shortest, in tokens.
const OUTPUT: (f64, f64) = (200.0, 6200.0);
/// That makes them this long on average.
pub(super) const MEAN_OUTPUT: f64 = OUTPUT.0 + (OUTPUT.1 - OUTPUT.0) / 5.0;

/// What one step of a task comes to.
pub(super) struct Step {
    pub latency: Millis,
    pub output: f64,
    /// How much the conversation grows.
    pub growth: f64,
}

/// The limits of the account, or of one model.
struct Scope {
    limiter: Limiter,
    banned_until: Millis,
}

pub(super) struct Upstream<'a> {
    scenario: &'a Scenario,
    seed: u64,
    noise: Random,
    scopes: Vec<Scope>,
}

impl<'a> Upstream<'a> {
    pub fn new(scenario: &'a Scenario, seed: u64) -> Upstream<'a> {
        let (unlimited, limited) = (LimiterSpec::default(), scenario.limited_models.unwrap_or(1));
        let scope = |index| {
            let spec = if index < limited { &scenario.limiter } else { &unlimited };
            Scope { limiter: Limiter::new(spec, seed ^ (index as u64) << 40), banned_until: 0 }
        };
        Upstream { scenario, seed, noise: Random::seed_from_u64(!seed), scopes: (0..=limited).map(scope).collect() }
    }

    /// The number of the scope whose limits an agent meets.
    pub fn scope_of(&self, agent: Agent) -> usize {
        self.scenario.limited_models.map_or(0, |limited| self.scenario.model_of(agent).min(limited))
    }

    fn scope(&mut self, agent: Agent) -> &mut Scope {
        let index = self.scope_of(agent);
        &mut self.scopes[index]
    }

    /// A request needs room for one token at least.
    fn counted(&self, input: f64) -> f64 {
        (input * self.scenario.input_weight).max(1.0)
    }

    /// Zero if the limits have room for a request now, else the time until they have.
    pub fn wait(&mut self, now: Millis, agent: Agent, input: f64) -> Millis {
        let tokens = self.counted(input);
        self.scope(agent).limiter.wait(now, tokens)
    }

    /// The same, for a request that is really tried, which may bring on a ban.
    pub fn knock(&mut self, now: Millis, agent: Agent, input: f64) -> Millis {
        let (wait, ban) = (self.wait(now, agent, input), self.scenario.ban_ms);
        let Scope { banned_until, .. } = self.scope(agent);
        if wait > 0 && now >= *banned_until {
            *banned_until = now + ban;
        }
        wait.max(*banned_until - now)
    }

    pub fn take(&mut self, now: Millis, agent: Agent, input: f64) {
        let tokens = self.counted(input);
        self.scope(agent).limiter.take(now, tokens);
    }

    pub fn release(&mut self, now: Millis, agent: Agent, output: f64) {
        let (tokens, limiter) = (output * self.scenario.output_weight.unwrap_or(0.0), &mut self.scope(agent).limiter);
        limiter.release();
        limiter.charge(now, tokens);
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

    /// Every policy meets the same steps.
    pub fn step(&self, agent: Agent, step: usize) -> Step {
        let Scenario { latency_ms, latency_spread, tokens: (_, growth), growth_spread, .. } = *self.scenario;
        let mut random = Random::seed_from_u64(self.seed.rotate_left(44) ^ (agent as u64) << 24 ^ step as u64);
        let mut stray = |spread: f64| 1.0 + spread * random.random_range(-1.0..1.0);
        let (latency, growth) =
            ((latency_ms as f64 * stray(latency_spread)) as Millis, (growth * stray(growth_spread)).round());
        let output = (OUTPUT.0 + (OUTPUT.1 - OUTPUT.0) * random.random::<f64>().powi(4)).round();
        Step { latency, output: self.scenario.output_weight.map_or(0.0, |_| output), growth }
    }

    pub fn headers(&mut self, now: Millis, agent: Agent) -> Headers {
        match self.scenario.allowance_headers {
            true => openai_allowance_headers(&self.scope(agent).limiter.allowances(now)),
            false => Headers::new(),
        }
    }

    /// Rejects a request that would fit after `wait`. Returns how long that takes, and what is said.
    pub fn reject(&mut self, now: Millis, agent: Agent, input: f64, wait: Millis) -> (Millis, News) {
        if self.scenario.rejections_count {
            self.take(now, agent, input);
            self.release(now, agent, 0.0);
        }
        let (least, most) = NOISY_REJECTION;
        let delay = match self.scenario.noisy {
            true => (least + (most - least) * self.noise.random::<f64>().powi(3)) as Millis,
            false => self.scenario.rejection_ms,
        };
        (delay, News::Rejected(failure(self.scenario, wait), self.headers(now, agent)))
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
