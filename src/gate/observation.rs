//! What a gate is told. Its whole state follows from these records.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

use super::history::{MEMORY, Outcome};
use crate::protocol::{Id, Route};
use crate::signals::{Allowance, Class, Symptom};
use crate::time::{Millis, SECOND, Time};

/// Stands for an agent, without its session's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AgentKey(pub u64);

/// Stands for one of an account's models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModelKey(u64);

impl ModelKey {
    /// The key of the route's model.
    pub fn of(route: &Route) -> ModelKey {
        ModelKey(BuildHasherDefault::<DefaultHasher>::new().hash_one(&route.model))
    }
}

/// What a limit applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Model(ModelKey),
    /// All the models together.
    Account,
}

impl Scope {
    pub fn covers(self, model: ModelKey) -> bool {
        self == Scope::Account || self == Scope::Model(model)
    }
}

/// A request that wants to be sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    /// Names the attempt, from the queue to the end of its response.
    pub id: Id,
    /// What it is sent to.
    pub model: ModelKey,
    /// None for a title or another plugin's call, which takes up room but whose refusal is no evidence.
    pub agent: Option<AgentKey>,
    /// When its step first had to wait, so that a retry keeps its place.
    pub since: Time,
    /// When this attempt joined the queue.
    pub queued: Time,
    /// How often the route has refused its step.
    pub misses: u32,
    /// Rough input tokens, if requests are being measured.
    pub size_hint: Option<f64>,
}

/// A throttle or an outage, as diagnosed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    /// Its kind.
    pub class: Class,
    /// How an outage shows.
    pub symptom: Option<Symptom>,
    /// How long the provider asked us to wait.
    pub stated_wait: Option<Millis>,
    /// The limits that its headers or its text describe.
    pub allowances: Vec<Allowance>,
}

/// A stated wait of up to this is obeyed. A longer one is too costly to take on trust.
const LONGEST_OBEYED: Millis = Millis::minutes(5);

impl Refusal {
    /// Whether it calls for a wait that is checked rather than obeyed.
    pub fn is_long(&self) -> bool {
        self.stated_wait.map_or(self.class == Class::UsageWindow, |wait| wait > LONGEST_OBEYED)
    }

    /// What a model of a limiter can make of it. None covers an allowance for hours.
    pub(super) fn outcome(&self) -> Outcome {
        match self.stated_wait {
            _ if self.symptom.is_some_and(|symptom| !symptom.may_be_limit()) => Outcome::Void,
            Some(wait) if self.is_long() && wait < MEMORY => Outcome::ShutOut { closed_for: wait - SECOND },
            _ if self.is_long() || self.class == Class::UsageWindow => Outcome::Void,
            _ => Outcome::Rejected { closed_for: Millis::ZERO, reported: false },
        }
    }
}

/// Tokens that a finished request used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Input tokens that did not come from the provider's cache.
    pub input: f64,
    /// Input tokens that did.
    pub cached: f64,
    /// Output tokens.
    pub output: f64,
}

/// What happened to an attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Seen {
    /// It has been let go.
    Sent {
        /// What it is.
        ticket: Ticket,
        /// The chance, as the gate judged it, that a limit stands in its way.
        p_reject: Option<f64>,
    },
    /// It has left this machine. Without this news it is taken to have left when it was let go.
    Departed,
    /// The provider has begun to answer. A refusal may still follow, inside the stream.
    Accepted(Vec<Allowance>),
    /// It has met a throttle or an outage, which ends it.
    Refused(Refusal),
    /// It was not refused, and is over: it succeeded, was aborted, was cut, or failed in some other way.
    Ended(Option<Usage>),
    /// It was let go, and then not sent after all.
    Withdrawn,
}

/// One fact about one attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// When it became known. Time never goes backwards for a gate.
    pub at: Time,
    /// Which attempt.
    pub id: Id,
    /// What happened.
    pub seen: Seen,
}
