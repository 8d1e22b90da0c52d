//! The kinds of limiter that a provider may be running, one to a file. Each works out the load that a request met, and
//! leaves the ceiling on that load to be inferred.

use super::series::{Series, Trial};
use super::{Tuning, closure::Closure, evidence::Moment};
use crate::gate::learned::Learned;
use crate::signals::Unit;
use crate::time::{MINUTE, Millis};

macro_rules! kinds {
    ($($kind:ident),*) => {
        $(mod $kind;)*
        pub fn spaces(setting: &Setting) -> Vec<Space> {
            [$($kind::spaces(setting)),*].into_iter().flatten().collect()
        }
    };
}

kinds!(bucket, concurrency, fixed, sliding);

/// The range of a window's length.
const WINDOWS: (f64, f64) = (1000.0, 600_000.0);

/// A limiter whose figures are known, but for its ceiling.
pub trait Model: Send + Sync {
    /// The load that each trial met, without its own cost.
    fn replay(&mut self, series: &Series) -> Vec<f64>;
    /// When the load will surely have fallen to `level`, if nothing more is sent. It may be before `now`.
    fn falls_to(&self, level: f64, series: &Series, now: Moment) -> Moment;
    /// The time in which a cost of one is served, in the long run.
    fn pace(&self, ceiling: f64, series: &Series) -> f64;
    fn describe(&self, unit: Unit, ceiling: f64) -> Learned;
}

/// What a kind's spaces are made for.
pub struct Setting<'a> {
    pub series: &'a Series,
    /// The window and the ceiling of each limit that the provider has quoted in the series' unit.
    pub quotes: Vec<(f64, f64)>,
    pub closures: &'a [Closure],
    /// The time since the Unix epoch. Phases count from there, so that they mean the same in each refit.
    pub origin: f64,
    pub tuning: &'a Tuning,
}

/// Where a limiter lies in its space. The prior is even in each coordinate, from 0 to 1.
pub type Point = [f64; 2];

/// Limiters of one kind that differ in up to two figures.
pub struct Space {
    pub prior: f64,
    /// How many of a point's coordinates matter.
    pub axes: usize,
    pub quoted: Option<f64>,
    pub at: Box<dyn Fn(Point) -> Box<dyn Model> + Send>,
}

impl Setting<'_> {
    /// A `share` of a kind's limiters.
    fn space<M: Model + 'static>(&self, share: f64, axes: usize, at: impl Fn(Point) -> M + Send + 'static) -> Space {
        let prior = share * self.tuning.kind_prior;
        Space { prior, axes, quoted: None, at: Box::new(move |point| Box::new(at(point))) }
    }

    /// A kind's `own` spaces, and one that is `made` from each quote. None, if it does not count what the series does.
    fn offer(&self, counts_open: bool, own: Vec<Space>, made: impl Fn(f64, f64, f64) -> Space) -> Vec<Space> {
        let quoted = |&(window, limit)| Space { quoted: Some(limit), ..made(self.tuning.quoted_prior, window, limit) };
        let all = own.into_iter().chain(self.quotes.iter().map(quoted));
        all.filter(|_| counts_open == (self.series.measure.unit == Unit::Concurrency)).collect()
    }
}

/// The point at `share` of a range, in its logarithm.
pub fn by_ratio((least, most): (f64, f64), share: f64) -> f64 {
    least * libm::pow(most / least, share)
}
