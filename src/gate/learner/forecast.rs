//! Draws a crowd of possible providers from the hypotheses, and asks each when it would accept a request.

use super::evidence::Evidence;
use super::explanation::{Cause, Meter};
use super::hypothesis::{Hypotheses, Hypothesis, MOST_CAUSES};
use super::models::Present;
use super::models::shared::Part;
use super::plan::{Outlook, Prospect};
use super::series::Moment;
use crate::gate::demand::Demand;
use crate::gate::learned::Learned;
use crate::gate::observation::Usage;
use crate::signals::Unit;
use crate::time::Time;

/// How many providers are drawn. Each is as likely as any other.
pub const DRAWS: usize = 128;
/// Multiples of these irrationals spread evenly and independently over the unit interval, better than random numbers.
const STRIDES: [f64; MOST_CAUSES] = [0.618_033_988_749_895, 0.414_213_562_373_095, 0.732_050_807_568_877];
const CEILING_STRIDE: f64 = 0.645_751_311_064_591;

/// The main trade-off: falling behind by one request costs as much as this many rejections.
const DELAY_COST: f64 = 0.7;
/// Time lost after an outage ends is never made up, so it costs this many times more.
const OUTAGE_URGENCY: f64 = 1.4;
/// With no limit, the route's pace is taken to grow with the number of agents, up to this many.
const LARGEST_CROWD: f64 = 40.0;
/// A little more delay matters less and less in a long outage: half as much at this age, in milliseconds.
const OUTAGE_DULLS: f64 = 300_000.0;
/// Where tries also fail at random, one that comes too early is repeated before that is believed.
const REPEATS_PER_RANDOM_SHARE: f64 = 1.0;
/// Waiting on a route that has no limit is the costliest mistake, so that hypothesis is drawn at least this share of
/// the square root of its posterior.
const HEDGE: f64 = 0.13;
/// The cost of a rejection that uses up allowance.
const COUNTED_REJECTION_PRICE: f64 = 5.0;

/// One limit of a drawn provider.
#[derive(Clone, Copy, Debug)]
enum Limit {
    /// From `spare_at` on, there is room for one request beyond the ceiling.
    Ceiling {
        meter: Meter,
        ceiling: f64,
        spare_at: Moment,
    },
    Closed {
        since: Moment,
        until: Moment,
    },
}

/// What the route is expected to do.
#[derive(Debug)]
pub struct Forecast {
    /// The evidence, with the requests sent since booked in its series.
    evidence: Evidence,
    /// Each limit with the provider that it belongs to.
    limits: Vec<(usize, Limit)>,
    /// The share of requests that the best hypothesis puts down to random rejection.
    random_share: f64,
    leading: Vec<Learned>,
}

impl Forecast {
    pub fn new(evidence: Evidence, hypotheses: &Hypotheses) -> Forecast {
        let unhedged = hypotheses.total_posterior();
        let hedged = |hypothesis: &Hypothesis| match hypothesis.groups.is_empty() {
            true => hypothesis.posterior.max(HEDGE * (hypothesis.posterior * unhedged).sqrt()),
            false => hypothesis.posterior,
        };
        let total: f64 = hypotheses.ranked.iter().map(hedged).sum();
        let (mut limits, mut drawn, mut covered) = (Vec::new(), 0, 0.0);
        for hypothesis in &hypotheses.ranked {
            covered += hedged(hypothesis) / total;
            let end = ((covered * DRAWS as f64).round() as usize).clamp(drawn, DRAWS);
            for provider in drawn..end {
                let spread = |stride: f64| ((provider as f64 + 0.5) * stride).fract();
                for (&group, stride) in hypothesis.groups.iter().zip(STRIDES) {
                    let cause = hypotheses.groups[group].member(spread(stride));
                    limits.extend(draw(cause, spread(CEILING_STRIDE)).map(|limit| (provider, limit)));
                }
            }
            drawn = end;
        }
        let by_chance = hypotheses.ranked.first().map_or(0.0, |best| f64::from(best.unexplained.count_ones()));
        let random_share = by_chance / (by_chance + f64::from(evidence.accepts) + 1.0);
        let mut leading = describe(&evidence, hypotheses);
        leading.extend((by_chance > 0.0).then_some(Learned::Random { rejected: random_share }));
        Forecast { evidence, limits, random_share, leading }
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The best hypothesis, in words that a user can be shown.
    pub fn leading(&self) -> &[Learned] {
        &self.leading
    }

    pub fn random_share(&self) -> f64 {
        self.random_share
    }

    /// Whether nearly every provider drawn rejects only at random, and this one has been seen to accept.
    pub fn is_limitless(&self) -> bool {
        self.limits.len() < DRAWS / 8 && self.evidence.accepts > 0
    }

    pub fn book(&mut self, at: Time, size: Usage) {
        let at = self.evidence.moment(at);
        self.evidence.series.iter_mut().for_each(|series| series.book(at, series.measure.cost(size)));
    }

    /// What each provider holds in store for `demand`.
    pub fn outlook(&self, present: &Present, demand: &Demand) -> Outlook {
        let free_pace = present.duration / present.agents.min(LARGEST_CROWD);
        let price = 1.0 + REPEATS_PER_RANDOM_SHARE * self.random_share;
        let mut prospects = vec![Prospect { wait: 0.0, urgency: DELAY_COST / free_pace, price }; DRAWS];
        for &(provider, limit) in &self.limits {
            let prospect = &mut prospects[provider];
            let (opens, pace) = match limit {
                Limit::Closed { since, until } => {
                    // Where tries also fail at random, one failure proves little, so they must come more often.
                    let credible = (1.0 - self.random_share) * (1.0 - self.random_share);
                    // Its age when the evidence was gathered, so that a planned try does not recede as it nears.
                    let age = (-since).max(0.0);
                    (until, free_pace * credible * (1.0 + age / OUTAGE_DULLS) / OUTAGE_URGENCY)
                }
                Limit::Ceiling { meter, ceiling, spare_at } => {
                    let (series, model) = (&self.evidence.series[meter.series], meter.candidate.model());
                    let (cost, pace) = (series.measure.cost(demand.size), model.pace(ceiling, present));
                    let (room, later) = demand.split(cost, ceiling);
                    let reserve = cost * model.reserve(cost / ceiling);
                    let falls_to = |level: f64| model.falls_to((level - reserve).max(0.0), series, present);
                    let mut first = if room > 0.0 { falls_to(ceiling - room) } else { present.now };
                    if spare_at < first {
                        first = spare_at.max(falls_to(ceiling + cost - room));
                    }
                    if series.measure.counts_rejections() {
                        prospect.price = price * COUNTED_REJECTION_PRICE;
                    }
                    (first.max(present.now) + later * pace, cost * pace * model.forgiveness(cost / ceiling))
                }
            };
            prospect.wait = prospect.wait.max(opens - present.now);
            prospect.urgency = prospect.urgency.min(DELAY_COST / pace);
        }
        Outlook::new(prospects)
    }
}

fn draw(cause: Cause, quantile: f64) -> Option<Limit> {
    match cause {
        // Low ceilings are the commoner, so a wide range is drawn from by ratio.
        Cause::Meter(meter) => {
            let ceiling = meter.low * libm::pow(meter.high / meter.low, quantile);
            Some(Limit::Ceiling { meter, ceiling, spare_at: Moment::MAX })
        }
        Cause::Shared(meter, share) => match share.draw(quantile) {
            Part::Some { ceiling, spare_at } => Some(Limit::Ceiling { meter, ceiling, spare_at }),
            Part::Nothing { since, until } => Some(Limit::Closed { since, until }),
        },
        Cause::Outage(outage) => Some(Limit::Closed { since: outage.since, until: outage.ends_at(quantile) }),
        Cause::Past => None,
    }
}

/// The causes in the best hypothesis.
fn describe(evidence: &Evidence, hypotheses: &Hypotheses) -> Vec<Learned> {
    let Some(best) = hypotheses.ranked.first() else { return Vec::new() };
    let causes = best.groups.iter().filter_map(|&group| match hypotheses.groups[group].likeliest() {
        Cause::Meter(Meter { candidate, series, low, .. }) | Cause::Shared(Meter { candidate, series, low, .. }, _) => {
            let unit = evidence.series[series].measure.unit();
            Some(candidate.model().describe(unit, if unit == Unit::Requests { low.floor() } else { low }))
        }
        Cause::Outage(outage) => Some(Learned::Outage { since: evidence.time(outage.since) }),
        Cause::Past => None,
    });
    causes.collect()
}
