//! A host process that runs the real engine, and plays the part of the plugin's JavaScript.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rideout::config::Config;
use rideout::engine::Engine;
use rideout::gate::Tuning;
use rideout::protocol::{
    Action, AgentId, AgentRef, Ending, Event, Exchange, Failure, HttpResponse, Id, Purpose, Reasoning, Route, StepRef,
    TokenUsage,
};
use rideout::time::{self, Time};

use super::client::{Agent, Client, News, Orders};
use super::rivals::BUILT_IN;
use crate::clock::Millis;
use crate::limiter::Random;

/// The wall-clock time at which every run starts.
const START: Time = Time(1_800_000_000_000);
/// Differs from the engine's own guess, as a real tokenizer would.
const CHARS_PER_TOKEN: f64 = 4.0;
const TOO_MANY_REQUESTS: u16 = 429;

/// Hears how long each call into the engine took.
pub type Stopwatch<'a> = &'a dyn Fn(Duration);

#[derive(Default)]
struct Task {
    model: usize,
    step: u64,
    tokens: f64,
    request: Id,
    failure: Failure,
    host_retries: u32,
}

pub(super) struct Plugin<'a> {
    engine: Engine,
    stopwatch: Option<Stopwatch<'a>>,
    tasks: BTreeMap<Agent, Task>,
    /// Who asked each open question.
    askers: BTreeMap<Id, Agent>,
    last_id: u64,
    measures: bool,
    /// When the host itself will retry the failures that were left to it.
    host_due: BTreeSet<(Millis, Agent)>,
    random: Random,
}

impl<'a> Plugin<'a> {
    pub fn new(config: Config, tuning: Tuning, seed: u64, stopwatch: Option<Stopwatch<'a>>) -> Plugin<'a> {
        let measures = config.limits.counts_tokens();
        let engine = Engine::tuned(config, "simulation", seed, tuning);
        let (tasks, askers, host_due) = Default::default();
        Plugin { engine, stopwatch, tasks, askers, last_id: 0, measures, host_due, random: Random::seed_from_u64(seed) }
    }

    fn report(&mut self, agent: Agent, news: News) -> Event {
        let task = self.tasks.entry(agent).or_default();
        let id = task.request;
        match news {
            News::Ready { model, tokens } => {
                (task.model, task.step, task.tokens, task.host_retries) = (model, task.step + 1, tokens, 0);
                self.request(agent)
            }
            News::Departed => Event::Departed { id },
            News::Accepted(headers) => Event::Accepted { id, headers },
            News::Answered { input, output } => {
                let usage = Some(TokenUsage { input_tokens: input, output_tokens: output, ..TokenUsage::default() });
                Event::Ended { id, ending: Ending::CalledTools, usage, stripped: Vec::new(), address: None }
            }
            News::Rejected(failure, headers) => {
                task.failure = failure.clone();
                self.askers.insert(id, agent);
                let response =
                    (!headers.is_empty()).then_some(HttpResponse { status: TOO_MANY_REQUESTS, headers, body: None });
                Event::Failed {
                    id,
                    failure,
                    exchange: Exchange { response, ..Exchange::default() },
                    usage: None,
                    reasoning: Reasoning::default(),
                    output_began: false,
                    user_text: String::new(),
                }
            }
            News::Done => {
                self.tasks.remove(&agent);
                Event::Gone { agent: agent_ref(agent).id }
            }
        }
    }

    /// Carries out an action, which may lead to another event.
    fn obey(&mut self, now: Millis, action: Action, orders: &mut Orders) -> Option<Event> {
        match action {
            Action::Send { id, .. } => orders.send.extend(self.askers.remove(&id)),
            Action::Report { id, corrected } => {
                let agent = self.askers.remove(&id)?;
                if let Some(corrected) = corrected {
                    self.tasks.get_mut(&agent)?.failure = corrected;
                }
                return self.recover(agent, false);
            }
            Action::Fail { id, failure } => {
                return self.obey(now, Action::Report { id, corrected: Some(failure) }, orders);
            }
            Action::AskOthers { id } => return self.askers.remove(&id).and_then(|agent| self.recover(agent, true)),
            Action::Retry { id } => return self.askers.remove(&id).map(|agent| self.request(agent)),
            Action::Pass { id } => {
                let agent = self.askers.remove(&id)?;
                let wait = BUILT_IN.climb(&mut self.tasks.get_mut(&agent)?.host_retries, None, &mut self.random)?;
                self.host_due.insert((now + wait, agent));
            }
            Action::GiveUp { id } => _ = self.askers.remove(&id),
            Action::MeasureRequests => self.measures = true,
            _ => {}
        }
        None
    }

    fn ask(&mut self, agent: Agent) -> Id {
        self.last_id += 1;
        self.askers.insert(Id(self.last_id), agent);
        Id(self.last_id)
    }

    fn request(&mut self, agent: Agent) -> Event {
        let id = self.ask(agent);
        let task = self.tasks.entry(agent).or_default();
        task.request = id;
        let chars = self.measures.then_some(task.tokens * CHARS_PER_TOKEN);
        Event::Request {
            id,
            agent: Some(agent_ref(agent)),
            route: route(task.model),
            purpose: Purpose::Step,
            chars,
            host_retry: None,
        }
    }

    fn recover(&mut self, agent: Agent, others_asked: bool) -> Option<Event> {
        let id = self.ask(agent);
        let task = self.tasks.get(&agent)?;
        let (step, failure) = (Some(StepRef { turn: 1, step: task.step }), task.failure.clone());
        Some(Event::Recover {
            id,
            agent: agent_ref(agent),
            route: route(task.model),
            step,
            failure,
            others_asked,
            attempt: task.request,
        })
    }
}

impl Client for Plugin<'_> {
    fn handle(&mut self, now: Millis, news: Option<(Agent, News)>) -> Orders {
        let mut orders = Orders::default();
        let mut events = VecDeque::from([news.map_or(Event::Tick, |(agent, news)| self.report(agent, news))]);
        let due: Vec<_> = self.host_due.extract_if(..=(now, Agent::MAX), |_| true).collect();
        events.extend(due.into_iter().map(|(_, agent)| self.request(agent)));
        while let Some(event) = events.pop_front() {
            let started = self.stopwatch.map(|stopwatch| (stopwatch, Instant::now()));
            let reply = self.engine.handle(START + time::Millis(now), event);
            if let Some((stopwatch, started)) = started {
                stopwatch(started.elapsed());
            }
            orders.wake_at = reply.wake_at.map(|at| (at - START).0);
            events.extend(reply.actions.into_iter().filter_map(|action| self.obey(now, action, &mut orders)));
        }
        orders.wake_at = orders.wake_at.into_iter().chain(self.host_due.first().map(|&(at, _)| at)).min();
        orders
    }
}

fn agent_ref(agent: Agent) -> AgentRef {
    AgentRef { id: AgentId(format!("agent-{agent}")), ..AgentRef::default() }
}

fn route(model: usize) -> Route {
    Route { provider: "mock".into(), model: format!("m{model}") }
}
