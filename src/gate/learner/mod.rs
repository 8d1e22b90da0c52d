//! Works out from accepts and rejections alone which limits an account has, and when a request is worth sending.
//! `docs/gate-design.md` explains the method.

mod ceiling;
mod closure;
mod evidence;
mod forecast;
mod hypothesis;
mod latency;
mod models;
mod plan;
mod refit;
mod series;
#[cfg(test)]
mod tests;
mod timeline;
mod tuning;

use evidence::Evidence;
use forecast::{Booking, DRAWS, Forecast, spread};
use latency::Latency;
use plan::Outlook;
use refit::Refit;
pub use tuning::Tuning;

use super::constraint::{Constraint, Flight, Opening, Query};
use super::history::{History, JITTER, Outcome, Serial};
use super::observation::{ModelKey, Scope, Seen};
use super::{LINGER, breaker::LONGEST_GAP, learned::Learned};
use crate::time::{MINUTE, Millis, Time};

/// It wakes at a rejection, and sleeps when nothing has been rejected or held for a while.
#[derive(Default)]
pub struct Learner {
    tuning: Tuning,
    woke: Time,
    sleeps_at: Time,
    /// When a doubtful request was last rejected, and how many probes have gone in all, and since then.
    tested_at: Time,
    probes: (usize, f64),
    latency: Latency,
    forecast: Option<Forecast>,
    refit: Refit,
    /// While a refit is on: what its forecast must yet book.
    pending: Option<Vec<Booking>>,
    /// A refit is due when this reaches 1.
    news: f64,
    /// The first attempt whose outcome is not yet counted in `news`.
    unread: Serial,
    revision: u32,
    worked_at: Time,
    /// For the instant at which it is made, a forecast is used whatever accepts have piled up.
    fresh_at: Option<Time>,
}

impl Constraint for Learner {
    fn observe(&mut self, now: Time, flight: &Flight, seen: &Seen, history: &mut History) {
        let Flight { ticket, size, left, p_reject, .. } = *flight;
        match (seen, history.outcome_mut(flight.serial).copied()) {
            (Seen::Refused(_), Some(Outcome::Rejected { closed_for, .. } | Outcome::ShutOut { closed_for })) => {
                if now > self.sleeps_at {
                    *self = Learner { woke: now, ..Learner::new(self.tuning) };
                }
                if p_reject.is_none_or(|p_reject| p_reject >= self.tuning.doubtful) {
                    (self.tested_at, self.probes.1) = (left, 0.0);
                }
                self.latency.record(now - left, &self.tuning);
                (self.news, self.fresh_at, self.sleeps_at) = (1.0, None, self.sleeps_at.max(now + closed_for + LINGER));
            }
            (Seen::Refused(_) | Seen::Withdrawn, _) => self.news = 1.0,
            (Seen::Sent { .. }, _) => self.book((now, ticket.model, size, 0)),
            (Seen::Departed, _) => self.news += (now - flight.sent).as_f64() / JITTER.as_f64(),
            // It ends a closure.
            (Seen::Accepted(_), _) => self.news += f64::from(ticket.misses > 0 && now - ticket.since > MINUTE),
            (Seen::Ended(usage), _) => {
                self.book((now, ticket.model, usage.unwrap_or(size), 1));
                self.news += usage.map_or(0.0, |usage| (1.0 - size.total() / usage.total()).abs());
            }
        }
    }

    fn allows(&self, query @ &Query { now, so_far, .. }: &Query) -> Opening {
        let usable = self.forecast.as_ref().filter(|_| so_far.earliest < so_far.latest);
        let Some(forecast) = usable else { return Opening::ANY_TIME };
        if query.of_account.count > 1.0 {
            return Opening::from(after(now, forecast.outlook(now, query, &self.tuning).median()));
        }
        Opening::from(self.plan(forecast, so_far.earliest, query).2)
    }

    fn decide(&mut self, query @ &Query { now, so_far, ticket, history, .. }: &Query) -> Opening {
        let is_unconcerned = self.forecast.is_none() && history.notes(ticket.model).run_since.is_none();
        if so_far.earliest > now || now > self.sleeps_at || is_unconcerned {
            return Opening::ANY_TIME;
        }
        let is_stale = self.pending.is_some() || (self.news >= 1.0 && self.fresh_at != Some(now));
        let usable =
            self.forecast.as_ref().filter(|it| !is_stale || it.is_limitless(ticket.model) || so_far.latest <= now);
        let Some(forecast) = usable else { return Opening::from(now + Millis(1)) };
        let (outlook, planned, goes_at) = self.plan(forecast, now, query);
        let earliest = goes_at.max(self.answers_worth_waiting_for(query, &outlook).unwrap_or(now));
        let mut p_reject = outlook.mean(|prospect| f64::from(prospect.wait > 0.0));
        if planned > now {
            (self.sleeps_at, p_reject) = (self.sleeps_at.max(now + LINGER), p_reject.max(self.tuning.doubtful));
            self.probes = if earliest > now { self.probes } else { (self.probes.0 + 1, self.probes.1 + 1.0) };
        }
        Opening { p_reject: Some(p_reject), ..Opening::from(earliest) }
    }

    fn describe(&self, _: Time, model: ModelKey) -> Vec<Learned> {
        let leading = self.forecast.iter().flat_map(|forecast| &forecast.leading);
        leading.filter(|(scope, _)| scope.covers(model)).map(|&(_, learned)| learned).collect()
    }

    /// Does at most one slice of a refit in each millisecond.
    fn work(&mut self, now: Time, history: &History) -> Option<Time> {
        if now > self.sleeps_at || std::mem::replace(&mut self.revision, history.revision) != history.revision {
            (self.forecast, self.pending, self.news, self.refit) = (None, None, 1.0, Refit::default());
            (now <= self.sleeps_at).then_some(())?;
        }
        // An accept, heard or presumed, is news as far as it was in doubt.
        self.unread = self.unread.max(history.first_serial());
        let (Tuning { doubtful, accepts, .. }, quiet) = (self.tuning, self.latency.quiet);
        for it in history.from(self.unread).take_while(|it| it.outcome != Outcome::Pending || now - it.at >= quiet) {
            let news = 2.0 * (it.p_reject.unwrap_or(doubtful) / doubtful + 1.0 / accepts as f64);
            (self.unread, self.news) = (self.unread + 1, self.news + f64::from(it.outcome.takes_room()) * news);
        }
        let is_due = std::mem::replace(&mut self.worked_at, now) < now;
        if is_due && self.pending.is_none() && self.news >= 1.0 {
            self.refit.restart(Evidence::gather(now, history, &self.latency, &self.tuning), &self.tuning);
            (self.pending, self.news) = (Some(Vec::new()), 0.0);
        } else if let Some(unbooked) = self.pending.take_if(|_| is_due && !self.refit.advance(&self.tuning)) {
            let forecast = self.forecast.insert(self.refit.forecast(&self.tuning));
            unbooked.into_iter().for_each(|booking| forecast.book(booking));
            self.fresh_at = Some(now);
        }
        (self.pending.is_some() || self.news >= 1.0).then_some(now + Millis(1))
    }
}

impl Learner {
    pub fn new(tuning: Tuning) -> Learner {
        Learner { tuning, sleeps_at: Time::PAST, ..Learner::default() }
    }

    fn book(&mut self, booking: Booking) {
        self.forecast.iter_mut().for_each(|forecast| forecast.book(booking));
        self.pending.iter_mut().for_each(|unbooked| unbooked.push(booking));
    }

    /// The outlook from `now`, when its best schedule of tries begins, and when the request goes. A limit that is
    /// always obeyed is never disproved, so now and then one goes early, as a probe.
    fn plan(&self, forecast: &Forecast, now: Time, query: &Query) -> (Outlook, Time, Time) {
        let mut tried = query.history.of(Scope::Model(query.ticket.model)).attempts();
        let (tuning, tried_at) = (&self.tuning, tried.next_back().map_or(now, |last| last.at));
        let outlook = forecast.outlook(now, query, tuning);
        let planned = after(now, outlook.best_wait()).min(tried_at + LONGEST_GAP).max(now);
        // A ban makes probes dear. Random rejection spoils them, and a limit believed in beside it is often imagined.
        let dearness = outlook.mean(|prospect| prospect.price);
        let gap = (self.tested_at - self.woke).scale(tuning.probe_gap_per_age).min(LONGEST_GAP).as_f64();
        let gap = gap.max(tuning.shortest_probe_gap) * dearness * (1.0 - forecast.random_share).powi(3);
        let (due, began) = (after(self.tested_at, gap), tried_at.max(query.ticket.queued));
        if planned <= due.max(now) {
            return (outlook, planned, planned);
        }
        // It goes late in the hold as first planned, since a wait for a free slot recedes. At the start it would meet
        // any limit that the last request filled. Each one that passes makes the next bolder.
        let first_planned = forecast.outlook(began, query, tuning).median().max(JITTER.as_f64());
        let latest = tuning.probe_point * (planned - began).as_f64().min(first_planned);
        let at = due.max(after(began, latest * (1.0 - spread(self.probes.0, 0) / 2.0) * libm::pow(0.5, self.probes.1)));
        (outlook, planned, if at <= after(began, latest) { at } else { planned })
    }

    /// When the next unanswered request will be taken as accepted, if too much rides on their answers to go before.
    fn answers_worth_waiting_for(&self, query: &Query, outlook: &Outlook) -> Option<Time> {
        let (Latency { quiet, slow, .. }, Tuning { doubtful, most_at_stake, .. }) = (&self.latency, self.tuning);
        let unanswered = query.traffic().after(query.now - *quiet).filter(|it| it.outcome == Outcome::Pending);
        let at_stake: f64 = unanswered.clone().map(|it| it.p_reject.unwrap_or(doubtful).max(1.0 / DRAWS as f64)).sum();
        let waste = outlook.mean(|prospect| prospect.urgency * (slow.as_f64() - prospect.wait).max(0.0));
        let is_too_much = at_stake * outlook.mean(|prospect| prospect.price) >= most_at_stake + waste;
        unanswered.map(|attempt| attempt.at + *quiet).min().filter(|_| is_too_much)
    }
}

fn after(time: Time, wait: f64) -> Time {
    time + Millis::from_f64(wait.ceil())
}
