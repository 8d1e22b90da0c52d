//! The state machine: takes each [`Event`] to the part that handles it, then releases whatever is due.

mod agent;
mod chain;
mod clock;
mod command;
mod follow_up;
mod narrator;
mod person;
mod recover;
mod request;
mod route;
mod setback;
mod status;
mod thinking;
mod timing;
mod waits;

use std::collections::{BTreeMap, BTreeSet};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::config::Config;
use crate::protocol::{Action, Event, Id, Reply, Route};
use crate::text::{Language, Locale};
use crate::time::{Millis, Time};
use agent::Agent;
use chain::Chains;
use clock::Clock;
use request::Flight;
use route::RouteState;
use waits::Wait;

/// What has happened since activation.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    ridden_out: u64,
    waited: Millis,
    repairs: u64,
    follow_ups: u64,
    given_up: u64,
}

/// Every decision of one activation of the plugin.
pub struct Engine {
    config: Config,
    rng: Xoshiro256PlusPlus,
    clock: Clock,
    chains: Chains,
    routes: BTreeMap<Route, RouteState>,
    agents: BTreeMap<String, Agent>,
    waits: BTreeMap<Id, Wait>,
    /// When each wait ends whatever its gate thinks.
    deadlines: BTreeSet<(Time, Id)>,
    flights: BTreeMap<Id, Flight>,
    /// The language that any user last wrote in, for agents that have heard from none.
    language: Language,
    lanes_made: u64,
    measuring: bool,
    totals: Totals,
    actions: Vec<Action>,
}

impl Engine {
    /// `activation` must never be used twice: it keeps our retry chains apart in a session's log.
    pub fn new(config: Config, activation: &str, seed: u64) -> Engine {
        let mut engine = Engine {
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            clock: Clock::default(),
            chains: Chains::new(activation),
            routes: BTreeMap::new(),
            agents: BTreeMap::new(),
            waits: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            flights: BTreeMap::new(),
            language: Language::English,
            lanes_made: 0,
            measuring: false,
            totals: Totals::default(),
            actions: Vec::new(),
            config,
        };
        if engine.config.limits.values().any(|limits| limits.tpm.is_some()) {
            engine.start_measuring();
        }
        engine
    }

    /// Sets the zone of the clock times in messages.
    pub fn set_utc_offset(&mut self, minutes: i32) {
        self.clock.utc_offset_minutes = minutes;
    }

    /// Handles one event at the wall-clock time `now`, which may jump either way.
    pub fn handle(&mut self, now: Time, event: Event) -> Reply {
        self.clock.advance_to(now);
        self.routes.retain(|_, route| !route.is_spent(self.clock.now));
        match event {
            Event::Request { id, agent, route, purpose, chars } => self.admit(id, agent, route, purpose, chars),
            Event::Departed { id } => self.departed(id),
            Event::Accepted { id, headers } => self.accepted(id, &headers),
            Event::Ended { id, ending, usage } => self.ended(id, ending, usage),
            Event::Failed { id, failure, response, reasoning, user_text } => {
                self.failed(id, &failure, response.as_ref(), reasoning, &user_text);
            }
            Event::Recover { id, agent, route, step, failure, others_asked, host_insists } => {
                self.recover(recover::Question { id, agent, route, step, failure, others_asked, host_insists });
            }
            Event::Idle { id, agent, error, human_queued } => self.idle(id, &agent, error.as_deref(), human_queued),
            Event::Cancel { id } => self.cancel(id),
            Event::Human { agent, text } => self.human(&agent, &text),
            Event::ModelPicked { agent, route } => self.model_picked(&agent, &route),
            Event::TryNow { agent } => _ = self.try_now(Some(&agent)),
            Event::Dropped { agent } => self.dropped(&agent),
            Event::Gone { agent } => self.gone(&agent),
            Event::Status { id, agent } => self.status(id, &agent),
            Event::Command { id, agent, input, user_text } => self.command(id, &agent, &input, &user_text),
            Event::Tick => {}
        }
        self.release_due();
        self.narrate();
        let wake_at = self.wake_at().map(|at| self.clock.to_wall(at));
        Reply { actions: std::mem::take(&mut self.actions), wake_at }
    }

    /// How many agents, routes, waits and open requests are remembered.
    pub fn remembered(&self) -> usize {
        self.agents.len() + self.routes.len() + self.waits.len() + self.deadlines.len() + self.flights.len()
    }

    fn wake_at(&self) -> Option<Time> {
        let routes = self.routes.values().flat_map(|route| [route.wake_at, route.narrator.due()]).flatten();
        routes.chain(self.deadlines.first().map(|&(at, _)| at)).min()
    }

    fn voice(&self, agent: Option<&str>) -> Locale {
        let language = agent.and_then(|id| self.agents.get(id)?.language).unwrap_or(self.language);
        self.clock.voice(language)
    }

    fn start_measuring(&mut self) {
        self.measuring = true;
        self.actions.push(Action::MeasureRequests);
    }
}
