//! Reads rate-limit headers. Names are taken apart, not listed, so `x-ratelimit-remaining-tokens-minute` and
//! `anthropic-ratelimit-input-tokens-remaining` need no line of their own.

use super::{times, windows};
use crate::signals::{Allowance, Headers, Unit};
use crate::time::{DAY, HOUR, MINUTE, Millis, SECOND, Time};

/// Lower-case parts of the names of the headers worth keeping.
pub const WANTED_HEADERS: &[&str] = &[
    "content-type",
    "retry-after",
    "ratelimit",
    "rate-limit",
    "tokenlimit",
    "x-codex-primary-",
    "x-codex-secondary-",
    "x-codex-credits-",
    "x-should-retry",
    "-mitigated",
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
    ("parallel", Unit::Concurrency),
];

/// The span of a limit, likewise. `x-ratelimit-limit-requests` has none: a minute at OpenAI, a day at Groq.
const WINDOWS: &[(&str, Millis)] = &[
    ("-10-second", Millis::secs(10)),
    ("-second", SECOND),
    ("-5-minute", Millis::minutes(5)),
    ("-minute", MINUTE),
    ("-hour", HOUR),
    ("-1h", HOUR),
    ("-day", DAY),
    ("-month", Millis::hours(30 * 24)),
    ("modelscope-", DAY),
    ("anthropic-", MINUTE),
    ("-tokens", MINUTE),
];

/// Together's limits are all per second. Only this header tells its responses from others with the same names.
const PER_SECOND_MARK: &str = "x-tokenlimit-";

/// Mistral's only sign that a plan excludes a model is a zero here. In other headers zero means "unknown".
const ZERO_MEANS_ZERO: &str = "x-ratelimit-limit-req-minute";

/// No provider describes more limits than this.
const MOST_ALLOWANCES: usize = 16;

/// The limits that a response's headers describe.
pub fn allowances(headers: &Headers, now: Time) -> Vec<Allowance> {
    // Azure sends -1 and 0 for limits that it does not know, and gateways 0 for none.
    let is_real = |it: &Allowance| it.limit.map_or(it.remaining.is_some() || it.resets_in.is_some(), |it| it > 0.0);
    let tightness = |it: &Allowance| (it.remaining.map(|left| -left), it.resets_in);
    // A gateway reports its key's, its team's and its upstream's counters. Of those alike, the tightest binds.
    let mut tightest: Vec<Allowance> = Vec::new();
    for allowance in by_name(headers, now).chain(structured(headers)).filter(is_real) {
        match tightest.iter_mut().find(|it| (it.unit, it.window) == (allowance.unit, allowance.window)) {
            Some(rival) if tightness(&allowance) > tightness(rival) => *rival = allowance,
            Some(_) => {}
            None => tightest.push(allowance),
        }
    }
    tightest
}

/// The limits that have a header for each figure. The nth values of repeated headers belong together.
fn by_name(headers: &Headers, now: Time) -> impl Iterator<Item = Allowance> {
    let usual_window = headers.keys().any(|name| name.contains(PER_SECOND_MARK)).then_some(SECOND);
    let mut found: Vec<((String, usize), Allowance)> = Vec::new();
    for (name, header) in headers {
        let Some((role, family)) = role_in(name) else { continue };
        for (nth, value) in values(header).enumerate() {
            let index = found.iter().position(|((known, n), _)| (known, *n) == (&family, nth)).unwrap_or(found.len());
            if index == found.len() && index < MOST_ALLOWANCES {
                let unit = look_up(UNITS, name).unwrap_or(Unit::Requests);
                let window = look_up(WINDOWS, name).or(usual_window).filter(|_| unit != Unit::Concurrency);
                let blank = Allowance { unit, limit: None, window, remaining: None, resets_in: None };
                found.push(((family.clone(), nth), blank));
            }
            let Some((_, allowance)) = found.get_mut(index) else { continue };
            match role {
                "limit" => allowance.limit = Some(count(value).unwrap_or(0.0)),
                "remaining" => allowance.remaining = count(value),
                "renewalperiod" => allowance.window = count(value).and_then(seconds),
                _ => allowance.resets_in = reset(name, value, provider_time(headers, now)),
            }
        }
    }
    found.into_iter().map(|(_, allowance)| allowance)
}

/// The provider's clock, as far as the `date` header shows that ours is off.
pub fn provider_time(headers: &Headers, now: Time) -> Time {
    let date = headers.get("date").and_then(|header| values(header).next());
    let date = date.and_then(|date| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok());
    date.map(|date| Time(date.as_millisecond())).map_or(now, |date| now.clamp(date, date + (SECOND - Millis(1))))
}

/// Whether the headers show that the account may send nothing.
pub fn limit_is_zero(headers: &Headers) -> bool {
    headers.get(ZERO_MEANS_ZERO).is_some_and(|header| values(header).any(|limit| limit == "0"))
}

/// Whether the provider says that sending the request again may help, if it says.
pub fn should_retry(headers: &Headers) -> Option<bool> {
    values(headers.get("x-should-retry")?).next()?.to_ascii_lowercase().parse().ok()
}

/// Whether a firewall answered with a test for browsers.
pub fn is_challenge(headers: &Headers) -> bool {
    headers.iter().any(|(name, value)| name.ends_with("-mitigated") && value.contains("challenge"))
}

/// The values of a header that was repeated, or that a proxy joined with commas. Only a date holds a comma of its own.
pub fn values(header: &str) -> impl Iterator<Item = &str> {
    let parts = |line| str::splitn(line, if count(line).is_some() { MOST_ALLOWANCES } else { 1 }, ", ");
    header.lines().flat_map(parts).map(str::trim).take(MOST_ALLOWANCES)
}

/// Which figure a header holds, and the rest of its name, which the other figures of that limit share.
fn role_in(name: &str) -> Option<(&'static str, String)> {
    // The first "limit" is the one in "ratelimit".
    let (vendor, rest) = name.split_once("limit").filter(|_| !windows::is_plan_header(name))?;
    ["remaining", "reset-after", "reset", "renewalperiod", "limit"].into_iter().find_map(|role| {
        let (before, after) = rest.split_once(role)?;
        Some((role, [vendor, before, after].concat()))
    })
}

/// The IETF's drafts. The seventh has `ratelimit: limit=9, remaining=0, reset=30` and `ratelimit-policy: 9;w=60`. Later
/// ones have lists, as in `ratelimit: "api";r=0;t=30` and `ratelimit-policy: "api";q=9;w=60`.
fn structured(headers: &Headers) -> impl Iterator<Item = Allowance> {
    let lines = |name| headers.get(name).into_iter().flat_map(|header| header.lines());
    let states = lines("ratelimit").flat_map(|line| line.split(if line.contains("remaining=") { '\n' } else { ',' }));
    let parameter = |item: &str, keys: &[&str]| {
        item.split([';', ',']).find_map(|part| keys.iter().find_map(|key| count(part.trim().strip_prefix(key)?)))
    };
    states.take(MOST_ALLOWANCES).map(move |state| {
        let (name, limit) = (state.trim().split(';').next(), parameter(state, &["limit="]));
        let is_its_own =
            |policy: &&str| policy.trim().split(';').next() == name || limit.is_some() && count(policy) == limit;
        let policy = lines("ratelimit-policy").flat_map(|line| line.split(',')).find(is_its_own).unwrap_or_default();
        Allowance {
            unit: Unit::Requests,
            limit: limit.or(parameter(policy, &["q="])),
            window: parameter(policy, &["w="]).and_then(seconds),
            remaining: parameter(state, &["r=", "remaining="]),
            resets_in: parameter(state, &["t=", "reset="]).and_then(seconds),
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
    Some(SECOND.scale(count)).filter(|&ms| ms > Millis::ZERO)
}

fn reset(name: &str, value: &str, now: Time) -> Option<Millis> {
    times::field(name, &value.to_ascii_lowercase(), now).map(|delay| delay.ms).filter(|&ms| ms > Millis::ZERO)
}
