//! What every reason to hold a request has in common.

use super::demand::Demand;
use super::history::{History, Serial, Traffic};
use super::learned::Learned;
use super::observation::{AgentKey, ModelKey, Scope, Seen, Ticket, Usage};
use crate::time::Time;

/// An attempt that has been sent and has not ended.
#[derive(Clone, Copy, Debug)]
pub struct Flight {
    pub ticket: Ticket,
    pub serial: Serial,
    pub sent: Time,
    /// When it left this machine.
    pub left: Time,
    /// As predicted.
    pub size: Usage,
    pub p_reject: Option<f64>,
    pub is_accepted: bool,
}

/// Asks when the first request in line may go.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub now: Time,
    pub ticket: &'a Ticket,
    /// What the constraint that is asked applies to.
    pub scope: Scope,
    pub of_model: Demand,
    pub of_account: Demand,
    /// How many of the account's requests are in line.
    pub waiting: usize,
    pub history: &'a History,
    /// What stronger constraints have settled.
    pub so_far: Opening,
}

impl<'a> Query<'a> {
    pub fn demand(&self, scope: Scope) -> Demand {
        if scope == Scope::Account { self.of_account } else { self.of_model }
    }

    pub fn traffic(&self) -> Traffic<'a> {
        self.history.of(self.scope)
    }
}

/// When a request may go.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub earliest: Time,
    /// By then it goes as a probe, whatever weaker constraints say.
    pub latest: Time,
    pub p_reject: Option<f64>,
}

impl Opening {
    pub const ANY_TIME: Opening = Opening { earliest: Time::PAST, latest: Time::NEVER, p_reject: None };

    pub fn from(earliest: Time) -> Opening {
        Opening { earliest, ..Opening::ANY_TIME }
    }

    pub fn by(latest: Time) -> Opening {
        Opening { latest, ..Opening::ANY_TIME }
    }

    /// Grants a weaker constraint as much as this opening has room for.
    pub fn narrowed(self, weaker: Opening) -> Opening {
        let earliest = self.earliest.max(weaker.earliest.min(self.latest));
        Opening { earliest, latest: self.latest.min(weaker.latest).max(earliest), p_reject: weaker.p_reject }
    }
}

/// Keeps one request out of the line, while others pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    /// When it joins the line.
    pub until: Time,
    /// The end of the wait that it was told, if that is believed.
    pub believed_end: Option<Time>,
    /// It fails for a reason of its own, which waiting will not cure.
    pub is_blamed: bool,
}

impl Block {
    pub(super) fn until(until: Time) -> Block {
        Block { until, believed_end: None, is_blamed: false }
    }
}

/// One reason to hold requests.
pub trait Constraint: Send {
    /// Hears what happened to a flight. It may note in `history` what it accounts for, which weaker ones then see.
    fn observe(&mut self, _now: Time, _flight: &Flight, _seen: &Seen, _history: &mut History) {}

    /// What it holds against this ticket alone.
    fn block(&self, _ticket: &Ticket) -> Option<Block> {
        None
    }

    /// When it expects to allow the query's demand.
    fn allows(&self, _query: &Query) -> Opening {
        Opening::ANY_TIME
    }

    /// The same, for a request that will go if nothing objects. It is asked again after each observation.
    fn decide(&mut self, query: &Query) -> Opening {
        self.allows(query)
    }

    /// What it believes about a model.
    fn describe(&self, _now: Time, _model: ModelKey) -> Vec<Learned> {
        Vec::new()
    }

    /// Does a slice of any work that is too slow for one call, and tells when to come back for the next.
    fn work(&mut self, _now: Time, _history: &History) -> Option<Time> {
        None
    }

    /// Drops what it knows of an agent.
    fn forget(&mut self, _agent: AgentKey) {}
}
