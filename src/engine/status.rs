//! Who waits, for what and until when.

use super::Engine;
use crate::protocol::{Action, Id, WaitView};

impl Engine {
    pub(super) fn status(&mut self, id: Id, name: &str) {
        self.release_due();
        let waits = self.waits_under(Some(name));
        let mut agents: Vec<_> = waits.iter().filter_map(|id| self.waits[id].caller.agent.clone()).collect();
        agents.sort();
        agents.dedup();
        let shown = waits.first().and_then(|&id| self.view(id));
        self.actions.push(Action::Status { id, now: self.clock.wall(), agents, shown });
    }

    /// The waits of an agent and its subagents, or of everyone: its own first, then the oldest.
    pub(super) fn waits_under(&self, name: Option<&str>) -> Vec<Id> {
        let owner = |id: &Id| self.waits[id].caller.agent.as_deref();
        let descends = |id: &Id, name: &str| {
            owner(id).and_then(|owner| self.agents.get(owner)).is_some_and(|a| a.ancestors.iter().any(|up| up == name))
        };
        let all = self.routes.values().flat_map(|route| route.waits.iter().copied());
        let mut waits: Vec<_> = all.filter(|id| name.is_none_or(|n| owner(id) == name || descends(id, n))).collect();
        waits.sort_by_key(|id| (owner(id) != name, *id));
        waits
    }

    /// A wait, with wall-clock times.
    pub(super) fn view(&mut self, id: Id) -> Option<WaitView> {
        let next_try = self.next_try(id);
        let wait = self.waits.get(&id)?;
        let cause = wait.cause.as_ref().or_else(|| self.routes.get(&wait.route)?.cause.as_ref());
        Some(WaitView {
            agent: wait.caller.agent.clone().unwrap_or_default(),
            route: wait.route.clone(),
            kind: wait.kind,
            cause: cause.map(|cause| cause.class),
            message: cause.map(|cause| cause.message.clone()),
            since: self.clock.to_wall(wait.began),
            next_try: self.clock.to_wall(next_try),
        })
    }
}
