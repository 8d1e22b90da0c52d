//! Picks the attempts that limiters are tested on.

use super::timeline::{Arrival, Timeline};
use super::{Tuning, latency::Latency};
use crate::gate::history::{Attempt, History, MEMORY, Outcome, Quote};
use crate::gate::observation::Scope;
use crate::gate::{LINGER, breaker::SLOWEST_REJECTION};
use crate::time::{Millis, Time};

/// Milliseconds from the instant at which the evidence was gathered; negative in the past.
pub type Moment = f64;
/// A set of the latest rejections, one bit for each.
pub type Rejections = u64;

#[derive(Default)]
pub struct Evidence {
    pub origin: Time,
    /// One for each scope in which a limit may lie.
    pub timelines: Vec<Timeline>,
    pub rejections: Rejections,
    /// Those whose stated wait seems to have been worked out, since it differs from the next.
    pub timed: Rejections,
    /// Each refusing model's part of them, and its accepts over that time.
    pub by_model: Vec<(Rejections, f64)>,
    pub quotes: Vec<Quote>,
}

impl Evidence {
    pub fn gather(now: Time, history: &History, latency: &Latency, tuning: &Tuning) -> Evidence {
        let mut attempts =
            Vec::from_iter(history.of(Scope::Account).attempts().filter(|it| it.outcome != Outcome::Void));
        attempts.sort_by_key(|attempt| attempt.at);
        // The load that the oldest rejections met is forgotten.
        let horizon = attempts.first().filter(|_| history.is_full()).map_or(MEMORY - LINGER, |it| (now - it.at) / 2);
        // An accept after an attempt that may yet be rejected may have met less load than it seems.
        let settled = attempts.partition_point(|it| now - it.at >= latency.quiet);
        let settled = settled + attempts[settled..].iter().take_while(|it| it.outcome != Outcome::Pending).count();
        let (mut rejections, mut timed, mut refusing, mut next_wait) = (0 as Rejections, 0, Vec::new(), None);
        let (mut arrivals, mut spared, mut counted) = (Vec::new(), Vec::new(), 0);
        for (index, &&Attempt { at, model, size, outcome, ended, .. }) in attempts.iter().enumerate().rev() {
            let refused = |back, all| {
                attempts[index.saturating_sub(back)..].iter().take(all).filter(|it| !it.outcome.takes_room())
            };
            let is_hasty = attempts.get(index + 1).is_some_and(|next| next.at - at < SLOWEST_REJECTION);
            let closed_for = match outcome {
                Outcome::Rejected { reported: true, .. } if history.notes(model).follows_counters => None,
                Outcome::Rejected { closed_for, .. } => Some(closed_for),
                Outcome::ShutOut { closed_for } if spared.contains(&model) => Some(closed_for),
                _ => None,
            };
            let wait =
                closed_for.filter(|_| !is_hasty || refused(tuning.flood, tuning.flood + 2).count() < tuning.flood + 2);
            let rejection = if wait.is_some() && now - at < horizon { rejections.wrapping_add(1) } else { 0 };
            if rejection != 0 {
                timed |= if wait == next_wait || wait == Some(Millis::ZERO) { 0 } else { rejection };
                (rejections, next_wait, counted) = (rejections | rejection, wait, spared.len() + tuning.early_accepts);
                refusing.extend((!refusing.contains(&model)).then_some(model));
            } else if wait.is_some() {
                counted = counted.min(spared.len());
            }
            let is_accepted = outcome == Outcome::Accepted || (outcome == Outcome::Pending && index < settled);
            spared.extend(is_accepted.then_some(model));
            let is_sampled = spared.len() <= tuning.accepts || index % attempts.len().div_ceil(tuning.accepts) == 0;
            let is_tested =
                rejection != 0 || (is_accepted && index < settled && (is_sampled || refused(1, 3).count() > 0));
            let [left, closed_until] = [at, at + wait.unwrap_or_default()].map(|time| (time - now).as_f64());
            let (ended, takes_room) = (ended.map(|end| (end - now).as_f64()), outcome.takes_room());
            let arrival = Arrival { left, ended, size, takes_room, is_accepted, is_tested, ..Arrival::default() };
            arrivals.push((model, Arrival { rejection, closed_until, ..arrival }));
        }
        let accepts = |model| spared.iter().take(counted).filter(|&it| it == model).count() as f64;
        let own = |model| arrivals.iter().filter(|it| it.0 == model).fold(0, |all, it| all | it.1.rejection);
        let by_model = refusing.iter().map(|model| (own(*model), accepts(model))).collect();
        let has_several = attempts.iter().any(|attempt| attempt.model != attempts[0].model);
        let scopes = refusing.into_iter().map(Scope::Model).chain(has_several.then_some(Scope::Account));
        let within = |scope: Scope| arrivals.iter().rev().filter(|it| scope.covers(it.0)).map(|it| it.1).collect();
        let timelines = scopes.map(|scope| Timeline::new(scope, within(scope), latency.slack, tuning)).collect();
        let quotes = history.of(Scope::Account).notes().flat_map(|notes| notes.quotes.clone()).collect();
        Evidence { origin: now, timelines, rejections, timed, by_model, quotes }
    }
}
