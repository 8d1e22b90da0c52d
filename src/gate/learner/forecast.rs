//! Draws possible providers from the hypotheses, and asks each when it would accept a request.

use super::hypothesis::{Cause, Groups, Hypothesis};
use super::plan::{Outlook, Prospect};
use super::series::{Measure, Series};
use super::{Tuning, evidence::Evidence, models::by_ratio};
use crate::gate::configured::SLOT_GUESS;
use crate::gate::observation::{ModelKey, Scope, Usage};
use crate::gate::{constraint::Query, learned::Learned};
use crate::time::{Millis, Time};

/// How many providers are drawn. Each is as likely as any other.
pub const DRAWS: usize = 128;

/// A request's arrival, or its end, as [`Measure::charges`] numbers them.
pub type Booking = (Time, ModelKey, Usage, usize);

/// The `nth` of a sequence that covers the unit interval more evenly than random numbers. Each axis is independent.
pub fn spread(nth: usize, axis: usize) -> f64 {
    ((nth as f64 + 0.5) * (1.0 + [5.0_f64, 2.0, 3.0, 7.0, 11.0, 13.0, 19.0][axis % 7].sqrt()) / 2.0).fract()
}

pub struct Forecast {
    origin: Time,
    duration: f64,
    /// Those that a drawn limit reads. The requests sent since are booked in them.
    series: Vec<Series>,
    /// Each cause with its provider and its scope. A limit's range of ceilings is narrowed to one.
    drawn: Vec<(usize, Scope, Cause)>,
    /// The share of requests that the best hypothesis puts down to random rejection.
    pub random_share: f64,
    /// Its causes, as a user is shown them.
    pub leading: Vec<(Scope, Learned)>,
}

impl Forecast {
    pub fn new(evidence: &Evidence, all: &[Series], groups: &Groups, ranked: &[Hypothesis]) -> Forecast {
        let total: f64 = ranked.iter().map(|hypothesis| hypothesis.posterior).sum();
        let (mut series, mut drawn, mut covered) = (Vec::<Series>::new(), Vec::new(), 0.5);
        for hypothesis in ranked {
            let first = covered as usize;
            covered += DRAWS as f64 * hypothesis.posterior / total;
            let causes = |provider| hypothesis.causes.iter().zip(2..).map(move |(&key, axis)| (provider, key, axis));
            for (provider, key, axis) in (first..DRAWS.min(covered as usize)).flat_map(causes) {
                match groups.pick(key, spread(provider, axis)).clone() {
                    Cause::Outage(_, closure) if !closure.is_on() => {}
                    outage @ Cause::Outage(scope, _) => drawn.push((provider, scope, outage)),
                    Cause::Limit(model, index, range) => {
                        let (own, known) = (&all[index], series.iter().position(|it| it.measure == all[index].measure));
                        let (scope, index) = (own.measure.scope, known.unwrap_or(series.len()));
                        series.extend(known.is_none().then(|| own.clone()));
                        let ceiling = by_ratio(range, spread(provider, 1));
                        drawn.push((provider, scope, Cause::Limit(model, index, (ceiling, ceiling))));
                    }
                }
            }
        }
        let by_chance = f64::from(ranked[0].unexplained.count_ones());
        let random_share = by_chance / (by_chance + evidence.by_model.iter().map(|it| it.1).sum::<f64>() + 1.0);
        let mut leading =
            Vec::from_iter(ranked[0].causes.iter().flat_map(|&key| describe(groups.pick(key, 0.5), all, evidence)));
        leading.extend((by_chance > 0.0).then_some((Scope::Account, Learned::Random { rejected: random_share })));
        // However quick its answers, an agent spends time between them.
        let duration = evidence.timelines.iter().fold(SLOT_GUESS.as_f64(), |most, it| most.max(it.duration));
        Forecast { origin: evidence.origin, duration, series, drawn, random_share, leading }
    }

    /// Whether nearly every provider drawn rejects a model's requests only at random.
    pub fn is_limitless(&self, model: ModelKey) -> bool {
        self.drawn.iter().filter(|(_, scope, _)| scope.covers(model)).count() < DRAWS / 8
    }

    pub fn book(&mut self, (at, model, size, charge): Booking) {
        for series in self.series.iter_mut().filter(|series| series.measure.scope.covers(model)) {
            series.book((at - self.origin).as_f64(), series.measure.charges(size)[charge]);
        }
    }

    /// What each provider holds in store for a request, from `now` on.
    pub fn outlook(&self, now: Time, query: &Query, tuning: &Tuning) -> Outlook {
        let (now, agents) = ((now - self.origin).as_f64(), query.traffic().open() as usize + query.waiting.max(1));
        // Where tries also fail at random, one that comes too early is repeated before that is believed.
        let price = 1.0 + self.random_share;
        let urgency = tuning.delay_cost * agents as f64 / self.duration;
        let mut prospects = vec![Prospect { wait: 0.0, urgency, price }; DRAWS];
        for (provider, scope, cause) in self.drawn.iter().filter(|(_, scope, _)| scope.covers(query.ticket.model)) {
            let (prospect, quantile) = (&mut prospects[*provider], spread(*provider, 0));
            match *cause {
                Cause::Outage(_, it) => {
                    prospect.wait = prospect.wait.max(it.since + it.length(quantile, tuning) - now);
                }
                Cause::Limit(ref model, index, (ceiling, _)) => {
                    let series @ Series { measure, ban, .. } = &self.series[index];
                    let (demand, pace) = (query.demand(*scope), model.pace(ceiling, series));
                    let (cost, [on_arrival, _]) = (measure.cost(demand.size), measure.charges(demand.size));
                    // What is charged only at the end needs no room yet, but delays those behind.
                    let (room, later) = demand.split(on_arrival.max(1.0), ceiling);
                    let later = later + (demand.count - 1.0) * (cost - on_arrival);
                    let opens = if room > 0.0 { model.falls_to(ceiling - room, series, now) } else { now };
                    let (since, ban) = ban.map_or((f64::MIN, 0.0), |ban| (ban.since, ban.length(quantile, tuning)));
                    prospect.wait = prospect.wait.max(opens.max(since + ban).max(now) - now + later * pace);
                    prospect.urgency = prospect.urgency.min(tuning.delay_cost / (cost * pace));
                    prospect.price += if since == f64::MIN { ban * prospect.urgency } else { 0.0 };
                }
            }
        }
        Outlook::new(prospects)
    }
}

fn describe(cause: &Cause, all: &[Series], &Evidence { origin, .. }: &Evidence) -> Vec<(Scope, Learned)> {
    match *cause {
        Cause::Outage(_, closure) if !closure.is_on() => Vec::new(),
        Cause::Outage(scope, it) => vec![(scope, Learned::Outage { since: origin + Millis::from_f64(it.since) })],
        Cause::Limit(ref model, index, (low, _)) => {
            let Series { measure: Measure { scope, unit, .. }, ban, .. } = all[index];
            let ban = ban.map(|ban| Learned::Ban { length: Millis::from_f64(ban.shortest) });
            let all =
                [Some(model.describe(unit, low.floor())), (scope == Scope::Account).then_some(Learned::Shared), ban];
            all.into_iter().flatten().map(|learned| (scope, learned)).collect()
        }
    }
}
