//! Works out from accepts and rejections alone which limits a route has, and when a request is worth sending.
//!
//! A `refit` tries a few thousand candidates (`grid`, `models`) on the `evidence`. Each offers an `explanation` of the
//! rejections that it can account for, and a `hypothesis` combines explanations. A `forecast` draws possible providers
//! from the hypotheses, and `judge` sends or holds by the best `plan`. Nothing carries over between refits but where to
//! look closest, so a late answer or a corrected token count simply changes the next one.

mod arrival;
mod ceilings;
mod edges;
mod evidence;
mod explanation;
mod forecast;
mod grid;
mod hypothesis;
mod judge;
mod latency;
mod learning;
mod models;
mod plan;
mod probe;
mod refit;
mod series;

use evidence::Evidence;
use forecast::Forecast;
use grid::Focus;
use latency::RejectionLatency;
pub use learning::Learning;
use models::Present;
use models::change_point::ChangePoint;
use probe::Probes;
use refit::Refit;

use super::history::{Attempt, History, Serial};
use super::learned::Learned;
use super::observation::Usage;
use crate::time::{Millis, SECOND, Time};

/// The rejection probability of a request that was sent without a forecast.
const BLIND_P_REJECT: f64 = 0.3;
/// A rejection tests the hypothesis if its rejection probability was above this.
const TEST_P_REJECT: f64 = 0.28;
/// A refit is due when the news since the last one adds up to 1. An accept counts its rejection probability this many
/// times over.
const NEWS_PER_P_REJECT: f64 = 8.0;
const NEWS_OF_ACCEPT: f64 = 1.0 / 24.0;
/// The news in a rejection on a route that seems to reject at random, once it has done so this often.
const NEWS_OF_RANDOM_REJECTION: f64 = 0.34;
const ROUTINE: u32 = 16;
/// The shortest time from the start of one refit to the next.
const REFIT_GAP: Millis = Millis(20);
/// The same when nothing is new but the times at which requests left.
const SHIFT_GAP: Millis = SECOND;
/// The weight of each request that ends in the estimate of how long one stays open.
const DURATION_GAIN: f64 = 0.2;
/// A request counts as at most this many times that estimate, since the machine may have slept through it.
const LONGEST_RATIO: f64 = 8.0;

/// The part of a gate that exists only while the route throttles.
#[derive(Debug)]
struct Learner {
    forecast: Option<Forecast>,
    refit: Option<Refit>,
    focuses: Vec<Focus>,
    news: f64,
    /// The first attempt whose outcome is not yet counted in `news`.
    unread: Serial,
    refitted_at: Time,
    /// A request has left later than the forecast has it.
    is_shifted: bool,
    worked_at: Time,
    /// When the forecast was made, until a rejection. For that instant it is used whatever other news has piled up.
    fresh_at: Option<Time>,
    latency: RejectionLatency,
    probes: Probes,
    change_point: ChangePoint,
    duration: f64,
}

impl Learner {
    pub fn new(now: Time) -> Learner {
        Learner {
            forecast: None,
            refit: None,
            focuses: Vec::new(),
            news: 1.0,
            unread: 0,
            refitted_at: now - REFIT_GAP,
            is_shifted: false,
            worked_at: now - Millis(1),
            fresh_at: None,
            latency: RejectionLatency::default(),
            probes: Probes::new(now),
            change_point: ChangePoint::default(),
            duration: Present::TYPICAL.duration,
        }
    }

    pub fn sent(&mut self, now: Time, size: Usage) {
        self.probes.sent(now);
        if let Some(forecast) = &mut self.forecast {
            forecast.book(now, size);
        }
    }

    pub fn departed(&mut self) {
        self.is_shifted = true;
    }

    pub fn rejected(&mut self, now: Time, sent: Time, p_reject: Option<f64>) {
        self.latency.record(now - sent);
        self.change_point.rejected(sent);
        self.fresh_at = None;
        if p_reject.is_none_or(|p_reject| p_reject > TEST_P_REJECT) {
            self.probes.tested(sent);
        }
        let is_routine = self.is_limitless() && self.forecast.iter().any(|last| last.evidence().rejections >= ROUTINE);
        self.news += if is_routine { NEWS_OF_RANDOM_REJECTION } else { 1.0 };
    }

    /// An accept that had only been presumed is news once more.
    pub fn accepted(&mut self, serial: Serial, p_reject: Option<f64>) {
        if serial < self.unread {
            self.news += NEWS_PER_P_REJECT * p_reject.unwrap_or(BLIND_P_REJECT);
        }
    }

    pub fn finished(&mut self, duration: Millis, expected: Usage, actual: Usage) {
        self.duration +=
            DURATION_GAIN * (duration.max(SECOND / 10).as_f64().min(LONGEST_RATIO * self.duration) - self.duration);
        self.news += (actual.total() - expected.total()).abs() / actual.total().max(1.0);
    }

    /// Asks for a fresh look at the history.
    pub fn reconsider(&mut self) {
        self.news += 1.0;
    }

    /// The same, and trusts no forecast until then.
    pub fn start_afresh(&mut self) {
        (self.forecast, self.refit, self.news) = (None, None, 1.0);
    }

    /// Does at most one slice of a refit in each millisecond, and tells when there is more to do.
    pub fn refit(&mut self, now: Time, history: &History) -> Option<Time> {
        self.read_outcomes(now, history);
        if self.is_shifted && now >= self.refitted_at + SHIFT_GAP {
            self.reconsider();
        }
        if self.refit.is_none() && self.news >= 1.0 && now >= self.refitted_at + REFIT_GAP && now > self.worked_at {
            self.refit = Some(self.fresh_refit(now, history));
            (self.news, self.is_shifted, self.refitted_at) = (0.0, false, now);
        }
        if self.refit.is_some() && now > self.worked_at {
            self.worked_at = now;
            if let Some(refit) = self.refit.take_if(|refit| refit.advance(&self.focuses)) {
                let (forecast, focuses) = refit.conclude(history, &mut self.change_point);
                (self.forecast, self.focuses, self.fresh_at) = (Some(forecast), focuses, Some(now));
            }
        }
        let next_refit = (self.news >= 1.0).then(|| (self.refitted_at + REFIT_GAP).max(now + Millis(1)));
        self.refit.as_ref().map(|_| now + Millis(1)).or(next_refit)
    }

    fn fresh_refit(&self, now: Time, history: &History) -> Refit {
        Refit::new(
            Evidence::gather(now, history, &self.latency, self.change_point.forgotten_until()),
            history.next_serial(),
        )
    }

    pub fn describe(&self) -> impl Iterator<Item = Learned> {
        self.forecast.iter().flat_map(Forecast::leading).copied()
    }

    fn is_limitless(&self) -> bool {
        self.forecast.as_ref().is_some_and(Forecast::is_limitless)
    }

    /// Counts the accepts, heard or presumed, that have come in since the last call.
    fn read_outcomes(&mut self, now: Time, history: &History) {
        self.unread = self.unread.max(history.first_serial());
        let is_read = |attempt: &&Attempt| self.latency.presumed_at(attempt) <= Some(now);
        for attempt in history.from(self.unread).take_while(is_read) {
            self.unread += 1;
            if attempt.outcome.takes_room() {
                self.news += NEWS_OF_ACCEPT + NEWS_PER_P_REJECT * attempt.p_reject.unwrap_or(BLIND_P_REJECT);
                self.probes.accepted();
            }
        }
    }
}
