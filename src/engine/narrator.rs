//! Decides when a terminal hears about a route: never silent for long, never chatty.

use super::Engine;
use super::agent::Caller;
use super::setback::Setback;
use crate::protocol::{Action, Id, Route};
use crate::text::{Locale, Stop};
use crate::time::{HOUR, MINUTE, Millis, Time};

/// Shorter waits pass unmentioned.
const WORTH_A_LINE: Millis = Millis::secs(5);
/// The least time between two lines of one kind.
const LINE_GAP: Millis = MINUTE;
/// How long a route is kept only to announce its recovery.
const LAST_LINE_KEPT: Millis = HOUR;

#[derive(Debug, Default)]
pub(super) struct Narrator {
    /// When a wait that no line has covered becomes worth one.
    news: Option<Time>,
    /// No line about waiting comes before this.
    quiet_until: Time,
    /// The same, for lines about giving up.
    resigned_until: Time,
    /// A wait has been announced, and its outcome has not.
    pub owes_last_line: bool,
}

impl Narrator {
    pub fn due(&self) -> Option<Time> {
        self.news.map(|at| at.max(self.quiet_until))
    }

    pub fn nobody_waits(&mut self) {
        self.news = None;
    }

    pub fn is_rested(&self, now: Time) -> bool {
        now >= self
            .resigned_until
            .max(self.quiet_until + if self.owes_last_line { LAST_LINE_KEPT } else { Millis::ZERO })
    }
}

impl Engine {
    /// A run of short waits counts as one long one. `next_try` saves an estimate, if the caller has made one.
    pub(super) fn narrate_wait(&mut self, id: Id, next_try: Option<Time>) {
        let now = self.clock.now;
        let Some((caller, route)) = self.waits.get(&id).map(|wait| (wait.caller.clone(), wait.route.clone())) else {
            return;
        };
        let state = self.route(&route);
        if !state.waits.contains(&id) || state.narrator.news.is_some_and(|at| at <= now) {
            return;
        }
        let since = self.effort(&caller).and_then(|effort| effort.since).unwrap_or(now);
        let next_try = next_try.unwrap_or_else(|| self.next_try(id));
        let worth_it = if next_try - now > WORTH_A_LINE { now } else { since + WORTH_A_LINE };
        let news = &mut self.route(&route).narrator.news;
        *news = Some(news.map_or(worth_it, |at| at.min(worth_it)));
    }

    pub(super) fn narrate(&mut self) {
        let now = self.clock.now;
        while let Some(route) = self.routes.values_mut().find(|route| route.narrator.due().is_some_and(|at| at <= now))
        {
            route.narrator =
                Narrator { news: None, quiet_until: now + LINE_GAP, owes_last_line: true, ..route.narrator };
            let (oldest, count) = (route.waits.first().copied(), route.waits.len());
            if let Some(wait) = oldest.and_then(|id| self.view(id)) {
                let voice = self.voice(Some(&wait.agent));
                self.print(&wait.route, voice.waiting(wait.cause, wait.next_try - voice.now, count));
            }
        }
    }

    pub(super) fn narrate_recovery(&mut self, route: &Route) {
        let state = self.route(route);
        if state.waits.is_empty() && std::mem::take(&mut state.narrator.owes_last_line) {
            self.print(route, self.voice(None).recovered());
        }
    }

    pub(super) fn narrate_giving_up(&mut self, caller: &Caller, setback: &Setback, stop: Stop) {
        let now = self.clock.now;
        let state = self.route(&setback.route);
        let is_last_line = state.waits.is_empty() && std::mem::take(&mut state.narrator.owes_last_line);
        if is_last_line || now >= state.narrator.resigned_until {
            state.narrator.resigned_until = now + LINE_GAP;
            let voice = self.voice(caller.agent.as_deref());
            self.print(&setback.route, voice.gave_up(setback.cause.class, stop, setback.resets.map(|at| at - now)));
        }
    }

    fn print(&mut self, route: &Route, words: String) {
        self.actions.push(Action::Print { line: format!("{}: {words}", Locale::route(route)) });
    }
}
