//! Runs agents against limiters in virtual time, under the real engine or a model of another retry policy.

mod client;
mod generate;
mod plugin;
mod rivals;
mod run;
mod scenario;
mod score;
mod upstream;

use client::Client;
pub use generate::{Family, generate};
use plugin::Plugin;
pub use plugin::Stopwatch;
use rideout::gate::Tuning;
use rivals::Backoff;
pub use rivals::Rival;
use run::Run;

use crate::clock::{HOUR, Millis};
pub use run::{Outcome, Visit};
pub use scenario::{Hint, Scenario};
pub use score::Score;

/// Who decides when requests are sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The real engine.
    Rideout,
    /// A model of another policy.
    Rival(Rival),
    /// The yardstick: it knows the limiter, and admits requests first come, first served, as soon as they fit.
    AllKnowing,
}

/// One run, ready to play.
#[derive(Clone, Copy)]
pub struct Simulation<'a> {
    /// What is run.
    pub scenario: &'a Scenario,
    /// Under what policy.
    pub policy: Policy,
    /// Sets everything that is random.
    pub seed: u64,
    /// Tasks that have not finished by then never will.
    pub horizon: Millis,
    /// The engine's learner.
    pub tuning: Tuning,
    /// Times the calls into the engine.
    pub stopwatch: Option<Stopwatch<'a>>,
}

impl<'a> Simulation<'a> {
    /// A run of up to six hours.
    pub fn new(scenario: &'a Scenario, policy: Policy, seed: u64) -> Simulation<'a> {
        let (seed, tuning) = (seed.wrapping_add(scenario.seed), Tuning::default());
        Simulation { scenario, policy, seed, horizon: 6 * HOUR, tuning, stopwatch: None }
    }

    /// Plays the run.
    pub fn play(self) -> Outcome {
        self.watch(|_| {})
    }

    /// Plays the run, and shows each request that reaches the provider.
    ///
    /// # Panics
    /// If the scenario's config is not valid.
    pub fn watch(self, watcher: impl FnMut(Visit)) -> Outcome {
        let clients =
            (0..self.scenario.processes.max(1) as u64).map(|process| self.client(self.seed ^ (process + 1) << 32));
        Run::new(self.scenario, self.seed, clients.collect(), self.policy == Policy::AllKnowing)
            .play(self.horizon, watcher)
    }

    fn client(&self, seed: u64) -> Box<dyn Client + 'a> {
        match self.policy {
            Policy::Rideout => {
                let config = self.scenario.plugin_config().unwrap_or_else(|error| panic!("config: {}", error.0));
                Box::new(Plugin::new(config, self.tuning, seed, self.stopwatch))
            }
            Policy::Rival(rival) => Box::new(Backoff::new(rival, seed)),
            // It is never rejected, so any policy that sends at once will do.
            Policy::AllKnowing => Box::new(Backoff::new(Rival::Stock, seed)),
        }
    }
}
