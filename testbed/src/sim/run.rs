//! One run of a scenario in virtual time.

use std::collections::{BTreeMap, VecDeque};

use super::client::{Agent, Client, News};
use super::scenario::Scenario;
use super::upstream::Upstream;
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
    /// The provider looks at its line again.
    Admit,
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
    /// For the all-knowing scheduler: requests wait here, in order, instead of being rejected.
    line: Option<VecDeque<Agent>>,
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
            line: all_knowing.then(VecDeque::new),
            tasks: vec![Task { step: 0, tokens }; agents],
            agenda: BTreeMap::new(),
            scheduled: 0,
            now: 0,
            outcome: Outcome::default(),
        };
        (0..agents).rev().for_each(|agent| _ = run.schedule(0, Happening::Tell(agent, News::Ready { tokens })));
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
                Happening::Admit => self.admit_line(),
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
        if let Some(line) = &mut self.line {
            line.push_back(agent);
            if line.len() == 1 {
                self.admit_line();
            }
            return None;
        }
        let (tokens, is_oversized) = (self.tasks[agent].tokens, agent >= self.scenario.agents);
        let wait = if is_oversized { OVERSIZED_WAIT } else { self.upstream.limiter.wait(self.now, tokens) };
        if wait == 0 {
            self.admit(agent);
        } else {
            self.outcome.rejected += usize::from(!is_oversized);
            let (delay, news) = self.upstream.reject(self.now, tokens, wait);
            self.schedule(delay, Happening::Tell(agent, news));
        }
        Some(Visit { at: self.now, agent, accepted: wait == 0 })
    }

    fn admit_line(&mut self) {
        while let Some(&agent) = self.line.as_ref().and_then(VecDeque::front) {
            let wait = self.upstream.limiter.wait(self.now, self.tasks[agent].tokens);
            if wait > 0 {
                self.schedule(wait, Happening::Admit);
                return;
            }
            self.line.as_mut().map(VecDeque::pop_front);
            self.admit(agent);
        }
    }

    fn admit(&mut self, agent: Agent) {
        let Task { step, tokens } = self.tasks[agent];
        self.upstream.limiter.take(self.now, tokens);
        let (latency, _) = self.upstream.step(agent, step);
        let headers = self.upstream.headers(self.now);
        self.schedule(latency / FIRST_CHUNK_DIVISOR, Happening::Tell(agent, News::Accepted(headers)));
        self.schedule(latency, Happening::End(agent));
    }

    fn end(&mut self, agent: Agent) {
        self.upstream.limiter.release();
        let Task { step, tokens } = self.tasks[agent];
        self.tell(agent, News::Answered { tokens });
        let (_, growth) = self.upstream.step(agent, step);
        let (step, tokens) = (step + 1, tokens + growth);
        self.tasks[agent] = Task { step, tokens };
        if step < self.scenario.steps {
            self.schedule(self.scenario.tool_ms, Happening::Tell(agent, News::Ready { tokens }));
        } else {
            self.tell(agent, News::Done);
            (self.outcome.finished, self.outcome.took) = (self.outcome.finished + 1, self.now);
        }
    }
}
