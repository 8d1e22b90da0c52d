//! Finds the wait that a provider states.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;

use super::cues::{Cues, Strength};
use super::times::{self, Delay};
use super::windows::Fields;
use super::wording::Cue;
use super::{Response, headers, text};
use crate::time::{Millis, SECOND, Time};

/// Lower-case words that come just before a duration or a time, and say when the allowance returns.
const RESET_LEADS: &[&str] = &[
    r"(reset|refresh|renew|recover|restor|resum|replenish|refill|lift|unblock)[a-z]*( [a-z]+)?:? (in|after|at|on)",
    r"(available( again)?|regain access) (in|after|at|on)",
    r"(reset time|reset date|resets?)( is|:)?",
    r"until|limit reached\|",
    r"将在|将于|预计[在于]?|(重置|恢复|刷新)(时间|于)(为|是|：|:)?",
];
/// The same, for advice on when to try again.
const RETRY_LEADS: &[&str] = &[
    r"(again|(re)?try(ing)?|retried|back)( (your|the|this) request| later)?,? (in|after|at|on)",
    r"(wait|waiting|cooldown|cooling down)( for|:)?",
    r"retry(-after)?",
    r"请在|请于|请?等待|请",
];
/// What may stand between those words and the figure.
const HEDGE: &str = r"[ :]*((about|approximately|approx\.|around|roughly|at least|up to|another|~|约|大约) ?)?";
/// Chinese puts "later" after the duration or the date.
const TRAILING: &str =
    r"(([0-9][0-9.]* ?(天|个?小时|分钟?|毫?秒钟?|ms|[smh]) ?)+|20[0-9][0-9][-/年][-/月日t:0-9 ]+)[之以]?后";
/// How the names of fields that hold a wait begin.
const FIELDS: &[&str] = &[
    r"retry[_-]?(after|delay|in|at)",
    "reset",
    "available_?at",
    r"wait[_-]?(sec|ms)",
    r"cooldown[_-]?(sec|ms|until)",
    "estimated_time",
];
/// Those that say when to try again. The others hold a reset.
const ADVICE_FIELDS: &[&str] = &["retry", "wait", "estimated"];
/// The rest of such a name, up to its value.
const FIELD_END: &str = r#"[a-z0-9_-]*["']? ?[:=] ?["']?"#;

/// More figures than this are not an error message.
const MOST_HINTS: usize = 16;

/// The cue that a limit of some period was met, and the cue that the period is named at all.
const PERIODS: [(Cue, Cue); 3] =
    [(Cue::LongPeriod, Cue::NamesDays), (Cue::HourPeriod, Cue::NamesHours), (Cue::Pace, Cue::NamesMinute)];
/// Bytes before a figure in which the limit that it belongs to is sought.
const CLAUSE_REACH: usize = 120;

/// The waits that a response states, each in its most exact form. All are positive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waits {
    /// In a Retry-After header.
    pub header: Option<Millis>,
    /// When the text says to try again.
    pub advice: Option<Millis>,
    /// When the text says that the spent allowance returns.
    pub reset: Option<Millis>,
    /// The cooldown that routers append to any error, as "(reset after 2m)".
    pub cooldown: Option<Millis>,
    /// Whether the text says that the allowance returns in no time.
    pub resets_now: bool,
}

/// What a figure in the text is.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Advice,
    /// Of a limit that is known to be spent.
    SpentReset,
    /// Of a limit that may be.
    Reset,
    Cooldown,
}

#[derive(Clone, Copy)]
enum Form {
    Reset,
    Retry,
    Trailing,
    Field,
}

impl Waits {
    /// Reads the retry headers and the decoded `text`, whose wording gave `cues`.
    pub fn find(response: &Response, text: &str, cues: &Cues, now: Time) -> Waits {
        let figures = in_text(&text.to_ascii_lowercase(), cues, now);
        let advised = in_headers(response, now);
        let of =
            |kind| figures.iter().filter(move |it| it.0 == kind && it.1.ms > Millis::ZERO).map(|&(_, delay)| delay);
        // A finer figure may be the same wait before rounding. Only a header shortens one that is given in seconds.
        let refine = |chosen: Delay| {
            let in_text = figures.iter().map(|(_, delay)| delay);
            let all = advised.iter().chain(in_text.filter(|delay| chosen.grain > SECOND || delay.ms > chosen.ms));
            let same_wait = all.filter(|delay| {
                delay.ms > Millis::ZERO && (chosen.ms - delay.ms).max(delay.ms - chosen.ms) < chosen.grain
            });
            same_wait.min_by_key(|delay| (delay.grain, Reverse(delay.ms))).unwrap_or(&chosen).ms
        };
        let length = |delay: &Delay| delay.ms;
        Waits {
            header: advised.iter().copied().max_by_key(length).map(refine),
            advice: of(Kind::Advice).max_by_key(length).map(refine),
            // A wait that is too short costs one request, so of windows that may not be spent the first to reset counts.
            reset: of(Kind::SpentReset).max_by_key(length).or(of(Kind::Reset).min_by_key(length)).map(refine),
            cooldown: of(Kind::Cooldown).max_by_key(length).map(refine),
            resets_now: figures.iter().any(|&(kind, delay)| kind != Kind::Advice && delay.ms == Millis::ZERO),
        }
    }

    /// The wait until the next try, where no window is known to be spent.
    pub fn next_try(&self) -> Option<Millis> {
        self.header.or(self.advice).or(self.reset).or(self.cooldown)
    }
}

fn in_headers(response: &Response, now: Time) -> Vec<Delay> {
    let retry_headers = response.headers.into_iter().flatten().filter(|(name, _)| name.contains("retry-after"));
    let mut delays: Vec<Delay> = retry_headers
        .flat_map(|(name, header)| headers::values(header).map(move |value| (name, value)))
        .filter_map(|(name, value)| times::field(name, &value.to_ascii_lowercase(), now))
        .collect();
    if delays.is_empty() {
        delays.extend(response.retry_after.map(|ms| Delay { ms, grain: SECOND }));
    }
    delays.retain(|delay| delay.ms > Millis::ZERO);
    delays
}

/// Each figure in lower-case `text`, but for those of limits that are not spent.
fn in_text(text: &str, cues: &Cues, now: Time) -> Vec<(Kind, Delay)> {
    static FORMS: LazyLock<Vec<(Form, Regex)>> = LazyLock::new(|| {
        let leads = |leads: &[&str]| format!("({}){HEDGE}", leads.join("|"));
        [
            (Form::Reset, leads(RESET_LEADS)),
            (Form::Retry, leads(RETRY_LEADS)),
            (Form::Trailing, TRAILING.to_owned()),
            (Form::Field, format!("({}){FIELD_END}", FIELDS.join("|"))),
        ]
        .into_iter()
        .filter_map(|(form, source)| Some((form, Regex::new(&source).ok()?)))
        .collect()
    });

    let mut figures = Vec::new();
    // A search for the trailing form stops at every digit.
    for (form, regex) in FORMS.iter().filter(|(form, _)| !matches!(form, Form::Trailing) || text.contains('后')) {
        let mut clause_starts = 0;
        figures.extend(regex.find_iter(text).take(MOST_HINTS).filter_map(|found| {
            let (before, rest) = (&text[..found.start()], &text[found.end()..]);
            let clause = &text[std::mem::replace(&mut clause_starts, found.end())..found.start()];
            let countdown = || times::countdown(rest).filter(|_| found.as_str().ends_with(" in "));
            let in_prose = || times::duration(rest).or_else(countdown).or_else(|| times::moment(rest, now));
            let trailed = || times::duration(found.as_str()).or_else(|| times::moment(found.as_str(), now));
            let reset = |delay| Some((reset_after(clause, cues)?, delay));
            match form {
                Form::Reset if found.as_str() == "reset after " && before.ends_with('(') => {
                    Some((Kind::Cooldown, in_prose()?))
                }
                Form::Reset => reset(in_prose()?),
                Form::Retry => Some((Kind::Advice, in_prose()?)),
                Form::Trailing if rest.starts_with(['重', '恢', '刷']) => reset(trailed()?),
                Form::Trailing => Some((Kind::Advice, trailed()?)),
                Form::Field => {
                    let name = found.as_str().trim_end_matches(['"', '\'', ' ', ':', '=']);
                    let delay = times::field(name, rest, now)?;
                    if ADVICE_FIELDS.iter().any(|start| name.starts_with(start)) {
                        return Some((Kind::Advice, delay));
                    }
                    let stem = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
                    match Fields::around(text, found.start()).is_spent(&text[stem.len()..found.start() + name.len()]) {
                        Some(true) => Some((Kind::SpentReset, delay)),
                        Some(false) => None,
                        None => Some((Kind::Reset, delay)),
                    }
                }
            }
        }));
    }
    figures
}

/// What a reset is that follows `clause`: nothing, if that names another period than the one that was met.
fn reset_after(clause: &str, cues: &Cues) -> Option<Kind> {
    let clause = &clause[clause.ceil_char_boundary(clause.len().saturating_sub(CLAUSE_REACH))..];
    let words = text::words(clause);
    let own = Cues::find(words.rsplit('\n').next().unwrap_or_default());
    let was_met = |cues: &Cues, (met, _): &(Cue, Cue)| cues.reaches(*met, Strength::Field);
    if clause.contains("100%") || PERIODS.iter().any(|period| was_met(&own, period)) {
        return Some(Kind::SpentReset);
    }
    let mut blamed: Vec<Cue> = PERIODS.iter().filter(|period| was_met(cues, period)).map(|&(met, _)| met).collect();
    if blamed.is_empty() && cues.has(Cue::Pace) {
        blamed.push(Cue::Pace);
    }
    let mut named = PERIODS.iter().filter(|(_, name)| own.has(*name)).peekable();
    let is_aside = !blamed.is_empty() && named.peek().is_some() && !named.any(|(met, _)| blamed.contains(met));
    (!is_aside).then_some(Kind::Reset)
}
