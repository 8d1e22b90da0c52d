//! Tries every suspect on the evidence, a slice at a time so that no call takes long.

use super::evidence::Evidence;
use super::explanation::{Examiner, Explanation};
use super::forecast::Forecast;
use super::grid::{Focus, Kind, Suspect};
use super::hypothesis;
use super::models::change_point::ChangePoint;
use super::models::outage;
use super::models::random::Likelihood;
use crate::gate::history::{History, Serial};

/// The work in one slice, in trials replayed: about a quarter of a millisecond.
const SLICE: usize = 20_000;
/// What a suspect costs over its trials, and what concluding costs for each explanation, in the same unit.
const SUSPECT_WORK: usize = 20;
const EXPLANATION_WORK: usize = 12;
/// What gathering the evidence cost for each booking, which counts against the first slice.
const BOOKING_WORK: usize = 2;
/// How many kinds get a finer grid in the next refit.
const MOST_FOCUSED: usize = 6;

/// The trial of one kind on one series, which may span slices.
#[derive(Clone, Debug)]
struct Hearing {
    /// The index of the series.
    index: usize,
    /// Those still to try.
    suspects: std::vec::IntoIter<Suspect>,
    /// The one that fits best so far, its prior odds aside.
    best: Focus,
    best_fit: f64,
    /// How well all of them together account for the evidence.
    score: f64,
}

/// A refit in progress.
#[derive(Clone, Debug)]
pub struct Refit {
    evidence: Evidence,
    /// The first attempt that is too new to be in the evidence.
    unseen: Serial,
    /// The kinds still to try, with the index of their series.
    agenda: Vec<(usize, Kind)>,
    hearing: Option<Hearing>,
    explanations: Vec<Explanation>,
    /// Work already done in the current slice.
    work: usize,
    likelihood: Likelihood,
    /// The best of each kind tried, with its score.
    leaders: Vec<(f64, Focus)>,
}

impl Refit {
    pub fn new(evidence: Evidence, unseen: Serial) -> Refit {
        let series = evidence.series.iter().enumerate().filter(|_| evidence.rejections > 0);
        let agenda = series.flat_map(|(index, series)| Kind::all(series).map(move |kind| (index, kind)));
        Refit {
            agenda: agenda.collect(),
            hearing: None,
            explanations: outage::explanations(&evidence),
            likelihood: Likelihood::new(&evidence),
            leaders: Vec::new(),
            work: BOOKING_WORK * evidence.series.iter().map(|series| series.len()).sum::<usize>(),
            evidence,
            unseen,
        }
    }

    /// Does one slice of the work, and tells whether enough of the slice is left to conclude.
    pub fn advance(&mut self, focuses: &[Focus]) -> bool {
        let mut work = std::mem::take(&mut self.work);
        while work < SLICE {
            let Some(mut hearing) = self.hearing.take().or_else(|| self.open_hearing(focuses)) else {
                return work == 0 || work + EXPLANATION_WORK * self.explanations.len() < SLICE;
            };
            work += self.hear(&mut hearing, SLICE - work);
            if hearing.suspects.len() > 0 {
                self.hearing = Some(hearing);
            } else if hearing.score > 0.0 && hearing.best.kind.zooms() {
                self.leaders.push((hearing.score, hearing.best));
            }
        }
        false
    }

    /// What to expect of the route, and where to look closest next time.
    pub fn conclude(mut self, history: &History, change_point: &mut ChangePoint) -> (Forecast, Vec<Focus>) {
        self.leaders.sort_by(|a, b| b.0.total_cmp(&a.0));
        let focuses = self.leaders.iter().take(MOST_FOCUSED).map(|&(_, focus)| focus).collect();
        self.explanations.extend(change_point.explanation(&self.evidence, &self.likelihood));
        let hypotheses = hypothesis::weigh(&self.explanations, self.evidence.all_rejections(), &self.likelihood);
        change_point.weighed(&self.evidence, hypotheses.total_posterior());
        let mut forecast = Forecast::new(self.evidence, &hypotheses);
        history.from(self.unseen).for_each(|attempt| forecast.book(attempt.at, attempt.size));
        (forecast, focuses)
    }

    /// Lines up the next kind on the agenda.
    fn open_hearing(&mut self, focuses: &[Focus]) -> Option<Hearing> {
        let (index, kind) = self.agenda.pop()?;
        let series = &self.evidence.series[index];
        let best = Focus { kind, measure: series.measure, is_loose: series.is_loose(), coordinate: 0.0 };
        let last = focuses.iter().find(|last| Focus { coordinate: 0.0, ..**last } == best);
        let suspects = kind.suspects(series, self.evidence.origin, last.map(|last| last.coordinate));
        Some(Hearing { index, suspects: suspects.into_iter(), best, best_fit: 0.0, score: 0.0 })
    }

    /// Tries suspects until about `budget` is spent, and tells how much work that was.
    fn hear(&mut self, hearing: &mut Hearing, budget: usize) -> usize {
        let series = &self.evidence.series[hearing.index];
        let (all, may_be_shared) = (self.evidence.all_rejections(), hearing.best.kind.may_be_shared(series));
        let each = series.trials.len() * (1 + usize::from(may_be_shared)) + SUSPECT_WORK;
        let count = budget.div_ceil(each).min(hearing.suspects.len());
        let mut examiner = Examiner::new(series, hearing.index, &self.evidence.quotes);
        for Suspect { mut candidate, prior, coordinate } in hearing.suspects.by_ref().take(count) {
            let known = self.explanations.len();
            examiner.examine(&mut candidate, prior, &mut self.explanations);
            if may_be_shared {
                self.explanations.extend(examiner.as_shared(candidate, prior, all));
            }
            let score: f64 = self.explanations[known..]
                .iter()
                .map(|explanation| explanation.prior * self.likelihood.of(all & !explanation.rejections))
                .sum();
            hearing.score += score;
            if score / prior > hearing.best_fit {
                (hearing.best_fit, hearing.best.coordinate) = (score / prior, coordinate);
            }
        }
        count * each
    }
}
