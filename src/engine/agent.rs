//! What is remembered about each agent.

use std::collections::{BTreeSet, VecDeque};

use super::Engine;
use super::chain::Chain;
use super::setback::Setback;
use super::thinking::Thinking;
use crate::gate::TicketId;
use crate::protocol::{Action, AgentRef, Failure, Id, Purpose, Route};
use crate::text::Language;
use crate::time::Time;

/// Who a request is made for, and why.
#[derive(Clone, Debug)]
pub(super) struct Caller {
    pub agent: Option<String>,
    pub purpose: Purpose,
}

/// The struggle to get one step or one compaction answered. It starts afresh after each answer.
#[derive(Debug, Default)]
pub(super) struct Effort {
    /// The first throttle or hold: patience runs from here.
    pub since: Option<Time>,
    pub throttles: u32,
    /// Throttles in a row that stated a wait. All but the last of those waits were too short.
    pub hints: u32,
    /// In-place retries of this step.
    pub retries: u32,
    pub follow_ups: u32,
    pub thinking: Thinking,
    pub chain: Option<Chain>,
    /// The last failure as we passed it on, by which we know it when the host asks about it.
    pub reported: Option<Failure>,
    /// What that failure was, if it is ours to recover from.
    pub setback: Option<Setback>,
}

#[derive(Debug, Default)]
pub(super) struct Agent {
    pub ancestors: Vec<String>,
    pub cannot_follow_up: bool,
    /// Its name at the gates.
    pub lane: u64,
    pub step: Effort,
    pub compaction: Effort,
    pub waits: BTreeSet<Id>,
    /// A ticket that the gate has released for a retry or a follow-up, which the next request uses.
    pub reserved: Option<(Route, TicketId)>,
    /// When its recent follow-ups were sent.
    pub followed_up: VecDeque<Time>,
    pub language: Option<Language>,
    /// Its last turn, or a subagent's, ended in the middle of a throttle or a hold.
    pub stuck: bool,
    /// A person has since asked it to try again, so its next request is not held.
    pub urged: bool,
    /// Its turn is being ended so that another model can take over.
    pub switching: bool,
}

impl Agent {
    pub fn effort(&mut self, purpose: Purpose) -> Option<&mut Effort> {
        match purpose {
            Purpose::Step => Some(&mut self.step),
            Purpose::Compaction => Some(&mut self.compaction),
            Purpose::Title | Purpose::Other => None,
        }
    }
}

impl Engine {
    pub(super) fn enrol(&mut self, AgentRef { id, ancestors, cannot_follow_up }: AgentRef) -> String {
        let agent = self.agents.entry(id.clone()).or_insert_with(|| {
            self.lanes_made += 1;
            Agent { lane: self.lanes_made, ..Agent::default() }
        });
        (agent.ancestors, agent.cannot_follow_up) = (ancestors, cannot_follow_up);
        id
    }

    pub(super) fn agent(&mut self, caller: &Caller) -> Option<&mut Agent> {
        self.agents.get_mut(caller.agent.as_ref()?)
    }

    pub(super) fn effort(&mut self, caller: &Caller) -> Option<&mut Effort> {
        self.agent(caller)?.effort(caller.purpose)
    }

    /// Whether the caller is a subagent that the config leaves to the host.
    pub(super) fn is_left_to_host(&mut self, caller: &Caller) -> bool {
        !self.config.include_subagents && self.agent(caller).is_some_and(|agent| !agent.ancestors.is_empty())
    }

    /// When the caller's patience ends, supposing that it starts now if it has not yet.
    pub(super) fn patience_ends(&mut self, caller: &Caller) -> Time {
        self.effort(caller).and_then(|effort| effort.since).unwrap_or(self.clock.now) + self.config.patience
    }

    pub(super) fn hear_language(&mut self, agent: Option<&str>, text: &str) {
        let Some(language) = Language::of(text) else { return };
        match agent.and_then(|id| self.agents.get_mut(id)) {
            Some(agent) if !agent.ancestors.is_empty() => agent.language = Some(language),
            Some(agent) => (agent.language, self.language) = (Some(language), language),
            None => self.language = language,
        }
    }

    pub(super) fn drop_reservation(&mut self, agent: &str) {
        if let Some((route, ticket)) = self.agents.get_mut(agent).and_then(|agent| agent.reserved.take()) {
            let now = self.clock.now;
            self.gate(&route).cancel(now, ticket);
        }
    }

    pub(super) fn dropped(&mut self, name: &str) {
        self.drop_reservation(name);
        if let Some((id, ..)) = self.step_wait(name) {
            self.cancel(id);
            self.actions.push(Action::GiveUp { id });
        }
        self.abandon_effort(&Caller { agent: Some(name.to_owned()), purpose: Purpose::Step });
    }

    pub(super) fn gone(&mut self, id: &str) {
        self.drop_reservation(id);
        let Some(agent) = self.agents.remove(id) else { return };
        for id in agent.waits {
            self.cancel(id);
            self.actions.push(Action::GiveUp { id });
        }
        self.routes.values_mut().for_each(|route| route.gate.forget_agent(crate::gate::AgentKey(agent.lane)));
    }
}
