//! Random rejection: a crowded upstream bounces a share of requests whatever we do. It explains whatever the other
//! models leave unexplained.

/// The shares considered, and how common each is. Above the last, an outage is the better explanation.
const SHARES: [(f64, f64); 11] = [
    (0.0, 0.7),
    (0.01, 0.06),
    (0.04, 0.04),
    (0.1, 0.04),
    (0.2, 0.04),
    (0.3, 0.04),
    (0.4, 0.025),
    (0.52, 0.02),
    (0.65, 0.02),
    (0.77, 0.012),
    (0.87, 0.003),
];

/// The likelihood of the accepts and of each possible number of random rejections, from none up to `rejections`.
pub fn likelihoods(accepts: u32, rejections: u32) -> Vec<f64> {
    let mut weights = SHARES.map(|(share, prior)| prior * libm::pow(1.0 - share, accepts.into()));
    let next = |_| {
        let likelihood = weights.iter().sum();
        weights.iter_mut().zip(SHARES).for_each(|(weight, (share, _))| *weight *= share);
        likelihood
    };
    (0..=rejections).map(next).collect()
}
