//! What a failed response means. Knows nothing of budgets or waiting.
//!
//! `delivered` finds an error behind a status of 200, `text` decodes it, `cues` looks up its `wording`, `waits`,
//! `headers`, `windows` and `quoted` read its figures, `outage` its symptom, `facts` gathers them, `verdict` weighs them,
//! and `matching` adds the user's say.

mod cues;
mod delivered;
mod facts;
mod headers;
mod matching;
mod outage;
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
pub use outage::STALLED;
pub use text::SCAN_LIMIT;

use crate::signals::{Allowance, Class, Headers, Symptom};
use crate::time::{Millis, Time};
use delivered::Delivery;
use facts::Facts;
use verdict::Verdict;

/// The host's failure codes.
mod codes {
    pub const ACCOUNT_QUOTA: &str = "ACCOUNT_QUOTA";
    pub const AUTH: &str = "AUTH";
    pub const EMPTY_RESPONSE: &str = "EMPTY_RESPONSE";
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
    /// The start of the body; its end if the status is below 400.
    pub body: Option<&'a str>,
    /// Node's code for the error that ended the connection.
    pub socket_error: Option<&'a str>,
}

impl<'a> Response<'a> {
    /// What it held, if its status is no error.
    fn delivery(&self) -> Option<Delivery> {
        let content_type = self.headers.and_then(|headers| headers.get("content-type"));
        let read = || Delivery::read(content_type.map_or("", String::as_str), self.body.unwrap_or_default());
        self.status.is_some_and(|status| status < 400).then(read)
    }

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
    /// How an outage shows; `None` for any other class.
    pub symptom: Option<Symptom>,
    /// The error in a response whose status was 200.
    pub delivered_error: Option<String>,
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
    /// Whether the model ran to its end and said nothing.
    pub fn is_empty_answer(&self) -> bool {
        self.code == codes::EMPTY_RESPONSE
    }

    /// Whether the host acts on its code: by compacting, or by asking the user to top up.
    pub fn calls_for_remedy(&self) -> bool {
        [codes::OVERFLOW, codes::QUOTA, codes::ACCOUNT_QUOTA].contains(&self.code.as_str())
    }
}

/// Judges a failed response.
pub fn diagnose(response: &Response, matching: &Matching, now: Time) -> Diagnosis {
    let delivery = response.delivery();
    let response = &delivery.as_ref().map_or(*response, |Delivery { is_stream, error }| {
        // The headers of anything but a stream are the error's own.
        Response {
            status: response.status.filter(|_| *is_stream || error.is_none()),
            body: error.as_deref(),
            ..*response
        }
    });
    let text = text::decode(response);
    let facts = Facts::gather(response, delivery.as_ref(), &text, now);
    let by_rule =
        matching.rule_for(response, &text).map(|(index, rule)| facts.imposed(rule.class, format!("rules[{index}]")));
    let is_by_rule = by_rule.is_some();
    let verdict = by_rule.unwrap_or_else(|| decide(response, &facts, matching));
    let excluded = matching.excludes(verdict.code, verdict.class);
    let stated_wait = match verdict.class {
        Some(class) if class.is_throttle() => facts.throttle_wait(class),
        Some(Class::Outage) if !excluded => facts.waits.next_try(),
        Some(Class::Terminal) if verdict.code == response.code => response.retry_after,
        None | Some(Class::Outage) => {
            response.retry_after.or(facts.waits.next_try().filter(|&ms| ms <= LONGEST_WAIT_FOR_HOST))
        }
        Some(_) => None,
    };
    let symptom = facts.symptom.unwrap_or(Symptom::ServerError { status: facts.status });
    Diagnosis {
        class: verdict.class,
        symptom: (verdict.class == Some(Class::Outage)).then_some(symptom),
        delivered_error: delivery.as_ref().and_then(|delivery| delivery.error.clone()),
        excluded,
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
        None | Some(Class::Terminal | Class::Outage)
            if matching.is_throttle_code(verdict.code)
                && !matching.excludes(verdict.code, verdict.class.filter(|&class| class != Class::Outage)) =>
        {
            Some("rateLimitCodes")
        }
        None | Some(Class::Outage) => matching.fallback_key(facts.status, response.message),
        Some(_) => None,
    };
    match key {
        Some(key) => Verdict { class: Some(Class::RateLimit), evidence: key.to_owned(), ..verdict },
        None => verdict,
    }
}
