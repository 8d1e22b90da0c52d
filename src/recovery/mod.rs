//! The recovery policy: one state machine for an agent's steps, another for its compactions, and one for each side call.
//! It decides whether a request is tried again. When it goes is the scheduler's to say.

mod answered;
mod chain;
mod context;
mod follow_ups;
mod host_retry;
mod kept_out;
mod plan;
mod policy;
mod retry_state;
mod thinking;

use std::mem::take;

pub use chain::Chains;
pub use context::{Cause, Context, Notice, Profile, Shared};
pub use plan::Failed;
use plan::{Next, Plan};
use retry_state::RetryState;
pub use retry_state::Wait;

use crate::config::Order;
use crate::gate::{Seen, Usage};
use crate::protocol::{Action, Ending, Failure, HostRetry, Id, MessageId, Purpose, Route, StepRef, WaitKind};
use crate::scheduler::{Outcome, Scheduler};
use crate::text::Locale;
use crate::time::{Millis, Time};

/// A request that the host wants to make.
pub struct Request {
    pub id: Id,
    pub route: Route,
    pub purpose: Purpose,
    pub host: HostRetry,
    pub size_hint: Option<f64>,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    /// A request, a retry or a follow-up is in the scheduler's queue.
    Waiting(Wait),
    /// The scheduler has let a retry or a follow-up go, and the host has yet to make its request.
    Released(Wait),
    /// `ticket` began when it was let go.
    Sending { request: Id, ticket: Wait },
    /// The host has yet to ask what follows.
    Failed { attempt: Id, plan: Plan },
    /// Its turn is being ended so that another model can take over.
    Switching,
}

/// Where one line of requests stands.
#[derive(Debug, Default)]
pub struct Recovery {
    state: State,
    step: RetryState,
    /// Its next request is one that a person waits for.
    is_urged: bool,
}

impl Recovery {
    /// The question or the request that the host has open with it.
    pub fn open_id(&self) -> Option<Id> {
        match self.state {
            State::Waiting(Wait { id, .. }) | State::Sending { request: id, .. } => Some(id),
            _ => None,
        }
    }

    /// Whether time counts against its patience.
    pub fn is_timed(&self) -> bool {
        self.wait().is_some() || (self.open_id().is_some() && self.step.began.is_some())
    }

    pub fn wait(&self) -> Option<&Wait> {
        if let State::Waiting(wait) = &self.state { Some(wait) } else { None }
    }

    /// The route of its open request.
    pub fn sent_to(&self) -> Option<&Route> {
        if let State::Sending { ticket, .. } = &self.state { Some(&ticket.route) } else { None }
    }

    /// The failure that it waits after.
    pub fn cause(&self) -> Option<&Cause> {
        let wait = self.wait()?;
        self.step.cause.as_ref().filter(|(route, _)| *route == wait.route).map(|(_, cause)| cause)
    }

    /// Whether its own backoff holds it, which no other request's success would end.
    pub fn is_pausing(&self, now: Time) -> bool {
        self.step.pause.as_ref().is_some_and(|(_, pause)| pause.not_before > now)
    }

    /// The best guess of when its wait will end, and how long the wait that it was told has yet to run.
    pub fn outlook(&self, cx: &Context) -> Option<(Time, Option<Millis>)> {
        Some((self.step.next_try(self.wait()?, cx), self.step.resets_in(cx.now)))
    }

    /// The host wants to send a request.
    pub fn request(&mut self, Request { id, route, purpose, host, size_hint }: Request, cx: &mut Context) {
        (self.step.purpose, self.step.host, self.step.size_hint) = (purpose, host, size_hint);
        match &self.state {
            State::Released(ticket) if ticket.route == route => return self.send(id, ticket.clone(), cx),
            State::Released(_) => self.yield_place(None, cx),
            // Another plugin carries on where we gave up.
            State::Failed { plan: Plan { next: Next::GiveUp(_), .. }, .. } => self.step.renewed = Some(cx.now),
            _ => {}
        }
        let wait = Wait { id, kind: WaitKind::Hold, route, began: cx.now, is_urgent: take(&mut self.is_urged) };
        if cx.shared.config.holds() && !cx.is_excluded() {
            self.enqueue(wait, cx);
        } else {
            self.count(&wait, cx);
            self.send(id, wait, cx);
        }
    }

    /// Its ticket has left the queue.
    pub fn settle(&mut self, outcome: Outcome, cx: &mut Context) {
        let Some(wait) = self.end_wait(cx) else { return };
        let (id, ticket) = (wait.id, Wait { began: cx.now, ..wait });
        match (ticket.kind, outcome) {
            (WaitKind::Hold, Outcome::Sent) => return self.send(id, ticket, cx),
            (WaitKind::Hold, Outcome::Expired) => return self.expire(id, ticket.route, cx),
            (WaitKind::Retry, _) => cx.act(Action::Retry { id }),
            (WaitKind::FollowUp, _) => {
                cx.agent.follow_ups.spend(cx.now);
                cx.note(Notice::FollowedUp);
                cx.act(Action::FollowUp { id, message: cx.message(Locale::followed_up) });
            }
        }
        // Only a request can fail, so one that has expired is made all the same, and then expires in its turn.
        if outcome == Outcome::Sent {
            self.state = State::Released(ticket);
        }
    }

    /// Passes on news of the open request.
    pub fn observe(&mut self, seen: Seen, cx: &mut Context) {
        if let State::Sending { ticket, .. } = &self.state {
            cx.shared.scheduler.observe(cx.now, &ticket.route, ticket.id, seen);
        }
    }

    /// The open request is over, and the provider did not fail it. It went without the reasoning of `stripped`.
    pub fn ended(&mut self, ending: Ending, usage: Option<Usage>, stripped: Vec<MessageId>, cx: &mut Context) {
        let State::Sending { ticket, .. } = &self.state else { return };
        let Wait { route, began: sent, is_urgent, .. } = ticket.clone();
        match ending {
            Ending::Rerouted => {
                self.observe(Seen::Withdrawn, cx);
                self.is_urged |= is_urgent;
            }
            Ending::Abandoned if self.step.purpose == Purpose::Step => self.observe(Seen::Ended(usage), cx),
            Ending::Abandoned => self.reset(cx),
            Ending::Answered | Ending::CalledTools => {
                self.observe(Seen::Accepted(Vec::new()), cx);
                self.observe(Seen::Ended(usage), cx);
                // Patience starts afresh only with a whole answer: a stream that always fails halfway is no progress.
                let RetryState { thinking, failures, .. } = take(&mut self.step);
                let is_repaired = thinking.orders(&route.provider).strip;
                if is_repaired {
                    cx.agent.kept_out.add(&route.provider, stripped);
                }
                if ending == Ending::CalledTools {
                    self.step.thinking = thinking.for_rest_of_round();
                }
                if cx.agent.key.is_some() {
                    cx.note(Notice::Answered { route, sent, failures, is_repaired });
                }
            }
        }
        self.state = State::Idle;
    }

    /// The open request has failed. Returns the failure as the host should see it, if we know better than the host.
    pub fn failed(&mut self, failed: &Failed, cx: &mut Context) -> Option<Failure> {
        let State::Sending { request, ticket } = &self.state else { return None };
        let (attempt, plan) = (*request, self.step.plan(ticket, failed, cx));
        let report = self.step.report(&plan, failed, cx);
        (self.state, self.is_urged) = (State::Failed { attempt, plan }, false);
        report
    }

    /// Takes on a failed attempt, unless it knows it, and tells whether it has. One that was in flight while the plugin
    /// started has not passed through us.
    pub fn adopt(&mut self, attempt: Id, route: Route, purpose: Purpose, cx: &mut Context) -> bool {
        if self.open_id().is_some() || matches!(self.state, State::Failed { attempt: known, .. } if known == attempt) {
            return false;
        }
        self.yield_place(None, cx);
        let ticket = Wait { id: attempt, kind: WaitKind::Hold, route, began: cx.now, is_urgent: false };
        self.count(&ticket, cx);
        (self.step.purpose, self.state) = (purpose, State::Sending { request: attempt, ticket });
        true
    }

    /// Whether the retry that it plans is timed by a guess which the gate is about to improve.
    pub fn awaits_estimate(&self, scheduler: &Scheduler) -> bool {
        let State::Failed { plan: Plan { next: Next::Retry, route, .. }, .. } = &self.state else { return false };
        let is_stated = self.step.miss_on(route).is_some_and(|miss| miss.stated_end.is_some());
        let is_exact = self.step.pause.as_ref().is_some_and(|(_, pause)| pause.is_exact);
        !is_stated && !is_exact && scheduler.is_learning(route)
    }

    /// The host asks what follows the failure: of the step `at`, or of a compaction.
    pub fn recover(&mut self, id: Id, at: Option<(StepRef, String)>, others_asked: bool, cx: &mut Context) {
        let State::Failed { plan, .. } = &self.state else { return cx.act(Action::Pass { id }) };
        let plan = plan.clone();
        let others_first =
            at.is_some() && !others_asked && (plan.is_others_turn || cx.shared.config.order == Order::Last);
        match plan.next {
            Next::LeaveToHost | Next::GiveUp(_) if at.is_none() => {
                self.give_up(plan, cx);
                cx.act(Action::Pass { id });
            }
            Next::LeaveToHost => cx.act(Action::Pass { id }),
            _ if others_first => cx.act(Action::AskOthers { id }),
            Next::GiveUp(_) => cx.act(Action::GiveUp { id }),
            next => {
                tracing::debug!("{}: retrying in place ({next:?})", Locale::route(&plan.route));
                let plan = Plan { next_try: self.step.next_retry(&plan.route, cx), ..plan };
                let record = self.step.spend(&plan, at, cx);
                cx.act(Action::Waiting { id, record, fallback: None });
                self.begin_wait(id, WaitKind::Retry, plan.route, plan.next_try, cx);
            }
        }
    }

    /// The agent has stopped running, because of the attempt `failed` if its turn failed.
    pub fn idle(&mut self, id: Id, failed: Option<Id>, human_queued: bool, cx: &mut Context) {
        let plan = match &self.state {
            State::Failed { attempt, plan } if Some(*attempt) == failed => plan.clone(),
            state => {
                let message = matches!(state, State::Switching).then(|| cx.message(Locale::switched_model));
                self.reset(cx);
                return cx.act(message.map_or(Action::Pass { id }, |message| Action::FollowUp { id, message }));
            }
        };
        if !plan.follows_up {
            self.give_up(plan, cx);
            return cx.act(Action::Pass { id });
        }
        let message = cx.message(Locale::followed_up);
        if human_queued {
            self.reset(cx);
            self.is_urged = true;
            return cx.act(Action::FollowUp { id, message });
        }
        self.step = take(&mut self.step).next_turn(cx);
        cx.act(Action::Waiting { id, record: None, fallback: Some(message) });
        self.begin_wait(id, WaitKind::FollowUp, plan.route, cx.now, cx);
    }

    /// A person has written to the agent. That replaces a follow-up, and the request that carries it goes at once.
    pub fn hear_person(&mut self, cx: &mut Context) {
        if let Some(&Wait { id, kind: WaitKind::FollowUp, .. }) = self.wait() {
            self.reset(cx);
            cx.act(Action::Replaced { id });
        }
        self.is_urged = true;
    }

    /// A person has shown that the work is still wanted, and perhaps wants this wait to end now.
    pub fn renew(&mut self, is_urgent: bool, cx: &mut Context) {
        if self.step.began.is_some() || self.wait().is_some() {
            self.step.renewed = Some(cx.now);
        }
        if let State::Waiting(wait) = &mut self.state {
            wait.is_urgent |= is_urgent;
        }
        self.requeue(cx);
    }

    /// A retry would use the old model, since the host picks the model once for each step. Tells whether the turn must
    /// be ended.
    pub fn switch_model(&mut self, picked: &Route, cx: &mut Context) -> bool {
        let Some(&Wait { id, kind, .. }) = self.wait().filter(|wait| wait.route != *picked) else { return false };
        if kind == WaitKind::FollowUp {
            self.reset(cx);
            cx.act(Action::FollowUp { id, message: cx.message(Locale::switched_model) });
        } else if cx.agent.can_follow_up {
            self.reset(cx);
            self.state = State::Switching;
        }
        self.is_urged |= self.wait().is_none();
        matches!(self.state, State::Switching)
    }

    /// Time asleep is not time waited.
    pub fn slept(&mut self, length: Millis, cx: &mut Context) {
        let waiting = if let State::Waiting(wait) = &mut self.state { Some(&mut wait.began) } else { None };
        let RetryState { began, renewed, outage_began, .. } = &mut self.step;
        for time in [began.as_mut(), renewed.as_mut(), outage_began.as_mut(), waiting].into_iter().flatten() {
            *time = *time + length;
        }
        self.requeue(cx);
    }

    /// Works out the terms of its wait afresh.
    pub fn requeue(&mut self, cx: &mut Context) {
        if let State::Waiting(wait) = &self.state {
            self.enqueue(wait.clone(), cx);
        }
    }

    /// Hands back a released ticket, unless it is for another route than `wanted`, or a request that comes before the
    /// one it is meant for could wait for that very slot. That one then goes first.
    pub fn yield_place(&mut self, wanted: Option<&Route>, cx: &mut Context) {
        if let State::Released(ticket) = &self.state
            && wanted.is_none_or(|route| *route == ticket.route)
        {
            cx.shared.scheduler.observe(cx.now, &ticket.route, ticket.id, Seen::Withdrawn);
            (self.state, self.is_urged) = (State::Idle, true);
        }
    }

    /// Drops the step, and whatever it has open, without an answer.
    pub fn reset(&mut self, cx: &mut Context) {
        self.observe(Seen::Ended(None), cx);
        let released = if let State::Released(ticket) = &self.state { Some(ticket.clone()) } else { None };
        if let Some(ticket) = released.or_else(|| self.end_wait(cx)) {
            cx.shared.scheduler.observe(cx.now, &ticket.route, ticket.id, Seen::Withdrawn);
        }
        (self.state, self.step) = Default::default();
    }

    fn begin_wait(&mut self, id: Id, kind: WaitKind, route: Route, next_try: Time, cx: &mut Context) {
        cx.note(Notice::Waits { route: route.clone(), since: self.step.began.unwrap_or(cx.now), next_try });
        self.enqueue(Wait { id, kind, route, began: cx.now, is_urgent: false }, cx);
    }

    fn enqueue(&mut self, wait: Wait, cx: &mut Context) {
        let (ticket, terms) = (self.step.ticket(&wait, cx), self.step.terms(&wait, &cx.shared.config));
        cx.shared.scheduler.enqueue(cx.now, &wait.route, ticket, terms);
        self.state = State::Waiting(wait);
    }

    fn count(&self, wait: &Wait, cx: &mut Context) {
        let ticket = self.step.ticket(wait, cx);
        cx.shared.scheduler.count(cx.now, &wait.route, ticket);
    }

    fn end_wait(&mut self, cx: &mut Context) -> Option<Wait> {
        let wait = self.wait()?.clone();
        self.state = State::Idle;
        if cx.now > wait.began {
            self.step.began.get_or_insert(wait.began);
            if cx.agent.key.is_some() {
                cx.note(Notice::Waited { route: wait.route.clone(), length: cx.now - wait.began });
            }
        }
        Some(wait)
    }

    fn send(&mut self, id: Id, ticket: Wait, cx: &mut Context) {
        let provider = &ticket.route.provider;
        let orders = self.step.thinking.orders(provider);
        let closing = orders.closes_round.then(|| cx.message(Locale::repairing));
        let bare = if cx.shared.config.thinking.repair { cx.agent.kept_out.of(provider) } else { Vec::new() };
        cx.act(Action::Send { id, strip: orders.strip, bare, thinking_off: orders.thinking_off, closing });
        self.step.pause = None;
        self.state = State::Sending { request: id, ticket };
    }

    fn expire(&mut self, id: Id, route: Route, cx: &mut Context) {
        let plan = self.step.plan_for_expired(route, cx);
        cx.act(Action::Fail { id, failure: plan.report(&self.step.host, cx.locale) });
        self.state = State::Failed { attempt: id, plan };
    }

    fn give_up(&mut self, Plan { route, last_words, .. }: Plan, cx: &mut Context) {
        cx.shared.notices.extend(last_words.map(|words| Notice::GaveUp { route, words }));
        self.reset(cx);
    }
}
