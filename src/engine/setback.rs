//! Books a failure against its caller's budgets and says whether they allow another try.

use super::Engine;
use super::agent::Caller;
use super::route::Cause;
use super::thinking::Complaint;
use crate::diagnose::{self, Diagnosis};
use crate::protocol::{Failure, HttpResponse, Purpose, Reasoning, Route};
use crate::redact::{excerpt, redact};
use crate::signals::Class;
use crate::text::Stop;
use crate::time::{Millis, Time};

/// How much of the provider's message the strip and the command show.
const SHOWN_CHARS: usize = 1000;

/// A failure that is ours to recover from.
#[derive(Clone, Debug)]
pub(super) struct Setback {
    pub cause: Cause,
    pub route: Route,
    /// The end of the wait that the provider stated.
    pub resets: Option<Time>,
    /// False for a failure that did not pass through our `llm/stream`, as one in flight during a reload.
    pub gate_knows: bool,
    /// Set for a thinking error, and not for a throttle.
    pub complaint: Option<Complaint>,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Retry,
    /// The config keeps us from retrying in place.
    LeaveToHost,
    GiveUp(Stop),
}

impl Engine {
    pub(super) fn diagnose(&self, provider: &str, failure: &Failure, http: Option<&HttpResponse>) -> Diagnosis {
        let response = diagnose::Response {
            provider,
            message: &failure.message,
            code: &failure.code,
            status: failure.status.or(http.map(|http| http.status)),
            retry_after: failure.provider_retry_after_ms.map(|wait| Millis::from_f64(wait.ceil())),
            headers: http.map(|http| &http.headers),
            body: http.and_then(|http| http.body.as_deref()),
        };
        let mut diagnosis = diagnose::diagnose(&response, &self.config.matching, self.clock.wall());
        diagnosis.stated_wait = diagnosis.stated_wait.filter(|_| self.config.respect_retry_after);
        diagnosis
    }

    /// Returns the failure as the host should see it, if that differs. `reasoning` is missing for an unseen request.
    ///
    /// The verdict is reached here rather than when the host asks for it, because the turn's error is this failure:
    /// it is our only chance to say why we stop.
    pub(super) fn note_failure(
        &mut self,
        caller: &Caller,
        route: &Route,
        failure: &Failure,
        diagnosis: &Diagnosis,
        reasoning: Option<Reasoning>,
    ) -> Option<Failure> {
        let setback = self.book(caller, route, failure, diagnosis, reasoning);
        let known = setback.is_some() || diagnosis.class.is_some() || diagnosis.code != failure.code;
        let corrected = known.then(|| {
            let words = redact(&failure.message);
            let words = if words.trim().is_empty() { diagnosis.code.clone() } else { words };
            Failure {
                message: match setback.as_ref().and_then(|setback| self.last_words(caller, setback)) {
                    Some(ours) => format!("{ours}\n{words}"),
                    None => words,
                },
                code: diagnosis.code.clone(),
                status: diagnosis.status.or(failure.status).filter(|status| (100..600).contains(status)),
                provider_retry_after_ms: diagnosis.stated_wait.map(Millis::as_f64),
            }
        });
        if let Some(effort) = self.effort(caller) {
            (effort.reported, effort.setback) = (Some(corrected.as_ref().unwrap_or(failure).clone()), setback);
        }
        corrected
    }

    fn book(
        &mut self,
        caller: &Caller,
        route: &Route,
        failure: &Failure,
        diagnosis: &Diagnosis,
        reasoning: Option<Reasoning>,
    ) -> Option<Setback> {
        let now = self.clock.now;
        let complaint = Complaint::of(diagnosis, reasoning.unwrap_or_default());
        let class = complaint.map(|_| Class::ThinkingBinding).or(diagnosis.class.filter(|class| class.is_throttle()));
        let class = class.filter(|_| !diagnosis.excluded)?;
        let cause = Cause { class, message: excerpt(&failure.message, SHOWN_CHARS) };
        if class.is_throttle() && caller.purpose != Purpose::Title {
            self.route(route).cause = Some(cause.clone());
        }
        if self.is_left_to_host(caller) {
            return None;
        }
        let effort = self.effort(caller)?;
        let resets = diagnosis.stated_wait.filter(|_| class.is_throttle()).map(|wait| now + wait);
        let verdict = if complaint.is_some() {
            let thinking = effort.thinking;
            thinking.verdict(&self.config.thinking)
        } else {
            effort.since.get_or_insert(now);
            effort.throttles = effort.throttles.saturating_add(1);
            effort.hints = if resets.is_some() { effort.hints.saturating_add(1) } else { 0 };
            let retries = effort.retries;
            self.judge_throttle(caller, resets, retries)
        };
        Some(Setback { cause, route: route.clone(), resets, gate_knows: reasoning.is_some(), complaint, verdict })
    }

    fn judge_throttle(&mut self, caller: &Caller, resets: Option<Time>, retries: u32) -> Verdict {
        let impatience = self.impatience(caller, resets);
        let config = &self.config;
        // No follow-up can rescue a compaction, so only a cap of 0 keeps it from being retried.
        if !config.retries_in_place() && (caller.purpose == Purpose::Step || config.max_retries == Some(0)) {
            return Verdict::LeaveToHost;
        }
        let too_long = config.max_delay.filter(|&most| resets.is_some_and(|at| at - self.clock.now > most));
        let capped = config.max_retries.filter(|&cap| retries >= cap);
        impatience
            .or(too_long.map(Stop::MaxDelay))
            .or(capped.map(Stop::Retries))
            .map_or(Verdict::Retry, Verdict::GiveUp)
    }

    /// Why patience does not allow another wait, if it does not.
    pub(super) fn impatience(&mut self, caller: &Caller, resets: Option<Time>) -> Option<Stop> {
        let ends = self.patience_ends(caller);
        if resets.is_some_and(|at| at > ends) {
            return Some(Stop::ResetTooLate(self.config.patience));
        }
        (self.clock.now + self.config.floor >= ends).then_some(Stop::Patience(self.config.patience))
    }

    /// Why nothing more of ours will follow this setback, if nothing will.
    pub(super) fn final_stop(&mut self, caller: &Caller, setback: &Setback) -> Option<Stop> {
        match setback.verdict {
            Verdict::Retry => None,
            _ if self.may_follow_up(caller, setback) => self.bar_to_follow_up(caller, setback),
            Verdict::LeaveToHost => None,
            Verdict::GiveUp(stop) => Some(stop),
        }
    }

    fn last_words(&mut self, caller: &Caller, setback: &Setback) -> Option<String> {
        let voice = self.voice(caller.agent.as_deref());
        match self.final_stop(caller, setback) {
            Some(stop) => Some(voice.gave_up(setback.cause.class, stop, setback.resets.map(|at| at - self.clock.now))),
            None => matches!(setback.verdict, Verdict::GiveUp(_)).then(|| voice.will_follow_up()),
        }
    }
}
