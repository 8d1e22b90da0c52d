//! What a recovery may use, and what it tells the rest of the engine.

use rand::rngs::Xoshiro256PlusPlus;

use super::answered::Answered;
use super::chain::Chains;
use super::follow_ups::FollowUps;
use super::kept_out::KeptOut;
use crate::config::Config;
use crate::gate::AgentKey;
use crate::protocol::{Action, FollowUp, Route};
use crate::scheduler::Scheduler;
use crate::signals::{Class, Symptom};
use crate::text::Locale;
use crate::time::{Millis, Time};

/// A failure, as it is shown to people.
#[derive(Clone, Debug)]
pub struct Cause {
    pub class: Class,
    pub symptom: Option<Symptom>,
    pub message: String,
}

/// Something worth telling people or counting.
#[derive(Debug)]
pub enum Notice {
    Refused {
        route: Route,
        cause: Cause,
    },
    /// A wait has begun. Its step has waited since `since`.
    Waits {
        route: Route,
        since: Time,
        next_try: Time,
    },
    Waited {
        route: Route,
        length: Millis,
    },
    Answered {
        route: Route,
        sent: Time,
        failures: u32,
        is_repaired: bool,
    },
    FollowedUp,
    GaveUp {
        route: Route,
        words: String,
    },
}

/// The agent that a request is made for.
#[derive(Debug, Default)]
pub struct Profile {
    /// None for a request that is not an agent's own.
    pub key: Option<AgentKey>,
    pub is_subagent: bool,
    pub can_follow_up: bool,
    pub follow_ups: FollowUps,
    pub kept_out: KeptOut,
}

/// What all recoveries share.
pub struct Shared {
    pub config: Config,
    pub scheduler: Scheduler,
    pub answered: Answered,
    pub rng: Xoshiro256PlusPlus,
    pub chains: Chains,
    pub actions: Vec<Action>,
    pub notices: Vec<Notice>,
}

/// One recovery's view of the world, for one event.
pub struct Context<'a> {
    pub now: Time,
    pub locale: Locale,
    pub agent: &'a mut Profile,
    pub shared: &'a mut Shared,
}

impl Context<'_> {
    pub(super) fn act(&mut self, action: Action) {
        self.shared.actions.push(action);
    }

    pub(super) fn note(&mut self, notice: Notice) {
        self.shared.notices.push(notice);
    }

    /// Whether the config leaves this agent to the host.
    pub(super) fn is_excluded(&self) -> bool {
        self.agent.is_subagent && !self.shared.config.include_subagents
    }

    pub(super) fn message(&self, summary: fn(Locale) -> String) -> FollowUp {
        let Config { continue_text, continue_as_user, .. } = &self.shared.config;
        let text = continue_text.clone().unwrap_or_else(|| self.locale.carry_on());
        FollowUp { text, as_user: *continue_as_user, summary: summary(self.locale) }
    }
}
