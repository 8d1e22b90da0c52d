//! Starts a new turn after a throttle has ended one.

use super::Engine;
use super::agent::{Caller, Effort};
use super::setback::Setback;
use super::waits::Wait;
use crate::protocol::{Action, FollowUp, Id, Purpose, WaitKind};
use crate::text::{Locale, Stop};

impl Engine {
    pub(super) fn idle(&mut self, id: Id, name: &str, error: Option<&str>, human_queued: bool) {
        self.drop_reservation(name);
        let caller = Caller { agent: Some(name.to_owned()), purpose: Purpose::Step };
        let Some(agent) = self.agents.get_mut(name) else { return self.actions.push(Action::Pass { id }) };
        if std::mem::take(&mut agent.switching) {
            self.abandon_effort(&caller);
            return self.resume_on_new_model(id, name);
        }
        let ended_by_it = agent.step.reported.as_ref().is_some_and(|failure| Some(failure.message.as_str()) == error);
        let Some(setback) = agent.step.setback.take().filter(|_| ended_by_it) else {
            self.abandon_effort(&caller);
            return self.actions.push(Action::Pass { id });
        };
        if !self.may_follow_up(&caller, &setback) || self.bar_to_follow_up(&caller, &setback).is_some() {
            self.give_up(&caller, &setback);
            return self.actions.push(Action::Pass { id });
        }
        if human_queued {
            self.abandon_effort(&caller);
            self.urge(name);
            return self.actions.push(Action::FollowUp { id, message: self.message(name, Locale::followed_up) });
        }

        let span = self.span_after_throttle(&caller, &setback, WaitKind::FollowUp);
        if let Some(effort) = self.effort(&caller) {
            // Budgets are for one step. Patience runs on.
            let Effort { since, throttles, hints, follow_ups, .. } = *effort;
            *effort = Effort { since, throttles, hints, follow_ups: follow_ups.saturating_add(1), ..Effort::default() };
        }
        let Setback { route, cause, .. } = setback;
        let (kind, began) = (WaitKind::FollowUp, self.clock.now);
        self.begin_wait(id, Wait { kind, caller, route, span, began, cause: Some(cause) }, None);
        self.actions.push(Action::Waiting {
            id,
            record: None,
            fallback: Some(self.message(name, Locale::followed_up)),
        });
        self.narrate_wait(id, None);
    }

    /// Whether a follow-up could help and could be sent, budgets aside.
    pub(super) fn may_follow_up(&mut self, caller: &Caller, setback: &Setback) -> bool {
        let is_throttled_step = caller.purpose == Purpose::Step && setback.complaint.is_none();
        is_throttled_step && self.config.follows_up() && self.agent(caller).is_some_and(|it| !it.cannot_follow_up)
    }

    /// Why the budgets do not allow a follow-up, if they do not.
    pub(super) fn bar_to_follow_up(&mut self, caller: &Caller, setback: &Setback) -> Option<Stop> {
        let (most, window) = (self.config.max_continues, self.config.reset_window);
        let forgotten = self.clock.now - window;
        let sent = self.agent(caller).map_or(0, |agent| {
            agent.followed_up.retain(|&at| at > forgotten);
            agent.followed_up.len()
        });
        self.impatience(caller, setback.resets).or((sent >= most as usize).then_some(Stop::FollowUps(most, window)))
    }

    pub(super) fn follow_up(&mut self, id: Id, name: &str) {
        if let Some(agent) = self.agents.get_mut(name) {
            agent.followed_up.push_back(self.clock.now);
        }
        self.totals.follow_ups += 1;
        tracing::info!("following up a turn that a throttle ended");
        self.actions.push(Action::FollowUp { id, message: self.message(name, Locale::followed_up) });
    }

    /// A person asked for this one, so no budget applies.
    pub(super) fn resume_on_new_model(&mut self, id: Id, name: &str) {
        self.actions.push(Action::FollowUp { id, message: self.message(name, Locale::switched_model) });
    }

    pub(super) fn message(&self, name: &str, summary: fn(Locale) -> String) -> FollowUp {
        let voice = self.voice(Some(name));
        let text = self.config.continue_text.clone().unwrap_or_else(|| voice.carry_on());
        FollowUp { text, as_user: self.config.continue_as_user, summary: summary(voice) }
    }
}
