//! Finds the wait that a provider states.

use std::sync::LazyLock;

use regex::Regex;

use super::Response;
use super::times::{self, Delay};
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
/// Chinese puts "later" after the duration.
const TRAILING: &str = r"([0-9][0-9.]* ?(天|个?小时|分钟?|毫?秒钟?|ms|[smh]) ?)+[之以]?后";
/// How the names of fields that hold a wait begin.
const FIELDS: &[&str] =
    &[r"retry[_-]?(after|delay|in|at)", "reset", "available_?at", r"wait[_-]?(sec|ms)", r"cooldown[_-]?(sec|ms|until)"];
/// The rest of such a name, up to its value.
const FIELD_END: &str = r#"[a-z_-]*["']? ?[:=] ?["']?"#;

/// More figures than this are not an error message.
const MOST_HINTS: usize = 16;

/// A stated wait.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    /// Never negative.
    pub ms: Millis,
    /// Whether the provider called it a reset, and not just a time to retry.
    pub is_reset: bool,
}

#[derive(Clone, Copy)]
enum Form {
    Reset,
    Retry,
    Trailing,
    Field,
}

/// The wait in the retry headers or the decoded `text`.
pub fn stated(response: &Response, text: &str, now: Time) -> Option<Wait> {
    let mut hints = in_text(&text.to_ascii_lowercase(), now);
    let headers = response.headers.into_iter().flatten().filter(|(name, _)| name.contains("retry-after"));
    let mut advised: Vec<Delay> =
        headers.filter_map(|(name, value)| times::field(name, &value.to_ascii_lowercase(), now)).collect();
    if advised.is_empty() {
        advised.extend(response.retry_after.map(|ms| Delay { ms, grain: SECOND }));
    }
    hints.extend(advised.into_iter().map(|delay| (delay, false)));
    hints.retain(|(delay, _)| delay.ms >= 0);

    // The longest figure is the one to obey, but a finer one may be the same wait before rounding.
    let delays = hints.iter().map(|&(delay, _)| delay);
    let longest = delays.clone().max_by_key(|delay| delay.ms)?;
    let same_wait = delays.filter(|delay| longest.ms - delay.ms < longest.grain && (delay.ms > 0 || longest.ms == 0));
    let finest = same_wait.min_by_key(|delay| (delay.grain, -delay.ms))?;
    Some(Wait { ms: finest.ms, is_reset: hints.iter().any(|&(_, is_reset)| is_reset) })
}

/// Each figure in lower-case `text`, and whether it is a reset.
fn in_text(text: &str, now: Time) -> Vec<(Delay, bool)> {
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

    let mut hints = Vec::new();
    for (form, regex) in FORMS.iter() {
        hints.extend(regex.find_iter(text).take(MOST_HINTS).filter_map(|found| {
            let rest = &text[found.end()..];
            let countdown = || times::countdown(rest).filter(|_| found.as_str().ends_with(" in "));
            let in_prose = || times::duration(rest).or_else(countdown).or_else(|| times::moment(rest, now));
            match form {
                // Routers append their own cooldown to any error, as "(reset after 2m)".
                Form::Reset => Some((in_prose()?, !text[..found.start()].ends_with('('))),
                Form::Retry => Some((in_prose()?, false)),
                Form::Trailing => Some((times::duration(found.as_str())?, rest.starts_with(['重', '恢', '刷']))),
                Form::Field => {
                    let name = found.as_str().trim_end_matches(['"', '\'', ' ', ':', '=']);
                    Some((times::field(name, rest, now)?, !name.starts_with("retry") && !name.starts_with("wait")))
                }
            }
        }));
    }
    hints
}
