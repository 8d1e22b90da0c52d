//! Draws a crowd of possible providers from the theories, and asks each when it would accept a request.

use super::claim::{Cause, Meter};
use super::evidence::Evidence;
use super::models::Present;
use super::series::Moment;
use super::theory::{MOST_CAUSES, Theories};
use crate::gate::api::{Learned, Usage};
use crate::gate::demand::Demand;
use crate::signals::Unit;
use crate::time::Time;

/// How many providers are drawn. Each is as likely as any other.
pub const DRAWS: usize = 128;
/// Multiples of these irrationals spread evenly and independently over the unit interval, better than random numbers.
const STRIDES: [f64; MOST_CAUSES] = [0.618_033_988_749_895, 0.414_213_562_373_095, 0.732_050_807_568_877];
const CEILING_STRIDE: f64 = 0.236_067_977_499_79 * 1.322_875_655_532_295;

/// One limit of a drawn provider.
#[derive(Clone, Copy, Debug)]
enum Limit {
    Ceiling(Meter, f64),
    ClosedUntil(Moment),
}

/// What the route is expected to do.
#[derive(Debug)]
pub struct Forecast {
    /// The evidence, with the requests sent since booked in its series.
    evidence: Evidence,
    /// Each limit with the provider that it belongs to.
    limits: Vec<(usize, Limit)>,
    leading: Vec<Learned>,
}

impl Forecast {
    pub fn new(evidence: Evidence, theories: &Theories) -> Forecast {
        let total: f64 = theories.ranked.iter().map(|theory| theory.weight).sum();
        let (mut limits, mut drawn, mut covered) = (Vec::new(), 0, 0.0);
        for theory in &theories.ranked {
            covered += theory.weight / total;
            let end = ((covered * DRAWS as f64).round() as usize).clamp(drawn, DRAWS);
            for provider in drawn..end {
                let spread = |stride: f64| ((provider as f64 + 0.5) * stride).fract();
                for (&group, stride) in theory.groups.iter().zip(STRIDES) {
                    let cause = theories.groups[group].member(spread(stride));
                    limits.extend(draw(cause, spread(CEILING_STRIDE)).map(|limit| (provider, limit)));
                }
            }
            drawn = end;
        }
        Forecast { leading: describe(&evidence, theories), evidence, limits }
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The best theory, in words that a user can be shown.
    pub fn leading(&self) -> &[Learned] {
        &self.leading
    }

    /// Whether nearly every provider drawn rejects only at random.
    pub fn is_limitless(&self) -> bool {
        self.limits.len() < DRAWS / 8
    }

    pub fn book(&mut self, at: Time, size: Usage) {
        let at = self.evidence.moment(at);
        self.evidence.series.iter_mut().for_each(|series| series.book(at, series.measure.cost(size)));
    }

    /// How long each provider would keep `demand` waiting, shortest first.
    pub fn waits(&self, present: &Present, demand: &Demand) -> Vec<f64> {
        let mut waits = vec![0.0_f64; DRAWS];
        for &(provider, limit) in &self.limits {
            let opens = match limit {
                Limit::ClosedUntil(end) => end,
                Limit::Ceiling(meter, ceiling) => {
                    let (series, model) = (&self.evidence.series[meter.series], meter.gauge.model());
                    let (room, later) = demand.split(series.measure.cost(demand.size), ceiling);
                    let first = if room > 0.0 { model.falls_to(ceiling - room, series, present) } else { present.now };
                    first.max(present.now) + later * model.pace(ceiling, present)
                }
            };
            waits[provider] = waits[provider].max(opens - present.now);
        }
        waits.sort_unstable_by(f64::total_cmp);
        waits
    }
}

fn draw(cause: Cause, quantile: f64) -> Option<Limit> {
    match cause {
        // Low ceilings are the commoner, so a wide range is drawn from by ratio.
        Cause::Meter(meter) => Some(Limit::Ceiling(meter, meter.low * libm::pow(meter.high / meter.low, quantile))),
        Cause::Outage(outage) => Some(Limit::ClosedUntil(outage.ends_at(quantile))),
        Cause::Past => None,
    }
}

fn describe(evidence: &Evidence, theories: &Theories) -> Vec<Learned> {
    let Some(best) = theories.ranked.first() else { return Vec::new() };
    let causes = best.groups.iter().filter_map(|&group| match theories.groups[group].likeliest() {
        Cause::Meter(Meter { gauge, series, low, .. }) => {
            let unit = evidence.series[series].measure.unit();
            Some(gauge.model().describe(unit, if unit == Unit::Requests { low.floor() } else { low }))
        }
        Cause::Outage(outage) => Some(Learned::Outage { since: evidence.time(outage.since) }),
        Cause::Past => None,
    });
    let by_chance = f64::from(best.unclaimed.count_ones());
    let random = Learned::Random { rejected: by_chance / (by_chance + f64::from(evidence.accepts)) };
    causes.chain((by_chance > 0.0).then_some(random)).collect()
}
