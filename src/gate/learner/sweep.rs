//! Tries every suspect on the evidence, a slice at a time so that no call takes long.

use super::claim::{Claim, Examiner};
use super::evidence::Evidence;
use super::forecast::Forecast;
use super::lineup::{Family, Focus};
use super::models::lift::Lift;
use super::models::outage;
use super::models::random::Chance;
use super::theory;
use crate::gate::ledger::{Ledger, Serial};

/// The work in one slice, in trials replayed: about a quarter of a millisecond.
const SLICE: usize = 22_000;
/// What a suspect costs over its trials, and what concluding costs for each claim, in the same unit.
const SUSPECT_WORK: usize = 20;
const CLAIM_WORK: usize = 12;
/// What gathering the evidence cost for each booking, which counts against the first slice.
const BOOKING_WORK: usize = 2;
/// How many families get a finer grid in the next sweep.
const MOST_FOCUSED: usize = 6;

/// A study in progress.
#[derive(Clone, Debug)]
pub struct Sweep {
    evidence: Evidence,
    /// The first attempt that is too new to be in the evidence.
    unseen: Serial,
    /// The families still to try, with the index of their series.
    agenda: Vec<(usize, Family)>,
    claims: Vec<Claim>,
    /// Work already done in the current slice.
    work: usize,
    chance: Chance,
    /// The best of each family tried, with its score.
    leaders: Vec<(f64, Focus)>,
}

impl Sweep {
    pub fn new(evidence: Evidence, unseen: Serial) -> Sweep {
        let series = evidence.series.iter().enumerate().filter(|_| evidence.rejections > 0);
        let agenda = series.flat_map(|(index, series)| Family::all(series).map(move |family| (index, family)));
        Sweep {
            agenda: agenda.collect(),
            claims: outage::claims(&evidence),
            chance: Chance::new(&evidence),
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
            let Some((index, family)) = self.agenda.pop() else {
                return work == 0 || work + CLAIM_WORK * self.claims.len() < SLICE;
            };
            work += self.try_family(index, family, focuses);
        }
        false
    }

    /// What to expect of the route, and where to look closest next time.
    pub fn conclude(mut self, ledger: &Ledger, lift: &mut Lift) -> (Forecast, Vec<Focus>) {
        self.leaders.sort_by(|a, b| b.0.total_cmp(&a.0));
        let focuses = self.leaders.iter().take(MOST_FOCUSED).map(|&(_, focus)| focus).collect();
        self.claims.extend(lift.claim(&self.evidence, &self.chance));
        let theories = theory::weigh(&self.claims, self.evidence.all_rejections(), &self.chance);
        lift.weighed(&self.evidence, theories.total_weight());
        let mut forecast = Forecast::new(self.evidence, &theories);
        ledger.from(self.unseen).for_each(|attempt| forecast.book(attempt.at, attempt.size));
        (forecast, focuses)
    }

    fn try_family(&mut self, index: usize, family: Family, focuses: &[Focus]) -> usize {
        let series = &self.evidence.series[index];
        let (measure, is_loose) = (series.measure, series.is_loose());
        let focus =
            focuses.iter().find(|focus| (focus.family, focus.measure, focus.is_loose) == (family, measure, is_loose));
        let suspects = family.suspects(series, self.evidence.origin, focus.map(|focus| focus.coordinate));
        let mut examiner = Examiner::new(series, index, &self.evidence.quotes);
        let (mut best, mut total) = ((0.0, 0.0), 0.0);
        for suspect in &suspects {
            let known = self.claims.len();
            let mut gauge = suspect.gauge;
            examiner.examine(&mut gauge, suspect.odds, &mut self.claims);
            if family.may_be_shared(series) {
                self.claims.extend(examiner.as_shared(gauge, suspect.odds, self.evidence.all_rejections()));
            }
            let unclaimed = |claim: &Claim| self.evidence.all_rejections() & !claim.rejections;
            let score: f64 =
                self.claims[known..].iter().map(|claim| claim.odds * self.chance.of(unclaimed(claim))).sum();
            total += score;
            if score / suspect.odds > best.0 {
                best = (score / suspect.odds, suspect.coordinate);
            }
        }
        if total > 0.0 && family.zooms() {
            self.leaders.push((total, Focus { family, measure, is_loose, coordinate: best.1 }));
        }
        suspects.len() * (series.trials.len() + SUSPECT_WORK)
    }
}
