//! Reads rate-limit headers. Names are taken apart, not listed, so `x-ratelimit-remaining-tokens-minute` and
//! `anthropic-ratelimit-input-tokens-remaining` need no line of their own.

use super::times;
use crate::signals::{Allowance, Headers, Unit};
use crate::time::{DAY, HOUR, MINUTE, Millis, SECOND, Time};

/// Lower-case parts of the names of the headers worth keeping.
pub const WANTED_HEADERS: &[&str] = &[
    "retry-after",
    "ratelimit",
    "rate-limit",
    "tokenlimit",
    "x-codex-primary-",
    "x-codex-secondary-",
    "x-amzn-errortype",
    "date",
];

/// What a name counts: the first row that has a part of it decides. Any other name counts requests.
const UNITS: &[(&str, Unit)] = &[
    ("input", Unit::InputTokens),
    ("prompt", Unit::InputTokens),
    ("output", Unit::OutputTokens),
    ("generated", Unit::OutputTokens),
    ("token", Unit::Tokens),
    ("bysize", Unit::Tokens),
    ("concurren", Unit::Concurrency),
];

/// The span of a limit, likewise. `x-ratelimit-limit-requests` has none: a minute at OpenAI, a day at Groq.
const WINDOWS: &[(&str, Millis)] = &[
    ("-10-second", 10 * SECOND),
    ("-second", SECOND),
    ("-5-minute", 5 * MINUTE),
    ("-minute", MINUTE),
    ("-hour", HOUR),
    ("-1h", HOUR),
    ("-day", DAY),
    ("-month", 30 * DAY),
    ("modelscope-", DAY),
    ("anthropic-", MINUTE),
    ("-tokens", MINUTE),
];

/// A subscription's windows: the header that shows one spent, the value that means so, and the header with its reset.
const PLAN_WINDOWS: &[(&str, &str, &str)] = &[
    ("anthropic-ratelimit-unified-status", "rejected", "anthropic-ratelimit-unified-reset"),
    ("anthropic-ratelimit-unified-5h-status", "rejected", "anthropic-ratelimit-unified-5h-reset"),
    ("anthropic-ratelimit-unified-7d-status", "rejected", "anthropic-ratelimit-unified-7d-reset"),
    ("x-codex-primary-used-percent", "100", "x-codex-primary-reset-after-seconds"),
    ("x-codex-primary-used-percent", "100", "x-codex-primary-reset-at"),
    ("x-codex-secondary-used-percent", "100", "x-codex-secondary-reset-after-seconds"),
    ("x-codex-secondary-used-percent", "100", "x-codex-secondary-reset-at"),
];

/// Mistral's only sign that a plan excludes a model is a zero here. In other headers zero means "unknown".
const ZERO_MEANS_ZERO: &str = "x-ratelimit-limit-req-minute";

/// No provider describes more limits than this.
const MOST_ALLOWANCES: usize = 16;

/// The limits that a response's headers describe.
pub fn allowances(headers: &Headers, now: Time) -> Vec<Allowance> {
    let mut found: Vec<(String, Allowance)> = Vec::new();
    for (name, value) in headers {
        let Some((role, family)) = role_in(name) else { continue };
        let index = found.iter().position(|(known, _)| *known == family).unwrap_or(found.len());
        if index == found.len() && index < MOST_ALLOWANCES {
            let (unit, window) = (look_up(UNITS, name).unwrap_or(Unit::Requests), look_up(WINDOWS, name));
            found.push((family, Allowance { unit, limit: None, window, remaining: None, resets_in: None }));
        }
        let Some((_, allowance)) = found.get_mut(index) else { continue };
        match role {
            "limit" => allowance.limit = Some(count(value).unwrap_or(0.0)),
            "remaining" => allowance.remaining = count(value),
            "renewalperiod" => allowance.window = count(value).and_then(seconds),
            _ => allowance.resets_in = reset(name, value, provider_time(headers, now)),
        }
    }
    // Azure sends -1 and 0 for limits that it does not know, and gateways 0 for none.
    let is_real = |it: &Allowance| it.limit.map_or(it.remaining.is_some() || it.resets_in.is_some(), |it| it > 0.0);
    found.into_iter().map(|(_, allowance)| allowance).chain(structured(headers)).filter(is_real).collect()
}

/// The provider's clock, as far as the `date` header shows that ours is off.
pub fn provider_time(headers: &Headers, now: Time) -> Time {
    let date =
        headers.get("date").and_then(|date| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok());
    date.map(|date| Time(date.as_millisecond())).map_or(now, |date| now.clamp(date, date + (SECOND - 1)))
}

/// Whether the headers show that the account may send nothing.
pub fn limit_is_zero(headers: &Headers) -> bool {
    headers.get(ZERO_MEANS_ZERO).is_some_and(|limit| limit == "0")
}

/// Whether the headers show a subscription's window spent.
pub fn plan_is_spent(headers: &Headers) -> bool {
    spent_plan_resets(headers).next().is_some()
}

/// The time until the last of a subscription's spent windows resets.
pub fn plan_reset(headers: &Headers, now: Time) -> Option<Millis> {
    spent_plan_resets(headers).filter_map(|name| reset(name, headers.get(name)?, now)).max()
}

fn spent_plan_resets(headers: &Headers) -> impl Iterator<Item = &'static str> {
    PLAN_WINDOWS
        .iter()
        .filter(|(name, spent, _)| headers.get(*name).is_some_and(|value| value.starts_with(spent)))
        .map(|&(_, _, reset)| reset)
}

/// Which figure a header holds, and the rest of its name, which the other figures of that limit share.
fn role_in(name: &str) -> Option<(&'static str, String)> {
    // The first "limit" is the one in "ratelimit".
    let (vendor, rest) = name.split_once("limit").filter(|_| !name.contains("unified") && !name.contains("codex"))?;
    ["remaining", "reset-after", "reset", "renewalperiod", "limit"].into_iter().find_map(|role| {
        let (before, after) = rest.split_once(role)?;
        Some((role, [vendor, before, after].concat()))
    })
}

/// The IETF draft's form, which Hugging Face sends: `ratelimit: "api";r=0;t=30`, `ratelimit-policy: "api";q=500;w=300`.
fn structured(headers: &Headers) -> impl Iterator<Item = Allowance> {
    let items = |name: &str| headers.get(name).into_iter().flat_map(|list| list.split(',')).take(MOST_ALLOWANCES);
    let parameter = |item: &str, key: &str| item.split(';').find_map(|part| count(part.trim().strip_prefix(key)?));
    items("ratelimit").map(move |state| {
        let name = state.trim().split(';').next();
        let policy = items("ratelimit-policy").find(|policy| policy.trim().split(';').next() == name);
        let policy = policy.unwrap_or_default();
        Allowance {
            unit: Unit::Requests,
            limit: parameter(policy, "q="),
            window: parameter(policy, "w=").and_then(seconds),
            remaining: parameter(state, "r="),
            resets_in: parameter(state, "t=").and_then(seconds),
        }
    })
}

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(part, _)| name.contains(part)).map(|&(_, value)| value)
}

fn count(value: &str) -> Option<f64> {
    times::number(value.trim()).map(|(count, _)| count)
}

fn seconds(count: f64) -> Option<Millis> {
    Some((count * SECOND as f64) as Millis).filter(|&ms| ms > 0)
}

fn reset(name: &str, value: &str, now: Time) -> Option<Millis> {
    times::field(name, &value.to_ascii_lowercase(), now).map(|delay| delay.ms).filter(|&ms| ms > 0)
}
