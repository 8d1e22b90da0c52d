//! Tells the host when it can spare itself a call for each event.

use super::Engine;
use super::agent::Agent;
use crate::protocol::Leeway;

impl Engine {
    pub(super) fn leeway(&mut self) -> Leeway {
        if !self.waits.is_empty() || !self.routes.values().all(|route| route.is_quiet()) {
            return Leeway::None;
        }
        self.may_be_troubled = self.may_be_troubled && self.agents.values().any(Agent::is_troubled);
        if self.may_be_troubled {
            return Leeway::None;
        }
        // Limits also bind the routes that have no gate yet.
        let is_open = self.config.limits.is_empty() && self.routes.values().all(|r| r.gate.is_open(self.clock.now));
        if is_open { Leeway::NewsAndRequests } else { Leeway::News }
    }
}
