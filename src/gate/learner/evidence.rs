//! Turns the ledger into trials that the models can be tested on.

use super::Record;
use super::series::{Measure, Moment, Rejections, Series, Trial};
use crate::gate::api::Usage;
use crate::gate::ledger::{self, Attempt, Outcome};
use crate::gate::reported::Quote;
use crate::time::{MINUTE, Millis, Time};

/// How many of the latest rejections are studied. A [`Rejections`] has a bit for each.
const MOST_REJECTIONS: usize = 48;
/// Rejections this close to the ledger's horizon are left out, because the load that caused them is forgotten.
const WARM_UP: Millis = 5 * MINUTE;
/// Accepted requests are sampled: the latest ones, those just before each rejection, and a spread of the rest.
const LATEST_ACCEPTS: usize = 48;
const ACCEPTS_BEFORE_REJECTION: usize = 3;
const SPREAD_ACCEPTS: usize = 48;
/// How many of the accepts before the first rejection count against random rejection, which may have just set in.
const EARLY_ACCEPTS: usize = 40;

/// An attempt at its likely place in the order of arrival.
#[derive(Clone, Copy)]
struct Arrival {
    at: Moment,
    size: Usage,
    open: f64,
    takes_room: bool,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It adds load, and proves nothing.
    Load,
    Accept,
    /// A rejection, with the time for which the route stayed closed.
    Rejection(f64),
}

/// A snapshot of the route's recent history.
#[derive(Debug)]
pub struct Evidence {
    /// The instant that moments count from.
    pub origin: Time,
    /// One for each measure that can be told from the others, requests first.
    pub series: Vec<Series>,
    pub rejections: u32,
    /// Accepted requests over the time of those rejections.
    pub accepts: u32,
    /// When the current run of rejections began, which may be before the ledger does.
    pub run_since: Option<Moment>,
    pub quotes: Vec<Quote>,
}

impl Evidence {
    /// Reads the ledger. A request that has met no rejection for `quiet` is taken as accepted.
    pub fn gather(now: Time, record: &Record, quiet: Millis, slack: f64) -> Evidence {
        let mut arrivals = arrivals(now, record, quiet, slack);
        let horizon = match arrivals.first() {
            Some(oldest) if record.ledger.is_full() => oldest.at / 2.0,
            _ => (WARM_UP - ledger::MEMORY) as f64,
        };
        let (rejections, accepts) = choose_trials(&mut arrivals, horizon);
        let is_distinct = |measure: &Measure| match measure {
            Measure::Requests | Measure::Attempts => true,
            Measure::Tokens | Measure::AttemptedTokens => arrivals.iter().any(|arrival| arrival.size.total() > 0.0),
            Measure::FreshTokens => arrivals.iter().any(|arrival| arrival.size.cached > 0.0),
        };
        Evidence {
            origin: now,
            series: Measure::ALL
                .into_iter()
                .filter(is_distinct)
                .map(|measure| count(&arrivals, measure, slack))
                .collect(),
            rejections,
            accepts,
            run_since: record.run_since.map(|since| (since - now) as f64),
            quotes: record.quotes.to_vec(),
        }
    }

    pub fn moment(&self, time: Time) -> Moment {
        (time - self.origin) as f64
    }

    pub fn time(&self, moment: Moment) -> Time {
        self.origin + moment.ceil() as Millis
    }

    /// Every rejection under study.
    pub fn all_rejections(&self) -> Rejections {
        (1 << self.rejections) - 1
    }
}

/// Puts the attempts in order. A rejection that an accept followed within `slack` may have arrived after it, and is
/// moved there. Several moved to one place count as one: a limiter would explain their order no better than chance.
fn arrivals(now: Time, record: &Record, quiet: Millis, slack: f64) -> Vec<Arrival> {
    let mut arrivals: Vec<Arrival> = Vec::with_capacity(record.ledger.attempts().len());
    let mut waiting: Vec<(Moment, Arrival)> = Vec::new();
    let mut flushed = 0;
    for attempt in record.ledger.attempts() {
        let Some(arrival) = read(attempt, now, quiet, record.follows_counters) else { continue };
        let settled = waiting[flushed..].iter().take_while(|(sent, _)| arrival.at - sent > slack).count();
        waiting[flushed..][..settled].iter().for_each(|&(sent, rejected)| place(&mut arrivals, sent, rejected));
        flushed += settled;
        if arrival.takes_room {
            waiting[flushed..].iter_mut().for_each(|(_, rejected)| rejected.open += 1.0);
            arrivals.push(arrival);
        } else {
            waiting.push((arrival.at, arrival));
        }
    }
    waiting[flushed..].iter().for_each(|&(sent, rejected)| place(&mut arrivals, sent, rejected));
    arrivals
}

/// Appends a rejection, no earlier than the arrival before it.
fn place(arrivals: &mut Vec<Arrival>, sent: Moment, mut rejected: Arrival) {
    if let Some(previous) = arrivals.last_mut().filter(|previous| previous.at >= sent) {
        rejected.at = previous.at;
        if let Role::Rejection(closed_for) = &mut rejected.role {
            *closed_for = (*closed_for - (previous.at - sent)).max(0.0);
            if matches!(previous.role, Role::Rejection(_)) {
                rejected.role = Role::Load;
            }
        }
        if !previous.takes_room && previous.role == Role::Load {
            rejected.role = Role::Load;
        }
    }
    arrivals.push(rejected);
}

fn read(attempt: &Attempt, now: Time, quiet: Millis, follows_counters: bool) -> Option<Arrival> {
    let role = match attempt.outcome {
        Outcome::Void => return None,
        Outcome::Accepted => Role::Accept,
        Outcome::Pending if now - attempt.at >= quiet => Role::Accept,
        Outcome::Rejected { closed_for, reported } if !(reported && follows_counters) => {
            Role::Rejection(closed_for as f64)
        }
        Outcome::Pending | Outcome::Unknown | Outcome::Rejected { .. } => Role::Load,
    };
    // Each outcome gets the benefit of the doubt: an accept the least load that it may have met, a rejection the most.
    let open = attempt.open.saturating_sub(if role == Role::Accept { attempt.closing } else { 0 }).into();
    Some(Arrival {
        at: (attempt.at - now) as f64,
        size: attempt.size,
        open,
        takes_room: attempt.outcome.takes_room(),
        role,
    })
}

/// Demotes to mere load all but a bounded sample of the outcomes. Returns the counts of rejections and accepts.
fn choose_trials(arrivals: &mut [Arrival], horizon: Moment) -> (u32, u32) {
    let stride = arrivals.len().div_ceil(SPREAD_ACCEPTS).max(1);
    let (mut rejections, mut accepts, mut accepts_at_rejection, mut overflowed) = (0, 0, 0, false);
    for arrival in arrivals.iter_mut().rev() {
        let is_trial = match arrival.role {
            Role::Load => false,
            Role::Accept => {
                accepts += 1;
                accepts <= LATEST_ACCEPTS.max(accepts_at_rejection + ACCEPTS_BEFORE_REJECTION) || accepts % stride == 0
            }
            Role::Rejection(_) if rejections == MOST_REJECTIONS || arrival.at < horizon => {
                overflowed = true;
                false
            }
            Role::Rejection(_) => {
                (rejections, accepts_at_rejection) = (rejections + 1, accepts);
                true
            }
        };
        if !is_trial {
            arrival.role = Role::Load;
        }
    }
    let early = if overflowed { 0 } else { EARLY_ACCEPTS };
    (rejections as u32, accepts.min(accepts_at_rejection + early) as u32)
}

/// Books the arrivals by one measure. A rejection with a stated wait is tried at the end of that wait, where it says
/// the most, unless something was booked or accepted before then.
fn count(arrivals: &[Arrival], measure: Measure, slack: f64) -> Series {
    let mut series = Series::new(measure, slack);
    let mut next_bit: Rejections = 1;
    for (index, arrival) in arrivals.iter().enumerate() {
        let cost = measure.cost(arrival.size);
        let mut trial = Trial { at: arrival.at, position: series.len(), cost, rejection: 0, open: arrival.open };
        if let Role::Rejection(closed_for) = arrival.role {
            let next = arrivals[index + 1..].iter().find(|later| later.takes_room || later.role != Role::Load);
            trial.at = (trial.at + closed_for).min(next.map_or(f64::INFINITY, |next| next.at));
            (trial.rejection, next_bit) = (next_bit, next_bit << 1);
        }
        if arrival.role != Role::Load {
            series.trials.push(trial);
        }
        if arrival.takes_room || measure.counts_rejections() {
            series.book(arrival.at, cost);
        }
    }
    series
}
