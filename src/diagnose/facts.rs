//! Gathers what a response says, leaves out what is no evidence, and picks the wait to obey.

use super::cues::{Cues, Strength};
use super::delivered::Delivery;
use super::quoted::Quoted;
use super::waits::Waits;
use super::windows::Fields;
use super::wording::Cue;
use super::{Demand, Response, headers, outage, text};
use crate::signals::{Allowance, Class, Symptom};
use crate::time::{HOUR, MINUTE, Millis, Time};

pub const PAYMENT_REQUIRED: u16 = 402;
pub const TOO_MANY_REQUESTS: u16 = 429;
pub const OVERLOADED: u16 = 529;
/// The statuses that limiters answer with.
const LIMITER_STATUSES: [u16; 4] = [403, TOO_MANY_REQUESTS, 503, OVERLOADED];

/// A wait this long means a spent allowance, whatever the words say.
pub const LONG_WAIT: Millis = Millis::minutes(30);
/// Stock advice to retry is no longer than this, and says nothing of when a day's quota or a balance returns.
pub const STOCK_ADVICE: Millis = MINUTE;

/// The cues of an allowance that returns by itself.
const WINDOWS: [Cue; 3] = [Cue::LongPeriod, Cue::HourPeriod, Cue::PlanAllowance];

/// Everything that a response says.
pub struct Facts<'a> {
    /// The error status, from the wire or the text.
    pub status: Option<u16>,
    pub waits: Waits,
    /// The limits in the headers and the text.
    pub allowances: Vec<Allowance>,
    pub host_code: &'a str,
    /// We have read all that the host's code was derived from, so that code adds nothing.
    pub has_body: bool,
    pub cues: Cues,
    /// How it shows, if it is an outage.
    pub symptom: Option<Symptom>,
    pub quoted: Option<Quoted>,
    pub limit_is_zero: bool,
    pub is_challenge: bool,
    pub should_retry: Option<bool>,
    pub plan_reset: Option<Millis>,
    plan_is_spent: bool,
}

impl<'a> Facts<'a> {
    /// Reads a response and its decoded text.
    pub fn gather(response: &Response<'a>, delivery: Option<&Delivery>, decoded: &str, now: Time) -> Facts<'a> {
        let wire_status = response.status.filter(|status| (400..600).contains(status));
        let mut words = text::words(decoded);
        if let Some(error_type) = response.headers.and_then(|headers| headers.get("x-amzn-errortype")) {
            words = format!("{words}\n{}{}", text::FIELD, text::words(error_type));
        }
        let status =
            wire_status.or_else(|| text::leading_status(response.message)).or_else(|| text::named_status(&words));
        // A stream's headers were sent before its error, and describe a request that was accepted.
        let headers = response.headers.filter(|_| response.status.is_none_or(|status| status >= 400));
        let now = headers.map_or(now, |headers| headers::provider_time(headers, now));
        let quoted = Quoted::find(&words);
        let mut allowances = headers.map(|headers| headers::allowances(headers, now)).unwrap_or_default();
        allowances.extend(quoted.map(|quoted| quoted.allowance));
        let plan = headers.map(Fields::of_plan);
        let mut cues = Cues::find(&words);
        let waits = Waits::find(response, decoded, &cues, now);
        sift(&mut cues, status, &waits);
        Facts {
            status,
            waits,
            allowances,
            host_code: response.code,
            has_body: response.spoken_body().is_some(),
            symptom: outage::symptom(response, delivery, status, &cues),
            cues,
            quoted,
            limit_is_zero: wire_status == Some(TOO_MANY_REQUESTS) && headers.is_some_and(headers::limit_is_zero),
            is_challenge: headers.is_some_and(headers::is_challenge),
            should_retry: headers.and_then(headers::should_retry),
            plan_reset: plan.as_ref().and_then(|plan| plan.last_reset(now)),
            plan_is_spent: plan.is_some_and(|plan| plan.any_is_spent()),
        }
    }

    /// The reasoning that the provider misses.
    pub fn demand(&self) -> Option<Demand> {
        let demands = [(Cue::DemandsThinking, Demand::ThinkingBlock), (Cue::DemandsSignature, Demand::CallSignature)];
        demands.into_iter().find(|&(cue, _)| self.cues.has(cue)).map(|(_, demand)| demand)
    }

    /// The wait to obey after a throttle. Reset headers mean a full refill, so they count only when nothing else does.
    pub fn throttle_wait(&self, class: Class) -> Option<Millis> {
        let Waits { header, advice, reset, cooldown, .. } = self.waits;
        let refills_steadily = self.quoted.zip(advice).is_some_and(|(quoted, wait)| quoted.refills_within(wait));
        let stated = if class == Class::UsageWindow && !refills_steadily {
            let least = if self.cues.has(Cue::LongPeriod) { STOCK_ADVICE } else { Millis::ZERO };
            header.or(reset).or(advice.max(cooldown).filter(|&wait| wait > least))
        } else {
            self.waits.next_try()
        };
        stated.or_else(|| self.plan_reset.or_else(|| self.spent_limit_reset()).filter(|_| class != Class::Overloaded))
    }

    /// The class of a throttle whose wording names no long period.
    pub fn throttle_class(&self) -> Class {
        let long_limit_is_empty = self.allowances.iter().any(|it| is_empty(it) && it.window >= Some(HOUR));
        let is_long =
            self.plan_is_spent || long_limit_is_empty || self.throttle_wait(Class::RateLimit) >= Some(LONG_WAIT);
        if is_long { Class::UsageWindow } else { Class::RateLimit }
    }

    /// The reset of the counters that are empty, or else of one that gives no count. One that is low may not be to blame.
    fn spent_limit_reset(&self) -> Option<Millis> {
        let resets = |is_spent: fn(&Allowance) -> bool| {
            self.allowances.iter().filter(move |it| is_spent(it)).filter_map(|it| it.resets_in)
        };
        resets(is_empty).max().or_else(|| resets(|it| it.remaining.is_none()).min())
    }
}

/// Discards the cues that the rest of the response contradicts.
fn sift(cues: &mut Cues, status: Option<u16>, waits: &Waits) {
    let may_be_limiter = status.is_none_or(|status| LIMITER_STATUSES.contains(&status)) || waits.reset.is_some();
    let short_limit_is_met = cues.has(Cue::Pace) || waits.header.or(waits.advice).is_some_and(|wait| wait < LONG_WAIT);
    let will_reset = names_spent_window(cues) || waits.reset.is_some();
    cues.discard(|cue, strength| match strength {
        Strength::Mention => !may_be_limiter || (WINDOWS.contains(&cue) && short_limit_is_met),
        Strength::Field => will_reset && matches!(cue, Cue::Billing | Cue::BadKey | Cue::Denied),
        Strength::Sentence => false,
    });
}

/// Whether a sentence says that an allowance which returns by itself is spent.
pub fn names_spent_window(cues: &Cues) -> bool {
    WINDOWS.iter().any(|&cue| cues.reaches(cue, Strength::Sentence))
}

fn is_empty(allowance: &Allowance) -> bool {
    allowance.remaining.is_some_and(|left| left < 1.0)
}
