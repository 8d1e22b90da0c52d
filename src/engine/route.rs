//! What is remembered about each provider and model.

use std::collections::BTreeSet;

use super::Engine;
use super::narrator::Narrator;
use crate::gate::Gate;
use crate::protocol::{Id, Route};
use crate::signals::Class;
use crate::time::Time;

/// A throttle, as it is shown to people.
#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub class: Class,
    pub message: String,
}

pub(super) struct RouteState {
    pub gate: Gate,
    /// The gate has been told something since it was last polled.
    pub changed: bool,
    pub wake_at: Option<Time>,
    /// The waits that someone is waiting for, which leaves out titles.
    pub waits: BTreeSet<Id>,
    /// The latest throttle, until a request is answered.
    pub cause: Option<Cause>,
    pub narrator: Narrator,
}

impl RouteState {
    /// Whether nothing is left that is worth keeping.
    pub fn is_spent(&self, now: Time) -> bool {
        self.gate.idle_at().is_some_and(|at| at <= now) && self.narrator.is_rested(now)
    }
}

impl Engine {
    pub(super) fn route(&mut self, route: &Route) -> &mut RouteState {
        if !self.routes.contains_key(route) {
            let fresh = RouteState {
                gate: Gate::new(self.config.limits_for(route)),
                changed: false,
                wake_at: None,
                waits: BTreeSet::new(),
                cause: None,
                narrator: Narrator::default(),
            };
            self.routes.insert(route.clone(), fresh);
        }
        self.routes.get_mut(route).expect("inserted above")
    }

    /// The route's gate, to be told something. It is polled before the reply.
    pub(super) fn gate(&mut self, route: &Route) -> &mut Gate {
        let state = self.route(route);
        state.changed = true;
        &mut state.gate
    }
}
