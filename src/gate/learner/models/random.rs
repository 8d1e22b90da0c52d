//! Random rejection: a crowded upstream bounces a share of requests whatever we do. It explains whatever the other
//! models leave unexplained.

/// The shares considered, and how common each is. Above the last, an outage is the better explanation.
const SHARES: [(f64, f64); 10] = [
    (0.01, 0.06),
    (0.04, 0.04),
    (0.1, 0.04),
    (0.2, 0.04),
    (0.3, 0.04),
    (0.4, 0.025),
    (0.52, 0.02),
    (0.65, 0.02),
    (0.75, 0.012),
    (0.83, 0.004),
];

/// How common it is, on the same scale, to reject nothing at random.
const NEVER: f64 = 0.4;

const TILT: f64 = 3.0;
/// The likelihood of the accepts and of each possible number of random rejections, from none up to `rejections`.
pub fn likelihoods(accepts: u32, rejections: u32) -> Vec<f64> {
    let mut weights =
        SHARES.map(|(share, prior)| prior * (1.0 + TILT * share) * libm::pow(1.0 - share, accepts.into()));
    let next = |count| {
        let likelihood = weights.iter().sum::<f64>() + if count == 0 { NEVER } else { 0.0 };
        weights.iter_mut().zip(SHARES).for_each(|(weight, (share, _))| *weight *= share);
        likelihood
    };
    (0..=rejections).map(next).collect()
}
