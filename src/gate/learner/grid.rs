//! The limiter models to try. Window edges, odd lengths and refill rates are searched on a grid that is
//! finest around the value that did best last time.

use super::edges::Reopenings;
use super::models::bucket::Bucket;
use super::models::concurrency::Concurrency;
use super::models::fixed::Fixed;
use super::models::sliding::Sliding;
use super::models::{Candidate, USUAL_WINDOWS};
use super::series::{Measure, Series};
use crate::time::{MINUTE, Millis, SECOND, Time};

// The prior odds of each kind of limiter.
const SLIDING_PRIOR: f64 = 0.5;
const ODD_SLIDING_PRIOR: f64 = 0.15;
const FIXED_PRIOR: f64 = 0.2;
const ODD_FIXED_PRIOR: f64 = 0.03;
const BUCKET_PRIOR: f64 = 0.17;
const USUAL_BUCKET_PRIOR: f64 = 0.07;
const CONCURRENCY_PRIOR: f64 = 0.7;
/// A kind with a lower prior than this is not worth the time.
const LEAST_PRIOR: f64 = 5e-4;

/// The grid's coarsest cell, as a step in the logarithm of a length or a rate.
const COARSE_RATIO: f64 = 0.12;
/// The grid's coarsest cell, as a share of a fixed window.
const COARSE_PHASE: f64 = 1.0 / 16.0;
/// The same for the minute, which is likely enough to deserve more.
const COARSE_MINUTE_PHASE: f64 = 1.0 / 40.0;
/// Near its focus a cell is this share of its distance from there, down to the finest share of a coarse cell.
const ZOOM: f64 = 0.3;
const FINEST: f64 = 0.005;
/// Refill rates are searched this far, in their logarithm, below and above the rate at which we have been served.
const RATE_REACH: (f64, f64) = (4.0, 3.0);
/// A bucket that counts rejections and refills within a few slacks would fit any quick run of them.
const QUICKEST_REFILL_IN_SLACKS: f64 = 5.0;
/// The range of that logarithm that the buckets' prior is spread over.
const RATE_SPREAD: f64 = 5.0;

/// Odd fixed windows are whole seconds long, up to this many. Those that are not multiples of five are this much rarer.
const LONGEST_ODD_FIXED: i64 = 300;
const UNROUND_SHARE: f64 = 0.06;
/// How many edges are tried for each.
const ODD_EDGES: u8 = 3;

/// Whole numbers of requests a minute are tried one by one up to this, each with next to no tolerance.
const MOST_USUAL_RATE: u8 = 60;
const EXACT_RATE: f64 = 1.0001;

/// Models that differ in one figure, their coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Concurrency,
    UsualSliding,
    /// By the logarithm of the length.
    OddSliding,
    /// Of one length, by where the edges fall, as a share of it from the Unix epoch.
    Fixed(Millis),
    /// Of any other length, with edges where the route has reopened.
    OddFixed,
    /// Refilled by a small whole number of requests a minute.
    UsualBucket,
    /// By the logarithm of the rate.
    Bucket,
}

/// The best coordinate found for a kind on one series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    pub kind: Kind,
    pub measure: Measure,
    pub is_loose: bool,
    pub coordinate: f64,
}

/// A model to try.
#[derive(Clone, Copy, Debug)]
pub struct Suspect {
    pub candidate: Candidate,
    pub prior: f64,
    pub coordinate: f64,
}

impl Kind {
    /// The kinds worth trying on a series.
    pub fn all(series: &Series) -> impl Iterator<Item = Kind> {
        let others =
            [Kind::Concurrency, Kind::UsualSliding, Kind::OddSliding, Kind::OddFixed, Kind::UsualBucket, Kind::Bucket];
        let all = others.into_iter().chain(USUAL_WINDOWS.map(|(length, _)| Kind::Fixed(length)));
        all.filter(move |kind| kind.prior(series) >= LEAST_PRIOR)
    }

    /// Whether its members lie on a grid that a focus makes finer.
    pub fn zooms(self) -> bool {
        matches!(self, Kind::OddSliding | Kind::Fixed(_) | Kind::Bucket)
    }

    /// Whether the kind is common enough to be tried as a shared limit too.
    pub fn may_be_shared(self, series: &Series) -> bool {
        !series.measure.counts_rejections()
            && !series.is_loose()
            && matches!(self, Kind::Concurrency | Kind::UsualSliding | Kind::Bucket | Kind::Fixed(MINUTE))
    }

    fn prior(self, series: &Series) -> f64 {
        let measure = series.measure;
        series.prior()
            * match self {
                Kind::Concurrency if measure == Measure::Requests => CONCURRENCY_PRIOR,
                Kind::UsualBucket if measure == Measure::Requests => USUAL_BUCKET_PRIOR,
                Kind::Concurrency | Kind::UsualBucket => 0.0,
                Kind::UsualSliding => SLIDING_PRIOR,
                Kind::OddSliding => ODD_SLIDING_PRIOR,
                Kind::OddFixed if series.is_loose() || measure.counts_rejections() => 0.0,
                Kind::OddFixed => ODD_FIXED_PRIOR,
                Kind::Bucket => BUCKET_PRIOR,
                Kind::Fixed(length) => {
                    let usual = USUAL_WINDOWS.iter().find(|&&(usual, _)| usual == length);
                    FIXED_PRIOR * usual.map_or(0.0, |&(_, share)| share)
                }
            }
    }

    /// The kind's members, for a series whose moments count from `origin`.
    pub fn suspects(self, series: &Series, origin: Time, focus: Option<f64>) -> Vec<Suspect> {
        let prior = self.prior(series);
        let suspect = |candidate, share: f64, coordinate| Suspect { candidate, prior: prior * share, coordinate };
        match self {
            Kind::Concurrency => vec![suspect(Candidate::Concurrency(Concurrency), 1.0, 0.0)],
            Kind::UsualSliding => {
                let sliding = |(length, share): (Millis, f64)| {
                    suspect(Candidate::Sliding(Sliding { length: length.as_f64() }), share, 0.0)
                };
                USUAL_WINDOWS.map(sliding).to_vec()
            }
            Kind::OddSliding => {
                let (from, to) = (libm::log(SECOND.as_f64()), libm::log(Millis::minutes(10).as_f64()));
                let sliding = |(at, width)| {
                    suspect(Candidate::Sliding(Sliding { length: libm::exp(at) }), width / (to - from), at)
                };
                cells(from, to, COARSE_RATIO, focus).map(sliding).collect()
            }
            Kind::Fixed(length) => {
                let coarse = if length == MINUTE { COARSE_MINUTE_PHASE } else { COARSE_PHASE };
                let (past_edge, length) = (origin.0.rem_euclid(length.0) as f64, length.as_f64());
                let fixed = |(at, width): (f64, f64)| {
                    let window = Fixed { length, edge: at * length - past_edge, tolerance: width * length / 2.0 };
                    suspect(Candidate::Fixed(window), width, at)
                };
                let from = focus.map_or(0.0, |focus| focus.rem_euclid(1.0) - 0.5);
                cells(from, from + 1.0, coarse, focus.map(|_| from + 0.5)).map(fixed).collect()
            }
            Kind::OddFixed => {
                odd_fixed(series).map(|(window, share)| suspect(Candidate::Fixed(window), share, 0.0)).collect()
            }
            Kind::UsualBucket => {
                let bucket = |requests: u8| {
                    let requests = f64::from(requests);
                    let candidate = Candidate::Bucket(Bucket::new(requests / MINUTE.as_f64(), EXACT_RATE));
                    suspect(candidate, libm::log1p(1.0 / requests) / RATE_SPREAD, 0.0)
                };
                (1..=MOST_USUAL_RATE).map(bucket).collect()
            }
            Kind::Bucket => {
                let served = libm::log(served_rate(series));
                let bucket = |(at, width): (f64, f64)| {
                    suspect(
                        Candidate::Bucket(Bucket::new(libm::exp(at), libm::exp(width / 2.0))),
                        width / RATE_SPREAD,
                        at,
                    )
                };
                let mut fastest = served + RATE_REACH.1;
                if series.measure.counts_rejections() {
                    fastest =
                        fastest.min(libm::log(series.typical_cost() / (QUICKEST_REFILL_IN_SLACKS * series.slack)));
                }
                cells(served - RATE_REACH.0, fastest, COARSE_RATIO, focus).map(bucket).collect()
            }
        }
    }
}

/// The fixed windows of unusual length that fit the route's reopenings, each with its share of all such windows.
fn odd_fixed(series: &Series) -> impl Iterator<Item = (Fixed, f64)> {
    let reopenings = Reopenings::new(series);
    let odd = (1..=LONGEST_ODD_FIXED)
        .filter(|&seconds| USUAL_WINDOWS.iter().all(|&(usual, _)| usual != Millis::secs(seconds)));
    let fitting = odd.filter_map(move |seconds| Some((seconds, reopenings.edge(Millis::secs(seconds).as_f64())?)));
    fitting.flat_map(|(seconds, edges)| {
        let (length, width) = (Millis::secs(seconds).as_f64(), (edges.end - edges.start) / f64::from(ODD_EDGES));
        let share = if seconds % 5 == 0 { 1.0 } else { UNROUND_SHARE } * 2.0 / seconds as f64;
        (0..ODD_EDGES).map(move |cell| {
            let edge = edges.start + (f64::from(cell) + 0.5) * width;
            (Fixed { length, edge, tolerance: width / 2.0 }, share * width / length)
        })
    })
}

/// The cost booked per millisecond, over ten seconds at least.
fn served_rate(series: &Series) -> f64 {
    let span = series.trials.first().map_or(0.0, |first| -first.at).max(Millis::secs(10).as_f64());
    series.total_before(series.len()).max(series.typical_cost()).max(1.0) / span
}

/// The centres and widths of cells that cover a range.
fn cells(from: f64, to: f64, coarse: f64, focus: Option<f64>) -> impl Iterator<Item = (f64, f64)> {
    let mut start = from;
    std::iter::from_fn(move || {
        let zoomed = focus.map_or(coarse, |focus| (ZOOM * (start - focus).abs()).clamp(FINEST * coarse, coarse));
        let width = zoomed.min(to - start);
        start += width;
        (width > FINEST * coarse / 100.0).then_some((start - width / 2.0, width))
    })
}
