//! The record of an account's recent attempts. It is all that a sleeping gate keeps, and all that the learner learns from.

use std::collections::VecDeque;

use super::observation::{AgentKey, ModelKey, Scope, Ticket, Usage};
use crate::signals::Unit;
use crate::time::{HOUR, Millis, Time};

/// How long an attempt is remembered: several turns of the longest window that the learner knows.
pub const MEMORY: Millis = HOUR;
/// The most attempts remembered, which bounds memory and the cost of a call.
const CAPACITY: usize = 4096;
/// How much the trip to the provider may vary. Requests sent closer together than this may arrive in any order.
pub const JITTER: Millis = Millis(110);

/// An attempt's position among all that the account has ever made.
pub type Serial = u64;

/// What became of an attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// No answer yet.
    Pending,
    Accepted,
    Rejected {
        /// How long after the attempt the route was surely still closed, by the provider's word.
        closed_for: Millis,
        /// Whether the provider's own counters account for it.
        reported: bool,
    },
    /// Rejected by a rate limit with a wait too long to take on trust. It is evidence only once that wait is over.
    ShutOut {
        closed_for: Millis,
    },
    /// It ended with no verdict, and may have used up room.
    Unknown,
    /// It used no room and teaches nothing: never sent, or rejected for a reason that no limiter model covers.
    Void,
}

impl Outcome {
    /// Whether a limiter that counts only what it admits may have counted it.
    pub fn takes_room(self) -> bool {
        matches!(self, Outcome::Pending | Outcome::Accepted | Outcome::Unknown)
    }
}

/// One request that was sent.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    released: Time,
    /// When it left this machine, as far as is known. Setting up a connection or uploading can take seconds.
    pub at: Time,
    pub agent: AgentKey,
    pub model: ModelKey,
    /// Estimated until the usage is known; zero if there was nothing to go on.
    pub size: Usage,
    pub outcome: Outcome,
    /// The probability, as judged when it was sent, that a limit stood in its way. A sleeping gate does not judge.
    pub p_reject: Option<f64>,
    /// When it gave up its slot, if it had one.
    pub ended: Option<Time>,
}

/// A limit that the provider has named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quote {
    pub unit: Unit,
    pub limit: f64,
    pub window: Option<Millis>,
}

/// What constraints have worked out about one model, for the weaker ones to build on.
#[derive(Clone, Debug)]
pub struct Notes {
    /// When the current run of rejections began, which may be before the oldest attempt.
    pub run_since: Option<Time>,
    pub quotes: Vec<Quote>,
    /// The rejections that the provider's counters account for are taken care of.
    pub follows_counters: bool,
    open: u32,
}

static BLANK: Notes = Notes { run_since: None, quotes: Vec::new(), follows_counters: false, open: 0 };

/// Attempts in the order released.
#[derive(Debug, Default)]
pub struct History {
    /// Changes when the past rejections come to mean something else.
    pub revision: u32,
    notes: Vec<(ModelKey, Notes)>,
    attempts: VecDeque<Attempt>,
    forgotten: Serial,
    /// The longest that any attempt took to leave.
    longest_lag: Millis,
}

/// The part of a history that falls in one scope.
#[derive(Clone, Copy)]
pub struct Traffic<'a> {
    history: &'a History,
    scope: Scope,
}

impl<'a> Traffic<'a> {
    pub fn attempts(self) -> impl DoubleEndedIterator<Item = &'a Attempt> {
        self.history.attempts.iter().filter(move |attempt| self.scope.covers(attempt.model))
    }

    /// Requests whose response has not ended.
    pub fn open(self) -> u32 {
        self.notes().map(|notes| notes.open).sum()
    }

    /// When the earliest of the current runs of rejections began.
    pub fn run_since(self) -> Option<Time> {
        self.notes().filter_map(|notes| notes.run_since).min()
    }

    pub fn notes(self) -> impl Iterator<Item = &'a Notes> {
        self.history.notes.iter().filter(move |(model, _)| self.scope.covers(*model)).map(|(_, notes)| notes)
    }

    /// The attempts that left after `time`.
    pub fn after(self, time: Time) -> impl DoubleEndedIterator<Item = &'a Attempt> + Clone {
        let History { attempts, longest_lag, .. } = self.history;
        let first = attempts.partition_point(|attempt| attempt.released + *longest_lag <= time);
        attempts.range(first..).filter(move |attempt| attempt.at > time && self.scope.covers(attempt.model))
    }

    /// When the attempt was sent that must expire for the room taken after `time` to fall to `level`, if any must.
    pub fn sheds_to(self, level: f64, time: Time, cost: impl Fn(Usage) -> f64) -> Option<Time> {
        let mut kept = 0.0;
        let mut newest_first = self.after(time).rev().filter(|attempt| attempt.outcome.takes_room());
        let last_to_go = newest_first.find(|attempt| {
            kept += cost(attempt.size);
            kept > level
        });
        // One that was released before it may have left after it.
        let last_to_go = last_to_go?;
        let rivals = newest_first.take_while(|attempt| attempt.released + self.history.longest_lag > last_to_go.at);
        Some(rivals.map(|attempt| attempt.at).fold(last_to_go.at, Time::max))
    }
}

impl History {
    pub fn of(&self, scope: Scope) -> Traffic<'_> {
        Traffic { history: self, scope }
    }

    pub fn notes(&self, model: ModelKey) -> &Notes {
        self.of(Scope::Model(model)).notes().next().unwrap_or(&BLANK)
    }

    pub fn notes_mut(&mut self, model: ModelKey) -> &mut Notes {
        match self.notes.iter().position(|&(known, _)| known == model) {
            Some(index) => &mut self.notes[index].1,
            None => &mut self.notes.push_mut((model, BLANK.clone())).1,
        }
    }

    /// Drops the notes on a model that is no longer in use.
    pub fn retire(&mut self, model: ModelKey) {
        self.notes.retain(|&(known, _)| known != model);
    }

    /// The attempts from `serial` on.
    pub fn from(&self, serial: Serial) -> impl Iterator<Item = &Attempt> {
        self.attempts.range(self.index(serial)..)
    }

    /// The serial of the oldest attempt remembered.
    pub fn first_serial(&self) -> Serial {
        self.forgotten
    }

    /// The serial that the next attempt will get.
    pub fn next_serial(&self) -> Serial {
        self.forgotten + self.attempts.len() as Serial
    }

    /// Whether attempts are being forgotten before their time.
    pub fn is_full(&self) -> bool {
        self.attempts.len() >= CAPACITY
    }

    pub fn record(&mut self, at: Time, ticket: &Ticket, size: Usage, p_reject: Option<f64>) {
        while self.is_full() || self.attempts.front().is_some_and(|oldest| at - oldest.at > MEMORY) {
            self.attempts.pop_front();
            self.forgotten += 1;
        }
        self.attempts.push_back(Attempt {
            released: at,
            at,
            agent: ticket.agent.unwrap_or_default(),
            model: ticket.model,
            size,
            outcome: Outcome::Pending,
            p_reject,
            ended: None,
        });
        self.notes_mut(ticket.model).open += 1;
    }

    pub fn depart(&mut self, now: Time, serial: Serial) {
        if let Some(attempt) = self.get_mut(serial) {
            attempt.at = now;
            let lag = now - attempt.released;
            self.longest_lag = self.longest_lag.max(lag);
        }
    }

    pub fn accept(&mut self, serial: Serial) {
        if let Some(attempt) = self.get_mut(serial) {
            attempt.outcome = Outcome::Accepted;
        }
    }

    /// Ends an attempt that turns out never to have held a slot.
    pub fn refuse(&mut self, model: ModelKey, serial: Serial, outcome: Outcome) {
        if let Some(attempt) = self.get_mut(serial) {
            attempt.outcome = outcome;
        }
        self.notes_mut(model).open -= 1;
    }

    /// Ends an attempt that held a slot until `now`.
    pub fn finish(&mut self, now: Time, model: ModelKey, serial: Serial) {
        if let Some(attempt) = self.get_mut(serial) {
            attempt.ended = Some(now);
            if attempt.outcome == Outcome::Pending {
                attempt.outcome = Outcome::Unknown;
            }
        }
        self.notes_mut(model).open -= 1;
    }

    /// Puts a request's true size on every attempt that its agent has made from `since` up to `serial`.
    pub fn resize(&mut self, agent: AgentKey, since: Time, serial: Serial, size: Usage) {
        let end = self.index(serial + 1);
        let step = self.attempts.range_mut(..end).rev().take_while(|attempt| attempt.at >= since);
        step.filter(|attempt| attempt.agent == agent).for_each(|attempt| attempt.size = size);
    }

    /// Gives a size to the attempts that were sent with nothing to go on.
    pub fn fill_in_sizes(&mut self, size: Usage) {
        self.attempts.iter_mut().filter(|attempt| attempt.size.total() == 0.0).for_each(|attempt| attempt.size = size);
    }

    /// Strikes out one agent's rejections, or everyone's, from `since` on: they say nothing about the model.
    pub fn excuse(&mut self, model: ModelKey, agent: Option<AgentKey>, since: Time) {
        self.notes_mut(model).run_since = None;
        let step = self.attempts.iter_mut().rev().take_while(|attempt| attempt.at >= since);
        step.filter(|attempt| attempt.model == model && agent.is_none_or(|agent| attempt.agent == agent))
            .filter(|attempt| !attempt.outcome.takes_room())
            .for_each(|attempt| attempt.outcome = Outcome::Void);
    }

    /// Whether the attempt was rejected in a way that says something about the route.
    pub fn is_rejected(&self, serial: Serial) -> bool {
        let attempt = self.from(serial).next().filter(|_| serial >= self.forgotten);
        attempt.is_some_and(|attempt| matches!(attempt.outcome, Outcome::Rejected { .. }))
    }

    pub fn outcome_mut(&mut self, serial: Serial) -> Option<&mut Outcome> {
        Some(&mut self.get_mut(serial)?.outcome)
    }

    /// The index of `serial`, or of the nearest end if it is out of range.
    fn index(&self, serial: Serial) -> usize {
        serial.saturating_sub(self.forgotten).min(self.attempts.len() as Serial) as usize
    }

    fn get_mut(&mut self, serial: Serial) -> Option<&mut Attempt> {
        let index = usize::try_from(serial.checked_sub(self.forgotten)?).ok()?;
        self.attempts.get_mut(index)
    }
}
