//! One attempt: admit it, send it, and tell the gate how it went.

use super::Engine;
use super::agent::{Caller, Effort};
use super::waits::{Span, Wait};
use crate::diagnose;
use crate::gate::{Refusal, TicketId, Usage};
use crate::protocol::{
    Action, AgentRef, Ending, Failure, HttpResponse, Id, Purpose, Reasoning, Route, TokenUsage, WaitKind,
};
use crate::signals::Headers;
use crate::text::Locale;

/// Between English or code (about 4) and Chinese (about 1.5). Real usage replaces the guess after one request.
const CHARS_PER_TOKEN: f64 = 3.5;

/// A request that has been sent and has not ended.
pub(super) struct Flight {
    caller: Caller,
    route: Route,
    ticket: TicketId,
    accepted: bool,
}

impl Engine {
    pub(super) fn admit(
        &mut self,
        id: Id,
        agent: Option<AgentRef>,
        route: Route,
        purpose: Purpose,
        chars: Option<f64>,
    ) {
        let now = self.clock.now;
        let caller = Caller { agent: agent.map(|agent| self.enrol(agent)), purpose };
        let mut urged = false;
        if let (Some(effort), Some(name)) = (self.effort(&caller), &caller.agent) {
            (effort.reported, effort.setback) = (None, None);
            let agent = self.agents.get_mut(name).expect("it has an effort");
            urged = std::mem::take(&mut agent.urged);
            if let Some((_, ticket)) = agent.reserved.take_if(|(reserved, _)| *reserved == route) {
                return self.send(id, ticket, caller, route);
            }
            self.drop_reservation(name);
        }

        let latest = if self.may_hold(&caller) && !urged { self.latest_in_place(&caller) } else { now };
        let span = Span::between(now, latest);
        let wait = Wait { kind: WaitKind::Hold, caller: caller.clone(), route, span, began: now, cause: None };
        self.begin_wait(id, wait, chars.map(|chars| chars / CHARS_PER_TOKEN));
        self.release_due();
        if self.waits.contains_key(&id) {
            if let Some(effort) = self.effort(&caller) {
                effort.since.get_or_insert(now);
            }
            self.narrate_wait(id, None);
        }
    }

    pub(super) fn may_hold(&mut self, caller: &Caller) -> bool {
        self.config.pacing && self.config.retries_in_place() && !self.is_left_to_host(caller)
    }

    pub(super) fn send(&mut self, id: Id, ticket: TicketId, caller: Caller, route: Route) {
        let thinking = self.effort(&caller).map(|effort| effort.thinking).unwrap_or_default();
        let closes_round = caller.agent.as_deref().filter(|_| thinking.round.closed);
        let closing = closes_round.map(|agent| self.message(agent, Locale::repairing));
        self.flights.insert(id, Flight { caller, route, ticket, accepted: false });
        self.actions.push(Action::Send { id, strip: thinking.strip, thinking_off: thinking.round.off, closing });
    }

    pub(super) fn departed(&mut self, id: Id) {
        let Some((route, ticket)) = self.flights.get(&id).map(|flight| (flight.route.clone(), flight.ticket)) else {
            return;
        };
        let now = self.clock.now;
        self.gate(&route).departed(now, ticket);
    }

    pub(super) fn accepted(&mut self, id: Id, headers: &Headers) {
        let Some(flight) = self.flights.get_mut(&id).filter(|flight| !flight.accepted) else { return };
        flight.accepted = true;
        let (now, route, ticket) = (self.clock.now, flight.route.clone(), flight.ticket);
        let allowances = diagnose::allowances(headers, self.clock.wall());
        self.gate(&route).accepted(now, ticket, &allowances);
        self.measure_if_wanted(&route);
    }

    pub(super) fn ended(&mut self, id: Id, ending: Ending, usage: Option<TokenUsage>) {
        let answered = ending != Ending::Abandoned;
        if answered {
            self.accepted(id, &Headers::new());
        }
        let Some(Flight { caller, route, ticket, .. }) = self.flights.remove(&id) else { return };
        let now = self.clock.now;
        self.gate(&route).finished(now, ticket, usage.and_then(gate_usage));
        if answered && caller.purpose != Purpose::Title {
            self.succeed(&caller, ending);
            self.route(&route).cause = None;
            self.narrate_recovery(&route);
        } else if caller.purpose == Purpose::Compaction {
            self.abandon_effort(&caller);
        }
    }

    pub(super) fn failed(
        &mut self,
        id: Id,
        failure: &Failure,
        response: Option<&HttpResponse>,
        reasoning: Reasoning,
        user_text: &str,
    ) {
        let Some(Flight { caller, route, ticket, .. }) = self.flights.remove(&id) else {
            return self.actions.push(Action::Report { id, corrected: None });
        };
        let now = self.clock.now;
        let diagnosis = self.diagnose(&route.provider, failure, response);
        match diagnosis.class.filter(|class| class.is_throttle() && !diagnosis.excluded) {
            Some(class) => {
                let allowances = diagnosis.allowances.clone();
                let rejection = Refusal { class, stated_wait: diagnosis.stated_wait, allowances };
                self.gate(&route).rejected(now, ticket, &rejection);
                self.hurry_hopeless(&route);
                self.measure_if_wanted(&route);
            }
            None => self.gate(&route).finished(now, ticket, None),
        }
        if self.effort(&caller).is_some() {
            self.hear_language(caller.agent.as_deref(), user_text);
        }
        let corrected = self.note_failure(&caller, &route, failure, &diagnosis, Some(reasoning));
        self.actions.push(Action::Report { id, corrected });
    }

    /// Patience starts afresh only with a whole answer: a stream that always fails halfway is no progress.
    fn succeed(&mut self, caller: &Caller, ending: Ending) {
        let Some(effort) = self.effort(caller) else { return };
        let done = std::mem::take(effort);
        if ending == Ending::CalledTools {
            effort.thinking.round = done.thinking.round;
        }
        self.totals.ridden_out += u64::from(done.throttles);
        self.totals.repairs += u64::from(done.thinking.strip);
        if let Some(agent) = self.agent(caller) {
            agent.stuck = false;
        }
    }

    pub(super) fn abandon_effort(&mut self, caller: &Caller) {
        let Some(Effort { since: Some(_), .. }) = self.effort(caller).map(std::mem::take) else { return };
        // People write to the root agent, even when it is a subagent that is stuck.
        let root = self.agent(caller).and_then(|agent| agent.ancestors.last().cloned()).or(caller.agent.clone());
        if let Some(agent) = root.and_then(|root| self.agents.get_mut(&root)) {
            agent.stuck = true;
        }
    }

    fn measure_if_wanted(&mut self, route: &Route) {
        if !self.measuring && self.route(route).gate.wants_size() {
            self.start_measuring();
        }
    }
}

/// Some adapters report zeros for a provider that reports nothing.
fn gate_usage(usage: TokenUsage) -> Option<Usage> {
    let (input, cached, output) =
        (usage.input_tokens + usage.cache_write_tokens, usage.cache_read_tokens, usage.output_tokens);
    (input.min(cached).min(output) >= 0.0 && input + cached + output > 0.0).then_some(Usage { input, cached, output })
}
