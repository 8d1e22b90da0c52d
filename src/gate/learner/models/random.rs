//! Random rejection: a crowded upstream bounces a share of requests whatever we do. It explains whatever the other
//! models leave unexplained.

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
const NEVER: f64 = 0.4;

/// The likelihood of the accepts and of each possible number of random rejections, from none up to `rejections`.
pub fn likelihoods(accepts: u32, rejections: u32) -> Vec<f64> {
    let mut weights = SHARES.map(|(share, prior)| prior * libm::pow(1.0 - share, accepts.into()));
    let next = |count| {
        let likelihood = weights.iter().sum::<f64>() + if count == 0 { NEVER } else { 0.0 };
        weights.iter_mut().zip(SHARES).for_each(|(weight, (share, _))| *weight *= share);
        likelihood
    };
    (0..=rejections).map(next).collect()
}
