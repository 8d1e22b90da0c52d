//! What a failed response means. Knows nothing of budgets or waiting.
//!
//! `text` decodes the response, `cues` looks up its `wording`, `waits`, `headers`, `windows` and `quoted` read its
//! figures, `facts` gathers them, `verdict` weighs them, and `matching` adds the user's say.

mod cues;
mod facts;
mod headers;
mod matching;
mod quoted;
#[cfg(test)]
mod tests;
mod text;
mod times;
mod verdict;
mod waits;
mod windows;
mod wording;
mod zones;

pub use headers::{WANTED_HEADERS, allowances};
pub use matching::{Matching, Rule};
pub use text::SCAN_LIMIT;

use crate::signals::{Allowance, Class, Headers};
use crate::time::{Millis, Time};
use facts::Facts;
use verdict::Verdict;

/// The host's failure codes.
mod codes {
    pub const ACCOUNT_QUOTA: &str = "ACCOUNT_QUOTA";
    pub const AUTH: &str = "AUTH";
    pub const INVALID_CREDENTIAL: &str = "INVALID_CREDENTIAL";
    pub const INVALID_REQUEST: &str = "INVALID_REQUEST";
    pub const OVERFLOW: &str = "CONTEXT_WINDOW_EXCEEDED";
    pub const QUOTA: &str = "QUOTA";
    pub const RATE_LIMIT: &str = "RATE_LIMIT";
    pub const SERVER: &str = "SERVER";
}

/// The host's own retry abandons a failure that states a longer wait, so reporting one would cost it its retries.
const LONGEST_WAIT_FOR_HOST: Millis = Millis::secs(10);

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

impl<'a> Response<'a> {
    /// The body, unless it is blank.
    fn spoken_body(&self) -> Option<&'a str> {
        self.body.filter(|body| !body.trim_start().is_empty())
    }
}

/// Reasoning that the provider misses in the open tool round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// A thinking block at its start, as Anthropic wants.
    ThinkingBlock,
    /// A signature on its calls, as Gemini 3 wants.
    CallSignature,
}

/// What a response means.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// The verdict, after rules, built-in diagnosis and the matching keys; `None` is no opinion.
    pub class: Option<Class>,
    /// Whether `excludeCodes` forbids recovery.
    pub excluded: bool,
    /// Whether one of the user's rules decided.
    pub is_by_rule: bool,
    /// The corrected code, or the host's.
    pub code: String,
    /// An error status, from the wire or the text.
    pub status: Option<u16>,
    /// The wait that the provider asked for: positive, rounded up.
    pub stated_wait: Option<Millis>,
    /// Limits from the headers and the text.
    pub allowances: Vec<Allowance>,
    /// Reasoning that the provider misses.
    pub demand: Option<Demand>,
    /// What decided, short and safe to show.
    pub evidence: String,
}

impl Diagnosis {
    /// Whether the host acts on its code: by compacting, or by asking the user to top up.
    pub fn calls_for_remedy(&self) -> bool {
        [codes::OVERFLOW, codes::QUOTA, codes::ACCOUNT_QUOTA].contains(&self.code.as_str())
    }
}

/// Judges a failed response.
pub fn diagnose(response: &Response, matching: &Matching, now: Time) -> Diagnosis {
    let text = text::decode(response);
    let facts = Facts::gather(response, &text, now);
    let by_rule =
        matching.rule_for(response, &text).map(|(index, rule)| facts.imposed(rule.class, format!("rules[{index}]")));
    let is_by_rule = by_rule.is_some();
    let verdict = by_rule.unwrap_or_else(|| decide(response, &facts, matching));
    let stated_wait = match verdict.class {
        Some(class) if class.is_throttle() => facts.throttle_wait(class),
        Some(Class::Terminal) if verdict.code == response.code => response.retry_after,
        Some(_) => None,
        None => response.retry_after.or(facts.waits.next_try().filter(|&ms| ms <= LONGEST_WAIT_FOR_HOST)),
    };
    Diagnosis {
        class: verdict.class,
        excluded: matching.excludes(verdict.code, verdict.class),
        is_by_rule,
        code: verdict.code.to_owned(),
        status: facts.status,
        stated_wait: stated_wait.filter(|&ms| ms > Millis::ZERO),
        demand: facts.demand().filter(|_| verdict.class.is_none_or(|class| class == Class::Terminal)),
        allowances: facts.allowances,
        evidence: verdict.evidence,
    }
}

/// The built-in verdict, then the keys that add throttles.
fn decide<'a>(response: &Response, facts: &Facts<'a>, matching: &Matching) -> Verdict<'a> {
    let verdict = facts.judge();
    let key = match verdict.class {
        // It has the host's code only so that the host's own few retries still happen.
        Some(Class::Terminal) if verdict.code == codes::RATE_LIMIT => None,
        None | Some(Class::Terminal)
            if matching.is_throttle_code(verdict.code) && !matching.excludes(verdict.code, verdict.class) =>
        {
            Some("rateLimitCodes")
        }
        None => matching.fallback_key(facts.status, response.message),
        Some(_) => None,
    };
    match key {
        Some(key) => Verdict { class: Some(Class::RateLimit), evidence: key.to_owned(), ..verdict },
        None => verdict,
    }
}
