//! Turns the forecast into a decision on the request at the head of the queue, or an estimate for one behind it.

use super::dare::Dares;
use super::forecast::Forecast;
use super::models::Present;
use super::plan::Outlook;
use super::{BLIND_DOUBT, Learner, Record, SWEEP_GAP};
use crate::gate::api::Learned;
use crate::gate::closure::LONGEST_GAP;
use crate::gate::demand::Demand;
use crate::gate::ledger::Ledger;
use crate::time::{Millis, Time};

/// Unanswered requests may add up to this much doubt before the next one waits for news.
const MOST_AT_STAKE: f64 = 0.2;
/// They may add up to more where waiting for an answer would be costly: this much for each unit of that cost.
const STAKE_PER_WASTE: f64 = 1.6;
/// However sure the forecast, no more than this many go unanswered, or half of the open requests if that is more.
const MOST_UNANSWERED: usize = 24;
/// The least doubt of any request: a limit may exist that has not been met yet.
const LEAST_DOUBT: f64 = 0.01;
/// With at most this many agents, an estimate finishes the sweep that is due or in progress.
const PREVIEWED_AGENTS: usize = 8;
/// Whatever the odds, an outage is tried again within this share of its age, or this long while it is young.
const OUTAGE_GAP_PER_AGE: f64 = 0.35;
const YOUNG_OUTAGE_GAP: Millis = Millis::secs(22);

/// What to do with the request at the head of the queue.
#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    Send {
        doubt: Option<f64>,
    },
    /// Judge again at this time, or when a request ends.
    Hold(Option<Time>),
}

impl Learner {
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
        if wait > 0.0 {
            Verdict::Hold(Some(now + Millis::from_f64(wait.ceil())))
        } else {
            Verdict::Send { doubt: Some(doubt) }
        }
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
            let wait = self.outlook(forecast, now, ledger, demand, waiting).median();
            return from.max(now + Millis::from_f64(wait.ceil()));
        }
        let outlook = self.outlook(forecast, from, ledger, demand, waiting);
        from + Millis::from_f64(planned_wait(forecast, from, ledger, outlook, &mut self.dares.clone()).ceil())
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

    fn outlook(&self, forecast: &Forecast, now: Time, ledger: &Ledger, demand: &Demand, waiting: usize) -> Outlook {
        let open = f64::from(ledger.open());
        let (now, agents) = (forecast.evidence().moment(now), open + waiting.max(1) as f64);
        forecast.outlook(&Present { now, open, agents, duration: self.duration }, demand)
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
        Learned::Outage { since } => Some((tried_at - since).scale(OUTAGE_GAP_PER_AGE)),
        _ => None,
    });
    let longest = in_outage.map_or(LONGEST_GAP, |gap| gap.clamp(YOUNG_OUTAGE_GAP, LONGEST_GAP));
    let planned = outlook.best_wait().min((tried_at + longest - now).max(Millis::ZERO).as_f64());
    if planned > 0.0 { dares.shorten(now, outlook, planned, forecast.random_share()) } else { 0.0 }
}
