//! Turns the forecast into a decision on the request at the head of the queue, or an estimate for one behind it.

use super::forecast::Forecast;
use super::models::Present;
use super::plan::Outlook;
use super::probe::Probes;
use super::{BLIND_P_REJECT, Learner, REFIT_GAP};
use crate::gate::breaker::LONGEST_GAP;
use crate::gate::constraint::{Opening, Query};
use crate::gate::demand::Demand;
use crate::gate::history::History;
use crate::gate::learned::Learned;
use crate::time::{Millis, Time};

/// The rejection probabilities of unanswered requests may add up to this before the next one waits for news.
const MOST_AT_STAKE: f64 = 0.2;
/// They may add up to more where waiting for an answer would be costly: this much for each unit of that cost.
const STAKE_PER_WASTE: f64 = 1.6;
/// However sure the forecast, no more than this many go unanswered, or half of the open requests if that is more.
const MOST_UNANSWERED: usize = 24;
/// The least rejection probability of any request: a limit may exist that has not been met yet.
const LEAST_P_REJECT: f64 = 0.01;
/// With at most this many agents, an estimate finishes the refit that is due or in progress.
const PREVIEWED_AGENTS: usize = 8;
/// Whatever the odds, an outage is tried again within this share of its age, or this long while it is young.
const OUTAGE_GAP_PER_AGE: f64 = 0.35;
const YOUNG_OUTAGE_GAP: Millis = Millis::secs(22);

impl Learner {
    /// When the request at the head of the queue is next worth sending, or judging again.
    pub fn judge(&mut self, &Query { now, history, ref demand, waiting, so_far, .. }: &Query) -> Opening {
        let send = |p_reject| Opening { p_reject: Some(p_reject), ..Opening::ANY_TIME };
        if so_far.latest <= now {
            let p_reject = |forecast| self.outlook(forecast, now, history, demand, 1).p_reject();
            return send(self.forecast.as_ref().map_or(BLIND_P_REJECT, p_reject));
        }
        let is_stale = self.refit.is_some() || (self.news >= 1.0 && self.fresh_at != Some(now));
        if is_stale && !self.is_limitless() {
            return Opening::from(now + REFIT_GAP);
        }
        let Some(forecast) = &self.forecast else { return Opening::ANY_TIME };
        let outlook = self.outlook(forecast, now, history, demand, waiting);
        if let Some(until) = self.awaits_answers(now, history, &outlook) {
            return Opening::from(until);
        }
        let (p_reject, wait) = (outlook.p_reject(), planned_wait(forecast, now, history, outlook, &mut self.probes));
        if wait > 0.0 { Opening::from(now + Millis::from_f64(wait.ceil())) } else { send(p_reject) }
    }

    /// When the last of the requests in the demand will probably go.
    pub fn estimate(&self, &Query { now, history, ref demand, waiting, so_far, .. }: &Query) -> Time {
        let (from, preview) = (so_far.earliest, self.preview(now, history, waiting));
        let Some(forecast) = preview.as_ref().or(self.forecast.as_ref()) else { return from };
        if demand.count > 1.0 {
            let wait = self.outlook(forecast, now, history, demand, waiting).median();
            return from.max(now + Millis::from_f64(wait.ceil()));
        }
        let outlook = self.outlook(forecast, from, history, demand, waiting);
        from + Millis::from_f64(planned_wait(forecast, from, history, outlook, &mut self.probes.clone()).ceil())
    }

    /// What the latest news will lead to. A retry's countdown is logged just after its rejection, when the
    /// standing forecast knows nothing of it. This takes a few milliseconds, so it is done only for a few agents.
    fn preview(&self, now: Time, history: &History, waiting: usize) -> Option<Forecast> {
        if waiting + history.open() as usize > PREVIEWED_AGENTS || self.is_limitless() {
            return None;
        }
        let mut refit = if self.news >= 1.0 { self.fresh_refit(now, history) } else { self.refit.clone()? };
        while !refit.advance(&self.focuses) {}
        Some(refit.conclude(history, &mut self.change_point.clone()).0)
    }

    fn outlook(&self, forecast: &Forecast, now: Time, history: &History, demand: &Demand, waiting: usize) -> Outlook {
        let open = f64::from(history.open());
        let (now, agents) = (forecast.evidence().moment(now), open + waiting.max(1) as f64);
        forecast.outlook(&Present { now, open, agents, duration: self.duration }, demand)
    }

    /// When the next unanswered request will be taken as accepted, if it is worth waiting for its answer.
    fn awaits_answers(&self, now: Time, history: &History, outlook: &Outlook) -> Option<Time> {
        let unanswered = history.after(now - self.latency.longest_quiet()).filter_map(|attempt| {
            let presumed_at = self.latency.presumed_at(attempt).filter(|&at| at > now)?;
            Some((presumed_at, attempt.p_reject.unwrap_or(BLIND_P_REJECT).max(LEAST_P_REJECT)))
        });
        let is_flood = unanswered.clone().count() >= MOST_UNANSWERED.max(history.open() as usize / 2);
        let (news_at, at_stake) = unanswered.reduce(|(first, sum), (at, p_reject)| (first.min(at), sum + p_reject))?;
        let affordable = MOST_AT_STAKE + STAKE_PER_WASTE * outlook.waste(self.latency.usual_trip());
        (is_flood || at_stake * outlook.price() >= affordable).then_some(news_at)
    }
}

/// The best wait, unless a probe falls due in it or the route would go untried for more than the longest gap.
fn planned_wait(forecast: &Forecast, now: Time, history: &History, outlook: Outlook, probes: &mut Probes) -> f64 {
    let tried_at = history.attempts().back().map_or(now, |last| last.at);
    let in_outage = forecast.leading().iter().find_map(|learned| match *learned {
        Learned::Outage { since } => Some((tried_at - since).scale(OUTAGE_GAP_PER_AGE)),
        _ => None,
    });
    let longest = in_outage.map_or(LONGEST_GAP, |gap| gap.clamp(YOUNG_OUTAGE_GAP, LONGEST_GAP));
    let planned = outlook.best_wait().min((tried_at + longest - now).max(Millis::ZERO).as_f64());
    if planned > 0.0 { probes.shorten(now, outlook, planned, forecast.random_share()) } else { 0.0 }
}
