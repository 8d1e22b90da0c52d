//! What a failed response means. Knows nothing of budgets or waiting.

use crate::pattern::Pattern;
use crate::signals::{Allowance, Class, Headers};
use crate::time::{Millis, Time};

/// Lower-case parts of the names of the headers worth keeping.
pub const WANTED_HEADERS: &[&str] =
    &["retry-after", "ratelimit", "rate-limit", "x-codex-primary-", "x-codex-secondary-", "x-amzn-errortype", "date"];

/// A failed response, as far as the host and the wire let us see it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Response<'a> {
    /// The route's name.
    pub provider: &'a str,
    /// The host's `failure.message`.
    pub message: &'a str,
    /// The host's `failure.code`.
    pub code: &'a str,
    /// The HTTP status; 200 for an error inside a stream.
    pub status: Option<u16>,
    /// The host's `providerRetryAfterMs`.
    pub retry_after: Option<Millis>,
    /// The headers that [`WANTED_HEADERS`] selects.
    pub headers: Option<&'a Headers>,
    /// The raw body.
    pub body: Option<&'a str>,
}

/// A user's own verdict on a wording.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Searched for in the message and the body.
    pub pattern: Pattern,
    /// The verdict.
    pub class: Class,
    /// The only route that the rule applies to.
    pub provider: Option<String>,
}

/// The config keys that take part in diagnosis.
#[derive(Clone, Debug)]
pub struct Matching {
    /// Tried first, in order.
    pub rules: Vec<Rule>,
    /// Codes or class names that are never recovered, in any letter case.
    pub exclude_codes: Vec<String>,
    /// Codes that mean a throttle, in any letter case.
    pub rate_limit_codes: Vec<String>,
    /// Statuses that mean a throttle.
    pub rate_limit_statuses: Vec<u16>,
    /// A message that means a throttle.
    pub message_pattern: Option<Pattern>,
}

impl Default for Matching {
    fn default() -> Matching {
        let excluded = ["QUOTA", "ACCOUNT_QUOTA", "AUTH", "INVALID_CREDENTIAL", "CONTEXT_WINDOW_EXCEEDED"];
        Matching {
            rules: Vec::new(),
            exclude_codes: excluded.map(String::from).into(),
            rate_limit_codes: vec!["RATE_LIMIT".into()],
            rate_limit_statuses: vec![429],
            message_pattern: Pattern::new(r"^\s*429\b").ok(),
        }
    }
}

/// What a response means.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// The verdict, after rules, built-in diagnosis and the matching keys; `None` is no opinion.
    pub class: Option<Class>,
    /// Whether `excludeCodes` forbids recovery.
    pub excluded: bool,
    /// The corrected code, or the host's.
    pub code: String,
    /// An error status, from the wire or the text.
    pub status: Option<u16>,
    /// The wait that the provider asked for: positive, rounded up.
    pub stated_wait: Option<Millis>,
    /// Limits from the headers and the text.
    pub allowances: Vec<Allowance>,
    /// Whether the provider wants a thinking block in the open tool round. `class` is then `None`.
    pub demands_thinking: bool,
    /// What decided, short and safe to show.
    pub evidence: String,
}

/// Judges a failed response.
pub fn diagnose(response: &Response, matching: &Matching, _now: Time) -> Diagnosis {
    let Response { message, code, .. } = *response;
    let listed = |codes: &[String]| codes.iter().any(|listed| listed.eq_ignore_ascii_case(code));
    let status = response.status.filter(|&status| status >= 400);
    let class = if message.contains("signature") && message.contains("thinking") {
        Some(Class::ThinkingBinding)
    } else {
        (listed(&matching.rate_limit_codes) || status == Some(429)).then_some(Class::RateLimit)
    };
    let seconds = response.headers.and_then(|headers| headers.get("retry-after")?.parse::<f64>().ok());
    Diagnosis {
        class,
        excluded: listed(&matching.exclude_codes),
        code: code.to_owned(),
        status,
        stated_wait: seconds.map(|s| (s * 1000.0).ceil() as Millis).or(response.retry_after).filter(|&wait| wait > 0),
        allowances: Vec::new(),
        demands_thinking: message.contains("must start with a thinking block"),
        evidence: format!("code {code}"),
    }
}

/// The limits that a response's headers describe.
pub fn allowances(_headers: &Headers, _now: Time) -> Vec<Allowance> {
    Vec::new()
}
