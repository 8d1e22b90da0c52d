//! What one step has been through, and the terms on which it may wait.

use super::chain::Chain;
use super::context::{Cause, Context};
use super::thinking::Thinking;
use crate::backoff::Backoff;
use crate::config::Config;
use crate::gate::{ModelKey, Ticket};
use crate::protocol::{Failure, HostRetry, Id, Purpose, Route, WaitKind};
use crate::scheduler::Terms;
use crate::signals::{Class, Symptom};
use crate::text::{Patience, Stop};
use crate::time::{MINUTE, Millis, SECOND, Time};

/// When a step has waited or is about to wait this long, other plugins get their turn.
pub const OTHERS_TURN: Millis = MINUTE;
/// The host drops a title after a minute.
const LONGEST_TITLE_HOLD: Millis = Millis::secs(45);
/// Where doubled waits stop growing, unless `maxDelayMs` says otherwise.
const LONGEST_GUESS: Millis = Millis::minutes(5);
/// The gate probes as if tries were free. Counted ones are spread out, so that ten retries or eight follow-ups
/// outlast an outage of several minutes.
const COUNTED_RETRIES: Backoff = Backoff::doubling(Millis(500), LONGEST_GUESS);
const COUNTED_FOLLOW_UPS: Backoff = Backoff::doubling(Millis::secs(2), LONGEST_GUESS);

/// Attempts that may be paid for are few, so they are spread over some minutes.
const BILLED_RETRIES: Backoff = Backoff::doubling(Millis(500), MINUTE);

/// The latest throttle or outage of a step.
#[derive(Clone, Debug)]
pub struct Miss {
    pub route: Route,
    pub class: Class,
    pub symptom: Option<Symptom>,
    pub failure: Failure,
    /// How often this route has refused the step.
    pub misses: u32,
    pub is_long: bool,
    pub is_billed: bool,
    pub is_blamed: bool,
    /// The end of the wait that it stated, and of the one that the gate believes.
    pub stated_end: Option<Time>,
    pub believed_end: Option<Time>,
}

/// The step's own say in when it next tries.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    pub not_before: Time,
    /// Whether it then goes, whatever the gate expects.
    pub is_exact: bool,
}

/// A place in the scheduler's queue.
#[derive(Clone, Debug)]
pub struct Wait {
    pub id: Id,
    pub kind: WaitKind,
    pub route: Route,
    pub began: Time,
    pub is_urgent: bool,
}

/// The struggle to get one step or one compaction answered. It starts afresh after each answer.
#[derive(Debug, Default)]
pub struct RetryState {
    pub purpose: Purpose,
    pub host: HostRetry,
    pub size_hint: Option<f64>,
    /// The first miss or hold, which is its place in the queue.
    pub began: Option<Time>,
    /// When a person last renewed its patience.
    pub renewed: Option<Time>,
    /// The first outage since the provider last spoke.
    pub outage_began: Option<Time>,
    /// The latest failure, if it is ours to recover from.
    pub cause: Option<(Route, Cause)>,
    pub miss: Option<Miss>,
    pub pause: Option<(Route, Pause)>,
    /// Its misses on any route, and the outages among them.
    pub failures: u32,
    pub outages: u32,
    /// Retries that count against the cap, and whether the latest is one.
    pub retries: u32,
    pub is_counted: bool,
    /// Retries made before a long wait, and those left to the host.
    pub quick_tries: u32,
    pub host_retries: u32,
    pub follow_ups: u32,
    /// Failed attempts that may have been paid for.
    pub cut_answers: u32,
    pub others_have_had_turn: bool,
    pub thinking: Thinking,
    pub chain: Option<Chain>,
}

impl RetryState {
    pub fn miss_on(&self, route: &Route) -> Option<&Miss> {
        self.miss.as_ref().filter(|miss| miss.route == *route)
    }

    /// When patience ends, and which one, supposing that it starts at `start` if it has not yet.
    pub fn patience(&self, start: Time, config: &Config) -> (Time, Patience) {
        let ends = |began: Option<Time>, length| began.max(self.renewed).unwrap_or(start) + length;
        let overall = (ends(self.began, config.patience), Patience::Overall(config.patience));
        let outage = (ends(self.outage_began, config.outage_patience), Patience::Outage(config.outage_patience));
        if self.outage_began.is_some() && outage.0 < overall.0 { outage } else { overall }
    }

    /// Why patience does not allow another wait, if it does not.
    pub fn impatience(&self, now: Time, config: &Config) -> Option<Stop> {
        let (ends, patience) = self.patience(now, config);
        if self.miss.as_ref().is_some_and(|miss| miss.believed_end > Some(ends.max(now))) {
            return Some(Stop::ResetTooLate(patience));
        }
        (now + config.floor >= ends).then_some(Stop::Patience(patience))
    }

    /// How long the latest stated wait has yet to run.
    pub fn resets_in(&self, now: Time) -> Option<Millis> {
        self.miss.as_ref()?.stated_end.filter(|&end| end > now).map(|end| end - now)
    }

    /// The best guess of when a wait will end.
    pub fn next_try(&self, wait: &Wait, cx: &Context) -> Time {
        let (config, ticket) = (&cx.shared.config, self.ticket(wait, cx));
        let terms = self.terms(wait, config);
        let expected = cx.shared.scheduler.estimate(cx.now, &wait.route, ticket, terms);
        expected.min(self.patience(wait.began, config).0).max(cx.now)
    }

    /// The same for a retry that has yet to join the line.
    pub fn next_retry(&self, route: &Route, cx: &Context) -> Time {
        let (id, kind, route) = (Id(u64::MAX), WaitKind::Retry, route.clone());
        self.next_try(&Wait { id, kind, route, began: cx.now, is_urgent: false }, cx)
    }

    /// What a follow-up inherits. Budgets are for one step, but patience and the bill run on.
    pub fn next_turn(self, cx: &mut Context) -> RetryState {
        let pause = self.miss.as_ref().map(|it| (it.route.clone(), self.pause_after(it, WaitKind::FollowUp, cx)));
        RetryState {
            pause,
            follow_ups: self.follow_ups.saturating_add(1),
            retries: 0,
            is_counted: false,
            host_retries: 0,
            thinking: Thinking::default(),
            chain: None,
            ..self
        }
    }

    pub fn ticket(&self, wait: &Wait, cx: &Context) -> Ticket {
        Ticket {
            id: wait.id,
            model: ModelKey::of(&wait.route),
            agent: cx.agent.key,
            since: self.began.unwrap_or(wait.began),
            queued: wait.began,
            misses: self.miss_on(&wait.route).map_or(0, |miss| miss.misses),
            size_hint: self.size_hint,
        }
    }

    pub fn terms(&self, wait: &Wait, config: &Config) -> Terms {
        let pause = self.pause.as_ref().filter(|(route, _)| *route == wait.route).map(|&(_, pause)| pause);
        let not_before = pause.filter(|_| !wait.is_urgent).map_or(Time::PAST, |pause| pause.not_before);
        let (patience_ends, _) = self.patience(wait.began, config);
        let is_in_place = wait.kind != WaitKind::FollowUp;
        let is_refused = self.miss_on(&wait.route).is_some();

        let insists_at = match self.purpose {
            _ if wait.is_urgent || pause.is_some_and(|pause| pause.is_exact) => not_before,
            _ if is_refused => Time::NEVER,
            Purpose::Step | Purpose::Compaction => patience_ends,
            Purpose::Title => wait.began + LONGEST_TITLE_HOLD,
            Purpose::SideCompaction | Purpose::Other => wait.began,
        };
        let longest = config.max_delay.filter(|_| is_in_place).map_or(Time::NEVER, |most| wait.began + most);
        // The spare second keeps a plugin that retries every failure from spinning.
        let mut deadline = patience_ends.max(if is_refused { wait.began } else { not_before.max(wait.began) } + SECOND);
        if self.purpose == Purpose::Step && is_in_place && !self.others_have_had_turn {
            deadline = deadline.min(self.began.unwrap_or(wait.began) + OTHERS_TURN);
        }
        Terms { not_before, insists_at: insists_at.min(longest), deadline, is_urgent: wait.is_urgent }
    }

    /// The pause that the config and the budgets ask for after a miss. The rest of the timing is the gate's.
    pub fn pause_after(&self, miss: &Miss, kind: WaitKind, cx: &mut Context) -> Pause {
        let (now, config) = (cx.now, &cx.shared.config);
        let (earlier, counted) = match kind {
            WaitKind::FollowUp => (self.follow_ups, Some(COUNTED_FOLLOW_UPS)),
            _ => (self.retries, config.max_retries.map(|_| COUNTED_RETRIES)),
        };
        let is_window = miss.is_long || miss.class == Class::UsageWindow;
        let by_the_user = config
            .initial_delay
            .filter(|_| !is_window)
            .map(|first| Backoff::doubling(first.max(Millis(1)), config.max_delay.unwrap_or(LONGEST_GUESS.max(first))));
        let guess = match (miss.believed_end, by_the_user, counted) {
            (None, Some(backoff), _) => backoff.jittered(earlier, config.jitter, &mut cx.shared.rng),
            (None, None, counted) => counted.map_or(Millis::ZERO, |it| it.after(earlier)).max(self.outage_pause(miss)),
            _ => Millis::ZERO,
        };
        // Each check by a follow-up would add a message to the conversation, so it makes none.
        let kept_wait = match kind {
            _ if by_the_user.is_some() => miss.stated_end,
            WaitKind::FollowUp => miss.believed_end,
            _ => None,
        };
        let longest = config.max_delay.filter(|_| kind != WaitKind::FollowUp).unwrap_or(Millis::MAX);
        let not_before = (now + guess.max(config.floor).min(longest)).max(kept_wait.unwrap_or(now));
        Pause { not_before, is_exact: by_the_user.is_some() }
    }

    /// The others' successes end the gate's backoff, so a request that alone fails needs one of its own. It spans the
    /// host's, so that none is blamed sooner than the host would have given up.
    fn outage_pause(&self, miss: &Miss) -> Millis {
        match miss.symptom {
            Some(_) if miss.is_billed => BILLED_RETRIES.after(self.cut_answers.saturating_sub(1)),
            Some(symptom) if !symptom.may_be_limit() => self.host.wait(self.outages - 1).min(Symptom::UNREACHABLE_GAP),
            _ => Millis::ZERO,
        }
    }
}
