//! Turns the history into trials that the models can be tested on.

use super::arrival::{self, Arrival, Role, Shuffle};
use super::latency::RejectionLatency;
use super::series::{Measure, Moment, Rejections, Series, Trial};
use crate::gate::history::{self, JITTER};
use crate::gate::history::{History, Quote};
use crate::time::{Millis, Time};

/// How many of the latest rejections are fitted. A [`Rejections`] has a bit for each.
const MOST_REJECTIONS: usize = 80;
/// A flood of rejections says little more than its last few, and must not crowd out the older ones. It is a row of
/// them with no pause as long as this.
const MOST_FROM_FLOOD: usize = 20;
const FLOOD_PAUSE: f64 = 1000.0;
/// Rejections this close to the history's horizon are left out, because the load that caused them is forgotten.
const WARM_UP: Millis = Millis::minutes(10);
/// Accepted requests are sampled: the latest ones, those just before each rejection, and a spread of the rest.
const LATEST_ACCEPTS: usize = 48;
const ACCEPTS_BEFORE_REJECTION: usize = 3;
const SPREAD_ACCEPTS: usize = 48;
/// How many of the accepts before the first rejection count against random rejection, which may have just set in.
const EARLY_ACCEPTS: usize = 80;
/// A forecast goes on booking in its series, and mostly no more than this.
const LATER_BOOKINGS: usize = 32;

/// A snapshot of the route's recent history.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The instant that moments count from.
    pub origin: Time,
    /// One for each measure that can be told from the others, requests first. Where the trip to the provider may vary
    /// widely, the common ones come again with that much slack.
    pub series: Vec<Series>,
    pub rejections: u32,
    /// The rejections whose stated wait seems to have been worked out.
    pub timed: Rejections,
    /// Accepted requests over the time of those rejections.
    pub accepts: u32,
    /// When the current run of rejections began, which may be before the history does.
    pub run_since: Option<Moment>,
    pub quotes: Vec<Quote>,
}

impl Evidence {
    /// Reads the history.
    pub fn gather(now: Time, history: &History, latency: &RejectionLatency, forgotten_until: Time) -> Evidence {
        let slack = latency.slack().as_f64();
        let mut arrivals = arrival::reorder(&arrival::departures(now, history, latency), slack);
        let horizon = match arrivals.first() {
            Some(oldest) if history.is_full() => oldest.at / 2.0,
            _ => (WARM_UP - history::MEMORY).as_f64(),
        };
        let (rejections, accepts) = choose_trials(&mut arrivals, horizon.max((forgotten_until - now).as_f64()));
        let is_distinct = |measure: &Measure| match measure {
            Measure::Requests | Measure::Attempts => true,
            Measure::Tokens | Measure::AttemptedTokens => arrivals.iter().any(|arrival| arrival.size.total() > 0.0),
            Measure::FreshTokens => arrivals.iter().any(|arrival| arrival.size.cached > 0.0),
        };
        let measures = Measure::ALL.into_iter().filter(is_distinct);
        let ends: Vec<_> = history.ends().iter().map(|&end| (end - now).as_f64()).collect();
        let mut series: Vec<_> = measures.clone().map(|measure| count(&arrivals, &ends, measure, slack)).collect();
        if let Some(slack) = latency.wide_slack().map(|slack| slack.as_f64()) {
            let arrivals = arrival::reorder(&arrivals, slack);
            let common = measures.filter(|measure| !measure.counts_rejections());
            series.extend(common.map(|measure| count(&arrivals, &ends, measure, slack)));
        }
        Evidence {
            origin: now,
            series,
            rejections,
            timed: if history.notes.waits_are_constant { 0 } else { timed(&arrivals) },
            accepts,
            run_since: history.notes.run_since.map(|since| (since - now).as_f64()),
            quotes: history.notes.quotes.clone(),
        }
    }

    pub fn moment(&self, time: Time) -> Moment {
        (time - self.origin).as_f64()
    }

    pub fn time(&self, moment: Moment) -> Time {
        self.origin + Millis::from_f64(moment.ceil())
    }

    /// Every rejection in the fit.
    pub fn all_rejections(&self) -> Rejections {
        (1 << self.rejections) - 1
    }
}

/// Demotes all but a bounded sample of the outcomes. Returns the counts of rejections and accepts.
fn choose_trials(arrivals: &mut [Arrival], horizon: Moment) -> (u32, u32) {
    let stride = arrivals.len().div_ceil(SPREAD_ACCEPTS).max(1);
    let (mut rejections, mut accepts, mut accepts_at_rejection, mut overflowed) = (0, 0, 0, false);
    let (mut flood, mut later_at) = (0, Moment::MAX);
    for arrival in arrivals.iter_mut().rev() {
        let flows_on = arrival.role != Role::Accept && later_at - arrival.at < FLOOD_PAUSE;
        (flood, later_at) = (if flows_on { flood + usize::from(!arrival.takes_room) } else { 0 }, arrival.at);
        let is_trial = match arrival.role {
            Role::Load | Role::Skipped => false,
            Role::Accept => {
                accepts += 1;
                accepts <= LATEST_ACCEPTS.max(accepts_at_rejection + ACCEPTS_BEFORE_REJECTION) || accepts % stride == 0
            }
            Role::Rejection(_) if rejections == MOST_REJECTIONS || arrival.at < horizon => {
                overflowed = true;
                false
            }
            Role::Rejection(_) if flood > MOST_FROM_FLOOD => false,
            Role::Rejection(_) => {
                (rejections, accepts_at_rejection) = (rejections + 1, accepts);
                true
            }
        };
        if !is_trial {
            arrival.role = if arrival.role == Role::Accept { Role::Skipped } else { Role::Load };
        }
    }
    let early = if overflowed { 0 } else { EARLY_ACCEPTS };
    (rejections as u32, accepts.min(accepts_at_rejection + early) as u32)
}

/// The rejections that state a wait.
fn timed(arrivals: &[Arrival]) -> Rejections {
    let waits = arrivals.iter().filter_map(|arrival| match arrival.role {
        Role::Rejection(closed_for) => Some(closed_for),
        _ => None,
    });
    waits.enumerate().filter(|&(_, wait)| wait > 0.0).fold(0, |all, (index, _)| all | 1 << index)
}

/// Books the arrivals in a series. A rejection with a stated wait is tried at the end of that wait, where it says
/// the most, unless something was booked or accepted before then.
fn count(arrivals: &[Arrival], ends: &[Moment], measure: Measure, slack: f64) -> Series {
    let mut series = Series::new(measure, slack, arrivals.len() + LATER_BOOKINGS);
    let (mut next_bit, mut slip): (Rejections, f64) = (1, 0.0);
    let (mut shuffle, mut skipped) = (Shuffle::default(), 0);
    for (index, arrival) in arrivals.iter().enumerate() {
        let cost = measure.cost(arrival.size);
        slip = slip.max(arrival.slip);
        let mut trial = Trial {
            at: arrival.at,
            position: series.len(),
            cost,
            rejection: 0,
            slip,
            own_slip: arrival.slip,
            skipped,
            open: 0.0,
            overtaken_by: f64::from(arrival.overtakers) * cost,
            order_likelihood: shuffle.order_likelihood(arrival),
        };
        if let Role::Rejection(closed_for) = arrival.role {
            let next = arrivals[index + 1..].iter().find(|later| later.takes_room || later.role.is_trial());
            trial.at = (arrival.left + closed_for).max(arrival.at).min(next.map_or(f64::INFINITY, |next| next.at));
            (trial.rejection, next_bit) = (next_bit, next_bit << 1);
        }
        skipped = if arrival.role.is_trial() { 0 } else { skipped + u32::from(arrival.role == Role::Skipped) };
        if arrival.role.is_trial() {
            if measure == Measure::Requests {
                // An accept gets the least load that it may have met, a rejection the most.
                let seen_at = arrival.left + if trial.was_accepted() { series.slack.max(JITTER.as_f64()) } else { 0.0 };
                trial.open = trial.position.saturating_sub(ends.partition_point(|&end| end <= seen_at)) as f64;
            }
            series.trials.push(trial);
        }
        if arrival.takes_room || measure.counts_rejections() {
            series.book(arrival.at, cost);
        }
    }
    series
}
