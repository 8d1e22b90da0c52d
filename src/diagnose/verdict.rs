//! Weighs the status, the headers and the wording.

use super::codes;
use super::cues::Strength;
use super::facts::{
    Facts, LONG_WAIT, OVERLOADED, PAYMENT_REQUIRED, STOCK_ADVICE, TOO_MANY_REQUESTS, names_spent_window,
};
use super::wording::Cue;
use crate::signals::Class;

/// A class, the code to report, and why.
pub struct Verdict<'a> {
    /// `None` is no opinion.
    pub class: Option<Class>,
    /// The corrected code, or the host's.
    pub code: &'a str,
    /// What decided.
    pub evidence: String,
}

impl<'a> Facts<'a> {
    /// The built-in verdict.
    pub fn judge(&self) -> Verdict<'a> {
        // Beside any other status, a complaint about the request explains the limit that it names.
        let complains =
            self.status != Some(TOO_MANY_REQUESTS) && self.cues.reaches(Cue::BadRequest, Strength::Sentence);
        self.missing_reasoning()
            .or_else(|| self.by_cue(Cue::StaleThinking, Class::ThinkingBinding))
            .or_else(|| self.hopeless())
            .or_else(|| self.named_limit().filter(|_| !complains))
            .or_else(|| self.named_outage())
            .or_else(|| self.refusal())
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
            (Class::Overloaded | Class::Outage, _) => codes::SERVER,
            (Class::Terminal, Some(401 | 403)) => codes::AUTH,
            (Class::Terminal, Some(PAYMENT_REQUIRED | TOO_MANY_REQUESTS)) => codes::QUOTA,
            (Class::Terminal | Class::ThinkingBinding, _) => codes::INVALID_REQUEST,
        };
        Verdict { class: Some(class), code, evidence }
    }

    fn missing_reasoning(&self) -> Option<Verdict<'a>> {
        let evidence = self.cues.quote(Cue::DemandsThinking).or_else(|| self.cues.quote(Cue::DemandsSignature))?;
        Some(Verdict { code: codes::INVALID_REQUEST, ..self.bad_request(evidence) })
    }

    /// Failures that waiting does not cure, unless the provider says when it will.
    fn hopeless(&self) -> Option<Verdict<'a>> {
        // Compaction can rescue an oversized request, and the host starts it on this code.
        let size_code = if self.host_code == codes::OVERFLOW { codes::OVERFLOW } else { codes::INVALID_REQUEST };
        let never_fits = self.quoted.is_some_and(|quoted| quoted.never_fits());
        self.ending(Cue::ZeroLimit, codes::QUOTA)
            .or_else(|| {
                self.limit_is_zero.then(|| self.terminal(codes::QUOTA, "a limit of zero in the headers".into()))
            })
            .or_else(|| self.ending(Cue::TooLarge, size_code))
            .or_else(|| {
                never_fits.then(|| self.terminal(size_code, "the request is larger than the whole limit".into()))
            })
            .or_else(|| self.billing())
            .or_else(|| self.ending(Cue::BadKey, codes::AUTH).filter(|_| !self.cues.has(Cue::Pace)))
            .or_else(|| self.overflow())
    }

    fn billing(&self) -> Option<Verdict<'a>> {
        // Alibaba's free grant shares a link with its throttle; OpenRouter's throttle is the one sent as 402.
        if self.status == Some(PAYMENT_REQUIRED) && self.cues.has(Cue::DisguisedThrottle) {
            return self.by_cue(Cue::DisguisedThrottle, Class::RateLimit);
        }
        let by_status = (self.status == Some(PAYMENT_REQUIRED) && !names_spent_window(&self.cues))
            .then(|| format!("status {PAYMENT_REQUIRED}"));
        Some(self.out_of_money(self.cues.quote(Cue::Billing).or(by_status)?))
    }

    /// Terminal, unless the provider names the time when the money returns.
    fn out_of_money(&self, evidence: String) -> Verdict<'a> {
        if self.waits.reset.or(self.plan_reset).is_some() || self.waits.next_try() > Some(LONG_WAIT) {
            return self.imposed(Class::UsageWindow, format!("{evidence}, with a reset time"));
        }
        self.terminal(
            if self.host_code == codes::ACCOUNT_QUOTA { codes::ACCOUNT_QUOTA } else { codes::QUOTA },
            evidence,
        )
    }

    fn overflow(&self) -> Option<Verdict<'a>> {
        let evidence = self.cues.quote(Cue::Overflow).filter(|_| !self.cues.has(Cue::Pace))?;
        Some(match self.status {
            Some(TOO_MANY_REQUESTS) => self.terminal(codes::OVERFLOW, evidence),
            _ => Verdict { evidence, ..self.no_opinion() },
        })
    }

    /// Wording that says which limit was met. It is believed whatever the status and the host's code.
    fn named_limit(&self) -> Option<Verdict<'a>> {
        let resets_at_once = self.waits.reset.map_or(self.waits.resets_now, |wait| wait <= STOCK_ADVICE);
        let plan_class = if resets_at_once { Class::RateLimit } else { Class::UsageWindow };
        self.by_cue(Cue::LongPeriod, Class::UsageWindow)
            .or_else(|| self.by_cue(Cue::HourPeriod, Class::UsageWindow))
            .or_else(|| self.throttle(Cue::DisguisedThrottle))
            .or_else(|| self.throttle(Cue::Pace))
            .or_else(|| self.by_cue(Cue::PlanAllowance, plan_class))
    }

    /// Wording that would pass for a complaint about the request.
    fn named_outage(&self) -> Option<Verdict<'a>> {
        self.outage(self.cues.quote(if self.status.is_some() { Cue::BadUpstream } else { Cue::BrokenAnswer })?)
    }

    fn outage(&self, evidence: String) -> Option<Verdict<'a>> {
        // The host finds "400" and "403" in the style sheet of an error page.
        let is_misread = self.status.is_some() && [codes::AUTH, codes::INVALID_REQUEST].contains(&self.host_code);
        let code = if is_misread { codes::SERVER } else { self.no_opinion().code };
        self.symptom.map(|_| Verdict { class: Some(Class::Outage), code, evidence })
    }

    /// A cause in the request or the caller, which outranks the status and the general words that a relay wraps it in.
    fn refusal(&self) -> Option<Verdict<'a>> {
        let denial = self.cues.quote(Cue::Denied).or_else(|| self.is_challenge.then(|| "a challenge page".into()));
        denial
            .map(|evidence| self.left_to_host(evidence))
            .or_else(|| Some(self.bad_request(self.cues.quote(Cue::BadRequest)?)))
    }

    /// A spent quota of no stated kind. A wrong throttle verdict here would wait for hours on an empty account.
    fn quota(&self) -> Option<Verdict<'a>> {
        if let Some(verdict) = self.throttle(Cue::ShortQuota) {
            // Google and others report a lack of capacity in the words of a quota.
            return Some(self.by_cue(Cue::Overloaded, Class::Overloaded).unwrap_or(verdict));
        }
        if let Some(evidence) = self.cues.quote(Cue::EmptyQuota) {
            return Some(self.out_of_money(evidence));
        }
        let host_says_quota = !self.has_body && [codes::QUOTA, codes::ACCOUNT_QUOTA].contains(&self.host_code);
        let evidence = self.cues.quote(Cue::Quota).or_else(|| host_says_quota.then(|| "the host's code".into()))?;
        Some(if self.throttle_wait(Class::RateLimit).is_some() || self.should_retry == Some(true) {
            self.imposed(self.throttle_class(), format!("{evidence}, with advice to retry"))
        } else {
            self.out_of_money(evidence)
        })
    }

    /// Wording that counts only beside a status that suits it. Sentences come before types and codes.
    fn vague_wording(&self) -> Option<Verdict<'a>> {
        let may_be_throttle = self.status.is_none_or(|status| status == TOO_MANY_REQUESTS || status >= 500);
        let says = |cue| self.cues.reaches(cue, Strength::Sentence);
        let is_about_something_else = matches!(self.status, Some(401 | 404 | 413 | 422));
        let throttled = || self.by_cue(Cue::Overloaded, Class::Overloaded).or_else(|| self.throttle(Cue::Throttled));
        let inner_cause = || {
            let forbids_retry = self.should_retry == Some(false) && self.throttle_wait(Class::RateLimit).is_none();
            let evidence = self.cues.quote(Cue::InnerRefusal).or(forbids_retry.then(|| "x-should-retry: false".into()));
            evidence.filter(|_| may_be_throttle && !says(Cue::Overloaded) && !says(Cue::Throttled))
        };
        (inner_cause().map(|evidence| self.bad_request(evidence)))
            .or_else(|| throttled().filter(|_| !is_about_something_else))
            .or_else(|| self.ending(Cue::TopUp, codes::QUOTA))
            .or_else(|| self.throttle(Cue::Mention).filter(|_| may_be_throttle))
    }

    fn by_status(&self) -> Verdict<'a> {
        let evidence = self.status.map_or("a failed connection or answer".into(), |status| format!("status {status}"));
        let class = match self.status {
            Some(TOO_MANY_REQUESTS) => self.throttle_class(),
            Some(OVERLOADED) => Class::Overloaded,
            Some(400..500) if self.should_retry == Some(true) => {
                return Verdict { class: None, code: codes::SERVER, evidence: "x-should-retry: true".into() };
            }
            _ => return self.outage(evidence).unwrap_or_else(|| self.no_opinion()),
        };
        self.imposed(class, evidence)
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

    /// Not waited out. The host's own few retries remain, since a gateway's next upstream may take the request.
    fn left_to_host(&self, evidence: String) -> Verdict<'a> {
        Verdict { class: Some(Class::Terminal), evidence, ..self.no_opinion() }
    }

    /// The request is at fault. That needs saying only where it would pass for a throttle.
    fn bad_request(&self, evidence: String) -> Verdict<'a> {
        let verdict = self.left_to_host(evidence);
        let passes_for_throttle = self.status == Some(TOO_MANY_REQUESTS) || verdict.code == codes::RATE_LIMIT;
        Verdict { class: verdict.class.filter(|_| passes_for_throttle), ..verdict }
    }

    /// Ends the step at once, unless it came as a server's error, whose words may be about the server's own affairs.
    fn terminal(&self, code: &'a str, evidence: String) -> Verdict<'a> {
        let verdict = self.left_to_host(evidence);
        if self.status >= Some(500) { verdict } else { Verdict { code, ..verdict } }
    }

    fn ending(&self, cue: Cue, code: &'a str) -> Option<Verdict<'a>> {
        Some(self.terminal(code, self.cues.quote(cue)?))
    }

    fn by_cue(&self, cue: Cue, class: Class) -> Option<Verdict<'a>> {
        Some(self.imposed(class, self.cues.quote(cue)?))
    }

    fn throttle(&self, cue: Cue) -> Option<Verdict<'a>> {
        self.by_cue(cue, self.throttle_class())
    }
}
