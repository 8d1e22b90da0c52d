//! A host that makes any legal move, in any order.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rideout::config::Config;
use rideout::engine::Engine;
use rideout::protocol::{Action, AgentId, AgentRef, Ending, Event, Failure, Id, Purpose, Reasoning, Route, StepRef};
use rideout::time::{DAY, HOUR, Millis, SECOND, Time};

use crate::rules::{Account, Chains, assert_bounded_rate, assert_sound_timer};

const AGENTS: usize = 6;
/// The others are subagents of the first.
const ROOTS: usize = 4;
/// So many of the failures come first that are throttles or outages.
const MISSES: usize = 11;
const FAILURES: &[(&str, &str, Option<f64>)] = &[
    ("RATE_LIMIT", "429 Too many requests", None),
    ("RATE_LIMIT", "429 Too many requests", None),
    ("RATE_LIMIT", "", Some(1.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(7000.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(200_000.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(-3.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(3e12)),
    ("QUOTA", "429 Daily limit reached, try again tomorrow", None),
    ("SERVER", "500 broken", None),
    ("SERVER", "503 unavailable", None),
    ("TRANSPORT", "Connection error.", None),
    ("INVALID_REQUEST", "400 Invalid signature in thinking block", None),
    ("INVALID_REQUEST", "400 broken", None),
];
const HEADERS: &[&[(&str, &str)]] = &[
    &[],
    &[("date", "Fri, 04 Oct 2024 00:00:00 GMT")],
    &[
        ("x-ratelimit-limit-requests", "3"),
        ("x-ratelimit-remaining-requests", "1"),
        ("x-ratelimit-reset-requests", "9s"),
    ],
];

#[derive(Clone, Debug, Default)]
enum State {
    #[default]
    Idle,
    /// About to make a request.
    Ready,
    Held(Id),
    Sent(Id),
    Reporting(Id, Failure),
    Failed(Failure),
    Recovering(Id, Failure),
    /// Whether a failure ended it.
    TurnOver(bool),
    FollowingUp(Id),
}

#[derive(Default)]
struct Agent {
    state: State,
    route: Route,
    step: u64,
    attempt: Id,
    sent: Vec<Millis>,
    account: Account,
    /// When the core must have ended its present wait.
    bound: Millis,
    /// A person picked another model, so its next follow-up is free.
    switched: bool,
}

pub struct Host {
    config: Config,
    engine: Engine,
    rng: Xoshiro256PlusPlus,
    wall: Time,
    /// Time awake, which no setting of the clock changes.
    elapsed: Millis,
    wake_at: Option<Time>,
    last_id: u64,
    agents: [Agent; AGENTS],
    chains: Chains,
    coverage: [u32; 4],
}

impl Host {
    pub fn new(config: Config, seed: u64) -> Host {
        Host {
            engine: Engine::new(config.clone(), "first", seed),
            config,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            wall: Time::default() + DAY * 20_000,
            elapsed: Millis::ZERO,
            wake_at: None,
            last_id: 0,
            agents: Default::default(),
            chains: Chains::default(),
            coverage: [0; 4],
        }
    }

    /// How many holds, retries, follow-ups and surrenders there were.
    pub fn coverage(&self) -> [u32; 4] {
        self.coverage
    }

    pub fn random_move(&mut self) {
        let i = self.rng.random_range(0..AGENTS);
        let agent = AgentId(i.to_string());
        match self.rng.random_range(0..200) {
            0 => self.reload(),
            1 => self.dispose(i),
            2 => {
                let length = self.any_time(Millis::hours(8));
                self.sleep(length + Millis::secs(10));
            }
            3 => {
                self.wall = self.wall - self.any_time(Millis::hours(8));
                self.tell(Event::Tick);
            }
            4..=5 => self.stop(i),
            6..=7 => {
                self.renew(i);
                self.tell(Event::Human { agent, text: "well?".into() });
            }
            8 => {
                self.renew(i);
                self.tell(Event::TryNow { agent });
            }
            9 => {
                let route = self.any_route();
                self.agents[i].switched = true;
                self.tell(Event::ModelPicked { agent, route });
            }
            10 => {
                self.engine.reconfigure(self.config.clone());
                self.tell(Event::Tick);
            }
            11..=30 => self.pass(self.wake_at.map_or(Millis(100), |at| at - self.wall)),
            31..=40 => {
                let time = self.any_time(Millis::secs(3));
                self.pass(time);
            }
            _ => self.advance(i),
        }
    }

    /// Refuses every request at once for two hours.
    pub fn refuse_everything(&mut self) {
        self.agents.iter_mut().for_each(|agent| agent.sent.clear());
        let (ends, is_moving) = (self.elapsed + HOUR * 2, |agent: &Agent| {
            !matches!(agent.state, State::Idle) && question_of(&agent.state).is_none()
        });
        while self.elapsed < ends {
            while let Some(i) = self.agents.iter().position(is_moving) {
                match self.agents[i].state {
                    State::Sent(id) => self.fail(i, id, MISSES),
                    _ => self.advance(i),
                }
                assert!(self.agents[i].sent.len() < 1000, "a flood");
            }
            let Some(at) = self.wake_at else { break };
            self.pass(at - self.wall);
        }
        self.agents.iter().for_each(|agent| assert_bounded_rate(&agent.sent));
    }

    /// Answers every open request, and checks that the timer alone then ends every wait.
    pub fn let_waits_end(&mut self) {
        for _ in 0..100_000 {
            while let Some(i) = self.agents.iter().position(|a| matches!(a.state, State::Sent(_) | State::Ready)) {
                match self.agents[i].state {
                    State::Sent(id) => self.answer(i, id, Ending::Answered),
                    _ => self.advance(i),
                }
            }
            let Some(at) = self.wake_at else { return };
            self.pass(at - self.wall);
        }
        panic!("the timers never end");
    }

    /// Returns how much the core still remembers once the longest stated wait is over.
    pub fn dispose_everyone(&mut self) -> usize {
        (0..AGENTS).for_each(|i| self.dispose(i));
        self.pass(DAY * 50_000);
        assert_eq!(self.wake_at, None);
        self.engine.remembered()
    }

    fn advance(&mut self, i: usize) {
        self.last_id += 1;
        let (id, route) = (Id(self.last_id), self.agents[i].route.clone());
        let ancestors = if i < ROOTS { vec![] } else { vec![AgentId("0".into())] };
        let agent = AgentRef { id: AgentId(i.to_string()), ancestors, ..AgentRef::default() };
        match self.agents[i].state.clone() {
            State::Idle => (self.agents[i].route, self.agents[i].state) = (self.any_route(), State::Ready),
            State::Ready => {
                self.begin_wait(i, State::Held(id));
                self.agents[i].attempt = id;
                self.tell(Event::Request {
                    id,
                    agent: Some(agent),
                    route,
                    purpose: Purpose::Step,
                    chars: Some(9000.0),
                    host_retry: None,
                });
                self.coverage[0] += u32::from(matches!(self.agents[i].state, State::Held(_)));
            }
            State::Sent(id) => match self.rng.random_range(0..11) {
                10 => self.tell(Event::Departed { id }),
                0 => {
                    let headers = HEADERS[self.rng.random_range(0..HEADERS.len())];
                    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
                    self.tell(Event::Accepted { id, headers });
                }
                1 => self.answer(i, id, Ending::Answered),
                2..=3 => self.answer(i, id, Ending::CalledTools),
                _ => self.fail(i, id, FAILURES.len()),
            },
            State::Failed(failure) => {
                self.begin_wait(i, State::Recovering(id, failure.clone()));
                let step = Some(StepRef { turn: 1, step: self.agents[i].step });
                let (attempt, others_asked) = (self.agents[i].attempt, self.rng.random_bool(0.7));
                self.tell(Event::Recover { id, attempt, agent, route, step, failure, others_asked });
            }
            State::TurnOver(has_failed) => {
                self.begin_step(i);
                self.begin_wait(i, State::FollowingUp(id));
                let failed = has_failed.then_some(self.agents[i].attempt);
                self.tell(Event::Idle { id, agent: agent.id, failed, human_queued: false });
            }
            State::Held(_) | State::Reporting(..) | State::Recovering(..) | State::FollowingUp(_) => {}
        }
    }

    fn answer(&mut self, i: usize, id: Id, ending: Ending) {
        self.begin_step(i);
        self.agents[i].account.throttled_since = None;
        self.agents[i].state = if ending == Ending::CalledTools { State::Ready } else { State::TurnOver(false) };
        self.tell(Event::Ended { id, ending, usage: None, stripped: Vec::new(), address: None });
    }

    fn fail(&mut self, i: usize, id: Id, kinds: usize) {
        let (code, message, wait) = FAILURES[self.rng.random_range(0..kinds)];
        let failure =
            Failure { code: code.into(), message: message.into(), status: None, provider_retry_after_ms: wait };
        let reasoning = Reasoning { present: self.rng.random(), ..Reasoning::default() };
        self.agents[i].account.last_failed = self.elapsed;
        self.agents[i].state = State::Reporting(id, failure.clone());
        let output_began = self.rng.random_ratio(1, 20);
        let (exchange, usage, user_text) = Default::default();
        self.tell(Event::Failed { id, failure, exchange, reasoning, output_began, usage, user_text });
    }

    fn stop(&mut self, i: usize) {
        let (next, event) = match self.agents[i].state {
            State::Idle | State::Reporting(..) | State::TurnOver(_) => return,
            State::Held(id) | State::Recovering(id, _) => (State::TurnOver(false), Event::Cancel { id }),
            State::FollowingUp(id) => (State::Idle, Event::Cancel { id }),
            State::Sent(id) => (
                State::TurnOver(false),
                Event::Ended { id, ending: Ending::Abandoned, usage: None, stripped: Vec::new(), address: None },
            ),
            State::Ready | State::Failed(_) => (State::TurnOver(false), Event::Tick),
        };
        self.agents[i].state = next;
        self.agents[i].account.throttled_since = None;
        self.tell(event);
    }

    fn dispose(&mut self, i: usize) {
        self.stop(i);
        self.agents[i] = Agent { step: self.agents[i].step + 1, ..Agent::default() };
        self.tell(Event::Gone { agent: AgentId(i.to_string()) });
    }

    /// Steps go on across a reload, so a chain that restarted under its old key would be caught.
    fn reload(&mut self) {
        self.last_id += 1;
        self.engine = Engine::new(self.config.clone(), &self.last_id.to_string(), self.last_id);
        self.wake_at = None;
        for agent in &mut self.agents {
            agent.account = Account::default();
            agent.state = match std::mem::take(&mut agent.state) {
                State::Held(id) => State::Sent(id),
                State::Recovering(..) => State::Ready,
                State::FollowingUp(_) => State::Idle,
                state => state,
            };
        }
    }

    /// A person's attention renews the patience of a conversation and of its subagents.
    fn renew(&mut self, root: usize) {
        for i in (0..AGENTS).filter(|&i| i == root || (root == 0 && i >= ROOTS)) {
            let Agent { account, bound, .. } = &mut self.agents[i];
            account.throttled_since = account.throttled_since.map(|_| self.elapsed);
            *bound = (*bound).max(self.elapsed + self.config.patience);
        }
    }

    fn sleep(&mut self, length: Millis) {
        self.pass(self.wake_at.map_or(Millis::ZERO, |at| at - self.wall));
        self.wall = self.wall + length;
        self.agents.iter_mut().for_each(|agent| agent.account.age_follow_ups(length));
        self.tell(Event::Tick);
    }

    fn pass(&mut self, time: Millis) {
        (self.wall, self.elapsed) = (self.wall + time, self.elapsed + time);
        self.tell(Event::Tick);
    }

    fn begin_step(&mut self, i: usize) {
        self.agents[i].step += 1;
        self.agents[i].account.begin_step();
    }

    fn begin_wait(&mut self, i: usize, state: State) {
        self.agents[i].bound = self.elapsed + self.config.patience + self.config.thinking.backoff.longest + SECOND;
        self.agents[i].state = state;
    }

    fn any_time(&mut self, most: Millis) -> Millis {
        Millis(self.rng.random_range(0..most.0))
    }

    fn any_route(&mut self) -> Route {
        Route { provider: format!("p{}", self.rng.random_range(0..2)), model: "m".into() }
    }

    fn tell(&mut self, event: Event) {
        let reply = self.engine.handle(self.wall, event);
        assert_sound_timer(self.wall, reply.wake_at);
        self.wake_at = reply.wake_at;
        reply.actions.into_iter().for_each(|action| self.perform(action));
        for agent in self.agents.iter().filter(|agent| question_of(&agent.state).is_some()) {
            let wake_at = self.wake_at.expect("someone waits, so a timer is set");
            assert!(self.elapsed + (wake_at - self.wall) <= agent.bound, "{:?} outlasts its bound", agent.state);
        }
    }

    /// An answer to a question that is not open, or of the wrong kind, fails the test.
    fn perform(&mut self, action: Action) {
        let id = match &action {
            Action::Print { .. } | Action::MeasureRequests | Action::EndTurn { .. } => return,
            Action::Send { id, .. } | Action::Waiting { id, .. } | Action::FollowUp { id, .. } => *id,
            Action::Pass { id } | Action::GiveUp { id } | Action::AskOthers { id } => *id,
            Action::Retry { id } | Action::Replaced { id } | Action::Report { id, .. } | Action::Fail { id, .. } => *id,
            Action::Stop { .. } | Action::Status { .. } | Action::Output { .. } => unreachable!("never asked for"),
        };
        let i = self.agents.iter().position(|agent| question_of(&agent.state) == Some(id)).expect("an open question");
        let Agent { state, account, switched, sent, .. } = &mut self.agents[i];
        *state = match (state.clone(), action) {
            (State::Held(_), Action::Send { .. }) => {
                sent.push(self.elapsed);
                State::Sent(id)
            }
            (State::Held(_), Action::GiveUp { .. }) => State::TurnOver(false),
            (State::Held(_), Action::Fail { failure, .. }) => State::Failed(failure),
            (State::Reporting(_, failure), Action::Report { corrected, .. }) => {
                State::Failed(corrected.unwrap_or(failure))
            }
            (waiting @ State::Recovering(..), Action::Waiting { record: Some(record), .. }) => {
                if record.policy_key.ends_with(":wait") {
                    account.throttled_since.get_or_insert(self.elapsed);
                }
                account.spend_retry(&record, &self.config);
                self.chains.append(i, &record);
                self.coverage[1] += 1;
                waiting
            }
            (waiting @ State::Recovering(..), Action::Waiting { record: None, .. }) => waiting,
            (State::Recovering(..), Action::Retry { .. }) => State::Ready,
            (State::Recovering(_, failure), Action::AskOthers { .. }) => State::Failed(failure),
            (State::Recovering(..), Action::Pass { .. }) if self.rng.random() => State::Ready,
            (State::Recovering(..), Action::Pass { .. } | Action::GiveUp { .. }) => {
                self.coverage[3] += 1;
                State::TurnOver(true)
            }
            (waiting @ State::FollowingUp(_), Action::Waiting { record: None, .. }) => {
                account.throttled_since.get_or_insert(self.elapsed);
                account.assert_patient(&self.config, self.elapsed);
                waiting
            }
            (State::FollowingUp(_), Action::FollowUp { .. }) if !std::mem::take(switched) => {
                account.spend_follow_up(&self.config, self.elapsed);
                self.coverage[2] += 1;
                State::Ready
            }
            (
                State::FollowingUp(_),
                action @ (Action::FollowUp { .. } | Action::Replaced { .. } | Action::Pass { .. }),
            ) => {
                account.throttled_since = None;
                if matches!(action, Action::Pass { .. }) { State::Idle } else { State::Ready }
            }
            (state, action) => panic!("{action:?} does not answer {state:?}"),
        };
    }
}

fn question_of(state: &State) -> Option<Id> {
    match *state {
        State::Held(id) | State::Reporting(id, _) | State::Recovering(id, _) | State::FollowingUp(id) => Some(id),
        _ => None,
    }
}
