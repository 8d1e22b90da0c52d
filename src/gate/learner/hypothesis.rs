//! Combines explanations into hypotheses: up to three causes at once, with random rejection for what they leave.

use super::explanation::{Cause, Explanation};
use super::models::random::Likelihood;
use super::series::Rejections;

/// The most causes in one hypothesis.
pub const MOST_CAUSES: usize = 3;
/// The factor on the prior for each cause after the first.
const EXTRA_CAUSE: f64 = 0.3;
/// How many of the best hypotheses of each size are tried with one more cause.
const BEAM: usize = 8;
/// Hypotheses this much less probable than the best are dropped.
const NEGLIGIBLE: f64 = 1e-4;

/// Explanations of the same rejections. The evidence cannot tell them apart, so they are weighed together.
#[derive(Debug)]
pub struct Group<'a> {
    rejections: Rejections,
    /// Each explanation's cause, with the summed prior of all the explanations up to it.
    members: Vec<(f64, &'a Cause)>,
}

impl Group<'_> {
    fn prior(&self) -> f64 {
        self.members.last().map_or(0.0, |&(prior, _)| prior)
    }

    /// The cause with the highest prior of its own.
    pub fn likeliest(&self) -> Cause {
        let before = [0.0].into_iter().chain(self.members.iter().map(|&(prior, _)| prior));
        let alone = self.members.iter().zip(before).map(|(&(prior, cause), before)| (prior - before, cause));
        alone.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Cause::Past, |(_, &cause)| cause)
    }

    /// The cause at `quantile` of the group's prior.
    pub fn member(&self, quantile: f64) -> Cause {
        let index = self.members.partition_point(|&(prior, _)| prior < quantile * self.prior());
        self.members.get(index).map_or(Cause::Past, |&(_, &cause)| cause)
    }
}

/// One account of all the rejections.
#[derive(Clone, Debug)]
pub struct Hypothesis {
    /// Indices of groups, ascending.
    pub groups: Vec<usize>,
    /// The rejections that it puts down to chance.
    pub unexplained: Rejections,
    /// Not normalised.
    pub posterior: f64,
    prior: f64,
}

/// The credible hypotheses, most probable first, and the groups that they refer to.
#[derive(Debug)]
pub struct Hypotheses<'a> {
    pub groups: Vec<Group<'a>>,
    pub ranked: Vec<Hypothesis>,
}

impl Hypotheses<'_> {
    /// The likelihood of the evidence under all the hypotheses together.
    pub fn total_posterior(&self) -> f64 {
        self.ranked.iter().map(|hypothesis| hypothesis.posterior).sum()
    }
}

/// Searches for the best accounts of `all` the rejections.
pub fn weigh<'a>(explanations: &'a [Explanation], all: Rejections, likelihood: &Likelihood) -> Hypotheses<'a> {
    let groups = group(explanations);
    let mut ranked =
        vec![Hypothesis { groups: Vec::new(), unexplained: all, posterior: likelihood.of(all), prior: 1.0 }];
    let mut best = likelihood.of(all);
    let mut beam = ranked.clone();
    for size in 0..MOST_CAUSES {
        let mut larger = Vec::new();
        for (rank, base) in beam.iter().enumerate() {
            for (index, group) in
                groups.iter().enumerate().filter(|(_, group)| group.rejections & base.unexplained != 0)
            {
                let prior = base.prior * group.prior() * if size == 0 { 1.0 } else { EXTRA_CAUSE };
                let unexplained = base.unexplained & !group.rejections;
                let posterior = prior * likelihood.of(unexplained);
                if posterior <= NEGLIGIBLE * best {
                    continue;
                }
                let mut members = [base.groups.as_slice(), &[index]].concat();
                members.sort_unstable();
                let seen = beam[..rank].iter().any(|other| other.groups.iter().all(|index| members.contains(index)));
                if !seen && each_is_needed(&members, &groups) {
                    best = best.max(posterior);
                    larger.push(Hypothesis { groups: members, unexplained, posterior, prior });
                }
            }
        }
        larger.sort_by(|a, b| b.posterior.total_cmp(&a.posterior));
        beam = larger.iter().take(BEAM).cloned().collect();
        ranked.append(&mut larger);
    }
    ranked.retain(|hypothesis| hypothesis.groups.is_empty() || hypothesis.posterior >= NEGLIGIBLE * best);
    ranked.sort_by(|a, b| b.posterior.total_cmp(&a.posterior));
    Hypotheses { groups, ranked }
}

fn group(explanations: &[Explanation]) -> Vec<Group<'_>> {
    let mut order: Vec<_> = explanations.iter().map(|explanation| explanation.rejections).zip(0..).collect();
    order.sort_unstable();
    let gather = |same: &[(Rejections, usize)]| {
        let accumulate = |prior: &mut f64, &(_, index): &(Rejections, usize)| {
            *prior += explanations[index].prior;
            Some((*prior, &explanations[index].cause))
        };
        Group { rejections: same[0].0, members: same.iter().scan(0.0, accumulate).collect() }
    };
    order.chunk_by(|a, b| a.0 == b.0).map(gather).collect()
}

/// Whether each member explains a rejection that none of the others does.
fn each_is_needed(members: &[usize], groups: &[Group]) -> bool {
    members.iter().all(|&member| {
        let others = members.iter().filter(|&&other| other != member);
        groups[member].rejections & !others.fold(0, |all, &other| all | groups[other].rejections) != 0
    })
}
