//! Weighs the status, the headers and the wording.

use super::cues::Cues;
use super::quoted::Quoted;
use super::waits::{self, Wait};
use super::wording::Cue;
use super::{Response, codes, headers, text};
use crate::signals::{Allowance, Class};
use crate::time::{HOUR, MINUTE, Millis, Time};

const PAYMENT_REQUIRED: u16 = 402;
const TOO_MANY_REQUESTS: u16 = 429;
const OVERLOADED: u16 = 529;

/// A wait this long means a spent allowance, whatever the words say.
const LONG_WAIT: Millis = 30 * MINUTE;
/// Stock advice to retry is no longer than this, and says nothing of when a day's quota or a balance returns.
const STOCK_ADVICE: Millis = MINUTE;
/// A limit refuses a request before it is quite empty, since requests have a size.
const NEARLY_SPENT: f64 = 0.05;

/// A class, the code to report, and why.
pub struct Verdict<'a> {
    /// `None` is no opinion.
    pub class: Option<Class>,
    /// The corrected code, or the host's.
    pub code: &'a str,
    /// What decided.
    pub evidence: String,
}

/// Everything that a response says.
pub struct Facts<'a> {
    /// The error status, from the wire or the text.
    pub status: Option<u16>,
    /// The wait in the retry headers or the text.
    pub wait: Option<Wait>,
    /// The limits in the headers and the text.
    pub allowances: Vec<Allowance>,
    host_code: &'a str,
    cues: Cues,
    quoted: Option<Quoted>,
    limit_is_zero: bool,
    plan_is_spent: bool,
    plan_reset: Option<Millis>,
}

impl<'a> Facts<'a> {
    /// Reads a response and its decoded text.
    pub fn gather(response: &Response<'a>, decoded: &str, now: Time) -> Facts<'a> {
        let wire_status = response.status.filter(|status| (400..600).contains(status));
        let mut words = text::words(decoded);
        if let Some(error_type) = response.headers.and_then(|headers| headers.get("x-amzn-errortype")) {
            words = format!("{words}\n{}", text::words(error_type));
        }
        // A stream's headers were sent before its error, and describe a request that was accepted.
        let headers = response.headers.filter(|_| response.status.is_none_or(|status| status >= 400));
        let now = headers.map_or(now, |headers| headers::provider_time(headers, now));
        let quoted = Quoted::find(&words);
        let mut allowances = headers.map(|headers| headers::allowances(headers, now)).unwrap_or_default();
        allowances.extend(quoted.map(|quoted| quoted.allowance));
        Facts {
            status: wire_status
                .or_else(|| text::leading_status(response.message))
                .or_else(|| text::named_status(&words)),
            wait: waits::stated(response, decoded, now),
            allowances,
            host_code: response.code,
            cues: Cues::find(&words),
            quoted,
            limit_is_zero: wire_status == Some(TOO_MANY_REQUESTS) && headers.is_some_and(headers::limit_is_zero),
            plan_is_spent: headers.is_some_and(headers::plan_is_spent),
            plan_reset: headers.and_then(|headers| headers::plan_reset(headers, now)),
        }
    }

    /// Whether the provider wants a thinking block in the open tool round.
    pub fn demands_thinking(&self) -> bool {
        self.cues.has(Cue::DemandsThinking)
    }

    /// The built-in verdict.
    pub fn judge(&self) -> Verdict<'a> {
        if let Some(evidence) = self.cues.quote(Cue::DemandsThinking) {
            return Verdict { class: None, code: codes::INVALID_REQUEST, evidence };
        }
        self.by_cue(Cue::StaleThinking, Class::ThinkingBinding)
            .or_else(|| self.hopeless())
            .or_else(|| self.named_limit())
            .or_else(|| self.quota())
            .or_else(|| self.vague_wording())
            .unwrap_or_else(|| self.by_status())
    }

    /// The verdict for a class that is already decided.
    pub fn imposed(&self, class: Class, evidence: String) -> Verdict<'a> {
        let code = match (class, self.status) {
            (Class::RateLimit | Class::UsageWindow, _) | (Class::Overloaded, Some(TOO_MANY_REQUESTS)) => {
                codes::RATE_LIMIT
            }
            (Class::Overloaded, _) => codes::SERVER,
            (Class::Terminal, Some(401 | 403)) => codes::AUTH,
            (Class::Terminal, Some(PAYMENT_REQUIRED | TOO_MANY_REQUESTS)) => codes::QUOTA,
            (Class::Terminal | Class::ThinkingBinding, _) => codes::INVALID_REQUEST,
        };
        Verdict { class: Some(class), code, evidence }
    }

    /// The wait to obey after a throttle. Reset headers mean a full refill, so they count only when nothing else does.
    pub fn throttle_wait(&self, class: Class) -> Option<Millis> {
        let refills_steadily = self.quoted.zip(self.wait).is_some_and(|(quoted, wait)| quoted.refills_within(wait.ms));
        let is_daily = class == Class::UsageWindow && self.cues.has(Cue::LongPeriod) && !refills_steadily;
        let stated = self.wait.filter(|wait| wait.ms > 0 && (!is_daily || wait.is_reset || wait.ms > STOCK_ADVICE));
        let from_headers =
            || self.plan_reset.or_else(|| self.spent_limit_reset()).filter(|_| class != Class::Overloaded);
        stated.map(|wait| wait.ms).or_else(from_headers)
    }

    fn spent_limit_reset(&self) -> Option<Millis> {
        let resets = |is_spent: fn(&Allowance) -> bool| {
            self.allowances.iter().filter(move |it| is_spent(it)).filter_map(|it| it.resets_in)
        };
        let nearly_spent =
            |it: &Allowance| it.remaining.is_none_or(|left| left < it.limit.unwrap_or(0.0) * NEARLY_SPENT);
        resets(is_empty).max().or_else(|| resets(nearly_spent).min())
    }

    /// Failures that waiting does not cure, unless the provider says when it will.
    fn hopeless(&self) -> Option<Verdict<'a>> {
        // Compaction can rescue an oversized request, and the host starts it on this code.
        let size_code = if self.host_code == codes::OVERFLOW { codes::OVERFLOW } else { codes::INVALID_REQUEST };
        let never_fits = self.quoted.is_some_and(|quoted| quoted.never_fits());
        self.terminal(Cue::ZeroLimit, codes::QUOTA)
            .or_else(|| self.limit_is_zero.then(|| terminal(codes::QUOTA, "a limit of zero in the headers".into())))
            .or_else(|| self.terminal(Cue::TooLarge, size_code))
            .or_else(|| never_fits.then(|| terminal(size_code, "the request is larger than the whole limit".into())))
            .or_else(|| self.billing())
            .or_else(|| self.terminal(Cue::BadKey, codes::AUTH).filter(|_| !self.cues.has(Cue::Pace)))
            .or_else(|| self.overflow())
    }

    fn billing(&self) -> Option<Verdict<'a>> {
        // Alibaba's free grant shares a link with its throttle; OpenRouter's throttle is the one sent as 402.
        if self.status == Some(PAYMENT_REQUIRED) && self.cues.has(Cue::DisguisedThrottle) {
            return self.by_cue(Cue::DisguisedThrottle, Class::RateLimit);
        }
        let by_status = || (self.status == Some(PAYMENT_REQUIRED)).then(|| format!("status {PAYMENT_REQUIRED}"));
        Some(self.out_of_money(self.cues.quote(Cue::Billing).or_else(by_status)?))
    }

    /// Terminal, unless the provider names the time when the money returns.
    fn out_of_money(&self, evidence: String) -> Verdict<'a> {
        let returns = self.wait.is_some_and(|wait| wait.ms > if wait.is_reset { 0 } else { LONG_WAIT });
        if returns || self.plan_reset.is_some() {
            return self.imposed(Class::UsageWindow, format!("{evidence}, with a reset time"));
        }
        terminal(if self.host_code == codes::ACCOUNT_QUOTA { codes::ACCOUNT_QUOTA } else { codes::QUOTA }, evidence)
    }

    fn overflow(&self) -> Option<Verdict<'a>> {
        let evidence = self.cues.quote(Cue::Overflow).filter(|_| !self.cues.has(Cue::Pace))?;
        Some(match self.status {
            Some(TOO_MANY_REQUESTS) => terminal(codes::OVERFLOW, evidence),
            _ => Verdict { evidence, ..self.no_opinion() },
        })
    }

    /// Wording that says which limit was met. It is believed whatever the status and the host's code.
    fn named_limit(&self) -> Option<Verdict<'a>> {
        let resets_at_once = self.wait.is_some_and(|wait| wait.is_reset && wait.ms <= STOCK_ADVICE);
        let plan_class = if resets_at_once { Class::RateLimit } else { Class::UsageWindow };
        // Google and others report a lack of capacity in the words of a quota.
        let or_overloaded = |verdict| self.by_cue(Cue::Overloaded, Class::Overloaded).unwrap_or(verdict);
        self.by_cue(Cue::LongPeriod, Class::UsageWindow)
            .or_else(|| self.by_cue(Cue::HourPeriod, Class::UsageWindow))
            .or_else(|| self.throttle(Cue::DisguisedThrottle))
            .or_else(|| self.throttle(Cue::Pace))
            .or_else(|| self.by_cue(Cue::PlanAllowance, plan_class))
            .or_else(|| self.throttle(Cue::ShortQuota).map(or_overloaded))
    }

    /// A spent quota of no stated kind. A wrong throttle verdict here would wait for hours on an empty account.
    fn quota(&self) -> Option<Verdict<'a>> {
        if let Some(evidence) = self.cues.quote(Cue::EmptyQuota) {
            return Some(self.out_of_money(evidence));
        }
        let host_says_quota = [codes::QUOTA, codes::ACCOUNT_QUOTA].contains(&self.host_code);
        let evidence = self.cues.quote(Cue::Quota).or_else(|| host_says_quota.then(|| "the host's code".into()))?;
        Some(match self.throttle_wait(Class::RateLimit) {
            Some(_) => self.imposed(self.throttle_class(), format!("{evidence}, with a stated wait")),
            None => self.out_of_money(evidence),
        })
    }

    /// Wording that counts only beside a status that suits it.
    fn vague_wording(&self) -> Option<Verdict<'a>> {
        let may_be_throttle = self.status.is_none_or(|status| status == TOO_MANY_REQUESTS || status >= 500);
        self.by_cue(Cue::Overloaded, Class::Overloaded)
            .filter(|_| !matches!(self.status, Some(401 | 404 | 413 | 422)))
            .or_else(|| {
                self.throttle(Cue::Throttled).filter(|_| may_be_throttle || matches!(self.status, Some(400 | 403)))
            })
            .or_else(|| {
                self.terminal(Cue::BadRequest, codes::INVALID_REQUEST)
                    .filter(|_| self.status == Some(TOO_MANY_REQUESTS))
            })
            .or_else(|| self.terminal(Cue::TopUp, codes::QUOTA))
            .or_else(|| self.throttle(Cue::Mention).filter(|_| may_be_throttle))
    }

    fn by_status(&self) -> Verdict<'a> {
        let class = match self.status {
            Some(TOO_MANY_REQUESTS) => self.throttle_class(),
            Some(OVERLOADED) => Class::Overloaded,

            _ => return self.no_opinion(),
        };
        self.imposed(class, format!("status {}", self.status.unwrap_or_default()))
    }

    fn no_opinion(&self) -> Verdict<'a> {
        // The host finds "429" and "rate limit" in request ids, counts and links.
        let code = match (self.host_code, self.status) {
            (codes::RATE_LIMIT, Some(500..)) => codes::SERVER,
            (codes::RATE_LIMIT, Some(400 | 404 | 413 | 422)) => codes::INVALID_REQUEST,
            (code, _) => code,
        };
        Verdict { class: None, code, evidence: "no known wording".into() }
    }

    /// The class of a throttle whose wording names no long period.
    fn throttle_class(&self) -> Class {
        let long_limit_is_empty = self.allowances.iter().any(|it| is_empty(it) && it.window >= Some(HOUR));
        let is_long =
            self.plan_is_spent || long_limit_is_empty || self.throttle_wait(Class::RateLimit) >= Some(LONG_WAIT);
        if is_long { Class::UsageWindow } else { Class::RateLimit }
    }

    fn by_cue(&self, cue: Cue, class: Class) -> Option<Verdict<'a>> {
        Some(self.imposed(class, self.cues.quote(cue)?))
    }

    fn throttle(&self, cue: Cue) -> Option<Verdict<'a>> {
        self.by_cue(cue, self.throttle_class())
    }

    fn terminal(&self, cue: Cue, code: &'a str) -> Option<Verdict<'a>> {
        Some(terminal(code, self.cues.quote(cue)?))
    }
}

fn terminal(code: &str, evidence: String) -> Verdict<'_> {
    Verdict { class: Some(Class::Terminal), code, evidence }
}

fn is_empty(allowance: &Allowance) -> bool {
    allowance.remaining.is_some_and(|left| left < 1.0)
}
