//! Answers the host's question about a failed attempt: retry in place, pass it on, or give up.

use super::Engine;
use super::agent::Caller;
use super::chain::{Link, Remedy};
use super::setback::{Setback, Verdict};
use super::thinking::Complaint;
use super::waits::{Span, Wait};
use crate::config::Order;
use crate::protocol::{Action, AgentRef, Failure, Id, Purpose, RetryRecord, Route, StepRef, WaitKind};
use crate::text::Locale;
use crate::time::{MINUTE, Millis};

/// Before a stated wait longer than this, a failover plugin gets its chance.
const WORTH_A_FAILOVER: Millis = MINUTE;
/// The chat's countdown is in seconds and restarts on reload, so longer waits also name their clock time.
const WORTH_A_CLOCK_TIME: Millis = MINUTE;

/// See [`crate::protocol::Event::Recover`].
pub(super) struct Question {
    pub id: Id,
    pub agent: AgentRef,
    pub route: Route,
    pub step: Option<StepRef>,
    pub failure: Failure,
    pub others_asked: bool,
    pub host_insists: bool,
}

impl Engine {
    pub(super) fn recover(&mut self, question: Question) {
        let Question { id, agent, route, step, failure, others_asked, host_insists } = question;
        let purpose = if step.is_some() { Purpose::Step } else { Purpose::Compaction };
        let caller = Caller { agent: Some(self.enrol(agent)), purpose };
        let Some(setback) = self.setback_of(&caller, &route, &failure) else { return self.leave(id, &caller) };

        let long_wait = setback.resets.is_some_and(|at| at - self.clock.now > WORTH_A_FAILOVER);
        let others_first = step.is_some() && !others_asked && (long_wait || self.config.order == Order::Last);
        match setback.verdict {
            Verdict::LeaveToHost => self.leave(id, &caller),
            _ if others_first => self.actions.push(Action::AskOthers { id }),
            Verdict::GiveUp(_) if host_insists => self.leave(id, &caller),
            Verdict::GiveUp(_) => {
                if purpose == Purpose::Compaction {
                    self.give_up(&caller, &setback);
                }
                self.actions.push(Action::GiveUp { id });
            }
            Verdict::Retry => {
                let link = step.map(|at| (at, route.provider));
                self.retry(id, caller, setback, link);
            }
        }
    }

    /// The failure is diagnosed here if it is not the one that we last saw in the stream.
    fn setback_of(&mut self, caller: &Caller, route: &Route, failure: &Failure) -> Option<Setback> {
        let is_same = |seen: &Failure| seen.message == failure.message && seen.code == failure.code;
        if !self.effort(caller)?.reported.as_ref().is_some_and(is_same) {
            let diagnosis = self.diagnose(&route.provider, failure, None);
            self.note_failure(caller, route, failure, &diagnosis, None);
            self.effort(caller)?.reported = Some(failure.clone());
        }
        self.effort(caller)?.setback.clone()
    }

    fn leave(&mut self, id: Id, caller: &Caller) {
        if caller.purpose == Purpose::Compaction {
            self.abandon_effort(caller);
        }
        self.actions.push(Action::Pass { id });
    }

    /// Ends an effort for good, and says so if a budget is the reason.
    pub(super) fn give_up(&mut self, caller: &Caller, setback: &Setback) {
        if let Some(stop) = self.final_stop(caller, setback) {
            self.totals.given_up += 1;
            self.narrate_giving_up(caller, setback, stop);
        }
        self.abandon_effort(caller);
    }

    fn retry(&mut self, id: Id, caller: Caller, setback: Setback, logged: Option<(StepRef, String)>) {
        let (span, remedy, left) = match setback.complaint {
            Some(complaint) => self.spend_thinking_retry(&caller, complaint),
            None => self.spend_throttle_retry(&caller, &setback),
        };
        let Setback { route, cause, .. } = setback;
        tracing::debug!("{}: {}, retrying in place ({remedy:?})", Locale::route(&route), cause.class.name());
        let (kind, began) = (WaitKind::Retry, self.clock.now);
        self.begin_wait(id, Wait { kind, caller: caller.clone(), route, span, began, cause: Some(cause) }, None);
        let record = logged.and_then(|(at, provider)| self.record(id, &caller, Link { at, provider, remedy }, left));
        let next_try = record.as_ref().map(|record| began + record.delay_ms);
        self.actions.push(Action::Waiting { id, record, fallback: None });
        self.narrate_wait(id, next_try);
    }

    fn spend_throttle_retry(&mut self, caller: &Caller, setback: &Setback) -> (Span, Remedy, Option<u32>) {
        let span = self.span_after_throttle(caller, setback, WaitKind::Retry);
        let effort = self.effort(caller).expect("it has a setback");
        let spent = effort.retries;
        effort.retries = spent.saturating_add(1);
        (span, Remedy::Wait, self.config.max_retries.map(|cap| cap.saturating_sub(spent).max(1)))
    }

    fn spend_thinking_retry(&mut self, caller: &Caller, complaint: Complaint) -> (Span, Remedy, Option<u32>) {
        let config = self.config.thinking;
        let thinking = &mut self.effort(caller).expect("it has a setback").thinking;
        let spent = thinking.retries;
        thinking.advance(complaint, &config);
        let remedy = if thinking.strip { Remedy::Repair } else { Remedy::Resend };
        let earliest = self.clock.now + config.backoff.wait(spent, &mut self.rng);
        let latest = if self.may_hold(caller) { self.latest_in_place(caller).max(earliest) } else { earliest };
        (Span::between(earliest, latest), remedy, Some(config.max_retries.saturating_sub(spent).max(1)))
    }

    fn record(&mut self, id: Id, caller: &Caller, link: Link, left: Option<u32>) -> Option<RetryRecord> {
        let delay = self.next_try(id) - self.clock.now;
        let voice = self.voice(caller.agent.as_deref());
        let preface = match link.remedy {
            Remedy::Repair => Some(voice.repairing()),
            _ => (delay > WORTH_A_CLOCK_TIME).then(|| voice.next_try(delay)),
        };
        let effort = self.agents.get_mut(caller.agent.as_ref()?)?.effort(caller.purpose)?;
        let failure = loggable(effort.reported.as_ref()?, preface);
        let chain = self.chains.extend(effort.chain.take(), link, left);
        Some(effort.chain.insert(chain).record(delay, failure))
    }
}

/// The failure in the form that the host's validator demands, whoever made it.
fn loggable(failure: &Failure, preface: Option<String>) -> Failure {
    let or = |text: String, fallback: &str| if text.is_empty() { fallback.to_owned() } else { text };
    let code = or(failure.code.clone(), "RATE_LIMIT");
    let words = or(crate::redact::redact(&failure.message), &code);
    Failure {
        message: preface.map_or_else(|| words.clone(), |preface| format!("{preface} {words}")),
        code,
        status: failure.status.filter(|status| (100..600).contains(status)),
        provider_retry_after_ms: failure.provider_retry_after_ms.filter(|&wait| wait > 0.0),
    }
}
