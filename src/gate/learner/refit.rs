//! Searches the spaces of limiters by adaptive importance sampling, a slice at a time so that no call takes long.

use std::{iter::repeat, sync::Arc};

use super::evidence::Evidence;
use super::forecast::{Forecast, spread};
use super::hypothesis::{Cause, Chance, Explanation, Groups};
use super::models::{self, Point, Setting, Space};
use super::series::{Measure, Series};
use super::{Tuning, ceiling};
use crate::signals::Unit;
use crate::time::MINUTE;

/// The finest detail that is searched for, as a share of an axis.
const FINEST: f64 = 3e-5;

/// The search in one space.
struct Search {
    series: usize,
    space: Space,
    /// Names the space from one refit to the next.
    key: (Measure, usize),
    /// The best point so far, and how well it fits.
    focus: (Point, f64),
    /// How well all its limiters together account for the evidence, summed over the rounds.
    score: f64,
    rounds: f64,
    explanations: Vec<Explanation>,
}

#[derive(Default)]
pub struct Refit {
    evidence: Evidence,
    chance: Chance,
    /// The measures still to survey, with the factor on their prior and the index of their timeline.
    measures: std::vec::IntoIter<((Measure, f64), usize)>,
    series: Vec<Series>,
    searches: Vec<Search>,
    refinements: usize,
    /// Where the last refit ended in each space.
    focuses: Vec<((Measure, usize), Point)>,
    /// Counts on from refit to refit, so that each tries new points.
    samples: usize,
}

impl Refit {
    /// Starts again on new evidence. Only where to look closest carries over.
    pub fn restart(&mut self, evidence: Evidence, tuning: &Tuning) {
        let focuses: Vec<_> = self.searches.iter().map(|search| (search.key, search.focus.0)).collect();
        let all = evidence.timelines.iter().map(|timeline| Measure::all(timeline, tuning));
        let measures = Vec::from_iter(all.zip(0..).flat_map(|(own, index)| own.into_iter().zip(repeat(index))));
        let (chance, measures, samples) = (Chance::new(&evidence, tuning), measures.into_iter(), self.samples);
        *self = Refit { evidence, chance, measures, focuses, samples, ..Refit::default() };
    }

    /// Surveys one measure, or else refines the best spaces once. Returns false if there is nothing left to do.
    pub fn advance(&mut self, tuning: &Tuning) -> bool {
        let Some(((measure, factor), timeline)) = self.measures.next() else {
            let promise = |search: &Search| search.score / search.rounds * f64::from(search.space.axes > 0);
            self.searches.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
            self.refinements += 1;
            let leaders = if self.refinements <= tuning.refinements { tuning.beam.min(self.searches.len()) } else { 0 };
            (0..leaders).for_each(|index| self.sample(index, tuning));
            return leaders > 0;
        };
        let series = Series::new(measure, &self.evidence.timelines[timeline]);
        let counts = |unit| unit == measure.unit || (unit, measure.unit) == (Unit::InputTokens, Unit::Tokens);
        let quotes = self.evidence.quotes.iter().filter(|quote| counts(quote.unit));
        let quotes = quotes.map(|quote| (quote.window.unwrap_or(MINUTE).as_f64(), quote.limit)).collect();
        let (closures, origin) = (&self.evidence.timelines[timeline].closures, self.evidence.origin.0 as f64);
        let spaces = models::spaces(&Setting { series: &series, quotes, closures, origin, tuning });
        self.series.push(series);
        for (space, key) in spaces.into_iter().zip((0..).map(|index| (measure, index))) {
            let focus = (self.focuses.iter().find(|last| last.0 == key).map_or([0.5; 2], |last| last.1), 0.0);
            let (series, space) = (self.series.len() - 1, Space { prior: space.prior * factor, ..space });
            self.searches.push(Search { series, space, key, focus, score: 0.0, rounds: 0.0, explanations: Vec::new() });
            self.sample(self.searches.len() - 1, tuning);
        }
        true
    }

    /// What to expect of the provider, on the search so far.
    pub fn forecast(&self, tuning: &Tuning) -> Forecast {
        let outages = Vec::from_iter(self.evidence.timelines.iter().flat_map(|timeline| timeline.outages(tuning)));
        let mut groups = Groups::default();
        outages.iter().for_each(|outage| groups.add(outage, 1.0));
        self.searches.iter().for_each(|it| it.explanations.iter().for_each(|found| groups.add(found, 1.0 / it.rounds)));
        Forecast::new(&self.evidence, &self.series, &groups, &groups.weigh(&self.evidence, &self.chance, tuning))
    }

    /// One round in one space. The first begins at the last refit's best point.
    fn sample(&mut self, index: usize, tuning: &Tuning) {
        let Search { series, space, focus, score, rounds, explanations, .. } = &mut self.searches[index];
        let each = self.series[*series].trials.len() + tuning.accepts;
        let count = if space.axes == 0 { 1 } else { tuning.round.div_ceil(each) };
        for nth in 0..count {
            self.samples += 1;
            let (mut point, stays) = (focus.0, nth == 0 && *rounds == 0.0);
            let dice = |axis| if stays { 0.75 } else { spread(self.samples, axis) };
            let density: f64 = (0..space.axes).map(|axis| propose(&mut point[axis], dice(axis))).product();
            let (mut model, share) = ((space.at)(point), space.prior / density / count as f64);
            let fits = ceiling::fits(&mut *model, &self.series[*series], space.quoted, tuning);
            let model = Arc::from(model);
            for fit in fits.into_iter().flatten() {
                let posterior = fit.weight * self.chance.of(self.evidence.rejections & !fit.rejections);
                *score += share * posterior;
                *focus = if posterior > focus.1 { (point, posterior) } else { *focus };
                let cause = Cause::Limit(Arc::clone(&model), *series, (fit.low, fit.high));
                explanations.push((fit.rejections, share * fit.weight, cause));
            }
        }
        *rounds += 1.0;
    }
}

/// Moves a coordinate anywhere half of the time, and else by a step that is even in its logarithm. Returns the density
/// of that move.
fn propose(coordinate: &mut f64, dice: f64) -> f64 {
    let (reach, from, signed) = (libm::log(1.0 + 0.5 / FINEST), *coordinate, 4.0 * dice - 3.0);
    let step = (FINEST * (libm::pow(1.0 + 0.5 / FINEST, signed.abs()) - 1.0)).copysign(signed);
    *coordinate = if dice < 0.5 { 2.0 * dice } else { (from + step).rem_euclid(1.0) };
    let distance = 0.5 - ((*coordinate - from).abs() - 0.5).abs();
    0.5 + 0.25 / ((distance + FINEST) * reach)
}
