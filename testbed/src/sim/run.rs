//! One run of a scenario in virtual time.

use std::collections::{BTreeMap, VecDeque};

use super::client::{Agent, Client, News};
use super::scenario::Scenario;
use super::upstream::{Step, Upstream};
use crate::clock::{Millis, SECOND};

/// The first chunk comes after the latency over this.
const FIRST_CHUNK_DIVISOR: Millis = 5;
/// What an oversized request is told to wait, where the provider says anything.
const OVERSIZED_WAIT: Millis = 20 * SECOND;

/// How a run went.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Tasks that were finished.
    pub finished: usize,
    /// When the last of those was.
    pub took: Millis,
    /// Requests that were rejected.
    pub rejected: usize,
}

/// A request as the provider saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Visit {
    /// When it arrived.
    pub at: Millis,
    /// Who sent it.
    pub agent: Agent,
    /// Whether it was let in.
    pub accepted: bool,
}

enum Happening {
    Tell(Agent, News),
    Arrive(Agent),
    End(Agent),
    /// The provider looks at a scope's line again.
    Admit {
        scope: usize,
    },
    Wake {
        process: usize,
    },
}

/// A happening's time, and its order among those at the same time.
type Slot = (Millis, u64);

#[derive(Clone, Copy)]
struct Task {
    step: usize,
    tokens: f64,
}

pub(super) struct Run<'a> {
    scenario: &'a Scenario,
    upstream: Upstream<'a>,
    /// Each process, and its timer.
    processes: Vec<(Box<dyn Client + 'a>, Option<Slot>)>,
    /// For the all-knowing scheduler: requests wait here, by scope and in order, instead of being rejected.
    lines: Option<BTreeMap<usize, VecDeque<Agent>>>,
    tasks: Vec<Task>,
    agenda: BTreeMap<Slot, Happening>,
    scheduled: u64,
    now: Millis,
    outcome: Outcome,
}

impl<'a> Run<'a> {
    pub fn new(scenario: &'a Scenario, seed: u64, clients: Vec<Box<dyn Client + 'a>>, all_knowing: bool) -> Run<'a> {
        let (agents, tokens) = (scenario.agents + if all_knowing { 0 } else { scenario.oversized }, scenario.tokens.0);
        let mut run = Run {
            scenario,
            upstream: Upstream::new(scenario, seed),
            processes: clients.into_iter().map(|client| (client, None)).collect(),
            lines: all_knowing.then(BTreeMap::new),
            tasks: vec![Task { step: 0, tokens }; agents],
            agenda: BTreeMap::new(),
            scheduled: 0,
            now: 0,
            outcome: Outcome::default(),
        };
        (0..agents).rev().for_each(|agent| run.get_ready(0, agent));
        run
    }

    /// Runs until every task is finished or given up, or until `horizon`.
    pub fn play(mut self, horizon: Millis, mut watch: impl FnMut(Visit)) -> Outcome {
        while self.outcome.finished < self.scenario.agents
            && let Some(((at, _), happening)) = self.agenda.pop_first()
            && at <= horizon
        {
            self.now = at;
            match happening {
                Happening::Tell(agent, news) => self.tell(agent, news),
                Happening::Arrive(agent) => self.arrive(agent).into_iter().for_each(&mut watch),
                Happening::End(agent) => self.end(agent),
                Happening::Admit { scope } => self.admit_line(scope),
                Happening::Wake { process } => self.call(process, None),
            }
        }
        self.outcome
    }

    fn schedule(&mut self, delay: Millis, happening: Happening) -> Slot {
        self.scheduled += 1;
        let slot = (self.now.saturating_add(delay), self.scheduled);
        self.agenda.insert(slot, happening);
        slot
    }

    fn tell(&mut self, agent: Agent, news: News) {
        self.call(agent % self.processes.len(), Some((agent, news)));
    }

    fn call(&mut self, process: usize, news: Option<(Agent, News)>) {
        let (client, timer) = &mut self.processes[process];
        let orders = client.handle(self.now, news);
        timer.take().map(|slot| self.agenda.remove(&slot));
        self.processes[process].1 = orders.wake_at.map(|at| self.schedule(at - self.now, Happening::Wake { process }));
        for agent in orders.send {
            let (lag, trip) = (self.upstream.send_lag(), self.upstream.trip());
            if lag > 0 {
                self.schedule(lag, Happening::Tell(agent, News::Departed));
            }
            self.schedule(lag + trip, Happening::Arrive(agent));
        }
    }

    fn arrive(&mut self, agent: Agent) -> Option<Visit> {
        if let Some(lines) = &mut self.lines {
            let scope = self.upstream.scope_of(agent);
            let line = lines.entry(scope).or_default();
            line.push_back(agent);
            if line.len() == 1 {
                self.admit_line(scope);
            }
            return None;
        }
        let (tokens, is_oversized) = (self.tasks[agent].tokens, agent >= self.scenario.agents);
        let wait = if is_oversized { OVERSIZED_WAIT } else { self.upstream.knock(self.now, agent, tokens) };
        if wait == 0 {
            self.admit(agent);
        } else {
            self.outcome.rejected += usize::from(!is_oversized);
            let (delay, news) = self.upstream.reject(self.now, agent, tokens, wait);
            self.schedule(delay, Happening::Tell(agent, news));
        }
        Some(Visit { at: self.now, agent, accepted: wait == 0 })
    }

    fn admit_line(&mut self, scope: usize) {
        while let Some(line) = self.lines.as_mut().and_then(|lines| lines.get_mut(&scope))
            && let Some(&agent) = line.front()
        {
            let wait = self.upstream.wait(self.now, agent, self.tasks[agent].tokens);
            if wait > 0 {
                self.schedule(wait, Happening::Admit { scope });
                return;
            }
            line.pop_front();
            self.admit(agent);
        }
    }

    fn admit(&mut self, agent: Agent) {
        let Task { step, tokens } = self.tasks[agent];
        self.upstream.take(self.now, agent, tokens);
        let Step { latency, .. } = self.upstream.step(agent, step);
        let headers = self.upstream.headers(self.now, agent);
        self.schedule(latency / FIRST_CHUNK_DIVISOR, Happening::Tell(agent, News::Accepted(headers)));
        self.schedule(latency, Happening::End(agent));
    }

    fn end(&mut self, agent: Agent) {
        let Task { step, tokens } = self.tasks[agent];
        let Step { output, growth, .. } = self.upstream.step(agent, step);
        self.upstream.release(self.now, agent, output);
        self.tell(agent, News::Answered { input: tokens, output });
        self.tasks[agent] = Task { step: step + 1, tokens: tokens + growth };
        if step + 1 < self.scenario.steps {
            self.get_ready(self.scenario.tool_ms, agent);
        } else {
            self.tell(agent, News::Done);
            (self.outcome.finished, self.outcome.took) = (self.outcome.finished + 1, self.now);
        }
    }

    fn get_ready(&mut self, delay: Millis, agent: Agent) {
        let news = News::Ready { model: self.scenario.model_of(agent), tokens: self.tasks[agent].tokens };
        self.schedule(delay, Happening::Tell(agent, news));
    }
}
