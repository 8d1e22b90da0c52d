//! Works out from accepts and rejections alone which limits a route has, and when a request is worth sending.
//!
//! A `sweep` tries a few thousand gauges (`lineup`, `models`) on the `evidence`. Each makes a `claim` on the
//! rejections that it can explain, and a `theory` combines claims. A `forecast` draws possible providers from the
//! theories, and `plan` picks the time to try. Nothing carries over between sweeps but where to look closest, so a late
//! answer or a corrected token count simply changes the next one.

mod arrival;
mod ceilings;
mod claim;
mod dare;
mod echo;
mod edges;
mod evidence;
mod forecast;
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
use lineup::Focus;
use models::Present;
use models::lift::Lift;
use plan::Outlook;
use sweep::Sweep;

use super::api::{Learned, Usage};
use super::closure::LONGEST_GAP;
use super::demand::Demand;
use super::ledger::{Attempt, Ledger, Serial};
use super::reported::Quote;
use crate::time::{Millis, SECOND, Time};

/// Unanswered requests may add up to this much doubt before the next one waits for news.
const MOST_AT_STAKE: f64 = 0.2;
/// They may add up to more where waiting for an answer would be costly: this much for each unit of that cost.
const STAKE_PER_WASTE: f64 = 1.6;
/// However sure the forecast, no more than this many go unanswered, or half of the open requests if that is more.
const MOST_UNANSWERED: usize = 24;
/// The doubt of a request that was sent without a forecast.
const BLIND_DOUBT: f64 = 0.3;
/// The least doubt of any request: a limit may exist that has not been met yet.
const LEAST_DOUBT: f64 = 0.01;
/// A rejection tests the theory if its doubt was above this.
const TEST_DOUBT: f64 = 0.28;
/// A sweep is due when the news since the last one adds up to 1. An accept counts its doubt this many times over.
const NEWS_PER_DOUBT: f64 = 8.0;
const NEWS_OF_ACCEPT: f64 = 1.0 / 24.0;
/// The news in a rejection on a route that seems to reject at random, once it has done so this often.
const NEWS_OF_RANDOM_REJECTION: f64 = 0.34;
const ROUTINE: u32 = 16;
/// With at most this many agents, an estimate looks ahead to the end of the sweep in progress.
const PREVIEWED_AGENTS: usize = 8;
/// The shortest time from the start of one sweep to the next.
const SWEEP_GAP: Millis = 20;
/// The same when nothing is new but the times at which requests left.
const SHIFT_GAP: Millis = SECOND;
/// Whatever the odds, an outage is tried again within this share of its age, or this long while it is young.
const OUTAGE_GAP_PER_AGE: f64 = 0.35;
const YOUNG_OUTAGE_GAP: Millis = 22 * SECOND;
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

/// What to do with the request at the head of the queue.
#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    Send {
        doubt: Option<f64>,
    },
    /// Judge again at this time, or when a request ends.
    Hold(Option<Time>),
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
            worked_at: now - 1,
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
        self.duration += DURATION_GAIN * (duration.max(SECOND / 10) as f64 - self.duration);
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
        let next_sweep = (self.news >= 1.0).then(|| (self.swept_at + SWEEP_GAP).max(now + 1));
        self.sweep.as_ref().map(|_| now + 1).or(next_sweep)
    }

    /// Whether to send the first of `waiting` requests now.
    pub fn judge(&mut self, now: Time, ledger: &Ledger, demand: &Demand, waiting: usize) -> Verdict {
        let is_stale = self.sweep.is_some() || (self.news >= 1.0 && self.fresh_at != Some(now));
        if is_stale && !self.is_limitless() {
            return Verdict::Hold(Some(now + SWEEP_GAP));
        }
        let Some(forecast) = &self.forecast else { return Verdict::Send { doubt: None } };
        let outlook = self.outlook(forecast, now, ledger, demand, waiting);
        if let Some(until) = self.awaits_answers(now, ledger, &outlook) {
            return Verdict::Hold(Some(until));
        }
        let (doubt, wait) = (outlook.doubt(), planned_wait(forecast, now, ledger, outlook, &mut self.dares));
        if wait > 0.0 { Verdict::Hold(Some(now + wait.ceil() as Millis)) } else { Verdict::Send { doubt: Some(doubt) } }
    }

    /// The chance that a limit stands in the way of a request sent now.
    pub fn doubt(&self, now: Time, ledger: &Ledger, demand: &Demand) -> f64 {
        let doubt = |forecast| self.outlook(forecast, now, ledger, demand, 1).doubt();
        self.forecast.as_ref().map_or(BLIND_DOUBT, doubt)
    }

    /// Whether `demand` almost surely fits now.
    pub fn has_room(&self, now: Time, ledger: &Ledger, demand: &Demand) -> bool {
        self.sweep.is_none() && self.doubt(now, ledger, demand) <= LEAST_DOUBT
    }

    /// When the last of the requests in `demand` will probably go, if the learner is first asked at `from`.
    pub fn estimate(&self, now: Time, from: Time, record: &Record, demand: &Demand, waiting: usize) -> Time {
        let (ledger, preview) = (record.ledger, self.preview(now, record, waiting));
        let Some(forecast) = preview.as_ref().or(self.forecast.as_ref()) else { return from };
        if demand.count > 1.0 {
            return from.max(now + self.outlook(forecast, now, ledger, demand, waiting).median().ceil() as Millis);
        }
        let outlook = self.outlook(forecast, from, ledger, demand, waiting);
        from + planned_wait(forecast, from, ledger, outlook, &mut self.dares.clone()).ceil() as Millis
    }

    /// What the latest news will lead to. A retry's countdown is logged just after its rejection, when the
    /// standing forecast knows nothing of it. This takes a few milliseconds, so it is done only for a few agents.
    fn preview(&self, now: Time, record: &Record, waiting: usize) -> Option<Forecast> {
        if waiting + record.ledger.open() as usize > PREVIEWED_AGENTS || self.is_limitless() {
            return None;
        }
        let mut sweep = if self.news >= 1.0 { self.fresh_sweep(now, record) } else { self.sweep.clone()? };
        while !sweep.advance(&self.focuses) {}
        Some(sweep.conclude(record.ledger, &mut self.lift.clone()).0)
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

    fn outlook(&self, forecast: &Forecast, now: Time, ledger: &Ledger, demand: &Demand, waiting: usize) -> Outlook {
        let open = f64::from(ledger.open());
        let (now, agents) = (forecast.evidence().moment(now), open + waiting.max(1) as f64);
        forecast.outlook(&Present { now, open, agents, duration: self.duration }, demand)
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

    /// When the next unanswered request will be taken as accepted, if it is worth waiting for its answer.
    fn awaits_answers(&self, now: Time, ledger: &Ledger, outlook: &Outlook) -> Option<Time> {
        let unanswered = ledger.after(now - self.echo.longest_quiet()).filter_map(|attempt| {
            let presumed_at = self.echo.presumed_at(attempt).filter(|&at| at > now)?;
            Some((presumed_at, attempt.doubt.unwrap_or(BLIND_DOUBT).max(LEAST_DOUBT)))
        });
        let is_flood = unanswered.clone().count() >= MOST_UNANSWERED.max(ledger.open() as usize / 2);
        let (news_at, at_stake) = unanswered.reduce(|(first, sum), (at, doubt)| (first.min(at), sum + doubt))?;
        let affordable = MOST_AT_STAKE + STAKE_PER_WASTE * outlook.waste(self.echo.usual_trip());
        (is_flood || at_stake * outlook.price() >= affordable).then_some(news_at)
    }
}

/// The best wait, unless a dare falls due in it or the route would go untried for more than the longest gap.
fn planned_wait(forecast: &Forecast, now: Time, ledger: &Ledger, outlook: Outlook, dares: &mut Dares) -> f64 {
    let tried_at = ledger.attempts().back().map_or(now, |last| last.at);
    let in_outage = forecast.leading().iter().find_map(|learned| match *learned {
        Learned::Outage { since } => Some((OUTAGE_GAP_PER_AGE * (tried_at - since) as f64) as Millis),
        _ => None,
    });
    let longest = in_outage.map_or(LONGEST_GAP, |gap| gap.clamp(YOUNG_OUTAGE_GAP, LONGEST_GAP));
    let planned = outlook.best_wait().min((tried_at + longest - now).max(0) as f64);
    if planned > 0.0 { dares.shorten(now, outlook, planned) } else { 0.0 }
}
