//! Every wait is a ticket at a gate, with a span in which it must end.

use super::Engine;
use super::agent::Caller;
use super::route::Cause;
use crate::gate::Ticket;
use crate::protocol::{Action, Id, Purpose, Route, WaitKind};
use crate::time::{Millis, Time};

/// The gate picks a time within this span.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub earliest: Time,
    /// The end of its own stated wait and backoff. Until then only the gate or a person may send it.
    pub owed: Time,
    pub latest: Time,
}

impl Span {
    pub fn exactly(at: Time) -> Span {
        Span::between(at, at)
    }

    pub fn between(earliest: Time, latest: Time) -> Span {
        Span { earliest, owed: earliest, latest }
    }

    /// Nobody is kept for a route that opens only after their wait must end: they fail in the open.
    fn give_up_on(&mut self, opens: Option<Time>) {
        if opens.is_some_and(|opens| opens > self.latest) {
            self.latest = self.owed;
        }
    }
}

pub(super) struct Wait {
    pub kind: WaitKind,
    pub caller: Caller,
    pub route: Route,
    pub span: Span,
    pub began: Time,
    /// The failure that led to it. A hold has none.
    pub cause: Option<Cause>,
}

impl Engine {
    pub(super) fn begin_wait(&mut self, id: Id, mut wait: Wait, size_hint: Option<f64>) {
        let now = self.clock.now;
        let background = wait.caller.purpose == Purpose::Title;
        let (since, misses) = self.effort(&wait.caller).map_or((None, 0), |effort| (effort.since, effort.throttles));
        let lane = self.agent(&wait.caller).map_or(0, |agent| {
            agent.waits.insert(id);
            agent.lane
        });
        let (since, not_before) = (since.unwrap_or(now), wait.span.earliest);
        self.gate(&wait.route).enqueue(
            now,
            Ticket { id, agent: crate::gate::AgentKey(lane), since, misses, not_before, size_hint, background },
        );
        if !background {
            self.route(&wait.route).waits.insert(id);
        }
        wait.span.give_up_on(self.route(&wait.route).gate.closed_until(now));
        self.deadlines.insert((wait.span.latest, id));
        self.waits.insert(id, wait);
    }

    /// The best guess of when a wait will end.
    pub(super) fn next_try(&self, id: Id) -> Time {
        let now = self.clock.now;
        let Some(wait) = self.waits.get(&id) else { return now };
        let guess = self.routes.get(&wait.route).map_or(now, |route| route.gate.estimate(now, id));
        guess.max(wait.span.earliest).min(wait.span.latest).max(now)
    }

    /// Applies a newly stated closure to those who already wait.
    pub(super) fn hurry_hopeless(&mut self, route: &Route) {
        let Some(state) = self.routes.get(route) else { return };
        let Some(opens) = state.gate.closed_until(self.clock.now) else { return };
        for id in &state.waits {
            let Some(Wait { span, .. }) = self.waits.get_mut(id).filter(|wait| wait.span.latest < opens) else {
                continue;
            };
            self.deadlines.remove(&(span.latest, *id));
            span.give_up_on(Some(opens));
            self.deadlines.insert((span.latest, *id));
        }
    }

    pub(super) fn release_due(&mut self) {
        let now = self.clock.now;
        while let Some(&(_, id)) = self.deadlines.first().filter(|&&(at, _)| at <= now) {
            self.force(id);
        }
        // A release can hand an unused ticket back, so the gates are polled until none has news.
        while let Some(route) = self.routes.values_mut().find(|r| r.changed || r.wake_at.is_some_and(|at| at <= now)) {
            let poll = route.gate.poll(now);
            (route.changed, route.wake_at) = (false, poll.wake_at.map(|at| at.max(now + Millis(1))));
            poll.released.into_iter().for_each(|id| self.release(id));
        }
    }

    /// Ends a wait now, whatever its gate thinks.
    pub(super) fn force(&mut self, id: Id) {
        let Some(route) = self.waits.get(&id).map(|wait| wait.route.clone()) else { return };
        let now = self.clock.now;
        self.gate(&route).force(now, id);
        self.release(id);
    }

    /// Ends a wait without sending anything, and without an answer.
    pub(super) fn cancel(&mut self, id: Id) {
        let Some(wait) = self.remove_wait(id) else { return };
        let now = self.clock.now;
        self.gate(&wait.route).cancel(now, id);
        if wait.kind == WaitKind::FollowUp || wait.caller.purpose == Purpose::Compaction {
            self.abandon_effort(&wait.caller);
        }
    }

    fn release(&mut self, id: Id) {
        let Some(Wait { kind, caller, route, .. }) = self.remove_wait(id) else { return };
        let agent = match (kind, &caller.agent) {
            (WaitKind::Retry | WaitKind::FollowUp, Some(agent)) => agent,
            _ => return self.send(id, id, caller, route),
        };
        self.drop_reservation(agent);
        if let Some(agent) = self.agents.get_mut(agent) {
            agent.reserved = Some((route, id));
        }
        match kind {
            WaitKind::FollowUp => self.follow_up(id, agent),
            _ => self.actions.push(Action::Retry { id }),
        }
    }

    fn remove_wait(&mut self, id: Id) -> Option<Wait> {
        let wait = self.waits.remove(&id)?;
        self.deadlines.remove(&(wait.span.latest, id));
        if let Some(agent) = self.agent(&wait.caller) {
            agent.waits.remove(&id);
        }
        let route = self.route(&wait.route);
        if route.waits.remove(&id) {
            if route.waits.is_empty() {
                route.narrator.nobody_waits();
            }
            self.totals.waited += self.clock.now - wait.began;
        }
        Some(wait)
    }
}
