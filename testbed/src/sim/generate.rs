//! Draws scenarios at random, so that the gate is tuned on some and judged on others.

use rand::{RngExt, SeedableRng};

use super::scenario::{Hint, Scenario};
use super::upstream::MEAN_OUTPUT;
use crate::clock::{MINUTE, Millis, SECOND};
use crate::limiter::{Kind, LimitSpec, Metered, Random};

/// A kind of trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// One limit on requests a minute.
    Requests,
    /// One limit on tokens a minute.
    Tokens,
    /// A cap on open requests.
    Concurrency,
    /// A window that is not a minute long.
    OddWindow,
    /// Two limits of different kinds.
    TwoLimits,
    /// Up to 80% of requests are rejected at random.
    Random,
    /// A limit, and random rejection too.
    LimitAndRandom,
    /// A limit whose rejections always say to wait a second.
    FalseHint,
    /// A window in which rejected requests count.
    RejectionsCount,
    /// A limit shared with an unseen client.
    Neighbour,
    /// A limit that goes away.
    Lifts,
    /// Everything is rejected for between half a minute and half an hour.
    Outage,
    /// One or two limits with true rate-limit headers.
    Headers,
    /// A limit whose rejections look like a server's errors.
    Bare503,
    /// One limit for all of an account's models.
    Account,
    /// A limit for each model, or for some of them.
    PerModel,
    /// Output tokens are metered apart or weighted, and charged when the answer ends.
    OutputTokens,
    /// Touching the limit shuts everything out for between two and ten minutes.
    Ban,
}

impl Family {
    /// Every family, with its name in reports.
    pub const ALL: [(Family, &str); 18] = [
        (Family::Requests, "requests a minute"),
        (Family::Tokens, "tokens a minute"),
        (Family::Concurrency, "concurrency"),
        (Family::OddWindow, "odd window"),
        (Family::TwoLimits, "two limits"),
        (Family::Random, "random rejection"),
        (Family::LimitAndRandom, "limit and random"),
        (Family::FalseHint, "false hint"),
        (Family::RejectionsCount, "rejections count"),
        (Family::Neighbour, "unseen neighbour"),
        (Family::Lifts, "limit lifts"),
        (Family::Outage, "outage"),
        (Family::Headers, "true headers"),
        (Family::Bare503, "bare 503"),
        (Family::Account, "one account"),
        (Family::PerModel, "each model"),
        (Family::OutputTokens, "output tokens"),
        (Family::Ban, "ban"),
    ];

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        Family::ALL[self as usize].1
    }
}

/// The scenario of a family that `seed` stands for.
pub fn generate(family: Family, seed: u64) -> Scenario {
    let mut draw = Draw::new(Random::seed_from_u64(seed ^ (family as u64) << 48));
    let limits = draw.limits(family);
    let mut scenario = draw.scenario;
    (scenario.limiter.0, scenario.seed, scenario.name) = (limits, seed, format!("{family:?} {seed}"));
    scenario
}

struct Draw {
    random: Random,
    scenario: Scenario,
    /// The requests a minute that the limits allow: between a sixth and two thirds of what the agents would send.
    allowed: f64,
}

impl Draw {
    fn new(random: Random) -> Draw {
        let mut draw = Draw { random, scenario: Scenario::default(), allowed: 0.0 };
        let agents = draw.pick(&[1, 1, 2, 4, 4, 6, 8, 8, 12, 16, 24, 32]);
        let latency = if draw.chance(0.06) { draw.between(20.0, 90.0) } else { draw.between(2.5, 10.0) };
        draw.scenario = Scenario {
            agents,
            steps: (draw.between(45.0, 80.0) / (agents as f64).powf(0.4)) as usize,
            latency_ms: (latency * SECOND as f64) as Millis,
            noisy: draw.chance(0.5),
            tokens: (draw.between(5000.0, 30_000.0).round(), draw.between(300.0, 1500.0).round()),
            growth_spread: draw.pick(&[0.0, 0.0, 0.9]),
            hint: draw.pick(&[Hint::None, Hint::None, Hint::None, Hint::None, Hint::Header, Hint::Text]),
            output_weight: draw.pick(&[None, None, Some(0.0), Some(1.0)]),
            ..Scenario::default()
        };
        draw.allowed = (draw.wanted() * draw.between(0.15, 0.65)).max(2.0);
        draw
    }

    fn limits(&mut self, family: Family) -> Vec<LimitSpec> {
        let requests = self.metered(Metered::Requests, MINUTE);
        let tokens = self.metered(Metered::Tokens, MINUTE);
        let slots = self.slots();
        let any = self.pick(&[requests, requests, tokens, slots.unwrap_or(requests)]);
        match family {
            Family::Requests => vec![requests],
            Family::Tokens => vec![tokens],
            Family::Concurrency => {
                self.scenario.agents = self.scenario.agents.max(3);
                self.slots().into_iter().collect()
            }
            Family::OddWindow => {
                let window = self.duration(5.0, 300.0);
                vec![self.window(Metered::Requests, window).into()]
            }
            Family::TwoLimits => {
                let brief = self.duration(4.0, 25.0);
                let brief = self.window(Metered::Requests, brief).into();
                let pairs = [
                    [requests, tokens],
                    [requests, slots.unwrap_or(tokens)],
                    [tokens, slots.unwrap_or(requests)],
                    [any, brief],
                ];
                self.pick(&pairs).to_vec()
            }
            Family::Random => vec![self.crowded(0.1, 0.8)],
            Family::LimitAndRandom => vec![any, self.crowded(0.05, 0.4)],
            Family::FalseHint => {
                self.scenario.hint = Hint::AlwaysOneSecond;
                vec![any]
            }
            Family::RejectionsCount => {
                self.scenario.rejections_count = true;
                vec![self.window(Metered::Requests, MINUTE).into()]
            }
            Family::Neighbour => {
                vec![LimitSpec { neighbour_per_minute: Some(self.allowed * self.between(0.15, 0.5)), ..requests }]
            }
            Family::Lifts => {
                self.scenario.steps *= 2;
                vec![LimitSpec { lifts_at_ms: Some(self.duration(90.0, 400.0)), ..any }]
            }
            Family::Outage => {
                vec![Kind::Outage { from_ms: self.duration(10.0, 60.0), for_ms: self.duration(30.0, 1800.0) }.into()]
            }
            Family::Bare503 => {
                self.scenario.bare503 = true;
                vec![any]
            }
            Family::Headers => {
                self.scenario.allowance_headers = true;
                self.pick(&[&[requests][..], &[tokens], &[requests, tokens]]).to_vec()
            }
            Family::Account => {
                self.scenario.models = self.random.random_range(2..=4);
                self.scenario.agents = self.scenario.agents.max(self.scenario.models);
                vec![any]
            }
            Family::PerModel => {
                let models = self.random.random_range(2..=4);
                (self.scenario.agents, self.scenario.models) = (self.scenario.agents.min(12) * models, models);
                self.scenario.limited_models = Some(self.pick(&[1, models]));
                vec![any]
            }
            Family::OutputTokens => {
                let weight = self.between(2.0, 10.0);
                let (input, output) = self.pick(&[(0.0, 1.0), (1.0, weight)]);
                (self.scenario.input_weight, self.scenario.output_weight) = (input, Some(output));
                vec![self.metered(Metered::Tokens, MINUTE)]
            }
            Family::Ban => {
                // The work takes several bans' time, or the first would be all that counts.
                let requests = self.allowed * self.between(15.0, 30.0);
                self.scenario.steps = (requests as usize).div_ceil(self.scenario.agents);
                (self.scenario.ban_ms, self.scenario.tokens.1) = (self.duration(120.0, 600.0), 100.0);
                let unit = self.pick(&[Metered::Requests, Metered::Requests, Metered::Tokens]);
                vec![self.metered(unit, MINUTE)]
            }
        }
    }

    /// The requests a minute that the agents would send with no limit.
    fn wanted(&self) -> f64 {
        self.scenario.agents as f64 * MINUTE as f64 / (self.scenario.latency_ms + self.scenario.tool_ms) as f64
    }

    /// About what is allowed in `window`, and always enough for the largest request.
    fn limit(&mut self, unit: Metered, window: Millis) -> f64 {
        let Scenario { tokens: (first, growth), steps, input_weight, output_weight, .. } = self.scenario;
        let requests = self.allowed * self.between(0.8, 1.25) * window as f64 / MINUTE as f64;
        let cost_at = |step: f64| input_weight * (first + growth * step) + output_weight.unwrap_or(0.0) * MEAN_OUTPUT;
        match unit {
            Metered::Requests => requests.round().max(1.0),
            Metered::Tokens => (requests * cost_at(steps as f64 / 2.0)).max(cost_at(3.0 * steps as f64)).round(),
        }
    }

    fn window(&mut self, unit: Metered, window_ms: Millis) -> Kind {
        let limit = self.limit(unit, window_ms);
        self.pick(&[Kind::FixedWindow { limit, window_ms }, Kind::SlidingWindow { limit, window_ms }])
    }

    fn metered(&mut self, unit: Metered, window_ms: Millis) -> LimitSpec {
        let limit = self.limit(unit, window_ms);
        let burst = (unit == Metered::Requests && self.chance(0.5)).then(|| self.between(1.0, limit.max(2.0)).round());
        let kinds =
            [Kind::TokenBucket { limit, burst, window_ms }, self.window(unit, window_ms), self.window(unit, window_ms)];
        LimitSpec { unit, ..self.pick(&kinds).into() }
    }

    /// A cap that allows somewhat more than the other limits, if there are agents enough to meet one.
    fn slots(&mut self) -> Option<LimitSpec> {
        let agents = self.scenario.agents as f64;
        let limit = (agents * self.allowed / self.wanted() * self.between(0.9, 1.8)).round().min(agents - 1.0).max(1.0);
        (agents > 1.0).then(|| Kind::Concurrency { limit: limit as u32 }.into())
    }

    /// A crowded upstream knows no wait to state.
    fn crowded(&mut self, least: f64, most: f64) -> LimitSpec {
        if self.chance(0.7) {
            self.scenario.hint = Hint::None;
        }
        Kind::Crowded { reject_ratio: self.random.random_range(least..most) }.into()
    }

    fn duration(&mut self, least_seconds: f64, most_seconds: f64) -> Millis {
        (self.between(least_seconds, most_seconds) * SECOND as f64) as Millis
    }

    /// Even in the logarithm, so that small values are as well covered as large ones.
    fn between(&mut self, least: f64, most: f64) -> f64 {
        least * (most / least).powf(self.random.random())
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.random.random_bool(chance)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }
}
