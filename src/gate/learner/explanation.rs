//! Which rejections a suspect can account for, and how believable it is that it did.

use super::ceilings::Ceilings;
use super::models::outage::Outage;
use super::models::shared::Share;
use super::models::shared_bucket::Room;
use super::models::{Candidate, Present};
use super::series::{Rejections, Series, Trial};
use crate::gate::history::Quote;

/// The prior odds that a limit is shared with others. A bucket's are higher, as that also stands for one whose costs we
/// misjudge.
const SHARED_PRIOR: f64 = 0.06;
const SHARED_BUCKET_PRIOR: f64 = 0.6;
/// A model is dismissed when uncertain timing could account for this share of its ceiling.
const MOST_BLURRED: f64 = 0.6;
/// With wide slack, rejections moved past later requests pile up at each peak of a window's load. Each of those
/// requests blurs the load this much more.
const CROWDING: f64 = 3.0;
/// An explanation relies on a rejection's having been overtaken, unless it is this many blurs above the ceiling anyway.
/// An accept and a rejection that met the very same load read one blur apart.
const CLEAR_BLURS: f64 = 1.1;
/// Wide slack is a worst case, and charging for all of it would hide real limits.
const CLEAR_WIDE_BLURS: f64 = 0.5;
/// The least likelihood that timing was as an explanation needs it to be.
const LEAST_IN_TIME: f64 = 0.3;
/// A model may disown this many of its least loaded rejections as someone else's doing.
const MOST_DISOWNED: usize = 2;

/// A possible cause of some rejections.
#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    pub rejections: Rejections,
    /// The prior odds that this cause exists in a form that fits the evidence.
    pub prior: f64,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Meter(Meter),
    /// A model of which only a part is ours.
    Shared(Meter, Share),
    Outage(Outage),
    /// Something that is over.
    Past,
}

/// A model whose ceiling is at least `low` and below `high`.
#[derive(Clone, Copy, Debug)]
pub struct Meter {
    pub candidate: Candidate,
    /// The index of the series that it reads.
    pub series: usize,
    pub low: f64,
    pub high: f64,
}

/// Tests models on one series.
pub struct Examiner<'a> {
    series: &'a Series,
    index: usize,
    ceilings: Ceilings<'a>,
    least_cost: f64,
    loads: Vec<f64>,
    /// The rejections at a load higher than any accepted.
    suspicious: Vec<(&'a Trial, f64)>,
}

impl<'a> Examiner<'a> {
    pub fn new(series: &'a Series, index: usize, quotes: &'a [Quote]) -> Examiner<'a> {
        Examiner {
            series,
            index,
            ceilings: Ceilings { unit: series.measure.unit(), typical_cost: series.typical_cost(), quotes },
            least_cost: series.trials.iter().map(|trial| trial.cost).fold(f64::MAX, f64::min),
            loads: Vec::new(),
            suspicious: Vec::new(),
        }
    }

    /// Adds a model's explanations. Its ceiling is no lower than the highest load accepted, so it can explain only the
    /// rejections above that.
    pub fn examine(&mut self, candidate: &mut Candidate, prior: f64, explanations: &mut Vec<Explanation>) {
        self.loads.clear();
        candidate.model_mut().replay(self.series, &mut self.loads);
        // A ceiling that would not admit one request is an outage, or that request's own problem.
        let (mut low, mut surely) = (self.least_cost, self.least_cost);
        for (trial, load) in self.tried().filter(|(trial, _)| trial.was_accepted()) {
            low = if load > low { load } else { low };
            surely = if load > surely && trial.slip == 0.0 { load } else { surely };
        }
        self.explain_above(low, MOST_DISOWNED, candidate, prior, explanations);
        if surely < low {
            let unsure = self.tried().filter(|&(trial, load)| trial.was_accepted() && load > surely);
            let undone = chance_all_undone(unsure.map(|(trial, _)| trial));
            self.explain_above(surely, 0, candidate, prior * undone, explanations);
        }
    }

    fn tried(&self) -> impl Iterator<Item = (&'a Trial, f64)> {
        self.series.trials.iter().zip(self.loads.iter().copied())
    }

    /// Explains the rejections at a load above `low`. The lowest one explained bounds the ceiling from above.
    fn explain_above(
        &mut self,
        mut low: f64,
        disowned: usize,
        candidate: &Candidate,
        prior: f64,
        explanations: &mut Vec<Explanation>,
    ) {
        let Some(blur) = self.blur(candidate, low) else { return };
        let is_crowded = self.series.is_loose() && !matches!(candidate, Candidate::Concurrency(_));
        let crowding = if is_crowded { CROWDING } else { 0.0 };
        let mut suspicious = std::mem::take(&mut self.suspicious);
        suspicious.clear();
        suspicious.extend(self.tried().filter(|&(trial, load)| load > low && !trial.was_accepted()));
        for _ in 0..=disowned {
            let Some(high) = suspicious.iter().map(|&(_, load)| load).reduce(f64::min) else { break };
            let rejections = suspicious.iter().fold(0, |all, (trial, _)| all | trial.rejection);
            let timing: f64 = suspicious
                .iter()
                .map(|&(trial, load)| self.timing_likelihood(trial, load - low, blur + crowding * trial.overtaken_by))
                .product();
            for (ceiling, ceiling_prior) in self.ceilings.within(candidate, low..high) {
                let meter = Meter { candidate: *candidate, series: self.index, low: ceiling.start, high: ceiling.end };
                let prior = prior * timing * ceiling_prior * self.ceilings.usability(candidate, ceiling.start);
                explanations.push(Explanation { rejections, prior, cause: Cause::Meter(meter) });
            }
            suspicious.retain(|&(_, load)| load > high);
            low = high;
        }
        self.suspicious = suspicious;
    }

    /// How much of the difference between two loads may be owed to the benefit of the doubt that each trial gets.
    /// `None` if that is so much that the model would fit anything.
    fn blur(&self, candidate: &Candidate, ceiling: f64) -> Option<f64> {
        let blur = 2.0 * self.series.slack / candidate.model().pace(ceiling, &Present::TYPICAL);
        (blur <= MOST_BLURRED * ceiling).then_some(blur)
    }

    /// The likelihood that requests really arrived so that a rejection met more than the ceiling, given the `excess`
    /// that it has with the benefit of the doubt.
    fn timing_likelihood(&self, trial: &Trial, excess: f64, blur: f64) -> f64 {
        let clear = blur * if self.series.is_loose() { CLEAR_WIDE_BLURS } else { CLEAR_BLURS };
        // Where rejections count, a request that did not overtake one would have met its load.
        let needs_reordering = excess <= trial.overtaken_by + clear || self.series.measure.counts_rejections();
        let in_time = if excess < blur { (excess / blur).max(LEAST_IN_TIME) } else { 1.0 };
        // Both are the same luck with the trip, so it is paid for once.
        if needs_reordering { in_time.min(trial.order_likelihood) } else { in_time }
    }

    /// The explanation that the model just examined is shared, which would cover all the `rejections`.
    pub fn as_shared(&self, candidate: Candidate, prior: f64, rejections: Rejections) -> Option<Explanation> {
        let meter = |candidate, low, high| Meter { candidate, series: self.index, low, high };
        let (cause, fit) = if let Candidate::Bucket(bucket) = candidate {
            self.blur(&candidate, self.ceilings.typical_cost)?;
            let (room, likelihood) = Room::follow(&bucket, self.series)?;
            let (own, ceiling) = room.as_own(&bucket, self.ceilings.typical_cost);
            let fit = SHARED_BUCKET_PRIOR * likelihood * self.ceilings.usability(&candidate, ceiling.start);
            (Cause::Meter(meter(Candidate::Bucket(own), ceiling.start, ceiling.end)), fit)
        } else {
            let (share, likelihood) = Share::follow(self.series, &self.loads)?;
            self.blur(&candidate, share.level.max(self.ceilings.typical_cost))?;
            (Cause::Shared(meter(candidate, share.level, share.level), share), SHARED_PRIOR * likelihood)
        };
        let (first, load) = self.tried().find(|(trial, _)| !trial.was_accepted())?;
        Some(Explanation { rejections, prior: prior * fit * self.ceilings.prior_of(load - first.cost..load), cause })
    }
}

/// The chance that rejections still on their way undo all these accepts. Slow rejections come in groups, so it is
/// higher than the product of the chances of each.
fn chance_all_undone<'a>(accepts: impl Iterator<Item = &'a Trial>) -> f64 {
    let (mut least, mut product) = (1.0_f64, 1.0);
    for accept in accepts {
        least = least.min(accept.slip);
        product *= if accept.own_slip > 0.0 { accept.own_slip } else { 1.0 };
    }
    least.min(product.sqrt())
}
