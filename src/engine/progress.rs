//! The progress log. A terminal hears about each route: never silent for long, never chatty.

use std::collections::BTreeMap;

use super::jobs::{Job, Jobs};
use crate::protocol::{Action, Route, WaitView};
use crate::recovery::{Cause, Notice};
use crate::text::Locale;
use crate::time::{HOUR, MINUTE, Millis, Time};

/// Shorter waits pass unmentioned.
const WORTH_A_LINE: Millis = Millis::secs(5);
/// The least time between two lines of one kind.
const LINE_GAP: Millis = MINUTE;
/// How long a route that is no longer in use is kept, to announce its recovery.
const KEPT_FOR: Millis = HOUR;

/// What has happened since activation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub ridden_out: u64,
    pub waited: Millis,
    pub repairs: u64,
    pub follow_ups: u64,
    pub given_up: u64,
}

#[derive(Debug, Default)]
struct RouteLog {
    /// The latest throttle or outage and its time, until a request sent after it is answered.
    cause: Option<(Cause, Time)>,
    /// When a wait that no line has covered becomes worth one.
    news: Option<Time>,
    /// No line about waiting comes before this.
    quiet_until: Time,
    /// The same, for lines about giving up.
    resigned_until: Time,
    /// A wait has been announced, and its outcome has not.
    owes_last_line: bool,
}

impl RouteLog {
    fn due(&self) -> Option<Time> {
        self.news.map(|at| at.max(self.quiet_until))
    }
}

#[derive(Debug, Default)]
pub struct Progress {
    pub totals: Totals,
    routes: BTreeMap<Route, RouteLog>,
}

impl Progress {
    pub fn count(&self) -> usize {
        self.routes.len()
    }

    /// When a line is next due.
    pub fn due(&self) -> Option<Time> {
        self.routes.values().filter_map(RouteLog::due).min()
    }

    /// Why the route last refused, unless it has opened since.
    pub fn cause(&self, route: &Route) -> Option<&Cause> {
        self.routes.get(route)?.cause.as_ref().map(|(cause, _)| cause)
    }

    /// A job's wait. One that is held has the cause of the refusal that it is held behind.
    pub fn view(&self, jobs: &mut Jobs, job: &Job) -> Option<WaitView> {
        let view = jobs.view(job)?;
        Some(match self.cause(&view.route).filter(|_| view.cause.is_none()) {
            Some(&Cause { class, symptom, ref message }) => {
                WaitView { cause: Some(class), symptom, message: Some(message.clone()), ..view }
            }
            None => view,
        })
    }

    /// Takes in what the recoveries have to say, and prints the lines that are due.
    pub fn update(&mut self, jobs: &mut Jobs) {
        let now = jobs.clock.now;
        for notice in std::mem::take(&mut jobs.shared.notices) {
            let line = self.hear(notice, jobs);
            jobs.shared.actions.extend(line);
        }
        while let Some((route, log)) = self.routes.iter_mut().find(|(_, log)| log.due().is_some_and(|at| at <= now)) {
            log.news = None;
            let waits: Vec<_> = jobs.waits_on(route).cloned().collect();
            let Some(oldest) = waits.first() else { continue };
            (log.quiet_until, log.owes_last_line) = (now + LINE_GAP, true);
            let locale = jobs.clock.locale(jobs.agents.language(oldest.agent()));
            let line = self.view(jobs, oldest).map(|view| print(&view.route, &locale.waiting(&view, waits.len())));
            jobs.shared.actions.extend(line);
        }
        self.routes.retain(|route, log| {
            log.cause.take_if(|_| jobs.shared.scheduler.gate(route).is_none());
            log.cause.is_some() || log.news.is_some() || now < log.quiet_until.max(log.resigned_until) + KEPT_FOR
        });
    }

    fn hear(&mut self, notice: Notice, jobs: &Jobs) -> Option<Action> {
        let (now, totals) = (jobs.clock.now, &mut self.totals);
        let nobody_waits = |route| jobs.waits_on(route).next().is_none();
        match notice {
            Notice::Refused { route, cause } => self.routes.entry(route).or_default().cause = Some((cause, now)),
            // A run of short waits counts as one long one.
            Notice::Waits { route, since, next_try } => {
                let worth_it = if next_try - now > WORTH_A_LINE { now } else { since + WORTH_A_LINE };
                let news = &mut self.routes.entry(route).or_default().news;
                *news = Some(news.map_or(worth_it, |at| at.min(worth_it)));
            }
            Notice::Waited { ref route, length } => {
                totals.waited += length;
                self.routes.get_mut(route)?.news.take_if(|_| nobody_waits(route));
            }
            Notice::Answered { ref route, sent, failures, is_repaired } => {
                totals.ridden_out += u64::from(failures);
                totals.repairs += u64::from(is_repaired);
                let log = self.routes.get_mut(route)?;
                log.cause.take_if(|(_, at)| sent > *at || (sent == *at && failures > 0));
                if log.owes_last_line && nobody_waits(route) {
                    log.owes_last_line = false;
                    return Some(print(route, &jobs.clock.locale(jobs.agents.language(None)).recovered()));
                }
            }
            Notice::FollowedUp => {
                tracing::info!("following up a turn that a throttle or an outage ended");
                totals.follow_ups += 1;
            }
            Notice::GaveUp { ref route, ref words } => {
                totals.given_up += 1;
                let log = self.routes.entry(route.clone()).or_default();
                if (nobody_waits(route) && std::mem::take(&mut log.owes_last_line)) || now >= log.resigned_until {
                    log.resigned_until = now + LINE_GAP;
                    return Some(print(route, words));
                }
            }
        }
        None
    }
}

fn print(route: &Route, words: &str) -> Action {
    Action::Print { line: format!("{}: {words}", Locale::route(route)) }
}
