//! Works out from accepts and rejections alone which limits a route has, and when a request is worth sending.
//!
//! A `sweep` tries a few thousand gauges (`lineup`, `models`) on the `evidence`. Each makes a `claim` on the
//! rejections that it can explain, and a `theory` combines claims. A `forecast` draws possible providers from the
//! theories, and `judge` sends or holds by the best `plan`. Nothing carries over between sweeps but where to look
//! closest, so a late answer or a corrected token count simply changes the next one.

mod arrival;
mod ceilings;
mod claim;
mod dare;
mod echo;
mod edges;
mod evidence;
mod forecast;
mod judge;
mod lineup;
mod models;
mod plan;
mod series;
mod sweep;
mod theory;

use dare::Dares;
use echo::Echo;
use evidence::Evidence;
use forecast::Forecast;
pub use judge::Verdict;
use lineup::Focus;
use models::Present;
use models::lift::Lift;
use sweep::Sweep;

use super::api::{Learned, Usage};
use super::ledger::{Attempt, Ledger, Serial};
use super::reported::Quote;
use crate::time::{Millis, SECOND, Time};

/// The doubt of a request that was sent without a forecast.
const BLIND_DOUBT: f64 = 0.3;
/// A rejection tests the theory if its doubt was above this.
const TEST_DOUBT: f64 = 0.28;
/// A sweep is due when the news since the last one adds up to 1. An accept counts its doubt this many times over.
const NEWS_PER_DOUBT: f64 = 8.0;
const NEWS_OF_ACCEPT: f64 = 1.0 / 24.0;
/// The news in a rejection on a route that seems to reject at random, once it has done so this often.
const NEWS_OF_RANDOM_REJECTION: f64 = 0.34;
const ROUTINE: u32 = 16;
/// The shortest time from the start of one sweep to the next.
const SWEEP_GAP: Millis = Millis(20);
/// The same when nothing is new but the times at which requests left.
const SHIFT_GAP: Millis = SECOND;
/// The weight of each request that ends in the estimate of how long one stays open.
const DURATION_GAIN: f64 = 0.2;

/// What the learner learns from.
pub struct Record<'a> {
    pub ledger: &'a Ledger,
    pub quotes: &'a [Quote],
    /// Whether the rejections that the provider's counters account for are taken care of.
    pub follows_counters: bool,
    pub run_since: Option<Time>,
}

/// The part of a gate that exists only while the route throttles.
#[derive(Debug)]
pub struct Learner {
    forecast: Option<Forecast>,
    sweep: Option<Sweep>,
    focuses: Vec<Focus>,
    news: f64,
    /// The first attempt whose outcome is not yet counted in `news`.
    unread: Serial,
    swept_at: Time,
    /// A request has left later than the forecast has it.
    is_shifted: bool,
    worked_at: Time,
    /// When the forecast was made, until a rejection. For that instant it is used whatever other news has piled up.
    fresh_at: Option<Time>,
    echo: Echo,
    dares: Dares,
    lift: Lift,
    duration: f64,
}

impl Learner {
    pub fn new(now: Time) -> Learner {
        Learner {
            forecast: None,
            sweep: None,
            focuses: Vec::new(),
            news: 1.0,
            unread: 0,
            swept_at: now - SWEEP_GAP,
            is_shifted: false,
            worked_at: now - Millis(1),
            fresh_at: None,
            echo: Echo::default(),
            dares: Dares::new(now),
            lift: Lift::default(),
            duration: Present::TYPICAL.duration,
        }
    }

    pub fn sent(&mut self, now: Time, size: Usage) {
        self.dares.sent(now);
        if let Some(forecast) = &mut self.forecast {
            forecast.book(now, size);
        }
    }

    pub fn departed(&mut self) {
        self.is_shifted = true;
    }

    pub fn rejected(&mut self, now: Time, sent: Time, doubt: Option<f64>) {
        self.echo.record(now - sent);
        self.lift.rejected(sent);
        self.fresh_at = None;
        if doubt.is_none_or(|doubt| doubt > TEST_DOUBT) {
            self.dares.tested(sent);
        }
        let is_routine = self.is_limitless() && self.forecast.iter().any(|last| last.evidence().rejections >= ROUTINE);
        self.news += if is_routine { NEWS_OF_RANDOM_REJECTION } else { 1.0 };
    }

    /// An accept that had only been presumed is news once more.
    pub fn accepted(&mut self, serial: Serial, doubt: Option<f64>) {
        if serial < self.unread {
            self.news += NEWS_PER_DOUBT * doubt.unwrap_or(BLIND_DOUBT);
        }
    }

    pub fn finished(&mut self, duration: Millis, expected: Usage, actual: Usage) {
        self.duration += DURATION_GAIN * (duration.max(SECOND / 10).as_f64() - self.duration);
        self.news += (actual.total() - expected.total()).abs() / actual.total().max(1.0);
    }

    /// Asks for a fresh look at the ledger.
    pub fn reconsider(&mut self) {
        self.news += 1.0;
    }

    /// Does at most one slice of a sweep in each millisecond, and tells when there is more to do.
    pub fn study(&mut self, now: Time, record: &Record) -> Option<Time> {
        self.read_outcomes(now, record.ledger);
        if self.is_shifted && now >= self.swept_at + SHIFT_GAP {
            self.reconsider();
        }
        if self.sweep.is_none() && self.news >= 1.0 && now >= self.swept_at + SWEEP_GAP && now > self.worked_at {
            self.sweep = Some(self.fresh_sweep(now, record));
            (self.news, self.is_shifted, self.swept_at) = (0.0, false, now);
        }
        if self.sweep.is_some() && now > self.worked_at {
            self.worked_at = now;
            if let Some(sweep) = self.sweep.take_if(|sweep| sweep.advance(&self.focuses)) {
                let (forecast, focuses) = sweep.conclude(record.ledger, &mut self.lift);
                (self.forecast, self.focuses, self.fresh_at) = (Some(forecast), focuses, Some(now));
            }
        }
        let next_sweep = (self.news >= 1.0).then(|| (self.swept_at + SWEEP_GAP).max(now + Millis(1)));
        self.sweep.as_ref().map(|_| now + Millis(1)).or(next_sweep)
    }

    fn fresh_sweep(&self, now: Time, record: &Record) -> Sweep {
        Sweep::new(Evidence::gather(now, record, &self.echo, self.lift.forgotten_until()), record.ledger.next_serial())
    }

    pub fn describe(&self) -> impl Iterator<Item = Learned> {
        self.forecast.iter().flat_map(Forecast::leading).copied()
    }

    fn is_limitless(&self) -> bool {
        self.forecast.as_ref().is_some_and(Forecast::is_limitless)
    }

    /// Counts the accepts, heard or presumed, that have come in since the last call.
    fn read_outcomes(&mut self, now: Time, ledger: &Ledger) {
        self.unread = self.unread.max(ledger.first_serial());
        let is_read = |attempt: &&Attempt| self.echo.presumed_at(attempt) <= Some(now);
        for attempt in ledger.from(self.unread).take_while(is_read) {
            self.unread += 1;
            if attempt.outcome.takes_room() {
                self.news += NEWS_OF_ACCEPT + NEWS_PER_DOUBT * attempt.doubt.unwrap_or(BLIND_DOUBT);
                self.dares.accepted();
            }
        }
    }
}
