//! Random rejection: a crowded upstream bounces a share of requests whatever we do. It explains whatever the other
//! models leave unexplained.

use crate::gate::learner::evidence::Evidence;
use crate::gate::learner::series::Rejections;

/// The shares considered, and how common each is. Above the last, an outage is the better explanation.
const SHARES: [(f64, f64); 10] = [
    (0.01, 0.062),
    (0.04, 0.045),
    (0.1, 0.052),
    (0.2, 0.064),
    (0.3, 0.076),
    (0.4, 0.055),
    (0.52, 0.051),
    (0.65, 0.059),
    (0.75, 0.039),
    (0.83, 0.014),
];

/// How common it is, on the same scale, to reject nothing at random.
const NEVER: f64 = 0.55;

/// A wait that the provider has worked out comes from a limiter. These are the prior odds that it is made up instead.
const MADE_UP_WAIT: f64 = 0.1;

/// How likely it is that chance alone caused some of the rejections, and spared the accepts.
#[derive(Clone, Debug)]
pub struct Likelihood {
    /// For each number of rejections, from none up to all.
    by_count: Vec<f64>,
    timed: Rejections,
}

impl Likelihood {
    pub fn new(evidence: &Evidence) -> Likelihood {
        let mut posteriors = SHARES.map(|(share, prior)| prior * libm::pow(1.0 - share, evidence.accepts.into()));
        let next = |count| {
            let likelihood = posteriors.iter().sum::<f64>() + if count == 0 { NEVER } else { 0.0 };
            posteriors.iter_mut().zip(SHARES).for_each(|(posterior, (share, _))| *posterior *= share);
            likelihood
        };
        Likelihood { by_count: (0..=evidence.rejections).map(next).collect(), timed: evidence.timed }
    }

    pub fn of(&self, rejections: Rejections) -> f64 {
        // A provider that makes up one wait makes up others, so the odds fall slowly with their number.
        let made_up = match (rejections & self.timed).count_ones() {
            0 => 1.0,
            count => MADE_UP_WAIT / f64::from(count),
        };
        self.by_count[rejections.count_ones() as usize] * made_up
    }
}
