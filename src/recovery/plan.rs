//! What follows a failure, and how the host is told of it.

use super::thinking::ThinkingError;
use crate::diagnose::Diagnosis;
use crate::protocol::{Failure, HostRetry, Reasoning, Route};
use crate::redact::{excerpt, redact};
use crate::signals::{Class, Symptom};
use crate::text::{Locale, Stop};
use crate::time::{Millis, Time};

/// How much of the provider's message is shown.
pub(super) const SHOWN_CHARS: usize = 1000;

/// All that is known of a failed attempt.
pub struct Failed {
    /// As the host has it.
    pub failure: Failure,
    pub diagnosis: Diagnosis,
    pub reasoning: Reasoning,
    pub output_began: bool,
    /// The provider has counted tokens for it.
    pub has_usage: bool,
    pub address: Option<String>,
}

impl Failed {
    /// Whether it may have been paid for.
    pub(super) fn is_billed(&self) -> bool {
        let is_empty = self.has_usage && self.diagnosis.is_empty_answer();
        self.output_began || is_empty || self.diagnosis.symptom == Some(Symptom::Stalled)
    }

    /// With its code and its wait corrected, the error that the adapter dropped, and secrets masked.
    pub(super) fn corrected(&self) -> Failure {
        let Failed { failure, diagnosis, .. } = self;
        let message = &failure.message;
        let words =
            match diagnosis.delivered_error.as_ref().filter(|it| !it.contains(message) && !message.contains('{')) {
                Some(dropped) => format!("{}: {}", redact(message), excerpt(dropped, SHOWN_CHARS)),
                None => redact(message),
            };
        Failure {
            message: if words.trim().is_empty() { diagnosis.code.clone() } else { words },
            code: diagnosis.code.clone(),
            status: diagnosis.status.or(failure.status).filter(|status| (100..600).contains(status)),
            provider_retry_after_ms: diagnosis.stated_wait.map(Millis::as_f64).or(failure.provider_retry_after_ms),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Next {
    LeaveToHost,
    /// One of the tries that a step is owed before a long wait.
    QuickTry,
    Retry,
    Resend(ThinkingError),
    /// The wait goes on, after a failure that we made up to give other plugins their turn.
    Resume,
    GiveUp(Stop),
}

/// It is made when the attempt fails rather than when the host asks, because the turn's error is that failure: it is our
/// only chance to say why we stop.
#[derive(Clone, Debug)]
pub struct Plan {
    pub next: Next,
    pub route: Route,
    /// Set if the failure is ours to recover from.
    pub class: Option<Class>,
    pub failure: Failure,
    pub next_try: Time,
    /// The step has waited too long, or we are giving up, so another plugin may do better.
    pub is_others_turn: bool,
    /// If the turn ends, another follows.
    pub follows_up: bool,
    /// Why nothing more of ours will follow, if a budget is the reason.
    pub last_words: Option<String>,
}

impl Plan {
    pub fn new(next: Next, route: Route, class: Option<Class>, failure: Failure, now: Time) -> Plan {
        Plan { next, route, class, failure, next_try: now, is_others_turn: false, follows_up: false, last_words: None }
    }

    /// The failure as the host should see it.
    pub fn report(&self, host: &HostRetry, locale: Locale) -> Failure {
        let promise = || matches!(self.next, Next::GiveUp(_)).then(|| locale.will_follow_up());
        let mut failure = self.failure.clone();
        if let Some(words) = self.last_words.clone().or_else(promise) {
            failure.message = format!("{words}\n{}", failure.message);
        }
        if self.is_others_turn { host.bypassed_by(failure) } else { failure }
    }
}
