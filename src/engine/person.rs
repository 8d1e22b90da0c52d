//! What a person can do about a wait: write, pick another model, or ask to try now.

use std::collections::BTreeSet;

use super::Engine;
use crate::protocol::{Action, Id, Purpose, Route, WaitKind};

impl Engine {
    pub(super) fn human(&mut self, name: &str, text: &str) {
        self.hear_language(Some(name), text);
        let now = self.clock.now;
        for effort in self.agents.get_mut(name).into_iter().flat_map(|agent| [&mut agent.step, &mut agent.compaction]) {
            effort.since = effort.since.map(|_| now);
        }
        if let Some((id, ..)) = self.step_wait(name).filter(|&(_, kind, _)| kind == WaitKind::FollowUp) {
            self.cancel(id);
            self.actions.push(Action::Replaced { id });
        }
        self.urge(name);
        self.try_now(Some(name));
    }

    /// Lets the next request of an agent that was stuck go as a probe.
    pub(super) fn urge(&mut self, name: &str) {
        if let Some(agent) = self.agents.get_mut(name) {
            agent.urged |= std::mem::take(&mut agent.stuck);
        }
    }

    /// Ends the waits of an agent and its subagents, or of everyone, and returns how many were ended. Of those who
    /// only wait for a gate, one for each route is enough: if that probe is accepted, the gate lets the rest go.
    pub(super) fn try_now(&mut self, name: Option<&str>) -> usize {
        let now = self.clock.now;
        let mut probed = BTreeSet::new();
        let chosen: Vec<Id> = (self.waits_under(name).into_iter())
            .filter(|id| {
                let wait = &self.waits[id];
                probed.insert(&wait.route) || wait.span.earliest > now || wait.caller.agent.as_deref() == name
            })
            .collect();
        chosen.iter().for_each(|&id| self.force(id));
        chosen.len()
    }

    /// A retry would use the old model, since the host picks the model once for each step.
    pub(super) fn model_picked(&mut self, name: &str, picked: &Route) {
        let Some((id, kind, _)) = self.step_wait(name).filter(|(.., route)| *route != picked) else { return };
        if kind == WaitKind::FollowUp {
            self.cancel(id);
            self.resume_on_new_model(id, name);
        } else if let Some(agent) = self.agents.get_mut(name).filter(|agent| !agent.cannot_follow_up) {
            agent.switching = true;
            self.actions.push(Action::EndTurn { agent: name.to_owned() });
        }
    }

    pub(super) fn step_wait(&self, name: &str) -> Option<(Id, WaitKind, &Route)> {
        let mut waits = self.agents.get(name)?.waits.iter().map(|id| (*id, &self.waits[id]));
        waits.find(|(_, wait)| wait.caller.purpose == Purpose::Step).map(|(id, wait)| (id, wait.kind, &wait.route))
    }
}
