//! Which rejections a suspect can account for, and how believable it is that it did.

use super::ceilings::Ceilings;
use super::models::outage::Outage;
use super::models::shared::Share;
use super::models::shared_bucket::Room;
use super::models::{Gauge, Present};
use super::series::{Rejections, Series, Trial};
use crate::gate::reported::Quote;

/// The odds that a limit is shared with others. A bucket's are higher, as that also stands for one whose costs we
/// misjudge.
const SHARED_ODDS: f64 = 0.06;
const SHARED_BUCKET_ODDS: f64 = 0.6;
/// A gauge is dismissed when uncertain timing could account for this share of its ceiling.
const MOST_BLURRED: f64 = 0.6;
/// With wide slack, rejections moved past later requests pile up at each peak of a window's load. Each of those
/// requests blurs the load this much more.
const CROWDING: f64 = 3.0;
/// A claim relies on a rejection's having been overtaken, unless it is this many blurs above the ceiling anyway. An
/// accept and a rejection that met the very same load read one blur apart.
const CLEAR_BLURS: f64 = 1.1;
/// Wide slack is a worst case, and charging for all of it would hide real limits.
const CLEAR_WIDE_BLURS: f64 = 0.5;
/// The least chance that timing was as a claim needs it to be.
const LEAST_IN_TIME: f64 = 0.3;
/// A gauge may disown this many of its least loaded rejections as someone else's doing.
const MOST_DISOWNED: usize = 2;

/// A possible cause of some rejections.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub rejections: Rejections,
    /// The prior odds that this cause exists in a form that fits the evidence.
    pub odds: f64,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Meter(Meter),
    /// A gauge of which only a part is ours.
    Shared(Meter, Share),
    Outage(Outage),
    /// Something that is over.
    Past,
}

/// A gauge whose ceiling is at least `low` and below `high`.
#[derive(Clone, Copy, Debug)]
pub struct Meter {
    pub gauge: Gauge,
    /// The index of the series that it reads.
    pub series: usize,
    pub low: f64,
    pub high: f64,
}

/// Tests gauges on one series.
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

    /// Adds a gauge's claims. Its ceiling is no lower than the highest load accepted, so it can claim only the
    /// rejections above that.
    pub fn examine(&mut self, gauge: &mut Gauge, prior: f64, claims: &mut Vec<Claim>) {
        self.loads.clear();
        gauge.model_mut().replay(self.series, &mut self.loads);
        // A ceiling that would not admit one request is an outage, or that request's own problem.
        let (mut low, mut surely) = (self.least_cost, self.least_cost);
        for (trial, load) in self.tried().filter(|(trial, _)| trial.was_accepted()) {
            low = if load > low { load } else { low };
            surely = if load > surely && trial.slip == 0.0 { load } else { surely };
        }
        self.claim_above(low, MOST_DISOWNED, gauge, prior, claims);
        if surely < low {
            let unsure = self.tried().filter(|&(trial, load)| trial.was_accepted() && load > surely);
            let undone = chance_all_undone(unsure.map(|(trial, _)| trial));
            self.claim_above(surely, 0, gauge, prior * undone, claims);
        }
    }

    fn tried(&self) -> impl Iterator<Item = (&'a Trial, f64)> {
        self.series.trials.iter().zip(self.loads.iter().copied())
    }

    /// Claims the rejections at a load above `low`. The lowest one claimed bounds the ceiling from above.
    fn claim_above(&mut self, mut low: f64, disowned: usize, gauge: &Gauge, prior: f64, claims: &mut Vec<Claim>) {
        let Some(blur) = self.blur(gauge, low) else { return };
        let is_crowded = self.series.is_loose() && !matches!(gauge, Gauge::Concurrency(_));
        let crowding = if is_crowded { CROWDING } else { 0.0 };
        let mut suspicious = std::mem::take(&mut self.suspicious);
        suspicious.clear();
        suspicious.extend(self.tried().filter(|&(trial, load)| load > low && !trial.was_accepted()));
        for _ in 0..=disowned {
            let Some(high) = suspicious.iter().map(|&(_, load)| load).reduce(f64::min) else { break };
            let rejections = suspicious.iter().fold(0, |all, (trial, _)| all | trial.rejection);
            let timing: f64 = suspicious
                .iter()
                .map(|&(trial, load)| self.timing_chance(trial, load - low, blur + crowding * trial.overtaken_by))
                .product();
            for (ceiling, chance) in self.ceilings.within(gauge, low..high) {
                let meter = Meter { gauge: *gauge, series: self.index, low: ceiling.start, high: ceiling.end };
                let odds = prior * timing * chance * self.ceilings.usability(gauge, ceiling.start);
                claims.push(Claim { rejections, odds, cause: Cause::Meter(meter) });
            }
            suspicious.retain(|&(_, load)| load > high);
            low = high;
        }
        self.suspicious = suspicious;
    }

    /// How much of the difference between two loads may be owed to the benefit of the doubt that each trial gets.
    /// `None` if that is so much that the gauge would fit anything.
    fn blur(&self, gauge: &Gauge, ceiling: f64) -> Option<f64> {
        let blur = 2.0 * self.series.slack / gauge.model().pace(ceiling, &Present::TYPICAL);
        (blur <= MOST_BLURRED * ceiling).then_some(blur)
    }

    /// The chance that requests really arrived so that a rejection met more than the ceiling, given the `excess` that
    /// it has with the benefit of the doubt.
    fn timing_chance(&self, trial: &Trial, excess: f64, blur: f64) -> f64 {
        let clear = blur * if self.series.is_loose() { CLEAR_WIDE_BLURS } else { CLEAR_BLURS };
        // Where rejections count, a request that did not overtake one would have met its load.
        let needs_reordering = excess <= trial.overtaken_by + clear || self.series.measure.counts_rejections();
        let in_time = if excess < blur { (excess / blur).max(LEAST_IN_TIME) } else { 1.0 };
        // Both are the same luck with the trip, so it is paid for once.
        if needs_reordering { in_time.min(trial.order_chance) } else { in_time }
    }

    /// The claim that the gauge just examined is shared, which would explain all the `rejections`.
    pub fn as_shared(&self, gauge: Gauge, prior: f64, rejections: Rejections) -> Option<Claim> {
        let meter = |gauge, low, high| Meter { gauge, series: self.index, low, high };
        let (cause, odds) = if let Gauge::Bucket(bucket) = gauge {
            self.blur(&gauge, self.ceilings.typical_cost)?;
            let (room, likelihood) = Room::follow(&bucket, self.series)?;
            let (own, ceiling) = room.as_own(&bucket, self.ceilings.typical_cost);
            let odds = SHARED_BUCKET_ODDS * likelihood * self.ceilings.usability(&gauge, ceiling.start);
            (Cause::Meter(meter(Gauge::Bucket(own), ceiling.start, ceiling.end)), odds)
        } else {
            let (share, likelihood) = Share::follow(self.series, &self.loads)?;
            self.blur(&gauge, share.level.max(self.ceilings.typical_cost))?;
            (Cause::Shared(meter(gauge, share.level, share.level), share), SHARED_ODDS * likelihood)
        };
        let (first, load) = self.tried().find(|(trial, _)| !trial.was_accepted())?;
        Some(Claim { rejections, odds: prior * odds * self.ceilings.chance_of(load - first.cost..load), cause })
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
