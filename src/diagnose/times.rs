//! Reads a duration or a point in time from the start of lower-case text.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;

use super::zones;
use crate::time::{DAY, HOUR, MINUTE, Millis, SECOND, Time};

#[rustfmt::skip]
const UNITS: &[(Millis, &[&str])] = &[
    (Millis(1), &["ms", "msec", "millis", "millisecond", "milliseconds", "毫秒"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds", "秒钟", "秒"]),
    (MINUTE, &["m", "min", "mins", "minute", "minutes", "分钟", "分"]),
    (HOUR, &["h", "hr", "hrs", "hour", "hours", "个小时", "小时"]),
    (DAY, &["d", "day", "days", "天"]),
    (Millis::hours(7 * 24), &["week", "weeks", "周"]),
];

/// Layouts, each before any that is a prefix of it. A space matches any number of spaces, or none.
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y 年 %m 月 %d 日",
    "%a, %d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%b %dst, %Y",
    "%b %dnd, %Y",
    "%b %drd, %Y",
    "%b %dth, %Y",
    "%m/%d/%Y",
];
const DATES_WITHOUT_YEAR: &[&str] = &["%m-%d", "%m 月 %d 日", "%B %d", "%b %d"];
const CLOCKS: &[&str] = &["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%I %p"];

/// Larger numbers are times since the epoch, in seconds and then in milliseconds. As waits they would be 30 years.
const EPOCH_SECONDS_FROM: f64 = 1e9;
const EPOCH_MILLIS_FROM: f64 = 1e12;
/// How far a point in time may be off when the provider's clock is unknown.
const CLOCK_SKEW: Millis = Millis::secs(30);
/// No date or duration is longer, and reading no further keeps the search for them linear.
const LONGEST_VALUE: usize = 80;

/// A time from now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Delay {
    /// Rounded up. Negative for a time that has passed.
    pub ms: Millis,
    /// How far the provider may have rounded it: a minute for "5 minutes".
    pub grain: Millis,
}

impl Delay {
    fn until(time: Time, now: Time) -> Delay {
        Delay { ms: time - now, grain: CLOCK_SKEW }
    }

    fn of(count: f64, unit: Millis) -> Delay {
        // In floating point 4.03 × 1000 is a little over 4030, which must not round up.
        let ms = Millis::from_f64((count * unit.as_f64() - 1e-6).ceil());
        Delay { ms, grain: if count.fract() == 0.0 { unit } else { (unit / 10).max(Millis(1)) } }
    }
}

/// The value of the header or field `name`: a date, a duration, an epoch time, or a count of the unit in the name.
pub fn field(name: &str, value: &str, now: Time) -> Option<Delay> {
    let value = clip(value);
    let Some((count, rest)) = number(value) else { return moment(value, now) };
    if rest.starts_with(['-', '/', ':', '年']) {
        return moment(value, now);
    }
    duration(value).or_else(|| epoch(value, now)).or_else(|| {
        let unit = match name {
            _ if name.ends_with("ms") || name.contains("milli") => Millis(1),
            _ if name.ends_with("minutes") => MINUTE,
            _ => SECOND,
        };
        Some(Delay::of(count, unit))
    })
}

/// `1.5s`, `6m0s`, `2 hours and 5 minutes`, `3分20秒`.
pub fn duration(text: &str) -> Option<Delay> {
    let mut rest = clip(text);
    let mut total: Option<Delay> = None;
    while let Some((part, after)) = duration_part(rest) {
        total = Some(Delay { ms: total.map_or(part.ms, |sum| sum.ms + part.ms), ..part });
        rest = after.trim_start_matches("(s)").trim_start_matches([' ', ',']).trim_start_matches("and ");
    }
    total
}

/// `02:15:30`, where it is known to be a duration.
pub fn countdown(text: &str) -> Option<Delay> {
    let clock = layout(&["%H:%M:%S"], clip(text))?.0.to_time().ok()?;
    Some(Delay::of(clock.duration_since(jiff::civil::Time::midnight()).as_secs_f64(), SECOND))
}

fn duration_part(text: &str) -> Option<(Delay, &str)> {
    let one = || ["one ", "a ", "an ", "一"].iter().find_map(|word| Some((1.0, text.strip_prefix(word)?)));
    let (count, rest) = number(text).or_else(one)?;
    let rest = rest.trim_start().trim_start_matches("more ");
    UNITS.iter().find_map(|&(unit, names)| {
        let after = names.iter().find_map(|name| strip_word(rest, name))?;
        Some((Delay::of(count, unit), after))
    })
}

/// The unsigned decimal number that `text` starts with, and the rest.
pub fn number(text: &str) -> Option<(f64, &str)> {
    let mut length = 0;
    while let [b'0'..=b'9' | b'.', ..] | [b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] = text.as_bytes()[length..] {
        length += 1;
    }
    let digits = text[..length].trim_end_matches('.');
    let number = digits.replace(',', "").parse().ok().filter(|number: &f64| number.is_finite())?;
    Some((number, &text[digits.len()..]))
}

fn epoch(text: &str, now: Time) -> Option<Delay> {
    let (count, _) = number(text).filter(|&(count, _)| count >= EPOCH_SECONDS_FROM)?;
    let unit = if count >= EPOCH_MILLIS_FROM { Millis(1) } else { SECOND };
    Some(Delay::until(Time(Delay::of(count, unit).ms.0), now))
}

/// An epoch time, a date, a time of day, or both, with or without a zone.
pub fn moment(text: &str, now: Time) -> Option<Delay> {
    // Most leads are followed by no time at all, and trying every layout is slow.
    let text = Some(clip(text)).filter(|text| text.starts_with(|c: char| c.is_ascii_alphanumeric()))?;
    if let Some(delay) = epoch(text, now) {
        return Some(delay);
    }
    let dated = layout(DATES, text).or_else(|| layout(DATES_WITHOUT_YEAR, text));
    let after_date = dated.as_ref().map_or(text, |(_, rest)| rest.trim_start_matches([' ', ',', 't']));
    let after_date = after_date.trim_start_matches("at ").replacen("midnight", "00:00", 1).replacen("noon", "12:00", 1);
    let clock = layout(CLOCKS, &after_date);
    let after_clock = clock.as_ref().map_or(&*after_date, |&(_, rest)| rest);
    let clock = match clock {
        Some((parts, _)) => parts.to_time().ok()?,
        None => dated.as_ref().map(|_| jiff::civil::Time::midnight())?,
    };
    let in_zone = |zone: TimeZone| {
        let today = zone.to_datetime(Timestamp::from_millisecond(now.0).ok()?).date();
        let on = |date: Date| Some(Delay::until(instant(&zone, date.to_datetime(clock))?, now));
        let Some((parts, _)) = &dated else {
            let days = [today.yesterday().ok()?, today, today.tomorrow().ok()?];
            return days.into_iter().filter_map(on).find(|delay| delay.ms > Millis::hours(-1));
        };
        let in_year = |year| on(Date::new(year, parts.month()?, parts.day()?).ok()?);
        match parts.year() {
            Some(year) => in_year(year),
            None => in_year(today.year()).filter(|delay| delay.ms > DAY * -180).or_else(|| in_year(today.year() + 1)),
        }
    };
    if let Some(zone) = zones::read(after_clock) {
        return in_zone(zone);
    }
    // Providers that omit the zone are Chinese, as a rule. If this one is not, the earlier reading costs one request,
    // where the later one would cost eight hours. A bare time of day is too uncertain to use.
    let names_a_place = after_clock.trim_start().strip_prefix('(').is_some_and(|name| name.contains('/'));
    let in_china = in_zone(zones::CHINA).filter(|_| dated.is_some() && !names_a_place)?;
    if in_china.ms > Millis::hours(-1) { Some(in_china) } else { in_zone(TimeZone::UTC) }
}

fn layout<'a>(layouts: &[&str], text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    layouts.iter().find_map(|layout| {
        let (parts, length) = BrokenDownTime::parse_prefix(layout, text).ok()?;
        // Otherwise `07-27` would begin a date in the year 7.
        parts.year().is_none_or(|year| year >= 1970).then_some((parts, text.get(length..)?))
    })
}

fn instant(zone: &TimeZone, local: DateTime) -> Option<Time> {
    let nanoseconds = zone.to_timestamp(local).ok()?.as_nanosecond();
    Some(Time(i64::try_from((nanoseconds + 999_999) / 1_000_000).ok()?))
}

/// `text` after `word`, unless that only begins a longer one.
pub fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.strip_prefix(word).filter(|rest| !word.is_ascii() || !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
}

fn clip(text: &str) -> &str {
    text[..text.floor_char_boundary(LONGEST_VALUE)].trim_start()
}
