//! A host that makes any legal move, in any order.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rideout::config::Config;
use rideout::engine::Engine;
use rideout::protocol::{Action, AgentRef, Ending, Event, Failure, Id, Purpose, Reasoning, Route, StepRef};
use rideout::time::{DAY, Millis, Time};

use crate::ledger::{Account, Chains, assert_sound_timer};

const AGENTS: usize = 6;
const FAILURES: &[(&str, &str, Option<f64>)] = &[
    ("RATE_LIMIT", "429 Too many requests", None),
    ("RATE_LIMIT", "429 Too many requests", None),
    ("RATE_LIMIT", "", Some(1.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(7000.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(200_000.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(-3.0)),
    ("RATE_LIMIT", "429 Too many requests", Some(3e12)),
    ("QUOTA", "429 Daily limit reached, try again tomorrow", None),
    ("INVALID_REQUEST", "400 Invalid signature in thinking block", None),
    ("SERVER", "500 broken", None),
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
    TurnOver(Option<String>),
    FollowingUp(Id),
}

#[derive(Default)]
struct Agent {
    state: State,
    route: Route,
    step: u64,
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
    /// Real time, which no setting of the clock changes.
    elapsed: Millis,
    wake_at: Option<Time>,
    last_id: Id,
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
        let agent = i.to_string();
        match self.rng.random_range(0..200) {
            0 => self.reload(),
            1 => self.dispose(i),
            2 => self.pass_up_to(Millis::hours(8)),
            3 => {
                self.wall = self.wall - self.any_time(Millis::hours(8));
                self.tell(Event::Tick);
            }
            4..=5 => self.stop(i),
            6..=7 => {
                self.agents[i].account.throttled_since = self.agents[i].account.throttled_since.map(|_| self.elapsed);
                self.tell(Event::Human { agent, text: "well?".into() });
            }
            8 => self.tell(Event::TryNow { agent }),
            9 => {
                let route = self.any_route();
                self.agents[i].switched = true;
                self.tell(Event::ModelPicked { agent, route });
            }
            10..=30 => self.pass(self.wake_at.map_or(Millis(100), |at| at - self.wall)),
            31..=40 => self.pass_up_to(Millis::secs(3)),
            _ => self.advance(i),
        }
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
        let (id, route) = (self.last_id, self.agents[i].route.clone());
        let ancestors = if i < 4 { vec![] } else { vec!["0".into()] };
        let agent = AgentRef { id: i.to_string(), ancestors, ..AgentRef::default() };
        match self.agents[i].state.clone() {
            State::Idle => (self.agents[i].route, self.agents[i].state) = (self.any_route(), State::Ready),
            State::Ready => {
                self.begin_wait(i, State::Held(id));
                self.tell(Event::Request {
                    id,
                    agent: Some(agent),
                    route,
                    purpose: Purpose::Step,
                    chars: Some(9000.0),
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
                _ => self.fail(i, id),
            },
            State::Failed(failure) => {
                self.begin_wait(i, State::Recovering(id, failure.clone()));
                let step = Some(StepRef { turn: 1, step: self.agents[i].step });
                let (others_asked, host_insists) = (self.rng.random_bool(0.7), self.rng.random_bool(0.1));
                self.tell(Event::Recover { id, agent, route, step, failure, others_asked, host_insists });
            }
            State::TurnOver(error) => {
                self.begin_step(i);
                self.begin_wait(i, State::FollowingUp(id));
                self.tell(Event::Idle { id, agent: agent.id, error, human_queued: false });
            }
            State::Held(_) | State::Reporting(..) | State::Recovering(..) | State::FollowingUp(_) => {}
        }
    }

    fn answer(&mut self, i: usize, id: Id, ending: Ending) {
        self.begin_step(i);
        self.agents[i].account.throttled_since = None;
        self.agents[i].state = if ending == Ending::CalledTools { State::Ready } else { State::TurnOver(None) };
        self.tell(Event::Ended { id, ending, usage: None });
    }

    fn fail(&mut self, i: usize, id: Id) {
        let (code, message, wait) = FAILURES[self.rng.random_range(0..FAILURES.len())];
        let failure =
            Failure { code: code.into(), message: message.into(), status: None, provider_retry_after_ms: wait };
        let reasoning = Reasoning { present: self.rng.random(), ..Reasoning::default() };
        self.agents[i].account.last_failed = self.elapsed;
        self.agents[i].state = State::Reporting(id, failure.clone());
        self.tell(Event::Failed { id, failure, response: None, reasoning, user_text: String::new() });
    }

    fn stop(&mut self, i: usize) {
        let (next, event) = match self.agents[i].state {
            State::Idle | State::Reporting(..) | State::TurnOver(_) => return,
            State::Held(id) | State::Recovering(id, _) => (State::TurnOver(None), Event::Cancel { id }),
            State::FollowingUp(id) => (State::Idle, Event::Cancel { id }),
            State::Sent(id) => (State::TurnOver(None), Event::Ended { id, ending: Ending::Abandoned, usage: None }),
            State::Ready | State::Failed(_) => (State::TurnOver(None), Event::Tick),
        };
        self.agents[i].state = next;
        self.agents[i].account.throttled_since = None;
        self.tell(event);
    }

    fn dispose(&mut self, i: usize) {
        self.stop(i);
        self.agents[i] = Agent { step: self.agents[i].step + 1, ..Agent::default() };
        self.tell(Event::Gone { agent: i.to_string() });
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

    fn pass_up_to(&mut self, most: Millis) {
        let time = self.any_time(most);
        self.pass(time);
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
        let longest = self.config.max_delay.filter(|_| !matches!(state, State::FollowingUp(_)));
        self.agents[i].bound =
            self.elapsed + longest.unwrap_or(self.config.patience).max(self.config.thinking.backoff.longest);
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
            Action::Print { .. } | Action::MeasureRequests => return,
            Action::EndTurn { agent } => return self.stop(agent.parse().unwrap()),
            Action::Send { id, .. } | Action::Waiting { id, .. } | Action::FollowUp { id, .. } => *id,
            Action::Pass { id } | Action::GiveUp { id } | Action::AskOthers { id } => *id,
            Action::Retry { id } | Action::Replaced { id } | Action::Report { id, .. } => *id,
            Action::Status { .. } | Action::Output { .. } => unreachable!("never asked for"),
        };
        let i = self.agents.iter().position(|agent| question_of(&agent.state) == Some(id)).expect("an open question");
        let Agent { state, account, switched, .. } = &mut self.agents[i];
        *state = match (state.clone(), action) {
            (State::Held(_), Action::Send { .. }) => State::Sent(id),
            (State::Reporting(_, failure), Action::Report { corrected, .. }) => {
                State::Failed(corrected.unwrap_or(failure))
            }
            (waiting @ State::Recovering(..), Action::Waiting { record: Some(record), .. }) => {
                if record.policy_key.ends_with(":wait") {
                    account.throttled_since.get_or_insert(self.elapsed);
                }
                account.spend_retry(&record, &self.config, self.elapsed);
                self.chains.append(i, &record);
                self.coverage[1] += 1;
                waiting
            }
            (State::Recovering(..), Action::Retry { .. }) => State::Ready,
            (State::Recovering(_, failure), Action::AskOthers { .. }) => State::Failed(failure),
            (State::Recovering(..), Action::Pass { .. }) if self.rng.random() => State::Ready,
            (State::Recovering(_, failure), Action::Pass { .. } | Action::GiveUp { .. }) => {
                self.coverage[3] += 1;
                State::TurnOver(Some(failure.message))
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
